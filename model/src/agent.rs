//! The agents, and which formats each takes.

use crate::Format::{self, ChannelPlugin, ExtensionTs, McpServer, NpmPackage, SkillDirectory};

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

/// What an agent can be given. Listings depend on this, so it is here and not with the adapters.
struct Capabilities {
    /// The formats that it takes besides `agent-plugin`, which amux translates for every agent.
    formats: &'static [Format],
    speaks_sse: bool,
}

impl Agent {
    fn capabilities(self) -> Capabilities {
        let (formats, speaks_sse): (&[_], _) = match self {
            Self::Claude | Self::Gemini | Self::Copilot | Self::Hermes => {
                (&[SkillDirectory, McpServer], true)
            }
            Self::Codex => (&[SkillDirectory, McpServer], false),
            Self::Cursor => (&[SkillDirectory, McpServer, ExtensionTs], true),
            Self::OpenCode | Self::Omp => (&[SkillDirectory, McpServer, NpmPackage], true),
            Self::Pi => (&[SkillDirectory, McpServer, NpmPackage], false),
            Self::OpenClaw => (&[SkillDirectory, McpServer, NpmPackage, ChannelPlugin], true),
            Self::Grok | Self::Kimi | Self::VsCode => (&[], true),
        };
        Capabilities { formats, speaks_sse }
    }

    /// Whether amux can install `format` into this agent.
    pub fn takes(self, format: Format) -> bool {
        match format {
            Format::AgentPlugin => true,
            Format::SkillFile => self.takes(SkillDirectory),
            format => self.capabilities().formats.contains(&format),
        }
    }

    /// Whether it can connect to a server over the older SSE transport.
    pub fn speaks_sse(self) -> bool {
        self.capabilities().speaks_sse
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
