//! Reads what an agent has. Nothing here changes anything, and nothing is cached.

mod edits;
mod goal;
mod packages;
mod places;
mod records;
mod servers;
mod skills;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use amux_model::{Error, ErrorKind, Format, Result, Scope, check_id, nearest};
use amux_package::launch;

pub(crate) use self::edits::{agents_folder, changes_in, copy_in, is_entry_as_written};
pub(crate) use self::goal::Observed;
pub use self::goal::{Goal, State};
pub(crate) use self::places::{Places, is_in_same_package, package_around};
pub(crate) use self::records::{record_file, subject};
pub(crate) use self::servers::servers;
pub(crate) use self::skills::skills;
use crate::files;
use crate::host::Host;
use crate::target::{Installed, Kind, Target};

/// Narrows an id down to one installed plugin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selector {
    /// Only in this scope.
    pub scope: Option<Scope>,
    /// Only in this format.
    pub format: Option<Format>,
}

impl Selector {
    /// Whether `found` is among those meant.
    pub fn admits(self, found: &Installed) -> bool {
        self.scope.is_none_or(|scope| scope == found.plugin.scope)
            && self.format.is_none_or(|format| format.is_akin_to(found.plugin.format))
    }
}

/// All that the agent has, whoever installed it, the most recent first.
pub async fn list(target: &Target) -> Result<Vec<Installed>> {
    let mut found = read(target, None).await?;
    found.sort_by_key(|found| Reverse(found.plugin.installed_at));
    Ok(found.into_iter().map(|found| described(target, found)).collect())
}

/// The one installed plugin that `id` names. It is never a guess.
pub async fn find(target: &Target, id: &str, selector: Selector) -> Result<Installed> {
    check_id(id)?;
    let all = read(target, selector.format).await?;
    let is_server = |found: &Installed| {
        found.plugin.format == Format::McpServer && found.handle == launch::config_name(id)
    };
    let ways: [&dyn Fn(&Installed) -> bool; 5] = [
        &|found| found.plugin.plugin_id == id,
        &|found| found.answers_to(id),
        &|found| found.provenance().and_then(|it| it.id()).is_some_and(|origin| origin == id),
        &|found| found.plugin.name == id,
        &|found| id.contains('/') && is_server(found),
    ];
    let mut matching = ways.into_iter().map(|way| {
        all.iter().filter(|found| selector.admits(found) && way(found)).collect::<Vec<_>>()
    });
    let Some(mut matches) = matching.find(|matches| !matches.is_empty()) else {
        let hint = match nearest(id, all.iter().map(|found| found.plugin.plugin_id.as_str())) {
            Some(near) if near == id => " in that scope".to_owned(),
            Some(near) => format!("; did you mean '{near}'?"),
            None => String::new(),
        };
        let id = amux_model::secret::redact_address(id);
        let message = format!("'{id}' is not installed for {}{hint}", target.agent);
        return Err(Error::plugin(message).with_kind(ErrorKind::NotFound));
    };
    // A package in the project takes precedence over the user's.
    if matches.iter().all(|found| matches!(found.kind, Kind::Package(_))) {
        let nearest = matches.iter().map(|found| found.plugin.scope).max();
        matches.retain(|found| Some(found.plugin.scope) == nearest);
    }
    // Of one skill in several folders, the one in the agent's own is meant.
    matches.sort_by_key(|found| {
        !target.skill_folder(found.plugin.scope).is_ok_and(|own| found.path().starts_with(own))
    });
    let label = |found: &&Installed| {
        let plugin = &found.plugin;
        format!("{} ({}, {})", plugin.plugin_id, plugin.format, plugin.scope)
    };
    let labels: BTreeSet<_> = matches.iter().map(label).collect();
    if labels.len() > 1 {
        let labels = Vec::from_iter(labels).join(", ");
        let how = "choose with its full id, `--format`, `--global` or `--project`";
        return Err(Error::validation(format!("'{id}' could mean {labels}; {how}"))
            .with_kind(ErrorKind::Ambiguous));
    }
    Ok(described(target, matches[0].clone()))
}

/// `target` for a change in `scope`. A project's file that cannot be read has no say over the user's
/// scope, so the project is then left out.
pub async fn for_change(target: &Target, scope: Option<Scope>) -> Target {
    let has_project = target.has_project_scope() && target.host.has_project();
    if scope != Some(Scope::User)
        || !has_project
        || (read(target, None).await.is_ok() && target.adapter.disabled(target).is_ok())
    {
        return target.clone();
    }
    let host = Host { project: target.host.home.clone(), ..target.host.clone() };
    let facts = target.adapter.facts(&host);
    // A variable may name the agent's folder relative to the project.
    if facts.root == target.facts.root {
        Target { host, facts, ..target.clone() }
    } else {
        target.clone()
    }
}

/// `found` with its origin, and whether it is modified. The latter reads all its files.
pub(crate) fn described(target: &Target, mut found: Installed) -> Installed {
    found.plugin.origin = found.provenance().and_then(|provenance| provenance.id());
    found.plugin.modified = edits::is_modified(target, &found);
    found
}

/// The agent's plugins in no order. With `format`, it reads only what it must to find those.
pub(crate) async fn read(target: &Target, format: Option<Format>) -> Result<Vec<Installed>> {
    let mut found = match format {
        Some(Format::SkillFile | Format::SkillDirectory) => skills(target)?,
        Some(Format::McpServer) => servers(target)?,
        Some(Format::NpmPackage | Format::ChannelPlugin | Format::ExtensionTs) => {
            plugins(target).await?
        }
        Some(Format::AgentPlugin) | None => {
            let parts = [plugins(target).await?, skills(target)?, servers(target)?];
            packages::gather(target, parts.concat())
        }
    };
    found.retain(|found| format.is_none_or(|format| format.is_akin_to(found.plugin.format)));
    records::attach(target, &mut found)?;
    Ok(found)
}

/// The plugins of the agent's own kind, and the scripts that it loads as such.
async fn plugins(target: &Target) -> Result<Vec<Installed>> {
    let mut found = target.adapter.plugins(target).await?;
    for (scope, folder) in &target.facts.script_folders {
        for script in files::children(folder) {
            let is_script = script.extension().is_some_and(|end| end == "ts" || end == "js");
            if is_script || script.is_dir() {
                let name = files::name_of(&script);
                let script = Installed::new(target, &name, Format::ExtensionTs, *scope, &script);
                found.push(script.held_as(Kind::Files));
            }
        }
    }
    let mut extensions =
        found.iter_mut().filter(|it| it.plugin.format == Format::ExtensionTs).peekable();
    if extensions.peek().is_some() {
        target.adapter.disabled(target)?.apply_to(extensions);
    }
    Ok(found.into_iter().map(Installed::with_copys_receipt).collect())
}
