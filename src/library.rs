//! The nine methods.

use std::sync::{Arc, Mutex, PoisonError};

use amux_config::Settings;
use amux_indexer::Catalogue;
use amux_manager::{Freshness, Host, InstallOptions, Installed, Plan, Selector, Target};
use amux_model::{
    Agent, Error, ErrorCode, InstalledPlugin, PluginDetail, PluginListing, Result, check_id,
};
use amux_search::{Hit, Query};

/// Finds plugins in the index, and manages them through each agent.
///
/// The methods that change an agent ask nobody. To show a change first, use [`Amux::choose`] and
/// the plans of a [`Target`].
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

    /// The index, which is opened anew after a refresh.
    pub fn catalogue(&self) -> Result<Arc<Catalogue>> {
        let mut open = self.catalogue.lock().unwrap_or_else(PoisonError::into_inner);
        match open.as_ref().filter(|catalogue| catalogue.is_current()) {
            Some(catalogue) => Ok(Arc::clone(catalogue)),
            None => Ok(Arc::clone(open.insert(Catalogue::open(&self.host.settings)?.into()))),
        }
    }

    /// The agent, if it is here and takes plugins.
    pub async fn target(&self, agent: Agent) -> Result<Target> {
        Target::open(&self.host, agent).await
    }

    /// All that the agent has, whoever installed it, the most recent first.
    pub async fn list(&self, agent: Agent) -> Result<Vec<InstalledPlugin>> {
        let found = self.target(agent).await?.list().await?;
        Ok(found.into_iter().map(|found| found.plugin).collect())
    }

    /// Installs a path, an address, an id in the index, or an id of the agent's own.
    pub async fn install(
        &self,
        agent: Agent,
        id: &str,
        options: &InstallOptions,
    ) -> Result<InstalledPlugin> {
        check_id(id)?;
        options.validate()?;
        let target = self.target(agent).await?;
        let plan = self.choose(&target, id, None, options).await?.plan(&target).await?;
        carry_out(&target, plan).await
    }

    /// Removes a plugin, and keeps the data that it has saved.
    pub async fn uninstall(&self, agent: Agent, id: &str) -> Result<()> {
        check_id(id)?;
        let target = self.target(agent).await?;
        let plugin = target.find(id, Selector::default()).await?;
        target.apply(target.plan_uninstall(&plugin, false).await?).await.map(drop)
    }

    /// Updates a plugin to its newest version. One that has none newer comes back as it is.
    pub async fn update(&self, agent: Agent, id: &str) -> Result<InstalledPlugin> {
        check_id(id)?;
        let target = self.target(agent).await?;
        let plugin = target.find(id, Selector::default()).await?;
        match self.plan_update(&target, &plugin).await? {
            Ok(plan) => carry_out(&target, plan).await,
            Err(Freshness::Unknown(why)) => {
                Err(Error::plugin(format!("Cannot update {id}: {why}")))
            }
            Err(_) => Ok(plugin.plugin),
        }
    }

    /// Updates every plugin, and lists them all. It stops at the first that fails, and names it.
    pub async fn update_all(&self, agent: Agent) -> Result<Vec<InstalledPlugin>> {
        let target = self.target(agent).await?;
        for plugin in target.list().await? {
            let failed =
                |e: Error| e.context(format_args!("Could not update {}", plugin.plugin.plugin_id));
            if let Ok(plan) = self.plan_update(&target, &plugin).await.map_err(failed)? {
                target.apply(plan).await.map_err(failed)?;
            }
        }
        self.list(agent).await
    }

    /// The listings that match `text`, the best first, within the filters of `options`.
    pub async fn search(&self, text: &str, options: &Query) -> Result<Vec<PluginListing>> {
        self.listings(&Query { text: Some(text.to_owned()), ..options.clone() }).await
    }

    /// The listings within the filters of `options`, the most downloaded first unless it sorts.
    pub async fn browse(&self, options: &Query) -> Result<Vec<PluginListing>> {
        self.listings(&Query { text: None, ..options.clone() }).await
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
    ) -> Result<(PluginDetail, Vec<amux_model::Notice>)> {
        let catalogue = self.catalogue()?;
        let is_indexed = |agent: &Agent| {
            let rows = catalogue.index().lookup(id).unwrap_or_default();
            rows.iter().any(|row| row.listing.agents.contains(agent))
        };
        // The name of something of the user's own is no business of a registry.
        if let Some(agent) = agent.filter(|agent| registry.is_none() && !is_indexed(agent))
            && let Ok(target) = self.target(agent).await
            && let Ok(installed) = target.find(id, Selector::default()).await
        {
            let notice = format!("'{id}' is not in the index; this is what {agent} has installed");
            return Ok((
                detail_of(installed),
                vec![amux_model::NoticeKind::NotListed.says(notice)],
            ));
        }
        catalogue.info(id, agent, registry).await
    }

    async fn listings(&self, query: &Query) -> Result<Vec<PluginListing>> {
        let (page, _) = self.catalogue()?.search(query).await?;
        page.results.iter().map(Hit::listing).collect()
    }
}

async fn carry_out(target: &Target, plan: Plan) -> Result<InstalledPlugin> {
    let vanished = || Error::new(ErrorCode::Internal, "The plan was not one to install");
    target.apply(plan).await?.ok_or_else(vanished)
}

fn detail_of(Installed { plugin, .. }: Installed) -> PluginDetail {
    let listing = PluginListing {
        plugin_id: plugin.plugin_id,
        name: plugin.name,
        latest_version: plugin.version.clone(),
        description: plugin.description.unwrap_or_default(),
        agents: vec![plugin.agent],
        formats: vec![plugin.format],
        registry: "installed".to_owned(),
        url: plugin.path.map(|path| path.display().to_string()).unwrap_or_default(),
        ..PluginListing::default()
    };
    PluginDetail { versions: vec![plugin.version], ..listing.into() }
}
