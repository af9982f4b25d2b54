//! Plans an uninstall.

use std::path::PathBuf;

use amux_model::{Agent, Error, Result};

use crate::adapter::{Adapter, Facts};
use crate::document::Edit;
use crate::installed::{Kind, Upstream};
use crate::plan::{Goal, Plan, State, Step};
use crate::{Installed, Target, agents};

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
        let sharers: Vec<_> = self.sharers(plugin).into_iter().map(Agent::as_str).collect();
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
            Kind::Skill if let Some(why) = self.lender(plugin) => {
                return Err(Error::plugin(format!("{} is {why}", plugin.plugin.plugin_id)));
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

    /// What brings `skill` to the agent, if it lies in a folder of the user's own.
    fn lender(&self, skill: &Installed) -> Option<String> {
        let (agent, path, never) = (self.agent, skill.path(), "where amux deletes nothing");
        let mut tops = self.facts.skill_folders().map(|(_, top)| top);
        let top = tops.find(|top| path.starts_with(top))?;
        if self.facts.skills.iter().all(|(_, usual)| usual != top) {
            let top = top.display();
            return Some(format!("in {top}, {never}; take that folder out of {agent}'s settings"));
        }
        let mut above = path.ancestors().skip(1).take_while(|folder| *folder != top);
        let link = above.find(|folder| folder.is_symlink())?.display();
        Some(format!("behind the link {link}, {never}; remove the link instead"))
    }

    /// The other agents that read the folder or file where `found` is. Those that are not on this
    /// machine are no reason to hesitate over the agent's own folder.
    fn sharers(&self, found: &Installed) -> Vec<Agent> {
        let path = found.path();
        let reads_it = |facts: Facts| {
            facts.skill_folders().any(|(_, folder)| path.starts_with(folder))
                || facts.servers.iter().any(|servers| servers.file == path)
        };
        let others = agents::all().filter(|other| other.agent() != self.agent);
        let readers = others.filter(|other| reads_it(other.facts(&self.host))).map(Adapter::agent);
        let is_own = path.starts_with(&self.facts.root);
        readers.filter(|other| !is_own || Self::locate(&self.host, *other).is_ok()).collect()
    }
}
