//! The state that a change must reach, and reading it back from the agent.

use std::path::PathBuf;

use amux_model::{Format, Result, Scope};
use serde::{Deserialize, Serialize};

use crate::source::WrittenServer;
use crate::target::{Installed, Target};

/// What is asked of one plugin.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Goal {
    /// Its id, or another name that the agent knows it by.
    pub id: String,
    /// Its structure.
    pub format: Format,
    /// Whom it is for.
    pub scope: Scope,
    /// Its folder or its settings file, where amux decides that. A namesake elsewhere is not it.
    pub path: Option<PathBuf>,
    /// Whether it is to be there.
    pub state: State,
}

/// Whether a plugin is there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    /// It is installed.
    Present {
        /// Its version, where that is known beforehand.
        version: Option<String>,
        /// Whether the agent loads it.
        enabled: bool,
    },
    /// It is gone.
    Absent,
}

/// Enough of a plugin's state to tell later whether it has changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Observed {
    version: String,
    enabled: bool,
    copy_digest: Option<String>,
    entry_digests: Vec<String>,
}

impl Goal {
    /// Whether the agent is to load it.
    pub(crate) fn is_enabled(&self) -> bool {
        matches!(self.state, State::Present { enabled: true, .. })
    }

    pub(crate) fn set_enabled(&mut self, is_enabled: bool) {
        if let State::Present { enabled, .. } = &mut self.state {
            *enabled = is_enabled;
        }
    }

    /// The plugin that this is about, as the agent has it now.
    pub(crate) async fn read(&self, target: &Target) -> Result<Option<Installed>> {
        let is_it = |found: &Installed| {
            found.plugin.scope == self.scope
                && self.path.as_ref().is_none_or(|path| found.path() == path)
                && found.is_called(&self.id)
        };
        let found = super::read(target, Some(self.format)).await?.into_iter().filter(is_it);
        Ok(found.min_by_key(|found| found.plugin.plugin_id != self.id))
    }

    /// How `found` falls short of this, as the end of a sentence about the plugin.
    pub(crate) fn shortfall(&self, found: Option<&Installed>) -> Option<String> {
        match (&self.state, found.map(|found| &found.plugin)) {
            (State::Absent, found) => found.map(|_| "is still installed".to_owned()),
            (State::Present { .. }, None) => Some("is not installed".to_owned()),
            (State::Present { version: Some(asked), .. }, Some(found))
                if found.version != *asked =>
            {
                Some(format!("is at {} and not at {asked}", found.version))
            }
            (State::Present { enabled, .. }, Some(found)) => (found.enabled != *enabled)
                .then(|| format!("is {}", if found.enabled { "enabled" } else { "disabled" })),
        }
    }
}

impl Observed {
    pub(crate) fn of(found: &Installed) -> Self {
        Self {
            version: found.plugin.version.clone(),
            enabled: found.plugin.enabled,
            copy_digest: found.copy.as_ref().map(|receipt| receipt.digest.clone()),
            entry_digests: found
                .server_entries()
                .map(|(_, it)| WrittenServer::digest_of(it))
                .collect(),
        }
    }
}
