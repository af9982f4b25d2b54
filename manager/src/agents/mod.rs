//! One adapter for each agent. This is the only folder that names an agent.

mod claude;
mod codex;
mod common;
mod copilot;
mod cursor;
mod gemini;
mod grok;
mod hermes;
mod kimi;
mod omp;
mod openclaw;
mod opencode;
mod pi;
mod vscode;

use std::path::PathBuf;

use amux_model::{Agent, Error, ErrorCode, Result};

use crate::host::Host;
use crate::target::{Adapter, Executable, Target};

fn adapter(agent: Agent) -> &'static dyn Adapter {
    match agent {
        Agent::Claude => &claude::Claude,
        Agent::Codex => &codex::Codex,
        Agent::Gemini => &gemini::Gemini,
        Agent::Copilot => &copilot::Copilot,
        Agent::Cursor => &cursor::Cursor,
        Agent::OpenCode => &opencode::OpenCode,
        Agent::Pi => &pi::Pi,
        Agent::Omp => &omp::Omp,
        Agent::OpenClaw => &openclaw::OpenClaw,
        Agent::Hermes => &hermes::Hermes,
        Agent::Grok => &grok::Grok,
        Agent::Kimi => &kimi::Kimi,
        Agent::VsCode => &vscode::VsCode,
    }
}

impl Target {
    /// The agent, if it is here and takes plugins.
    pub async fn open(host: &Host, agent: Agent) -> Result<Self> {
        let no_plugins = || {
            Error::new(
                ErrorCode::CapabilityError,
                format!("Agent '{agent}' does not support plugins"),
            )
        };
        if !host.settings.agent(agent).plugins {
            return Err(no_plugins());
        }
        let target = Self::locate(host, agent)?;
        if target.takes_plugins().await? { Ok(target) } else { Err(no_plugins()) }
    }

    /// The agent, if it is here, whether or not it takes plugins. It runs nothing.
    pub fn locate(host: &Host, agent: Agent) -> Result<Self> {
        let (adapter, executable) = (adapter(agent), host.executable(agent)?);
        Ok(Self { agent, executable, host: host.clone(), adapter, facts: adapter.facts(host) })
    }

    /// Every agent that is here, in the documented order.
    pub fn detect(host: &Host) -> Vec<Self> {
        Agent::ALL.iter().filter_map(|agent| Self::locate(host, *agent).ok()).collect()
    }
}

impl Host {
    /// The agents that are on this machine. This runs none of them.
    pub fn agents(&self) -> Vec<Agent> {
        Agent::ALL.iter().copied().filter(|agent| self.executable(*agent).is_ok()).collect()
    }

    /// The agent's executable, which an editor may lack. It fails if the agent is not here.
    fn executable(&self, agent: Agent) -> Result<Option<PathBuf>> {
        let missing = |why: String| {
            let message = format!("Agent '{agent}' is not installed: {why}");
            Error::new(ErrorCode::AgentNotInstalled, message)
        };
        let Executable { name, is_editor } = adapter(agent).executable();
        let configured = self.settings.agent(agent).command;
        let found = match &configured {
            Some(name) if name.components().count() == 1 => self.find(name),
            Some(path) => {
                let settings = self.settings.config_file.parent().unwrap_or(&self.project);
                self.find(self.resolve(path, settings))
            }
            None => self.find(name),
        };
        match (&found, configured) {
            (None, Some(path)) => Err(missing(format!("{} is no executable", path.display()))),
            (None, None) if !(is_editor && adapter(agent).facts(self).root.is_dir()) => {
                Err(missing(format!("`{name}` is not on PATH")))
            }
            _ => Ok(found),
        }
    }
}

#[cfg(test)]
mod tests {
    use amux_config::{Overrides, Settings};
    use amux_model::Scope;
    use amux_package::Support;

    use super::*;
    use crate::target::Packaging;

    /// Listings are made without the adapters, from the tables in `model` and `package`.
    #[test]
    fn each_adapter_agrees_with_what_listings_say_of_its_agent() {
        let folder = tempfile::tempdir().unwrap();
        let overrides = Overrides { data_dir: Some(folder.path().into()), ..Overrides::default() };
        let host = Host {
            home: folder.path().into(),
            project: folder.path().into(),
            variables: [].into(),
            settings: Settings::parse("", &folder.path().join("a.toml"), &overrides).unwrap(),
        };
        for &agent in Agent::ALL {
            let adapter = adapter(agent);
            assert_eq!(adapter.facts(&host).dialect.sse.is_some(), agent.speaks_sse(), "{agent}");
            let bundles = matches!(adapter.packaging(Scope::User), Packaging::Bundle(_));
            assert_eq!(bundles, Support::of(agent).is_some(), "{agent}");
        }
    }
}
