//! What an agent has installed.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Agent, Format, Warning};

crate::named_enum! {
    /// Whom an install is for.
    pub enum Scope ("scope", ValidationError) {
        /// Every project of this user.
        User = "user",
        /// The project in the current folder.
        Project = "project",
    }
}

/// A plugin that an agent has right now, as read from that agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InstalledPlugin {
    /// The id that `update` and `uninstall` take.
    pub plugin_id: String,
    /// The display name.
    pub name: String,
    /// The installed version, or `0.0.0` where it has none.
    pub version: String,
    /// The agent that has it.
    pub agent: Agent,
    /// Its structure.
    pub format: Format,
    /// A short description.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// When it was installed, as far as the agent or its files tell.
    pub installed_at: Timestamp,
    /// Whether the agent loads it.
    pub enabled: bool,
    /// Whom it is installed for.
    pub scope: Scope,
    /// Its folder, or the file that configures it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// Where it came from, as an id that `install` accepts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// Whether its files or its entry have changed since amux installed it.
    #[serde(default)]
    pub modified: bool,
    /// Why its registry has blocked it, as far as `list` knows without asking.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked: Option<String>,
    /// What the user should know about the change that has just been made to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

/// What the description of a skill begins with if the agent wrote that skill itself.
const AUTO_GENERATED: &str = "[auto-generated]";

impl InstalledPlugin {
    /// Whether it is a skill that the agent wrote itself.
    pub fn is_auto_generated(&self) -> bool {
        self.description.as_ref().is_some_and(|text| text.starts_with(AUTO_GENERATED))
    }

    /// Marks it as a skill that the agent wrote itself.
    pub fn mark_auto_generated(&mut self) {
        if !self.is_auto_generated() {
            let own = self.description.take().unwrap_or_default();
            self.description = Some(format!("{AUTO_GENERATED} {own}").trim_end().to_owned());
        }
        self.format = Format::SkillFile;
    }
}
