//! Makes a project's copy of a package hide the user's.
//!
//! Where both copies are of one shape, the agent sees to that. Otherwise it takes a switch in the
//! project's settings, which not every agent has.

use std::path::PathBuf;

use amux_model::{Agent, Scope};
use serde_json::{Value, json};

use super::places::Places;
use super::route::Route;
use crate::document::Edit;
use crate::{Step, Target};

/// The entry in a project's settings that switches the user's copy off there.
pub(super) struct Switch {
    file: PathBuf,
    keys: [String; 2],
    off: Value,
}

impl Switch {
    pub(super) fn of(at: &Target, name: &str) -> Option<Self> {
        let project = &at.host.project;
        let (file, table, off) = match at.agent {
            Agent::Codex => (".codex/config.toml", "plugins", json!({"enabled": false})),
            // It reads this file only at the top of a repository.
            Agent::Copilot if project.join(".git").exists() => {
                (".github/copilot/settings.local.json", "enabledPlugins", json!(false))
            }
            _ => return None,
        };
        let id = format!("{name}@{}", Places::of(at, name, Scope::User).ok()?.marketplace);
        Some(Self { file: project.join(file), keys: [table.to_owned(), id], off })
    }

    /// The step that sets it, unless it is set.
    pub(super) fn set(self) -> Option<Step> {
        let is_set =
            *crate::document::at(&crate::document::peek(&self.file), &self.keys) == self.off;
        (!is_set).then(|| Edit::set(&self.file, &self.keys, self.off).into())
    }

    pub(super) fn remove(self) -> Step {
        Edit::remove(&self.file, &self.keys).into()
    }
}

/// Whether the agent may load both copies of the package `name`, once it has both.
pub(super) fn loads_both(at: &Target, name: &str) -> bool {
    let is_whole = |scope| Route::of(at.agent, scope).is_some();
    let is_unlike = is_whole(Scope::User) != is_whole(Scope::Project);
    // Of two skills with one name, OpenCode keeps whichever it happens to read last.
    at.agent == Agent::OpenCode || (is_unlike && Switch::of(at, name).is_none())
}
