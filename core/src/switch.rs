//! Enabling and disabling.

use amux_manager::plan;
use amux_manager::state::Selector;
use amux_manager::{Installed, Target, resolve};
use amux_model::{Agent, ErrorKind, InstalledPlugin, Result, Warning, WarningKind};

use crate::library::plugin_after;
use crate::{Amux, Change, Consent, Job, Unattended};

impl Amux {
    /// Has the agent load a plugin again. One that is blocked is refused.
    pub async fn enable(&self, agent: Agent, id: &str) -> Result<InstalledPlugin> {
        self.switch(agent, id, true).await
    }

    /// Keeps the agent from loading a plugin, which stays installed. Where the agent has no switch
    /// for it, the error is of the kind `Unsupported`.
    pub async fn disable(&self, agent: Agent, id: &str) -> Result<InstalledPlugin> {
        self.switch(agent, id, false).await
    }

    async fn switch(&self, agent: Agent, id: &str, enabled: bool) -> Result<InstalledPlugin> {
        let job = self.job(&Unattended);
        let change = job.switch(&[agent], id, Selector::default(), enabled).await?.remove(0);
        plugin_after(change, Consent::Given).await
    }
}

impl Job<'_> {
    /// The enabling or disabling of `id` in each of `agents`. Disabling asks no registry.
    pub async fn switch(
        &self,
        agents: &[Agent],
        id: &str,
        selector: Selector,
        enabled: bool,
    ) -> Result<Vec<Change>> {
        let plan = async |target: Target, plugin: Installed| {
            let mut plan = plan::switch(&target, &plugin, enabled, agents)?;
            if enabled {
                plan.warnings.extend(Box::pin(self.check_installed(&plugin)).await?);
            }
            Ok(plan)
        };
        self.change_installed(agents, id, selector, plan).await
    }

    /// The verdicts on a plugin as it is installed: on its listing, its source, and what it holds.
    async fn check_installed(&self, plugin: &Installed) -> Result<Vec<Warning>> {
        let mut warnings = match self.relist(plugin).await {
            // That its registry has dropped it is no verdict.
            Err(gone) if gone.kind == ErrorKind::NotFound => {
                vec![WarningKind::Unchecked.says(gone)]
            }
            relisted => relisted?.1,
        };
        let resolved = resolve::installed(plugin)?;
        warnings.extend(self.check_origin(&resolved.provenance).await?);
        warnings.extend(self.check_contents(&resolved).await?);
        warnings.sort();
        warnings.dedup();
        Ok(warnings)
    }
}
