//! Plans an uninstall.

use std::path::{Path, PathBuf};

use amux_model::{Agent, Error, ErrorKind, Result, WarningKind};
use amux_package::SkillFile;

use super::{ConsentReason, Draft, Plan, Record, goal_for, package, switch};
use crate::document::Edit;
use crate::files;
use crate::source::Receipt;
use crate::state::{self, State};
use crate::target::{Installed, Kind, ServerTable, Step, Target, Upstream};

/// Works out how to remove `plugin`. With `purge`, the data that it has saved goes too. `named` is
/// all the agents that the user has asked to remove it from.
pub fn uninstall(
    target: &Target,
    plugin: &Installed,
    purge: bool,
    named: &[Agent],
) -> Result<Plan> {
    let mut draft =
        Draft::new(goal_for(plugin, State::Absent), plugin.path().to_owned(), Some(plugin.clone()));
    draft.replaces = true;
    if matches!(plugin.kind, Kind::Package(_)) {
        package::add_removal(target, plugin, purge, &mut draft)?;
    } else {
        draft.steps = removal(target, plugin, purge)?;
        let is_removed = |copy: &PathBuf| {
            draft.steps.iter().any(|it| matches!(it, Step::Remove(path) if path == copy))
        };
        let copy = kept_copy(target, plugin).filter(|copy| !is_removed(copy));
        draft.steps.extend(copy.map(Step::Remove));
    }
    spare_other_agents(target, plugin, named, &mut draft)?;
    draft.finish(
        target,
        vec![ConsentReason::Uninstall],
        Record::Drop(state::record_file(target, plugin)),
    )
}

/// The steps that take one skill, server or plugin of the agent's own kind from the agent,
/// and the switches that it leaves behind.
pub(super) fn removal(target: &Target, plugin: &Installed, purge: bool) -> Result<Vec<Step>> {
    Ok([deletion(target, plugin, purge)?, switch::clearing(target, plugin)?].concat())
}

fn deletion(target: &Target, plugin: &Installed, purge: bool) -> Result<Vec<Step>> {
    match &plugin.kind {
        Kind::Server { table, .. } => {
            let others = target.facts.servers.iter().filter(|it| it.is_merged && *it != table);
            let remove = |it: &ServerTable| Edit::remove(&it.file, &it.keys_of(&plugin.handle));
            Ok([table].into_iter().chain(others).map(|it| remove(it).into()).collect())
        }
        // The agent keeps a record of a skill that it has fetched itself.
        Kind::Skill if plugin.upstream != Upstream::Local => {
            target.adapter.uninstall(target, plugin, purge)
        }
        Kind::Skill if let Some(why) = in_users_folder(target, plugin) => {
            Err(Error::plugin(format!("{} is {why}", plugin.plugin.plugin_id))
                .with_kind(ErrorKind::Unsafe))
        }
        Kind::Skill | Kind::Files => Ok(vec![Step::Remove(plugin.path().to_owned())]),
        Kind::Native | Kind::Package(_) => target.adapter.uninstall(target, plugin, purge),
    }
}

/// The copy that amux made for the agent's installer, if `plugin` was installed from one.
fn kept_copy(target: &Target, plugin: &Installed) -> Option<PathBuf> {
    plugin.copy.as_ref().filter(|_| matches!(plugin.kind, Kind::Native))?;
    let names = [&plugin.plugin.plugin_id, &plugin.handle].into_iter();
    let mut copies = names.filter_map(|name| target.copy_folder(name, plugin.plugin.scope).ok());
    copies.find(|copy| Receipt::of_copy(copy).is_some())
}

