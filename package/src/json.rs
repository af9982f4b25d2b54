//! Lenient views of a manifest's values. A value of the wrong type counts as absent.

use serde_json::Value;

use crate::root::{Checked, Object};

/// The same as `serde_json` allows.
const MAX_NESTING: usize = 127;
const TOO_DEEP: &str = "it is nested more than 127 levels deep";

/// A string that says something.
pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// A name, or an object with one.
pub(crate) fn person(value: &Value) -> Option<String> {
    text(value).or_else(|| text(&value["name"]))
}

/// The items of a list, or a lone value as if it were one.
pub(crate) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        lone => std::slice::from_ref(lone),
    }
}

/// One string, or the strings in a list.
pub(crate) fn strings(value: &Value) -> Vec<String> {
    items(value).iter().filter_map(text).collect()
}

/// An object in plain JSON.
pub(crate) fn object(json: &str) -> Checked<Object> {
    match serde_json::from_str(json) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(_) => Err("it is not a JSON object".to_owned()),
        Err(cause) if cause.to_string().starts_with("recursion") => Err(TOO_DEEP.to_owned()),
        Err(cause) => Err(format!("it is not valid JSON ({cause})")),
    }
}

/// An object that may have comments, trailing commas and the rest of JSON5.
pub(crate) fn json5_object(json5: &str) -> Checked<Object> {
    if nesting(json5) > MAX_NESTING {
        return Err(TOO_DEEP.to_owned());
    }
    json5::from_str(json5).map_err(|cause| format!("it is not a JSON5 object ({cause})"))
}

/// How deep brackets go in JSON5, whose parser would overflow its stack to find out.
fn nesting(json5: &str) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    let mut rest = json5.chars();
    while let Some(c) = rest.next() {
        match c {
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            '"' | '\'' => {
                while let Some(inner) = rest.next().filter(|inner| *inner != c) {
                    if inner == '\\' {
                        rest.next();
                    }
                }
            }
            '/' if rest.next() == Some('*') => {
                rest = rest.as_str().split_once("*/").unwrap_or_default().1.chars();
            }
            '/' => _ = rest.find(|c| matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}')),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
