//! The nine methods of the plugin spec, which ask nobody and show nothing first.

use std::sync::{Arc, Mutex, PoisonError};

use amux_config::Settings;
use amux_indexer::Catalogue;
use amux_manager::resolve::{Freshness, InstallOptions};
use amux_manager::state::Selector;
use amux_manager::{Host, Target, apply};
use amux_model::{
    Agent, Error, ErrorKind, InstalledPlugin, Notice, PluginDetail, PluginListing, Result,
};
use amux_search::{Hit, Query};

use crate::{Change, Consent, Outcome, Unattended};

/// Finds plugins in the index, and manages them through each agent.
///
/// Calling `install` or `uninstall` is the consent to it. An update that would ask the user is
/// refused, with an error of the kind `NeedsConsent`. To show a change first, or to agree to such
/// an update, use [`Amux::job`].
pub struct Amux {
    host: Host,
    catalogue: Mutex<Option<Arc<Catalogue>>>,
}

impl Amux {
    /// For this process's home, current folder and environment. It opens and runs nothing yet.
    pub fn new(settings: Settings) -> Result<Self> {
        Host::current(settings).map(Self::on)
    }

    /// For another project folder or home.
    pub fn on(host: Host) -> Self {
        Self { host, catalogue: Mutex::default() }
    }

    /// Where agents are looked for.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The user's agents: `default-agents`, or else those on this machine.
    pub fn agents(&self) -> Vec<Agent> {
        self.host.settings.default_agents.clone().unwrap_or_else(|| self.host.agents())
    }

    /// The index, which is opened anew after a refresh.
    pub fn catalogue(&self) -> Result<Arc<Catalogue>> {
        let mut open = self.catalogue.lock().unwrap_or_else(PoisonError::into_inner);
        match open.as_ref().filter(|catalogue| catalogue.is_current()) {
            Some(catalogue) => Ok(Arc::clone(catalogue)),
            None => Ok(Arc::clone(open.insert(Catalogue::open(&self.host.settings)?.into()))),
        }
    }

    /// The agent, if it is here and takes plugins, with any change that was cut short settled.
    pub(crate) async fn target(&self, agent: Agent) -> Result<Target> {
        let target = Target::open(&self.host, agent).await?;
        apply::recover(&target).await?;
        Ok(target)
    }

    /// All that the agent has, whoever installed it, the most recent first.
    pub async fn list(&self, agent: Agent) -> Result<Vec<InstalledPlugin>> {
        let inventory = self.job(&Unattended).inventory(agent).await?;
        Ok(inventory.into_iter().map(|(plugin, _)| plugin).collect())
    }

    /// Installs a path, an address, an id in the index, or an id of the agent's own.
    pub async fn install(
        &self,
        agent: Agent,
        id: &str,
        options: &InstallOptions,
    ) -> Result<InstalledPlugin> {
        let change = self.job(&Unattended).install(&[agent], id, None, options).await?.remove(0);
        plugin_after(change, Consent::Given).await
    }

    /// Removes a plugin, and keeps the data that it has saved.
    pub async fn uninstall(&self, agent: Agent, id: &str) -> Result<()> {
        let job = self.job(&Unattended);
        let change = job.uninstall(&[agent], id, Selector::default(), false).await?.remove(0);
        change.apply(Consent::Given).await.map(drop)
    }

    /// Updates a plugin to its newest version. One that has none newer comes back as it is.
    pub async fn update(&self, agent: Agent, id: &str) -> Result<InstalledPlugin> {
        let job = self.job(&Unattended);
        let change = job.update(agent, Some(id), Selector::default()).await?.remove(0);
        plugin_after(change, Consent::Withheld).await
    }

