//! The receipts in the agent's own folder: one for each install that amux made.
//!
//! A server's entry and a plugin that the agent fetches have no room for a receipt. And one inside
//! a project may be a stranger's, so only a record here shows that this user made the install.

use std::path::PathBuf;

use amux_model::{RepoUrl, Result, Scope};

use crate::files::short_digest;
use crate::source::{Origin, Receipt};
use crate::target::{Installed, Kind, Target, Upstream, server_key};

/// Gives each plugin its record, if it has one that still matches it.
pub(super) fn attach(target: &Target, plugins: &mut [Installed]) -> Result<()> {
    for plugin in plugins {
        if let Some(record) = Receipt::read(&record_file(target, plugin)) {
            plugin.record = (record.subject == subject(target, plugin)?).then_some(record);
        }
    }
    Ok(())
}

/// Where the record of `plugin` is, or would be.
pub(crate) fn record_file(target: &Target, plugin: &Installed) -> PathBuf {
    let (id, path) = (&plugin.plugin.plugin_id, plugin.path().display());
    let place = match (&plugin.kind, plugin.plugin.scope) {
        // An agent may keep each version in another folder.
        (Kind::Native, Scope::User) => id.clone(),
        (Kind::Native, Scope::Project) => format!("{id} in {}", target.host.repository().display()),
        (Kind::Server { table, .. }, _) => format!("{id} in {path} at {}", table.keys.join(".")),
        _ => path.to_string(),
    };
    target.state_folder().join("receipts").join(short_digest(place)).with_extension("json")
}

/// What makes `plugin` the thing that was installed. It leaves the version out, since the agent may
/// update a plugin by itself, and that is then still from the same place.
pub(crate) fn subject(target: &Target, plugin: &Installed) -> Result<String> {
    Ok(short_digest(match (&plugin.copy, &plugin.kind, &plugin.upstream) {
        (Some(copy), ..) => format!("{} from {}", copy.digest, copy.origin.key()),
        (_, Kind::Server { entry, .. }, _) => server_key(entry),
        (_, _, Upstream::Known(Origin::Id(id))) => {
            let location = target.marketplace(id.split_once('@').map_or("", |(_, name)| name))?;
            format!("{id} from {}", RepoUrl::key_of(&location.unwrap_or_default()))
        }
        (_, _, Upstream::Known(origin)) => origin.key(),
        (_, _, Upstream::Local | Upstream::Hidden) => plugin.path().display().to_string(),
    }))
}
