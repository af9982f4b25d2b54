//! One version of one server, and the listing that it makes.

use amux_model::{Deprecation, Format, McpServer, PluginListing, Source};
use amux_package::launch;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Origin;
use crate::crawlers::fields::{Fields, classify};

const OFFICIAL_HOST: &str = "registry.modelcontextprotocol.io";
const PUBLISHERS_NOTES: &str = "io.modelcontextprotocol.registry/publisher-provided";

#[derive(Deserialize)]
pub(super) struct Row {
    server: Server,
    #[serde(rename = "_meta", default)]
    meta: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Server {
    name: String,
    title: Option<String>,
    description: Option<String>,
    version: Option<String>,
    website_url: Option<String>,
    #[serde(default)]
    repository: Value,
    #[serde(rename = "_meta", default)]
    meta: Value,
    /// `packages` and `remotes` among them.
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl Row {
    pub fn name(&self) -> &str {
        &self.server.name
    }

    pub fn into_version(self) -> String {
        self.server.version.unwrap_or_default()
    }

    pub fn is_deleted(&self) -> bool {
        self.official("status") == "deleted"
    }

    pub fn is_latest(&self) -> bool {
        self.official("isLatest") != false
    }

    pub fn updated_at(&self) -> Option<Timestamp> {
        self.official("updatedAt").as_str()?.parse().ok()
    }

    /// The error is the reason to skip it.
    pub fn listing(self, origin: &Origin) -> Result<PluginListing, String> {
        let deprecated = (self.official("status") == "deprecated").then(|| {
            let reason = self.official("statusMessage").text("");
            reason.map_or(Deprecation::Flag(true), Deprecation::Reason)
        });
        let (updated_at, server) = (self.updated_at(), self.server);
        let ways = ways(server.others, origin)?;
        let (namespace, own_name) = server.name.split_once('/').unwrap_or(("", &server.name));
        let author = match namespace.strip_prefix("io.github.") {
            Some(account) => account.to_owned(),
            None => namespace.rsplit('.').collect::<Vec<_>>().join("."),
        };
        // `com.stripe/mcp` is known as "stripe".
        let is_generic = own_name.split(['-', '_']).all(|word| matches!(word, "mcp" | "server"));
        let owner = namespace.trim_start_matches("io.github").split('.').nth(1);
        let own_name = owner.filter(|_| is_generic).unwrap_or(own_name).to_owned();
        let repository = server.repository.text("/url");
        let notes = &server.meta[PUBLISHERS_NOTES];
        let keywords = [notes.texts("/tags"), notes.texts("/keywords")].concat();
        let (category, tags) = classify(&notes.texts("/categories"), &keywords);
        let tools = notes.each("/tools").chain(notes.each("/capabilities/tools"));
        let provides = tools.filter_map(|tool| tool.text("/name").or(tool.text(""))).collect();
        Ok(PluginListing {
            name: server.title.filter(|title| !title.is_empty()).unwrap_or(own_name),
            latest_version: server.version.unwrap_or_default(),
            description: server.description.unwrap_or_default(),
            author,
            agents: launch::agents(&ways)?,
            formats: vec![Format::McpServer],
            category,
            tags,
            url: server.website_url.or(repository.clone()).unwrap_or_default(),
            repository,
            updated_at,
            deprecated,
            provides,
            source: Some(Source::Mcp(ways)),
            plugin_id: server.name,
            ..PluginListing::default()
        })
    }

    /// Sub-registries may leave this block out.
    fn official(&self, field: &str) -> &Value {
        &self.meta["io.modelcontextprotocol.registry/official"][field]
    }
}

fn ways(fields: Map<String, Value>, origin: &Origin) -> Result<McpServer, String> {
    let mut fields = Value::Object(fields);
    tidy(&mut fields);
    let mut ways = McpServer::deserialize(fields).map_err(|fault| fault.to_string())?;
    // It takes packages from the public registries only, so the user's own mirrors may serve them.
    if origin.url().is_ok_and(|url| url.host_str() == Some(OFFICIAL_HOST)) {
        let mirrored = ways.packages.iter_mut().filter(|package| package.registry_type != "oci");
        mirrored.for_each(|package| package.registry_base_url = None);
    }
    Ok(ways)
}

/// Drops nulls, and makes text of the numbers and booleans that publishers give as values.
fn tidy(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            for (name, field) in fields {
                let is_text = matches!(name.as_str(), "value" | "default" | "version");
                if is_text && (field.is_number() || field.is_boolean()) {
                    *field = field.to_string().into();
                }
                tidy(field);
            }
        }
        _ => {}
    }
}
