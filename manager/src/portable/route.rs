//! How each agent comes to load a package's copy.

use amux_model::{Agent, Scope};

/// How an agent comes to know of a folder that it loads whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// It finds it among its skills.
    AmongSkills,
    /// It is in this folder of the agent's.
    DropIn(&'static str),
    /// Its installer is given the folder.
    Installer,
    /// Its installer is given a marketplace that lists the folder.
    Marketplace,
}

impl Route {
    /// Nothing where the agent gets skills and servers one by one.
    pub(super) fn of(agent: Agent, scope: Scope) -> Option<Self> {
        Some(match (agent, scope) {
            // Among its skills, the user's plugin would hide the project's. An installed one wins.
            (Agent::Claude, Scope::Project) => Self::Marketplace,
            (Agent::OpenCode | Agent::Pi | Agent::Hermes, _) | (_, Scope::Project) => return None,
            (Agent::Claude, _) => Self::AmongSkills,
            (Agent::Codex | Agent::Copilot | Agent::Omp, _) => Self::Marketplace,
            (Agent::Gemini | Agent::OpenClaw | Agent::VsCode, _) => Self::Installer,
            (Agent::Cursor, _) => Self::DropIn("plugins/local"),
            (Agent::Grok, _) => Self::DropIn("plugins"),
            (Agent::Kimi, _) => Self::DropIn("plugins/managed"),
        })
    }
}
