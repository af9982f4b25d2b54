//! Finds a folder's manifests, and holds each to the rules of its own layout.

use amux_model::{Error, Result};
use serde_json::Value;

use crate::json::{json5_object, text};
use crate::layout::{Layout, MANIFESTS};
use crate::root::{Checked, Object, Root};
use crate::standard;

const MAX_OPENCLAW_BYTES: u64 = 256 << 10;
const STANDARD_SITE: &str = "agent-plugins.org";
const DRAFT_SITE: &str = "https://open-plugins.com/";

/// One manifest of a package.
#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    /// Its layout.
    pub layout: Layout,
    /// Its path in the package.
    pub file: &'static str,
    /// Its content, a JSON object.
    pub fields: Value,
}

/// The valid manifests, in order of precedence. A fault in the first rejects the package.
pub(crate) fn read_all(root: &mut Root) -> Result<Vec<Manifest>> {
    let mut present: Vec<_> =
        MANIFESTS.iter().copied().filter(|(file, _)| root.has(file)).collect();
    if let Some((_, layout @ Layout::AgentPlugins)) = present.first_mut() {
        *layout = root_layout(root);
        // A `plugin.json` that does not claim the standard may be any tool's, so it comes last.
        if *layout != Layout::AgentPlugins {
            present.rotate_left(1);
        }
    }
    let mut manifests = Vec::new();
    for (file, layout) in present {
        match read(root, file, layout) {
            Ok(fields) => manifests.push(Manifest { layout, file, fields: fields.into() }),
            Err(cause) if manifests.is_empty() => {
                return Err(Error::validation(cause).context(file));
            }
            Err(cause) => root.warn(file, format_args!("{cause}; this manifest is ignored")),
        }
    }
    if manifests.first().is_some_and(|m| m.file == "plugin.json" && m.layout == Layout::Copilot) {
        let cause = "it has no `$schema`, so it is read as Copilot's manifest, not the standard's";
        root.warn("plugin.json", cause);
    }
    Ok(manifests)
}

/// Three layouts keep a `plugin.json` at the root.
fn root_layout(root: &Root) -> Layout {
    let schema_of = |file| root.object(file).map(|mut object| object.remove("$schema"));
    let names = |schema: &Value, site| schema.as_str().is_some_and(|url| url.contains(site));
    let is_alone = !MANIFESTS[1..].iter().any(|(file, _)| root.has(file));
    match schema_of("plugin.json") {
        Ok(Some(schema)) if names(&schema, DRAFT_SITE) => Layout::OpenPlugins,
        Ok(Some(schema)) if !is_alone && !names(&schema, STANDARD_SITE) => Layout::Copilot,
        Ok(None) => match schema_of("mcp.json") {
            Ok(Some(schema)) if names(&schema, STANDARD_SITE) => Layout::AgentPlugins,
            _ => Layout::Copilot,
        },
        _ => Layout::AgentPlugins,
    }
}

fn read(root: &mut Root, file: &str, layout: Layout) -> Checked<Object> {
    if layout == Layout::OpenClaw {
        return openclaw(&root.text(file, MAX_OPENCLAW_BYTES)?);
    }
    let manifest = root.object(file)?;
    let name = manifest.get("name").ok_or("`name` is missing");
    match layout {
        Layout::AgentPlugins => standard::check_manifest(root, &manifest)?,
        Layout::OpenPlugins => standard::check_name(name?)?,
        _ => {
            let is_odd = |c: char| c.is_whitespace() || c.is_control() || matches!(c, '/' | '\\');
            let name = name?;
            if text(name).is_none_or(|name| name.contains(is_odd)) {
                return Err(format!("the `name` {name} must be one word"));
            }
        }
    }
    if layout == Layout::Claude {
        check_types(
            &manifest,
            &[("version", STRING), ("description", STRING), ("author", OBJECT), ("keywords", LIST)],
        )?;
    }
    Ok(manifest)
}

type Kind = (fn(&Value) -> bool, &'static str);
const STRING: Kind = (Value::is_string, "a string");
const OBJECT: Kind = (Value::is_object, "an object");
const LIST: Kind = (Value::is_array, "a list");

fn check_types(manifest: &Object, kinds: &[(&str, Kind)]) -> Checked<()> {
    for (key, (is_right, expected)) in kinds {
        if manifest.get(*key).is_some_and(|value| !is_right(value)) {
            return Err(format!("`{key}` must be {expected}"));
        }
    }
    Ok(())
}

fn openclaw(json5: &str) -> Checked<Object> {
    let manifest = json5_object(json5)?;
    if manifest.get("id").and_then(text).ok_or("`id` is missing")? == "node-mcp" {
        return Err("the `id` node-mcp is reserved".to_owned());
    }
    manifest.get("configSchema").ok_or("`configSchema` is missing")?;
    check_types(
        &manifest,
        &[
            ("configSchema", OBJECT),
            ("categories", LIST),
            ("backupResources", LIST),
            ("themes", LIST),
            ("dashboard", OBJECT),
            ("controlUi", OBJECT),
        ],
    )?;
    Ok(manifest)
}
