//! MCP servers: entries in an agent's settings.

use std::collections::{BTreeMap, BTreeSet};

use amux_model::{Format, Result, Source};
use serde_json::Value;

use crate::document::{self, members};
use crate::source::{Origin, servers::remote};
use crate::target::{About, Installed, Kind, ServerPackage, ServerTable, Target, Upstream};

pub(crate) fn servers(target: &Target) -> Result<Vec<Installed>> {
    let mut found = Vec::<Installed>::new();
    let mut contents = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for table in target.facts.servers.iter().filter(|it| seen.insert((&it.file, &it.keys))) {
        if !contents.contains_key(&table.file) {
            contents.insert(&table.file, document::read_value(&table.file)?);
        }
        let entries = members(document::at(&contents[&table.file], &table.keys));
        for (name, entry) in entries.filter(|(_, entry)| entry.is_object()) {
            let mut earlier = found.iter_mut().filter(|_| table.is_merged);
            match earlier.find(|it| it.handle == *name) {
                Some(first) => *first = merged(target, first, entry),
                None => found.push(server(target, name, entry, table)),
            }
        }
    }
    // A file has one date for all its entries, of which the last is the newest.
    found.reverse();
    if !found.is_empty() {
        let disabled = target.adapter.disabled(target)?;
        for Installed { plugin, .. } in &mut found {
            plugin.enabled &= !disabled.covers(plugin.format, plugin.scope, &plugin.plugin_id);
        }
    }
    Ok(found)
}

/// The server `first`, with the fields of `later` that it lacks.
fn merged(target: &Target, first: &Installed, later: &Value) -> Installed {
    let Kind::Server { table, entry } = &first.kind else { return first.clone() };
    let fields = members(later).chain(members(entry)).map(|(key, value)| (key, value.clone()));
    server(target, &first.handle, &fields.collect(), table)
}

/// The entry stays as it is written, since an edit must keep the fields that amux does not know.
fn server(target: &Target, name: &str, entry: &Value, table: &ServerTable) -> Installed {
    let package = ServerPackage::of(entry);
    let about = About {
        name: None,
        version: package.as_ref().and_then(|package| package.version).map(str::to_owned),
        description: entry["description"].as_str().map(str::to_owned),
    };
    let source = package.map(|it| it.as_listed()).or_else(|| entry["url"].as_str().map(remote));
    let origin = source.map(|server| Origin::Source(Source::Mcp(server)));
    Installed::new(target, name, Format::McpServer, table.scope, &table.file)
        .described_by(&about)
        .enabled(entry["enabled"] != false && entry["disabled"] != true)
        .held_as(Kind::Server { table: table.clone(), entry: entry.clone() })
        .with_upstream(origin.map_or(Upstream::Local, Upstream::Known))
}
