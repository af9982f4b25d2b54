//! The ways in which a plugin folder is laid out.

use std::fmt::{self, Display};
use std::path::Path;

use serde::Serialize;

/// A convention for a plugin's manifest and components. One folder often follows several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// The published standard: `plugin.json` and `mcp.json` at the root.
    AgentPlugins,
    /// The standard's drafts, which also cover a folder without any manifest.
    OpenPlugins,
    /// Claude Code's.
    Claude,
    /// Codex's.
    Codex,
    /// Cursor's.
    Cursor,
    /// GitHub Copilot's.
    Copilot,
    /// A Gemini CLI extension.
    Gemini,
    /// Kimi Code's.
    Kimi,
    /// A native OpenClaw plugin.
    #[serde(rename = "openclaw")]
    OpenClaw,
}

/// Where manifests are, in order of precedence. The `$schema` of the first tells its layout.
pub(crate) const MANIFESTS: &[(&str, Layout)] = &[
    ("plugin.json", Layout::AgentPlugins),
    (".plugin/plugin.json", Layout::OpenPlugins),
    (".claude-plugin/plugin.json", Layout::Claude),
    (".codex-plugin/plugin.json", Layout::Codex),
    (".cursor-plugin/plugin.json", Layout::Cursor),
    (".cursor/plugin.json", Layout::Cursor),
    (".github/plugin/plugin.json", Layout::Copilot),
    ("gemini-extension.json", Layout::Gemini),
    (".kimi-plugin/plugin.json", Layout::Kimi),
    ("kimi.plugin.json", Layout::Kimi),
    ("openclaw.plugin.json", Layout::OpenClaw),
];

/// Every path that a manifest can have in a package.
pub fn manifest_files() -> impl Iterator<Item = &'static str> {
    MANIFESTS.iter().map(|(file, _)| *file)
}

/// Whether `folder` has a plugin's manifest, valid or not.
pub fn has_manifest(folder: &Path) -> bool {
    manifest_files().any(|file| folder.join(file).symlink_metadata().is_ok())
}

impl Layout {
    /// The usual path of its manifest.
    pub fn manifest(self) -> &'static str {
        MANIFESTS.iter().find(|(_, layout)| *layout == self).map_or("", |(path, _)| path)
    }
}

impl Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AgentPlugins => "Agent Plugins 1.0.0",
            Self::OpenPlugins => "Open Plugins",
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::Copilot => "Copilot",
            Self::Gemini => "Gemini CLI",
            Self::Kimi => "Kimi Code",
            Self::OpenClaw => "OpenClaw",
        })
    }
}
