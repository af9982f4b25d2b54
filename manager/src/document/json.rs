//! JSON, with the comments and looser spellings of JSONC and JSON5.

use std::borrow::Cow;
use std::sync::LazyLock;

use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use jsonc_parser::{CollectOptions, ParseOptions};
use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::{Splice, Syntax};

pub(super) struct Json;

/// No agent reads a file that lacks commas, so such a file is damaged.
fn options() -> ParseOptions {
    ParseOptions { allow_missing_commas: false, ..ParseOptions::default() }
}

impl Syntax for Json {
    fn parse(&self, text: &str) -> Result<Value, String> {
        jsonc_parser::parse_to_serde_value(&without_half_emoji(text), &options())
            .map_err(|cause| cause.to_string())
    }

    fn has_comments(&self, text: &str) -> bool {
        let strict = ParseOptions { allow_comments: false, ..options() };
        jsonc_parser::parse_to_serde_value::<Value>(&without_half_emoji(text), &strict).is_err()
    }

    fn splice(&self, text: &str, parents: &[String], key: &str, how: &Splice) -> Option<String> {
        let readable = without_half_emoji(text);
        let edited = splice(&readable, parents, key, how)?;
        // The two texts are equally long, so all around the change can be taken from the original.
        let same = |(a, b): &(char, char)| a == b;
        let bytes = |(c, _): (char, char)| c.len_utf8();
        let start: usize = readable.chars().zip(edited.chars()).take_while(same).map(bytes).sum();
        let ends = readable[start..].chars().rev().zip(edited[start..].chars().rev());
        let end: usize = ends.take_while(same).map(bytes).sum();
        Some(
            [&text[..start], &edited[start..edited.len() - end], &text[text.len() - end..]]
                .concat(),
        )
    }
}

/// JavaScript writes half of an emoji as a lone surrogate, which no Rust string can hold. This has
/// the escape of U+FFFD in the place of each.
fn without_half_emoji(text: &str) -> Cow<'_, str> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|\\u(?i-u:d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(d[89a-f][0-9a-f]{2}))")
            .unwrap()
    });
    if !text.contains("\\u") {
        return text.into();
    }
    ESCAPES.replace_all(text, |found: &Captures| {
        found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned()
    })
}

fn splice(text: &str, parents: &[String], key: &str, how: &Splice) -> Option<String> {
    let root = CstRootNode::parse(text, &options()).ok()?;
    let mut table = root.object_value_or_create()?;
    for parent in parents {
        table = table.object_value(parent)?;
    }
    let is_one_line = !table.properties().is_empty() && !table.to_string().contains('\n');
    match (how, table.get(key)) {
        (Splice::Set(value), Some(entry)) => entry.set_value(input(value)),
        (Splice::Set(value), None) if is_one_line => {
            return append_in_line(text, parents, &format!("{}:{value}", json!(key)));
        }
        (Splice::Set(value), None) => drop(table.append(key, input(value))),
        (Splice::Remove, entry) => entry?.remove(),
        (Splice::Push(item), entry) => drop(entry?.array_value()?.append(input(item))),
        (Splice::Swap(place, new), entry) => {
            let old = entry?.array_value()?.elements().into_iter().nth(*place)?;
            match old.as_object() {
                Some(table) => table.replace_with(input(new))?,
                None => old.as_string_lit()?.replace_with(input(new))?,
            };
        }
        (Splice::Pull(place), entry) => {
            entry?.array_value()?.elements().into_iter().nth(*place)?.remove();
        }
    }
    Some(root.to_string())
}

/// The library's own way would spread the table's other entries over several lines.
fn append_in_line(text: &str, parents: &[String], entry: &str) -> Option<String> {
    let root =
        jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options()).ok()?.value?;
    let table = parents.iter().try_fold(root.as_object()?, |table, key| table.get_object(key))?;
    let (before, after) = text.split_at(table.properties.last()?.end());
    Some(format!("{before},{entry}{after}"))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
