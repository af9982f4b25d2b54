//! Tells the user's changes from what was installed.

use std::path::{Path, PathBuf};

use amux_model::{Format, Result, Scope};
use serde_json::Value;

use super::servers::SWITCH_FIELDS;
use crate::document::members;
use crate::files::{self, Changes, Snapshot};
use crate::source::{Receipt, WrittenServer};
use crate::target::{Installed, Kind, Target, Upstream};

/// The folder that the agent has made of `plugin` itself, and replaces or deletes by its commands.
pub(crate) fn agents_folder<'a>(target: &Target, plugin: &'a Installed) -> Option<&'a Path> {
    let is_agents = |part: &&Installed| {
        let is_fetched_here = part.plugin.scope == Scope::Project
            && part.upstream != Upstream::Local
            && target.host.is_really_in_project(part.path());
        !matches!(part.kind, Kind::Server { .. })
            && fs_err::symlink_metadata(part.path()).is_ok_and(|it| it.is_dir())
            && (part.path().starts_with(&target.facts.root) || is_fetched_here)
    };
    plugin.parts().iter().find(is_agents).map(Installed::path)
}

/// The copy that `path` is, or that it holds if it is a marketplace of amux's with just that in it.
pub(crate) fn copy_in(path: &Path) -> PathBuf {
    let inner = path.join(path.file_name().unwrap_or_default());
    let is_wrapper = !path.join(files::RECEIPT).exists()
        && inner.join(files::RECEIPT).exists()
        && fs_err::read_dir(path).is_ok_and(|entries| entries.count() == 2);
    if is_wrapper { inner } else { path.to_owned() }
}

/// What has become of `folder` since amux installed it, unless amux cannot tell. `plugin` is the
/// one that the folder may belong to.
pub(crate) fn changes_in(
    target: &Target,
    plugin: Option<&Installed>,
    folder: &Path,
) -> Result<Option<Changes>> {
    let ignored = target.facts.installer.bookkeeping;
    let record = plugin
        .filter(|it| agents_folder(target, it) == Some(folder))
        .and_then(|it| it.record.as_ref());
    if let Some(record) = record.filter(|record| !record.files.is_empty()) {
        return record.files.changes(folder, ignored).map(Some);
    }
    match Receipt::of_copy(folder) {
        Some(copy) if !copy.files.is_empty() => copy.files.changes(folder, ignored).map(Some),
        // A receipt of format 1 has one digest of the plain files, as they were before translation.
        Some(copy) if copy.format != Format::AgentPlugin => {
            let has_more =
                Snapshot::of_installed(folder, ignored)?.len() > files::contents(folder).len();
            let is_edited = has_more || !copy.has_digest(&files::digest(folder)?);
            Ok(Some(Changes { added: Vec::new(), is_edited }))
        }
        _ => Ok(None),
    }
}

/// Whether the entry of `plugin`'s server `name` is as amux wrote it, unless amux cannot tell.
/// To switch it off is not to edit it.
pub(crate) fn is_entry_as_written(plugin: &Installed, name: &str, entry: &Value) -> Option<bool> {
    let written = &plugin.record.as_ref()?.servers.get(name)?.digest;
    let is_switch = |key: &str| SWITCH_FIELDS.iter().any(|(field, _)| *field == key);
    let rest = members(entry).filter(|(key, _)| !is_switch(key)).map(|(key, it)| (key, it.clone()));
    Some([entry, &rest.collect()].map(WrittenServer::digest_of).contains(written))
}

/// Whether `plugin` is known to differ from what amux installed.
pub(super) fn is_modified(target: &Target, plugin: &Installed) -> bool {
    let copy = plugin.copy.as_ref().map(|_| plugin.path());
    let agents =
        agents_folder(target, plugin).filter(|it| plugin.has_receipt() && Some(*it) != copy);
    // A file that cannot be read now could be read when it was installed.
    let has_changed = |folder| match changes_in(target, Some(plugin), folder) {
        Ok(changes) => changes.is_some_and(|changes| !changes.is_empty()),
        Err(_) => true,
    };
    copy.into_iter().chain(agents).any(has_changed)
        || plugin
            .server_entries()
            .any(|(name, it)| is_entry_as_written(plugin, name, it) == Some(false))
}
