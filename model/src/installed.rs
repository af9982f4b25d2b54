//! What an agent has installed.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Agent, Format};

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
}