/// If `skill` lies in a folder of the user's own, or in another plugin: how the agent finds it, and what to do instead.
fn in_users_folder(target: &Target, skill: &Installed) -> Option<String> {
    let (agent, path, never) = (target.agent, skill.path(), "where amux deletes nothing");
    let skills = &target.facts.skills;
    let top = skills.all_folders().map(|(_, top)| top).find(|top| path.starts_with(top))?;
    if skills.folders.iter().all(|(_, usual)| usual != top) {
        let top = top.display();
        return Some(format!("in {top}, {never}; take that folder out of {agent}'s settings"));
    }
    let mut above = path.ancestors().skip(1).take_while(|folder| *folder != top);
    let is_whole =
        |folder: &&Path| amux_package::has_manifest(folder) || SkillFile::find(folder).is_some();
    if let Some(whole) = above.clone().find(is_whole) {
        return Some(format!("part of {}; uninstall all of that instead", whole.display()));
    }
    let link = above.find(|folder| folder.is_symlink())?.display();
    Some(format!("behind the link {link}, {never}; remove the link instead"))
}

/// Removing from one agent takes nothing from another that was not named.
///
/// Some agents also read other agents' folders. An agent's own folder is still its own, so those
/// readers are only told of.
fn spare_other_agents(
    target: &Target,
    plugin: &Installed,
    named: &[Agent],
    draft: &mut Draft,
) -> Result<()> {
    let (mut losers, mut readers) = (Vec::new(), Vec::new());
    for other in unnamed_agents(target, named) {
        let other = &other;
        // An agent whose files cannot be read loads nothing from them.
        let theirs = [state::skills(other), state::servers(other)].into_iter().flatten().flatten();
        let pairs = theirs.filter_map(|theirs| {
            let ours = plugin.parts().iter().find(|ours| goes_with(&theirs, ours));
            ours.map(|ours| is_in_own_place(other, &theirs) || !is_in_own_place(target, ours))
        });
        match pairs.max() {
            Some(true) => losers.push(other.agent.as_str()),
            Some(false) => readers.push(other.agent.as_str()),
            None => {}
        }
    }
    let (place, agent) = (plugin.path().display(), target.agent);
    if !losers.is_empty() {
        return Err(shared_with(target, plugin, &losers, "remove it from"));
    }
    if !readers.is_empty() {
        let warning = format!(
            "{place} is {agent}'s, and is also read by {}; all of them lose it",
            readers.join(", ")
        );
        draft.warnings.push(WarningKind::Shared.says(warning));
    }
    Ok(())
}

/// The other agents on this machine that are not among `named`.
pub(super) fn unnamed_agents(target: &Target, named: &[Agent]) -> impl Iterator<Item = Target> {
    let all = Target::detect(&target.host).into_iter();
    all.filter(|other| other.agent != target.agent && !named.contains(&other.agent))
}

/// The error for a change to `plugin` that would also be one for `others`.
pub(super) fn shared_with(
    target: &Target,
    plugin: &Installed,
    others: &[&str],
    how: &str,
) -> Error {
    let (place, agent) = (plugin.path().display(), target.agent);
    let (others, all) = (others.join(", "), others.join(","));
    let message = format!(
        "{place} is also {others}'s, so it was left alone; to {how} all of them, name `{agent},{all}`"
    );
    Error::plugin(message).with_kind(ErrorKind::Unsafe)
}

/// Whether removing `ours` removes `theirs`, or what it links to.
pub(super) fn goes_with(theirs: &Installed, ours: &Installed) -> bool {
    match (&theirs.kind, &ours.kind) {
        (Kind::Server { table: their_table, .. }, Kind::Server { table, .. }) => {
            their_table.keys_of(&theirs.handle) == table.keys_of(&ours.handle)
                && files::real_path(&their_table.file) == files::real_path(&table.file)
        }
        (Kind::Skill, Kind::Skill) => {
            let removed = files::real_entry(ours.path());
            removed == files::real_entry(theirs.path())
                || removed == files::real_path(theirs.path())
        }
        _ => false,
    }
}

/// Whether `part` is in a place that `target` would install it to, or elsewhere in its own folder.
fn is_in_own_place(target: &Target, part: &Installed) -> bool {
    let (scope, path) = (part.plugin.scope, part.path());
    path.starts_with(&target.facts.root)
        || target.skill_folder(scope).is_ok_and(|own| path.starts_with(own))
        || target.server_table(scope).is_ok_and(|own| own.file == path)
}
