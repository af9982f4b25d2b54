//! Questions about this machine that change nothing: which agents it has, and what is outdated.

use std::path::PathBuf;

use amux_manager::resolve::{Freshness, Update};
use amux_manager::{Target, state};
use amux_model::{Agent, Error, Format, InstalledPlugin, Result};
use futures_util::future::{join, join_all};
use serde::Serialize;

use crate::{Amux, Job};

/// One agent that amux knows, as it is on this machine.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentStatus {
    /// Which one.
    pub agent: Agent,
    /// Whether it is here.
    pub installed: bool,
    /// The version that it says it is.
    pub version: Option<String>,
    /// Its executable.
    pub command: Option<PathBuf>,
    /// Whether it takes plugins.
    pub supports_plugins: bool,
    /// The formats that it takes.
    pub formats: Vec<Format>,
    /// Why it could not be asked whether it takes plugins.
    #[serde(skip)]
    pub failure: Option<Error>,
}

/// An installed plugin, and how it stands to its source.
#[derive(Debug)]
pub struct Checked {
    /// The plugin.
    pub plugin: InstalledPlugin,
    /// A source that cannot be read gives `Unknown`, never `Current`.
    pub freshness: Freshness,
}

impl Amux {
    /// Every agent that amux knows, whether or not it is here.
    pub async fn targets(&self) -> Vec<AgentStatus> {
        join_all(Agent::ALL.iter().map(|agent| self.status_of(*agent))).await
    }

    async fn status_of(&self, agent: Agent) -> AgentStatus {
        let target = Target::locate(self.host(), agent).ok();
        let (version, answer) = match &target {
            Some(target) => join(target.version(), target.takes_plugins()).await,
            None => (None, Ok(self.host().settings.agent(agent).plugins)),
        };
        let supports_plugins = matches!(answer, Ok(true));
        AgentStatus {
            agent,
            installed: target.is_some(),
            version,
            command: target.and_then(|target| target.executable),
            supports_plugins,
            formats: if supports_plugins { agent.formats() } else { Vec::new() },
            failure: answer.err(),
        }
    }
}

impl Job<'_> {
    /// Each of the agent's plugins, as `update` would find it.
    pub async fn outdated(&self, agent: Agent) -> Result<Vec<Checked>> {
        let target = self.amux.target(agent).await?;
        let plugins = state::list(&target).await?;
        let updates = self.find_updates(&target, &plugins).await;
        let freshness = updates.into_iter().map(|update| match update {
            Ok(Update::None(freshness)) => freshness,
            Ok(Update::Found(artefact)) => match artefact.blindness() {
                Some(why) => Freshness::Unknown(why.to_owned()),
                None => Freshness::Outdated(artefact.resolved.version),
            },
            Err(error) => Freshness::Unknown(error.message),
        });
        let checked = plugins.into_iter().zip(freshness);
        Ok(checked.map(|(found, freshness)| Checked { plugin: found.plugin, freshness }).collect())
    }
}
