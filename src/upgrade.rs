//! Updates of plugins that came from a listing, which only the registry knows the next step of.

use amux_manager::{Freshness, Installed, Plan, Target};
use amux_model::{Error, Format, Result};
use amux_search::Query;

use crate::Amux;
use crate::choice::{objections, origin_of};

impl Amux {
    /// Whether the plugin's source has something newer. This changes nothing.
    pub async fn check(&self, target: &Target, plugin: &Installed) -> Freshness {
        match self.relist(plugin).await {
            Ok((plugin, _)) => target.check(&plugin).await,
            Err(error) => Freshness::Unknown(error.message),
        }
    }

    /// Works out an update. Where there is nothing to do, it gives the reason in place of a plan.
    pub async fn plan_update(
        &self,
        target: &Target,
        plugin: &Installed,
    ) -> Result<Result<Plan, Freshness>> {
        let (plugin, warnings) = self.relist(plugin).await?;
        let mut planned = target.plan_update(&plugin).await?;
        if let Ok(plan) = &mut planned {
            plan.warnings.splice(0..0, warnings);
        }
        Ok(planned)
    }

    /// `plugin` with the commit, digest or version that its listing has now, and any objections.
    async fn relist(&self, plugin: &Installed) -> Result<(Installed, Vec<String>)> {
        let mut plugin = plugin.clone();
        let listed = plugin.receipt.as_ref().and_then(|receipt| receipt.listed.as_ref());
        let found = match (listed, plugin.listed_package()) {
            (Some(listed), _) => {
                self.catalogue()?.index().lookup(&listed.reference.to_string())?.into_iter().next()
            }
            (None, Some(_)) => self.listing_of_server(&plugin)?,
            (None, None) if plugin.plugin.format.is_akin_to(Format::NpmPackage) => {
                let warnings = self.objections_to_package(&plugin.plugin.plugin_id)?;
                return Ok((plugin, warnings));
            }
            (None, None) => None,
        };
        let Some(found) = found else { return Ok((plugin, Vec::new())) };
        let (detail, unchecked) = self.vet(&found).await?;
        if let Some(why) = unchecked {
            return Err(Error::plugin(why).recoverable());
        }
        let warnings = objections(&detail)?;
        if detail.listing.source.is_some() {
            plugin.follow(origin_of(&detail.listing));
        }
        Ok((plugin, warnings))
    }

    /// A server's entry has no room for a receipt, so its listing is found by its name.
    fn listing_of_server(&self, plugin: &Installed) -> Result<Option<amux_search::Found>> {
        let catalogue = self.catalogue()?;
        let text = Some(plugin.plugin.plugin_id.clone());
        let query =
            Query { text, format: Some(Format::McpServer), limit: Some(50), ..Query::default() };
        for hit in catalogue.index().search(&query)?.results {
            let listing = hit.listing()?;
            if amux_package::launch::config_name(&listing.plugin_id) == plugin.plugin.plugin_id {
                return Ok(catalogue
                    .index()
                    .lookup(&listing.reference().to_string())?
                    .into_iter()
                    .next());
            }
        }
        Ok(None)
    }
}
