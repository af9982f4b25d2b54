//! One entry of a marketplace.

use std::collections::BTreeMap;

use amux_model::Agent;
use serde_json::Value;

use super::source::{PluginSource, contained};
use crate::json::{person, strings, text};

/// The fields with which an entry picks components from the plugin's files, or defines its own.
const COMPONENT_FIELDS: &[&str] =
    &["skills", "commands", "agents", "rules", "outputStyles", "hooks", "mcpServers", "lspServers"];

const MAX_NAME_BYTES: usize = 200;

/// A plugin as a marketplace lists it. What it leaves out is in the plugin's own manifest.
#[derive(Clone, Debug, PartialEq)]
pub struct MarketplacePlugin {
    /// Its name in the marketplace. It is safe as a file name and as a command's argument.
    pub name: String,
    /// Where its files are.
    pub source: PluginSource,
    /// The names that it had before.
    pub former_names: Vec<String>,
    /// Its name for people.
    pub display_name: Option<String>,
    /// What it does.
    pub description: Option<String>,
    /// Its version.
    pub version: Option<String>,
    /// Who wrote it.
    pub author: Option<String>,
    /// Its home page.
    pub homepage: Option<String>,
    /// The repository that it names.
    pub repository: Option<String>,
    /// Its licence.
    pub license: Option<String>,
    /// The marketplace's own category.
    pub category: Option<String>,
    /// Its keywords and tags.
    pub keywords: Vec<String>,
    /// The oldest version of each agent that it works with.
    pub min_versions: BTreeMap<Agent, String>,
    /// The paths that the entry picks from the plugin's files, without `./`; all if empty.
    pub components: Vec<String>,
    /// The entry's component fields as written, such as `skills` or `lspServers`.
    pub fields: BTreeMap<String, Value>,
}

impl MarketplacePlugin {
    /// The error is the reason to skip the entry.
    pub(super) fn parse(entry: &Value, plugin_root: &str) -> Result<Self, String> {
        let name = name(entry).map_err(|fault| format!("it {fault}"))?;
        let policy = text(&entry["policy"]["installation"]).unwrap_or_default();
        if policy.eq_ignore_ascii_case("NOT_AVAILABLE") {
            return Err("the marketplace marks it as not available".to_owned());
        }
        let fields: BTreeMap<_, _> = COMPONENT_FIELDS
            .iter()
            .filter(|field| !entry[field].is_null())
            .map(|field| ((*field).to_owned(), entry[field].clone()))
            .collect();
        let picked = fields.values().flat_map(strings).map(|path| contained(&path));
        let mut keywords = [strings(&entry["keywords"]), strings(&entry["tags"])].concat();
        keywords.sort();
        keywords.dedup();
        let minimums = entry["minClientVersions"].as_object().into_iter().flatten();
        Ok(Self {
            name,
            source: PluginSource::parse(&entry["source"], plugin_root)?,
            former_names: Vec::new(),
            display_name: text(&entry["displayName"]),
            description: text(&entry["description"]),
            version: text(&entry["version"]),
            author: person(&entry["author"]),
            homepage: text(&entry["homepage"]),
            repository: text(&entry["repository"]).or_else(|| text(&entry["repository"]["url"])),
            license: text(&entry["license"]),
            category: text(&entry["category"]),
            keywords,
            min_versions: minimums
                .filter_map(|(agent, version)| Some((agent.parse().ok()?, text(version)?)))
                .collect(),
            components: picked.collect::<Result<_, _>>()?,
            fields,
        })
    }
}

/// The name of an entry or a marketplace. Agents make folders and ids of it, so it is one word.
pub(super) fn name(object: &Value) -> Result<String, String> {
    let name = text(&object["name"]).ok_or("has no name")?;
    let is_word = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c));
    if is_word && name.len() <= MAX_NAME_BYTES {
        return Ok(name);
    }
    Err(format!("has a name that is not one word of at most {MAX_NAME_BYTES} bytes"))
}
