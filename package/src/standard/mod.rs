//! Agent Plugins 1.0.0, to the letter.

pub(crate) mod servers;

use serde_json::Value;

use crate::root::{Checked, Object, Root};

/// The `$schema` of a manifest.
pub const PLUGIN_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";
/// The `$schema` of an `mcp.json`.
pub const MCP_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json";

const FILE: &str = "plugin.json";
const MAX_NAME_CHARS: usize = 64;

/// The error is the reason to reject the package.
pub(crate) fn check_manifest(root: &mut Root, manifest: &Object) -> Checked<()> {
    check_schema(manifest, PLUGIN_SCHEMA)?;
    check_name(manifest.get("name").ok_or("`name` is missing")?)?;
    for (key, value) in manifest {
        let is_string_list =
            || value.as_array().is_some_and(|all| all.iter().all(Value::is_string));
        let (is_valid, expected) = match key.as_str() {
            "$schema" | "name" | "version" | "description" | "homepage" | "repository"
            | "license" => (value.is_string(), "a string"),
            "keywords" => (is_string_list(), "a list of strings"),
            "author" => {
                (is_author(value), "an object with only the strings `name`, `email` and `url`")
            }
            "extensions" => {
                check_extensions(root, value);
                continue;
            }
            _ => {
                root.warn(FILE, format_args!("`{key}` is not a field of the manifest; ignored"));
                continue;
            }
        };
        if !is_valid {
            return Err(format!("`{key}` must be {expected}"));
        }
    }
    Ok(())
}

fn check_schema(file: &Object, expected: &str) -> Checked<()> {
    match file.get("$schema") {
        Some(schema) if schema == expected => Ok(()),
        Some(schema) => {
            Err(format!("the `$schema` {schema} is unsupported; it must be {expected}"))
        }
        None => Err(format!("`$schema` is missing; it must be {expected}")),
    }
}

pub(crate) fn check_name(name: &Value) -> Checked<()> {
    if name.as_str().is_some_and(|name| !name.is_empty() && portable_name(name) == name) {
        return Ok(());
    }
    Err(format!(
        "the `name` {name} must be 1 to {MAX_NAME_CHARS} of a-z, 0-9, `-` and `.`, with a letter \
         or digit at each end and no `--` or `..`"
    ))
}

/// The nearest name to `name` that the standard allows, which is safe as a file name and as an
/// argument. It is empty if nothing of `name` can be kept.
pub fn portable_name(name: &str) -> String {
    let is_mark = |c| matches!(c, '-' | '.');
    let mut kept = String::new();
    for c in name.chars().map(|c| c.to_ascii_lowercase()) {
        let c = if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
        let is_needless = is_mark(c) && (kept.is_empty() || kept.ends_with(c));
        if !is_needless && kept.len() < MAX_NAME_CHARS {
            kept.push(c);
        }
    }
    kept.trim_end_matches(is_mark).to_owned()
}

fn is_author(value: &Value) -> bool {
    let is_known = |(key, value): (&String, &Value)| {
        matches!(key.as_str(), "name" | "email" | "url") && value.is_string()
    };
    value.as_object().is_some_and(|author| author.iter().all(is_known))
}

fn check_extensions(root: &mut Root, extensions: &Value) {
    let Some(extensions) = extensions.as_object() else {
        return root.warn(FILE, "`extensions` is not an object; ignored");
    };
    for (namespace, _) in extensions.iter().filter(|(_, value)| !value.is_object()) {
        root.warn(FILE, format_args!("`extensions.{namespace}` is not an object; ignored"));
    }
}
