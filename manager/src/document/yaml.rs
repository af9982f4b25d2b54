//! YAML.

use serde_json::Value;
use yaml_edit::{ScalarValue, YamlFile, YamlValue};

use super::{Splice, Syntax};

pub(super) struct Yaml;

impl Syntax for Yaml {
    fn parse(&self, text: &str) -> Result<Value, String> {
        // The lines under the first quote the file, which may hold a secret.
        serde_saphyr::from_str(text).map_err(|cause| {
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
            table = table.get_mapping(parent.as_str())?;
        }
        match how {
            Splice::Set(value) => table.set(key, node(value)),
            Splice::Remove => drop(table.remove(key)?),
            Splice::Push(item) => table.get_sequence(key)?.push(node(item)),
            Splice::Swap(place, new) => {
                table.get_sequence(key)?.set(*place, node(new)).then_some(())?;
            }
            Splice::Pull(place) => drop(table.get_sequence(key)?.remove(*place)?),
        }
        Some(file.to_string())
    }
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
