//! Which rows of the index list an installed plugin, and whether one of them has it blocked.

use amux_manager::{Installed, Origin, state};
use amux_model::{Agent, ErrorKind, InstalledPlugin, PluginRef, Result, WarningKind};
use amux_search::Found;

use crate::Job;
use crate::check::objections;
use crate::relist::remembered_row;

impl Job<'_> {
    /// All that the agent has, the most recent first, each with the rows that list it.
    ///
    /// It asks no registry, so a block is the last one known.
    pub async fn inventory(&self, agent: Agent) -> Result<Vec<(InstalledPlugin, Vec<PluginRef>)>> {
        let mut inventory = Vec::new();
        for found in state::list(&self.amux.target(agent).await?).await? {
            let mut rows = Vec::new();
            let verdict = self.rows_listing(&found).and_then(|all| {
                rows = all;
                self.ensure_not_blocked(&found, &rows)
            });
            let mut plugin = found.plugin;
            match verdict {
                Err(block) if block.kind == ErrorKind::Blocked => {
                    plugin.blocked = Some(block.message);
                }
                // What an agent has does not depend on the index.
                Err(error) => plugin.warnings.push(
                    WarningKind::Unchecked.says(format!("Could not check for blocks: {error}")),
                ),
                Ok(()) => {}
            }
            inventory.push((plugin, rows.iter().map(|row| row.listing.reference()).collect()));
        }
        Ok(inventory)
    }

    fn rows_listing(&self, found: &Installed) -> Result<Vec<Found>> {
        let Some(provenance) = found.provenance() else { return Ok(Vec::new()) };
        let own = provenance.listed.as_ref().map(|listed| self.row_of(listed)).transpose()?;
        let mut rows = Vec::from_iter(own.flatten().or_else(|| remembered_row(&provenance)));
        rows.extend(self.other_rows(&provenance)?);
        Ok(rows)
    }

    fn ensure_not_blocked(&self, found: &Installed, rows: &[Found]) -> Result<()> {
        if let Some(Origin::Source(source)) = found.provenance().map(|it| it.origin) {
            self.catalogue()?.ensure_not_withdrawn(&source)?;
        }
        rows.iter().try_for_each(|row| objections(&self.catalogue()?.kept(row)).map(drop))
    }
}
