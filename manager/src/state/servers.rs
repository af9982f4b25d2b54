//! MCP servers: entries in an agent's settings.

use std::collections::{BTreeMap, BTreeSet};

use amux_model::{Format, Result, Scope, Source};
use serde_json::Value;

use crate::document::{self, members};
use crate::source::{Origin, servers::remote};
use crate::target::{
    About, Installed, Kind, OffSwitch, ServerPackage, ServerTable, Setting, Target, Upstream,
};

/// The fields of an entry that switch it, each with the value for off.
pub(super) const SWITCH_FIELDS: [(&str, bool); 2] = [("enabled", false), ("disabled", true)];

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
        let mut disabled = target.adapter.disabled(target)?;
        let bare =
            found.iter().filter(|it| it.plugin.scope == Scope::Project && it.is_bare_switch());
        let projects: Vec<_> = bare.flat_map(|it| it.off.clone()).collect();
        disabled
            .switches
            .extend(projects.into_iter().map(|off| OffSwitch { scope: Some(Scope::User), ..off }));
        disabled.apply_to(&mut found);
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
    let off =
        SWITCH_FIELDS.into_iter().filter(|(key, off)| entry[key] == *off).map(|(key, off)| {
            let keys = [table.keys_of(name), vec![key.to_owned()]].concat();
            Setting::value(&table.file, &keys, off).switches_off(Format::McpServer, name)
        });
    let server = Installed::new(target, name, Format::McpServer, table.scope, &table.file);
    Installed { off: off.collect(), ..server }
        .described_by(&about)
        .held_as(Kind::Server { table: table.clone(), entry: entry.clone() })
        .with_upstream(origin.map_or(Upstream::Local, Upstream::Known))
}
