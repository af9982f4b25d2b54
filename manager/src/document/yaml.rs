//! YAML.

use serde_json::Value;
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};
use yaml_edit::{Mapping, MappingEntry, ScalarValue, YamlFile, YamlValue};

use super::{Splice, Syntax};

pub(super) struct Yaml;

impl Syntax for Yaml {
    fn parse(&self, text: &str) -> Result<Value, String> {
        // Hermes reads with PyYAML, which takes all of these.
        let options = serde_saphyr::options! {
            duplicate_keys: DuplicateKeyPolicy::LastWins,
            non_finite_float_policy: NonFiniteFloatPolicy::AsString,
            ignore_binary_tag_for_string: true,
            budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false },
        };
        // The lines under the first quote the file, which may hold a secret.
        serde_saphyr::from_str_with_options(text, options).map_err(|cause| {
            let report = cause.to_string();
            report.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
        })
    }

    fn has_comments(&self, text: &str) -> bool {
        text.contains('#')
    }

    fn splice(&self, text: &str, parents: &[String], key: &str, how: &Splice) -> Option<String> {
        let file: YamlFile = text.parse().ok()?;
        let Some(mut table) = file.documents().next().and_then(|first| first.as_mapping()) else {
            // Nothing but comments so far.
            let started = self.splice(&format!("{key}:\n"), parents, key, how)?;
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            return Some(format!("{text}{gap}{started}"));
        };
        for parent in parents {
            table = last(&table, parent)?.value_node()?.as_mapping()?.clone();
        }
        let list = || last(&table, key)?.value_node()?.as_sequence().cloned();
        match how {
            Splice::Set(value) => {
                while table.find_all_entries_by_key(key).count() > 1 {
                    table.remove(key)?;
                }
                table.set(key, node(value));
            }
            Splice::Remove => while table.remove(key).is_some() {},
            Splice::Push(item) => list()?.push(node(item)),
            Splice::Swap(place, new) => list()?.set(*place, node(new)).then_some(())?,
            Splice::Pull(place) => drop(list()?.remove(*place)?),
        }
        Some(file.to_string())
    }
}

/// Of a key that is there several times, the last counts.
fn last(table: &Mapping, key: &str) -> Option<MappingEntry> {
    table.find_all_entries_by_key(key).last()
}

fn node(value: &Value) -> YamlValue {
    match value {
        // Hermes reads YAML 1.1, where a bare `on` or `1:30` is not text.
        Value::String(text) => YamlValue::Scalar(ScalarValue::double_quoted(text.as_str())),
        Value::Array(items) => YamlValue::Sequence(items.iter().map(node).collect()),
        Value::Object(members) => YamlValue::Mapping(
            members.iter().map(|(key, value)| (key.clone(), node(value))).collect(),
        ),
        plain => YamlValue::Scalar(ScalarValue::parse(plain.to_string())),
    }
}
