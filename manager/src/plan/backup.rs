//! Nothing of the user's is lost. Whatever a change replaces or removes is backed up whole, unless
//! amux can show that it is just as amux installed it. Files that the user added to a copy are
//! also carried over to the next.

use std::path::{Path, PathBuf};

use amux_model::WarningKind;

use super::Draft;
use crate::document;
use crate::files::{self, Changes};
use crate::state::{self, State};
use crate::target::{Installed, Kind, Step, Target};

/// Adds the steps and the warnings, and gives the folders that need no backup.
pub(super) fn keep_users_work(target: &Target, draft: &mut Draft) -> Vec<PathBuf> {
    let mut backups = Vec::new();
    let mut unchanged = Vec::new();
    for path in paths_at_risk(target, draft) {
        let copy = state::copy_in(&path);
        match state::changes_in(target, draft.present.as_ref(), &copy).ok().flatten() {
            Some(changes) if changes.is_empty() => unchanged.push(copy),
            Some(changes) => {
                carry_over(draft, &path, copy, changes);
                backups.push(("You have made changes in".to_owned(), path, Vec::new()));
            }
            None => backups.push(("There may be work of yours in".to_owned(), path, Vec::new())),
        }
    }
    for sibling in &draft.siblings {
        let changes = state::changes_in(target, Some(sibling), sibling.path()).ok().flatten();
        if changes.is_none_or(|changes| !changes.is_empty()) {
            let why = format!(
                "{} reinstalls {} too, and there may be work of yours in",
                target.agent, sibling.handle
            );
            backups.push((why, sibling.path().to_owned(), Vec::new()));
        }
    }
    for (file, keys) in draft.present.iter().filter(|_| draft.replaces).flat_map(users_entries) {
        if draft.steps.iter().any(|step| {
            matches!(step, Step::Edit(edit) if edit.is_within(&file, &keys))
                || matches!(step, Step::Run(_))
        }) {
            backups.push((
                format!("There may be settings of yours at {} in", keys.join(".")),
                file,
                keys,
            ));
        }
    }
    if draft.steps.iter().any(|step| matches!(step, Step::Run(_))) {
        let commented =
            target.facts.drops_comments_in.iter().filter(|it| document::has_comments(it));
        backups.extend(commented.map(|file| {
            (format!("{} drops the comments in", target.agent), file.clone(), Vec::new())
        }));
    }
    for (why, from, keys) in backups {
        let name = keys.last().map_or_else(
            || files::name_of(&from),
            |key| files::plain_name(key).unwrap_or_default() + ".json",
        );
        let to = backup_folder(target).join(name);
        draft.warnings.push(WarningKind::Backup.says(format!(
            "{why} {}; a copy goes to {}",
            from.display(),
            to.display()
        )));
        draft.steps.insert(0, Step::Backup { from, keys, to });
    }
    unchanged
}

/// A new folder for one backup.
pub(crate) fn backup_folder(target: &Target) -> PathBuf {
    let moment = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6f").to_string();
    target.host.settings.data_dir.join("backups").join(target.agent.as_str()).join(moment)
}

/// What the steps delete or overwrite, by amux's hand or by the agent's. A link is no work.
fn paths_at_risk(target: &Target, draft: &Draft) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for step in &draft.steps {
        let path = match step {
            Step::Place { to: path, replaces: true, .. } | Step::Remove(path) => {
                Some(path.as_path())
            }
            Step::Run(_) if draft.replaces => {
                draft.present.as_ref().and_then(|it| state::agents_folder(target, it))
            }
            _ => None,
        };
        let is_new = |path: &&Path| !paths.iter().any(|known: &PathBuf| path.starts_with(known));
        paths.extend(
            path.filter(|it| it.exists() && !it.is_symlink()).filter(is_new).map(Path::to_owned),
        );
    }
    paths
}

/// Has the files that the user added follow `path` into its successor, where amux sets the old one
/// aside itself. In a copy they must be there before the agent reads it.
fn carry_over(draft: &mut Draft, path: &Path, copy: PathBuf, Changes { added, .. }: Changes) {
    let place =
        draft.steps.iter().position(|step| matches!(step, Step::Place { to, .. } if to == path));
    let is_removed = draft.steps.iter().any(|step| matches!(step, Step::Remove(it) if it == path));
    let is_reinstalled = is_removed && matches!(draft.goal.state, State::Present { .. });
    let position = place.map(|place| place + 1).or(is_reinstalled.then_some(draft.steps.len()));
    if let Some(position) = position.filter(|_| !added.is_empty()) {
        draft.steps.insert(position, Step::CarryOver { folder: copy, files: added });
    }
}

/// The entries of settings files that belong to `plugin`, and that are not as amux wrote them.
fn users_entries(plugin: &Installed) -> Vec<(PathBuf, Vec<String>)> {
    let entries = plugin.parts().iter().filter_map(|part| match &part.kind {
        Kind::Server { table, entry }
            if state::is_entry_as_written(plugin, &part.handle, entry) != Some(true) =>
        {
            Some((table.file.clone(), table.keys_of(&part.handle)))
        }
        _ => part.options.clone(),
    });
    entries.collect()
}