    /// Updates every plugin, and lists them all. It stops at the first that fails, and names it
    /// and those after it. One that needs consent is left as it is, and is the error once the others are done.
    pub async fn update_all(&self, agent: Agent) -> Result<Vec<InstalledPlugin>> {
        let (mut held_back, mut warned) = (None, Vec::new());
        let job = self.job(&Unattended);
        let mut changes = job.update(agent, None, Selector::default()).await?.into_iter();
        while let Some(mut change) = changes.next() {
            let Some(old) = change.before.take() else { continue };
            let failed = |e: Error| e.context(format_args!("Could not update {}", old.plugin_id));
            match change.apply(Consent::Withheld).await.map_err(failed) {
                Err(error) if error.kind == ErrorKind::NeedsConsent => {
                    held_back.get_or_insert(error);
                }
                Err(error) => {
                    return Err(stopped(
                        error,
                        changes.filter_map(|it| Some(it.before?.plugin_id)),
                    ));
                }
                Ok(Outcome::Installed(new)) => warned.push(new),
                Ok(_) => warned.push(old),
            }
        }
        held_back.map_or(Ok(()), Err)?;
        let mut plugins = self.list(agent).await?;
        for plugin in &mut plugins {
            let is_it = |it: &&InstalledPlugin| {
                (&it.plugin_id, &it.path) == (&plugin.plugin_id, &plugin.path)
            };
            plugin.warnings = warned.iter().find(is_it).map_or_default(|it| it.warnings.clone());
        }
        Ok(plugins)
    }

    /// The listings that match `text`, the best first, within the filters of `options`.
    ///
    /// Unless `options` names agents, it prefers the user's. [`Amux::find`] treats all alike.
    pub async fn search(&self, text: &str, options: &Query) -> Result<Vec<PluginListing>> {
        let mut query = Query { text: Some(text.to_owned()), ..options.clone() };
        if query.agents.is_empty() && query.preferred_agents.is_empty() {
            query.preferred_agents = self.agents();
        }
        Ok(self.find(&query).await?.0)
    }

    /// The listings within the filters of `options`, the most downloaded first unless it sorts.
    pub async fn browse(&self, options: &Query) -> Result<Vec<PluginListing>> {
        Ok(self.find(&Query { text: None, ..options.clone() }).await?.0)
    }

    /// A plugin's details. With `agent`, also those of a plugin that is only installed.
    pub async fn info(&self, id: &str, agent: Option<Agent>) -> Result<PluginDetail> {
        Ok(self.describe(id, agent, None).await?.0)
    }

    /// [`Amux::info`] within one registry, with notices of what could not be fetched.
    pub async fn describe(
        &self,
        id: &str,
        agent: Option<Agent>,
        registry: Option<&str>,
    ) -> Result<(PluginDetail, Vec<Notice>)> {
        self.job(&Unattended).describe(id, agent, registry).await
    }

    /// [`Amux::search`] or [`Amux::browse`], with notices of why the results may be old or
    /// incomplete.
    pub async fn find(&self, query: &Query) -> Result<(Vec<PluginListing>, Vec<Notice>)> {
        let (page, notices) = self.catalogue()?.search(query).await?;
        Ok((page.results.iter().map(Hit::listing).collect::<Result<_>>()?, notices))
    }
}

/// The `failure` that has ended a run of updates, with the plugins that were still to come.
pub fn stopped(failure: Error, untried: impl IntoIterator<Item = String>) -> Error {
    match Vec::from_iter(untried).join(", ").as_str() {
        "" => failure,
        untried => failure.reworded(|cause| format!("{cause}\nNot tried: {untried}")),
    }
}

/// Makes an install, an update or a switch, and gives the plugin as it then is.
pub(crate) async fn plugin_after(mut change: Change, consent: Consent) -> Result<InstalledPlugin> {
    let before = change.before.take();
    match (change.apply(consent).await?, before) {
        (
            Outcome::Installed(plugin)
            | Outcome::AlreadyInstalled(plugin)
            | Outcome::Switched { plugin, .. },
            _,
        ) => Ok(plugin),
        (Outcome::Unchanged(Freshness::Unknown(why)), Some(old)) => {
            Err(Error::plugin(format!("Cannot update {}: {why}", old.plugin_id)))
        }
        (_, before) => before.ok_or_else(|| Error::internal("The change was not an install")),
    }
}
