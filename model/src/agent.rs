//! The agents, and which formats each takes.

use crate::Format;

crate::named_enum! {
    /// An AI coding agent.
    pub enum Agent ("agent", AgentNotFound) {
        /// Claude Code.
        Claude = "claude",
        /// Codex CLI.
        Codex = "codex",
        /// Gemini CLI.
        Gemini = "gemini",
        /// GitHub Copilot CLI.
        Copilot = "copilot",
        /// Cursor.
        Cursor = "cursor",
        /// OpenCode.
        OpenCode = "opencode",
        /// Pi.
        Pi = "pi",
        /// omp (oh-my-pi).
        Omp = "omp",
        /// OpenClaw.
        OpenClaw = "openclaw",
        /// Hermes.
        Hermes = "hermes",
        /// Grok Build, for portable packages only.
        Grok = "grok",
        /// Kimi Code, for portable packages only.
        Kimi = "kimi",
        /// VS Code, for portable packages only.
        VsCode = "vscode",
    }
}

impl Agent {
    /// Whether amux can install `format` into this agent.
    pub fn takes(self, format: Format) -> bool {
        match format {
            Format::AgentPlugin => true,
            Format::SkillFile | Format::SkillDirectory | Format::McpServer => {
                !matches!(self, Self::Grok | Self::Kimi | Self::VsCode)
            }
            Format::NpmPackage => {
                matches!(self, Self::OpenCode | Self::Pi | Self::Omp | Self::OpenClaw)
            }
            Format::ExtensionTs => self == Self::Cursor,
            Format::ChannelPlugin => self == Self::OpenClaw,
        }
    }

    /// Whether it can connect to a server over the older SSE transport.
    pub fn speaks_sse(self) -> bool {
        !matches!(self, Self::Codex | Self::Pi)
    }

    /// The formats that this agent takes.
    pub fn formats(self) -> Vec<Format> {
        Format::ALL.iter().copied().filter(|format| self.takes(*format)).collect()
    }

    /// The agents that take `format`.
    pub fn taking(format: Format) -> Vec<Self> {
        Self::ALL.iter().copied().filter(|agent| agent.takes(format)).collect()
    }
}
