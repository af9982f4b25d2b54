//! Plans what the agent's own installer does.

use std::path::Path;

use amux_model::{Error, Format, Result, Scope, WarningKind};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Draft, Planner};
use crate::source::{Origin, Staged};
use crate::target::{InstallParams, Installed, Kind, Native, Run, Step, Undo, Upstream};
use crate::{document, files, state};

#[derive(Deserialize)]
struct Dependencies {
    dependencies: Map<String, Value>,
}

impl Planner<'_> {
    pub(super) async fn native(&self, native: &Native) -> Result<Draft> {
        let mut draft = self.native_draft(native).await?;
        let is_pin = matches!(native, Native::Npm { is_pinned: true, .. } | Native::Git(_));
        let is_there = draft.present.as_ref().is_some_and(|present| match &self.resolved.version {
            Some(version) => present.plugin.version == *version && !is_pin,
            None => matches!(native, Native::Marketplace { .. } | Native::Folder(_)),
        });
        if let (Native::Marketplace { plugin, .. }, None) = (native, &draft.present) {
            let others = state::read(self.target, Some(Format::AgentPlugin)).await?;
            let twins = others.iter().map(|it| &it.plugin).filter(|it| it.name == *plugin);
            draft.warnings.extend(twins.filter(|it| it.plugin_id != draft.goal.id).map(|twin| {
                let (agent, id) = (self.target.agent, &twin.plugin_id);
                WarningKind::Namesake
                    .says(format!("{agent} also has {id}, and may load both or only one"))
            }));
        }
        self.hand_over(&mut draft, native, is_there && self.updates.is_none())?;
        if self.resolved.format == Format::ExtensionTs {
            self.expect_agents_settings(&mut draft)?;
        }
        Ok(draft)
    }

    /// Makes a copy that stays, and gives the installer that.
    pub(super) async fn native_copy(&self, staged: &Staged) -> Result<Draft> {
        let home = self.target.copy_folder(&self.resolved.name, self.scope)?;
        let native = Native::Folder(home.clone());
        let mut draft = self.native_draft(&native).await?;
        let dependencies = self.dependencies(&staged.folder, &home)?;
        let place = self.place_copy(&staged.folder, &home)?;
        let is_there = place.is_none();
        draft.steps.extend(place.into_iter().chain(dependencies.filter(|_| !is_there)));
        draft.location = home;
        self.hand_over(&mut draft, &native, is_there)?;
        Ok(draft)
    }

    pub(super) fn agents_update(&self) -> Result<Draft> {
        let old = self.updates.ok_or_else(|| Error::internal("There is nothing to update"))?;
        let mut draft = Draft::new(self.goal(None), old.path().to_owned(), Some(old.clone()));
        (draft.steps, draft.replaces) = (self.target.adapter.update(self.target, old)?, true);
        Ok(draft)
    }

    /// The other plugins of its marketplace, if the draft has the agent reinstall those too.
    pub(super) async fn siblings(&self, draft: &Draft) -> Result<Vec<Installed>> {
        let reinstalls =
            self.target.facts.installer.marketplaces.is_some_and(|it| it.refresh_reinstalls);
        let is_refresh =
            |step: &Step| matches!(step, Step::Run(run) if matches!(run.undo, Undo::Unneeded));
        if !(reinstalls && draft.steps.iter().any(is_refresh)) {
            return Ok(Vec::new());
        }
        let marketplace = |id: &str| id.split_once('@').map(|(_, name)| name.to_owned());
        let mut others = state::read(self.target, Some(Format::AgentPlugin)).await?;
        let id = &draft.goal.id;
        others.retain(|other| other.handle != *id && marketplace(&other.handle) == marketplace(id));
        Ok(others)
    }

    /// A draft without steps, if the agent has that scope, and nothing else under that name.
    async fn native_draft(&self, native: &Native) -> Result<Draft> {
        let (target, format) = (self.target, self.resolved.format);
        if self.scope == Scope::Project && !target.facts.installer.project_formats.contains(&format)
        {
            return Err(target.no_project_scope(format));
        }
        let goal = self.goal(None);
        let present = self.present(&goal).await?;
        if let Some(other) = present.as_ref().filter(|present| !self.is_same(present, native)) {
            return Err(self.taken(format!("{} at {}", goal.id, other.path().display())));
        }
        let location =
            if self.scope == Scope::User { &target.facts.root } else { &target.host.project };
        Ok(Draft::new(goal, location.clone(), present))
    }

    /// Adds the installer's steps, unless the plugin `is_there` already.
    fn hand_over(&self, draft: &mut Draft, native: &Native, is_there: bool) -> Result<()> {
        let replaces = draft.present.as_ref();
        if replaces.is_none() || !is_there {
            let (name, scope, runs_scripts) = (&self.resolved.name, self.scope, self.runs_scripts);
            let params = InstallParams { name, scope, replaces, runs_scripts };
            draft.steps.extend(self.target.adapter.install(self.target, native, &params)?);
            draft.replaces = true;
        }
        Ok(())
    }

    /// Whether `present` is an earlier install of what is now being installed.
    fn is_same(&self, present: &Installed, native: &Native) -> bool {
        let origin = &self.resolved.provenance.origin;
        match (present.receipt(), &present.upstream, native) {
            _ if self.updates.is_some() => true,
            _ if matches!(present.kind, Kind::Package(_)) => false,
            (_, _, Native::Marketplace { .. }) => matches!(present.kind, Kind::Native),
            _ if present.plugin.format == Format::ExtensionTs => true,
            (Some(receipt), ..) => self.is_reinstall_of(receipt),
            (_, _, Native::Id { id, .. }) => present.is_called(id),
            // The agent does not record which registry a package is from.
            (_, upstream, Native::Npm { package, .. }) => *upstream == Upstream::npm(package),
            (_, Upstream::Known(known), _) => {
                known.key()
                    == origin.content().map_or(origin.key(), |it| Origin::Source(it.clone()).key())
            }
            (_, _, Native::Folder(folder)) => {
                files::real_path(folder) == files::real_path(present.path())
            }
            _ => false,
        }
    }

    /// No agent installs the dependencies of a package that it is given as a folder.
    fn dependencies(&self, staged: &Path, home: &Path) -> Result<Option<Step>> {
        let manifest: Option<Dependencies> = document::read_manifest(&staged.join("package.json"));
        if manifest.is_none_or(|it| it.dependencies.is_empty())
            || staged.join("node_modules").exists()
        {
            return Ok(None);
        }
        // npm would obey it, and it could send any of the user's variables to any host.
        files::clear(&staged.join(".npmrc"))?;
        let npm = Run::new(&self.target.host.find("npm").unwrap_or_else(|| "npm".into()));
        let install = npm.in_folder(home).args(["install", "--omit=dev", "--omit=peer"]);
        let install = install.args(["--no-audit", "--no-fund", "--no-package-lock"]);
        Ok(Some(
            install
                .args((!self.runs_scripts).then_some("--ignore-scripts"))
                .needing_no_undo()
                .into(),
        ))
    }
}
