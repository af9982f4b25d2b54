//! `info`: the plugin that an id or a name means, or one that is only installed.

use amux_manager::Installed;
use amux_manager::state::{self, Selector};
use amux_model::{
    Agent, Candidate, ErrorKind, Notice, NoticeKind, PluginDetail, PluginListing, Result, check_id,
};
use amux_search::Query;

use crate::Job;

impl Job<'_> {
    /// A plugin's details, with notices of what could not be fetched.
    ///
    /// Showing a plugin does no harm, so a name that only one has is enough. Among several the
    /// prompter chooses, and failing that the one with that id is shown.
    pub async fn describe(
        &self,
        id: &str,
        agent: Option<Agent>,
        registry: Option<&str>,
    ) -> Result<(PluginDetail, Vec<Notice>)> {
        check_id(id)?;
        let catalogue = self.catalogue()?;
        catalogue.check_registry(registry)?;
        let is_indexed = |agent: &Agent| {
            let rows = catalogue.index().lookup(id).unwrap_or_default();
            rows.iter().any(|row| row.listing.agents.contains(agent))
        };
        // The name of something of the user's own is no business of a registry.
        if let Some(agent) = agent.filter(|agent| registry.is_none() && !is_indexed(agent))
            && let Ok(target) = self.amux.target(agent).await
            && let Ok(installed) = state::find(&target, id, Selector::default()).await
        {
            let notice = format!("'{id}' is not in the index; this is what {agent} has installed");
            return Ok((detail_of(installed), vec![NoticeKind::NotListed.says(notice)]));
        }

        let (agents, only) = (Vec::from_iter(agent), registry.map(str::to_owned));
        // If the server cannot be asked, looking the id up will say so.
        let named = catalogue.named(id, Query { agents, registry: only, ..Query::default() });
        let named = named.await.unwrap_or_default();
        let owner = named.iter().position(|listing| listing.has_id(id));
        if named.is_empty() || owner == Some(0) {
            return catalogue.info(id, agent, registry).await;
        }
        let candidates: Vec<_> = named.into_iter().map(Candidate::from).collect();
        let chosen = if candidates.len() == 1 { Ok(0) } else { self.choose(id, &candidates).await };
        match (chosen, owner) {
            (Err(unchosen), Some(place)) if unchosen.kind == ErrorKind::Ambiguous => {
                let (detail, mut notices) = catalogue.info(id, agent, registry).await?;
                let better = Candidate::list(&candidates[..place]);
                notices.push(NoticeKind::Other.says(format!("Better known by that name:{better}")));
                Ok((detail, notices))
            }
            (chosen, _) => catalogue.info(&candidates[chosen?].id, agent, None).await,
        }
    }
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
        url: plugin.path.map_or_default(|path| path.display().to_string()),
        ..PluginListing::default()
    };
    PluginDetail { versions: vec![plugin.version], ..listing.into() }
}
