//! Plans a skill: one folder among the agent's skills.

use amux_model::{Result, Scope, WarningKind};

use super::package::strays;
use super::{Draft, Planner, placeholders};
use crate::source::Staged;
use crate::state;

impl Planner<'_> {
    pub(super) async fn skill(&self, staged: &Staged) -> Result<Draft> {
        let name = &self.resolved.name;
        let home = match self.updates {
            Some(old) => old.path().to_owned(),
            None => self.target.skill_folder(self.scope)?.join(name),
        };
        let skills = state::read(self.target, Some(self.resolved.format)).await?;
        let (here, others): (Vec<_>, Vec<_>) = skills.into_iter().partition(|it| it.path() == home);
        let mut draft =
            Draft::new(self.goal(Some(home.clone())), home.clone(), here.into_iter().next());
        let namesakes = others.iter().filter(|it| it.answers_to(name) || it.plugin.name == *name);
        draft.warnings.extend(namesakes.map(|it| {
            WarningKind::Namesake.says(format!("{} has the same name", it.path().display()))
        }));
        draft.warnings.extend(strays::tidy_skill(&staged.folder, name)?);
        // A project's skill may be committed, and must then work in every clone.
        let in_project = home.strip_prefix(&self.target.host.project).ok();
        let spelled = in_project.filter(|_| self.scope == Scope::Project).unwrap_or(&home);
        draft.warnings.extend(placeholders::expand_in_skill(&staged.folder, spelled)?);
        draft.steps.extend(self.place_copy(&staged.folder, &home)?);
        self.expect_agents_settings(&mut draft)?;
        Ok(draft)
    }
}
