//! Plans an uninstall.

use std::path::{Path, PathBuf};

use amux_model::{Error, Result};

use crate::document::Edit;
use crate::installed::{Kind, Upstream};
use crate::plan::{Goal, Plan, State, Step};
use crate::{Installed, Target};

impl Target {
    /// Works out how to remove `plugin`. With `purge`, the data that it has saved goes too.
    pub async fn plan_uninstall(&self, plugin: &Installed, purge: bool) -> Result<Plan> {
        if plugin.kind == Kind::Portable {
            return self.plan_package_uninstall(plugin, purge).await;
        }
        let amux_model::InstalledPlugin { plugin_id, format, scope, path, .. } =
            plugin.plugin.clone();
        let goal = Goal { id: plugin_id, format, scope, state: State::Absent(path) };
        let mut plan = Plan::new(self, goal, self.remove(plugin, purge)?);
        let sharers: Vec<_> =
            self.sharers(plugin).into_iter().map(amux_model::Agent::as_str).collect();
        if !sharers.is_empty() {
            let (place, agent, others) = (plugin.path().display(), self.agent, sharers.join(", "));
            plan.warnings.push(format!(
                "{place} is read by {agent} and also by {others}; all of them lose it"
            ));
        }
        Ok(plan)
    }

    /// The steps that remove one skill, server or plugin of the agent's own kind.
    pub(crate) fn remove(&self, plugin: &Installed, purge: bool) -> Result<Vec<Step>> {
        let mut steps = match &plugin.kind {
            Kind::Server { file, .. } => {
                vec![Edit::remove(&file.file, &file.keys_of(&plugin.handle)).into()]
            }
            // The agent keeps a record of a skill that it has fetched itself.
            Kind::Skill if matches!(plugin.upstream, Upstream::Agent(_)) => {
                self.adapter.uninstall(self, plugin, purge)?
            }
            Kind::Skill if let Some(link) = self.link_above(plugin) => {
                let (id, link) = (&plugin.plugin.plugin_id, link.display());
                let why = "amux deletes nothing that a link leads to; remove the link instead";
                return Err(Error::plugin(format!("{id} is behind the link {link}, and {why}")));
            }
            Kind::Skill | Kind::Files => vec![Step::Remove(plugin.path().to_owned())],
            Kind::Native | Kind::Portable => self.adapter.uninstall(self, plugin, purge)?,
        };
        if plugin.kind == Kind::Native && plugin.receipt.is_some() {
            let is_removed =
                |copy: &PathBuf| steps.iter().any(|s| matches!(s, Step::Remove(p) if p == copy));
            let copy = plugin.kept_copy(self).filter(|copy| !is_removed(copy));
            steps.extend(copy.map(Step::Remove));
        }
        Ok(steps)
    }

    /// The link that brings a whole folder of skills, and with it `skill`, among the agent's.
    fn link_above<'a>(&self, skill: &'a Installed) -> Option<&'a Path> {
        let is_inside = |path: &&Path| self.facts.skills.iter().all(|(_, top)| top != path);
        let is_nested = self.facts.skills.iter().any(|(_, top)| skill.path().starts_with(top));
        let mut above = skill.path().ancestors().skip(1).take_while(is_inside);
        above.find(|folder| is_nested && folder.is_symlink())
    }
}
