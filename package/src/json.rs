//! Lenient views of a manifest's values. A value of the wrong type counts as absent.

use serde_json::Value;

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
