//! What each agent makes of a plugin folder.

use amux_model::{Agent, Scope};
use amux_package::Layout::{
    self, AgentPlugins, Claude, Codex, Copilot, Cursor, Gemini, Kimi, OpenPlugins,
};

/// How an agent loads a whole folder as one plugin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Support {
    pub route: Route,
    /// The layouts that it reads, the best first.
    pub reads: &'static [Layout],
    /// The layout to write for a package that has none of those.
    pub writes: Layout,
    /// The kinds of component that it takes besides skills and servers.
    pub takes: &'static [&'static str],
}

/// How an agent comes to know of the folder.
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

impl Support {
    /// Nothing where the agent has no such plugins, and so gets skills and servers one by one.
    pub(super) fn of(agent: Agent, scope: Scope) -> Option<Self> {
        let of = |route, reads, writes, takes| Some(Self { route, reads, writes, takes });
        let with_lsp = &["hooks", "agents", "commands", "lsp"];
        let with_rules = &["hooks", "agents", "commands", "rules"];
        match agent {
            Agent::Claude => of(Route::AmongSkills, &[Claude], Claude, with_lsp),
            _ if scope == Scope::Project => None,
            Agent::Codex => {
                of(Route::Marketplace, &[Codex, AgentPlugins, Claude, Cursor], Codex, &["hooks"])
            }
            Agent::Gemini => {
                of(Route::Installer, &[Gemini], Gemini, &["hooks", "agents", "commands"])
            }
            Agent::Copilot => of(
                Route::Marketplace,
                &[AgentPlugins, OpenPlugins, Copilot, Claude],
                Claude,
                with_lsp,
            ),
            Agent::Cursor => {
                of(Route::DropIn("plugins/local"), &[Cursor, AgentPlugins], Cursor, with_rules)
            }
            Agent::Omp => {
                of(Route::Marketplace, &[Claude, AgentPlugins], Claude, &["agents", "commands"])
            }
            Agent::OpenClaw => {
                of(Route::Installer, &[Codex, Cursor, Claude, AgentPlugins], Claude, &["commands"])
            }
            Agent::Grok => of(Route::DropIn("plugins"), &[Claude], Claude, with_lsp),
            Agent::Kimi => {
                of(Route::DropIn("plugins/managed"), &[Kimi], Kimi, &["hooks", "commands"])
            }
            Agent::VsCode => of(
                Route::Installer,
                &[AgentPlugins, OpenPlugins, Claude, Copilot],
                Claude,
                with_rules,
            ),
            _ => None,
        }
    }
}
