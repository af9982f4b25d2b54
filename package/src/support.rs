//! What each agent makes of a plugin folder. Listings depend on this, so it is here and not with
//! the adapters. Each match names every agent, so that a new one gets no default.

use std::path::Path;

use amux_model::Agent;

use crate::Layout::{
    self, AgentPlugins, Claude, Codex, Copilot, Cursor, Gemini, Kimi, OpenPlugins,
};
use crate::{Hook, Manifest, Package, Prompt, Server, Transport, variables};

/// The events that all agents with hooks in Claude Code's style know. One unknown event can cost
/// an agent the whole file.
const SHARED_EVENTS: &[&str] = &[
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionRequest",
    "Notification",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "Stop",
];

/// How an agent loads a whole folder as one plugin.
#[derive(Clone, Copy, Debug)]
pub struct Support {
    /// The layouts that it reads, the best first.
    pub reads: &'static [Layout],
    /// The layout to write for a package that has none of those.
    pub writes: Layout,
    /// The kinds of component that it takes besides skills and servers.
    takes: &'static [&'static str],
}

/// The fields by which an agent that has no spelling for the user's variables passes them on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VariableFields {
    /// Names the variable that holds a bearer token.
    pub bearer: &'static str,
    /// Lists the variables that a program gets. Without it, a program gets them all.
    pub program: Option<&'static str>,
    /// Maps headers to the variables that hold them.
    pub headers: Option<&'static str>,
}

impl VariableFields {
    pub(crate) fn of(agent: Agent) -> Option<Self> {
        match agent {
            Agent::Codex => Some(Self {
                bearer: "bearer_token_env_var",
                program: Some("env_vars"),
                headers: Some("env_http_headers"),
            }),
            Agent::Kimi => Some(Self { bearer: "bearerTokenEnvVar", program: None, headers: None }),
            Agent::Claude
            | Agent::Gemini
            | Agent::Copilot
            | Agent::Cursor
            | Agent::OpenCode
            | Agent::Pi
            | Agent::Omp
            | Agent::OpenClaw
            | Agent::Hermes
            | Agent::Grok
            | Agent::VsCode => None,
        }
    }
}

impl Support {
    /// Nothing where the agent has no such plugins, and so takes only skills and servers.
    pub fn of(agent: Agent) -> Option<Self> {
        let with_lsp = &["hooks", "agents", "commands", "lsp"];
        let with_rules = &["hooks", "agents", "commands", "rules"];
        let (reads, writes, takes): (&[_], _, &[_]) = match agent {
            Agent::Claude | Agent::Grok => (&[Claude], Claude, with_lsp),
            Agent::Codex => (&[Codex, AgentPlugins, Claude, Cursor], Codex, &["hooks"]),
            Agent::Gemini => (&[Gemini], Gemini, &["hooks", "agents", "commands"]),
            Agent::Copilot => (&[AgentPlugins, OpenPlugins, Copilot, Claude], Claude, with_lsp),
            Agent::Cursor => (&[Cursor, AgentPlugins], Cursor, with_rules),
            // It reads the standard too, but there skips each skill that has a key of its own.
            Agent::Omp => (&[Claude], Claude, &["agents", "commands"]),
            Agent::OpenClaw => (&[Codex, Cursor, Claude, AgentPlugins], Claude, &["commands"]),
            Agent::Kimi => (&[Kimi], Kimi, &["hooks", "commands"]),
            Agent::VsCode => (&[AgentPlugins, OpenPlugins, Claude, Copilot], Claude, with_rules),
            Agent::OpenCode | Agent::Pi | Agent::Hermes => return None,
        };
        Some(Self { reads, writes, takes })
    }

    /// The manifest of `package` that the agent would go by.
    pub fn manifest_in(self, package: &Package) -> Option<&Manifest> {
        let of = |layout: &Layout| package.manifests.iter().find(|m| m.layout == *layout);
        self.reads.iter().find_map(of)
    }
}

impl Package {
    /// The agents that can use any of it.
    pub fn usable_by(&self) -> Vec<Agent> {
        let can_use = |agent: &Agent| {
            let mut left = self.clone();
            let is_sse = |server: &Server| matches!(server.transport, Transport::Sse(_));
            left.servers.retain(|server| !is_sse(server) || agent.speaks_sse());
            left.servers.retain(|server| variables::can_pass(server, *agent));
            match Support::of(*agent) {
                Some(support) => {
                    let own = support.manifest_in(self).map(|manifest| manifest.layout);
                    left.narrow(support, own.unwrap_or(support.writes), own.is_some());
                }
                None => left.keep_skills_and_servers(),
            }
            !left.components().is_empty()
        };
        Agent::ALL.iter().copied().filter(can_use).collect()
    }

    /// Takes out what an agent does not get from a copy in `layout`. Unless that is the package's
    /// own, this includes what cannot be written in it.
    pub fn narrow(&mut self, support: Support, layout: Layout, is_own_layout: bool) {
        // A standard package has other components only in Copilot's own folder.
        let has_more = layout != AgentPlugins || support.reads.contains(&Copilot);
        self.keep_only(|kind| has_more && support.takes.contains(&kind));
        if is_own_layout {
            // The agent reads its own manifest, so hooks that only another one names never run.
            self.hooks.retain(|hook| hook.layout == layout || layout == AgentPlugins);
            // Gemini shares the file's name with Claude Code, whose file this then is.
            if layout == Gemini && self.hooks.iter().any(Hook::is_claudes) {
                self.hooks.clear();
            }
        } else {
            self.hooks.retain(|hook| hook.fits(layout));
            for prompts in [&mut self.agents, &mut self.commands, &mut self.rules] {
                prompts.retain(|prompt| prompt.fits(layout));
            }
        }
    }

    /// Takes out all other components.
    pub fn keep_skills_and_servers(&mut self) {
        self.keep_only(|_| false);
    }

    fn keep_only(&mut self, takes: impl Fn(&str) -> bool) {
        self.hooks.retain(|_| takes("hooks"));
        self.agents.retain(|_| takes("agents"));
        self.commands.retain(|_| takes("commands"));
        self.rules.retain(|_| takes("rules"));
        self.lsp_servers.retain(|_| takes("lsp"));
        // These are code, which only OpenClaw's own installer can be given.
        (self.channels, self.providers, self.tools) = Default::default();
    }
}

impl Hook {
    /// Whether it needs an event or a variable that Claude Code has and Gemini lacks.
    pub fn is_claudes(&self) -> bool {
        let event = self.event.as_str();
        let is_geminis = matches!(event, "SessionStart" | "SessionEnd" | "Notification");
        (SHARED_EVENTS.contains(&event) && !is_geminis)
            || self.action.contains("CLAUDE_PLUGIN_ROOT")
    }

    fn fits(&self, layout: Layout) -> bool {
        let is_claude_style = |layout| matches!(layout, Claude | OpenPlugins | Codex | Kimi);
        let is_shared = is_claude_style(self.layout)
            && is_claude_style(layout)
            && SHARED_EVENTS.contains(&self.event.as_str())
            && (layout != Kimi || self.written["command"].is_string());
        self.layout == layout || is_shared
    }
}

impl Prompt {
    /// Gemini's commands are TOML, and its agents have a stricter front matter than the others'.
    fn fits(&self, layout: Layout) -> bool {
        layout != Gemini && Path::new(&self.path).extension().is_some_and(|end| end != "toml")
    }
}
