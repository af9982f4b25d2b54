//! Plans a portable package, which is translated for the agent. See [`Packaging`] for the two ways.

mod bundle;
mod missed;
mod naming;
mod servers;
mod shared;
mod skills;
pub(super) mod strays;
mod unbundled;

use std::path::{Path, PathBuf};

use amux_model::{Error, ErrorCode, MarketplaceEntry, Result, WarningKind};
use amux_package::{Layout, Package, Support};
use serde_json::{Value, json};

use super::{Draft, Planner, consent, uninstall};
use crate::document::Edit;
use crate::files;
use crate::resolve::{Action, actions};
use crate::source::{Origin, Staged};
use crate::state::{self, Goal, Places};
use crate::target::{
    Dialect, InstallParams, Installed, Kind, Native, Override, Packaging, Route, Step, Target,
};

/// A package's private copy, on its way to one agent.
struct Translation<'a> {
    target: &'a Target,
    /// What the agent will call it.
    name: String,
    /// The copy. Components that the agent will not get are taken out of this.
    package: Package,
    /// Where the copy will be.
    places: Places,
    /// The servers that were taken out, each with the reason.
    refusals: Vec<(String, String)>,
    origin: &'a Origin,
    is_update: bool,
}

impl Planner<'_> {
    /// The draft for the package in `staged`, which this rewrites for the agent.
    pub(super) async fn package(&self, staged: &Staged) -> Result<Draft> {
        let (target, scope) = (self.target, self.scope);
        let packaging = target.adapter.packaging(scope);
        let support = Support::of(target.agent).filter(|_| packaging.route().is_some());
        let entry = self.resolved.provenance.origin.entry();
        let whole = actions::load(&staged.folder, entry, &[]).map_err(Error::plugin)?;
        let (package, is_overridden) = as_agent_sees(&whole, entry, support)?;

        let all = state::read(target, None).await?;
        let (name, present) = self.name_package(&whole, &all)?;
        let places = Places::of(target, &name, scope)?;
        let goal = Goal { id: name.clone(), ..self.goal(Some(places.root.clone())) };
        let mut draft = Draft::new(goal, places.root.clone(), present);
        draft.remarks.extend(missed::misplaced_servers(&package));
        let mut translation = Translation {
            target,
            name,
            package,
            places,
            refusals: Vec::new(),
            origin: &self.resolved.provenance.origin,
            is_update: self.updates.is_some(),
        };
        match (packaging, support) {
            (Packaging::Bundle(bundling), Some(support)) => {
                translation.bundle(bundling, support, is_overridden)?;
            }
            (Packaging::Unbundled(unbundling), _) => {
                translation.unbundle(unbundling, &mut draft)?;
            }
            (Packaging::Bundle(_), None) => {
                return Err(Error::internal("The agent has no layout for bundles"));
            }
        }
        draft.warnings.extend(strays::remove(&translation.package)?);
        super::placeholders::expand_in_package(&translation.package, &translation.places)?;
        shared::hide_skills(&translation, scope)?;
        let reads_own_manifest = support.is_some_and(|it| it.manifest_in(&whole).is_some());
        translation
            .describe(&whole, reads_own_manifest, &mut draft)
            .map_err(|error| staged.explain(error))?;
        draft.actions = Some(self.package_actions(&translation, support, draft.present.as_ref()));
        draft.warnings.extend(naming::doubled(target, &translation.name, scope, &whole, &all));
        draft.warnings.extend(shared::warnings(&translation, scope, &all));
        self.place_package(&translation, packaging.route(), staged, &mut draft)?;
        Ok(draft)
    }

    /// What will run, and which of that the installed copy does not have. That copy is translated
    /// already, so it is compared with the new translation and not with the source.
    fn package_actions(
        &self,
        translation: &Translation,
        support: Option<Support>,
        old: Option<&Installed>,
    ) -> (Vec<Action>, Vec<Action>) {
        let of_copy = |folder: &Path, entry| match support {
            Some(_) => actions::of_folder(self.target, folder, None),
            None => actions::load(folder, entry, &[]).map_or_else(
                |error| vec![Action::Unknown(error.message)],
                |mut package| {
                    package.keep_skills_and_servers();
                    actions::of_package(&package)
                },
            ),
        };
        let added = old.map(|old| {
            let before = of_copy(old.path(), old.receipt().and_then(|it| it.origin.entry()));
            consent::added(
                &before,
                of_copy(&translation.package.root, self.resolved.provenance.origin.entry()),
            )
        });
        (actions::of_package(&translation.package), added.unwrap_or_default())
    }

    /// Puts the steps that place the copy first, and for a bundle adds those that have it loaded.
    fn place_package(
        &self,
        translation: &Translation,
        route: Option<Route>,
        staged: &Staged,
        draft: &mut Draft,
    ) -> Result<()> {
        let (target, Translation { name, package, places, .. }) = (self.target, translation);
        self.receipt().write_into(&package.root)?;
        let in_place = draft.present.as_ref().filter(|old| {
            old.copy.as_ref().is_some_and(|it| self.resolved.is_content_of(it))
                && files::is_copied(&package.root, &places.root)
        });
        let mut steps =
            Vec::from_iter((!places.data.is_dir()).then(|| Step::MakeFolder(places.data.clone())));
        if in_place.is_none() {
            let home = match route {
                Some(Route::Marketplace) => in_marketplace(translation, staged)?,
                _ => package.root.clone(),
            };
            steps.push(Step::place(home, places.home.clone()));
        }
        steps.append(&mut draft.steps);
        let member = draft.present.as_ref().and_then(|old| old.parts().first());
        let install = |native| {
            let params =
                InstallParams { name, scope: self.scope, replaces: member, runs_scripts: false };
            target.adapter.install(target, &native, &params)
        };
        steps.extend(match (route, member.filter(|_| in_place.is_some())) {
            (None | Some(Route::AmongSkills | Route::Found(_)), _) | (_, Some(_)) => Vec::new(),
            (Some(Route::Registered(_) | Route::Installer), None) => {
                install(Native::Folder(places.root.clone()))?
            }
            (Some(Route::Marketplace), None) => {
                let is_known = target.marketplace(&places.marketplace)?.is_some();
                let location = (!is_known).then(|| places.home.to_string_lossy().into_owned());
                install(Native::Marketplace {
                    plugin: name.clone(),
                    marketplace: places.marketplace.clone(),
                    location,
                })?
            }
        });
        draft.replaces = in_place.is_none() || route.is_none();
        draft.steps = steps;
        Ok(())
    }
}

impl Translation<'_> {
    /// An entry for each server that the agent can have. The others are taken out.
    fn server_entries(&mut self, dialect: &Dialect, layout: Option<Layout>) -> Vec<Value> {
        let (copy, mut entries) = (self.package.root.clone(), Vec::new());
        self.package.servers.retain(|server| {
            let entry = server.check_program(&copy).and_then(|()| {
                servers::entry(server, self.target.agent, &self.places, dialect, layout)
            });
            entry
                .map(|entry| entries.push(entry))
                .map_err(|why| self.refusals.push((server.name.clone(), why)))
                .is_ok()
        });
        entries
    }

    /// Tells what the agent will not get of `whole`. It fails if that is everything.
    fn describe(&self, whole: &Package, reads_own_manifest: bool, draft: &mut Draft) -> Result<()> {
        let missed = missed::missed(whole, &self.package, &self.refusals);
        if self.package.components().is_empty() {
            let (agent, name) = (self.target.agent, &self.name);
            let refusal = |message| Err(Error::new(ErrorCode::CapabilityError, message));
            if !missed.is_empty() {
                return refusal(format!(
                    "{agent} can use nothing of {name}: it does not take {}",
                    missed.join("; ")
                ));
            }
            // The agent's own layout may have components that amux does not know.
            if !reads_own_manifest {
                return refusal(actions::is_empty(name));
            }
            draft.warnings.push(WarningKind::NotLoaded.says(actions::is_empty(name)));
        }
        draft.remarks.extend(missed.iter().map(|missed| format!("will not get {missed}")));
        draft.warnings.extend(self.package.warnings.iter().map(|it| WarningKind::Content.says(it)));
        Ok(())
    }
}

/// Adds the steps that remove every part of `package`, and with `purge` its data too.
pub(super) fn add_removal(
    target: &Target,
    package: &Installed,
    purge: bool,
    draft: &mut Draft,
) -> Result<()> {
    let (name, scope) = (&package.plugin.plugin_id, package.plugin.scope);
    let Places { home, data, marketplace, .. } = Places::of(target, name, scope)?;
    let steps = &mut draft.steps;
    for member in package.parts() {
        // The copy goes last, and only once.
        let removal = uninstall::removal(target, member, purge)?.into_iter();
        steps.extend(removal.filter(|step| !matches!(step, Step::Remove(path) if *path == home)));
    }
    match target.adapter.packaging(scope) {
        Packaging::Unbundled(unbundling) => {
            steps.extend(
                (unbundling.overrides)(target, name, &link_names(package))?
                    .into_iter()
                    .map(undo_override),
            );
        }
        Packaging::Bundle(bundling) => {
            if bundling.route == Route::Marketplace && target.marketplace(&marketplace)?.is_some() {
                steps.push(target.run(["plugin", "marketplace", "remove", &marketplace]).into());
            }
            steps.extend(bundling.after_uninstall.into_iter().flat_map(|tidy| tidy(target, name)));
        }
    }
    steps.push(Step::Remove(home));
    if purge {
        steps.push(Step::Purge(data));
    } else if data.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        draft.remarks.push(format!("its data stays in {}", data.display()));
    }
    Ok(())
}

/// The package by the layout that the agent reads, and whether that layout's manifest alone would
/// give the agent other components than these.
fn as_agent_sees(
    whole: &Package,
    entry: Option<&MarketplaceEntry>,
    support: Option<Support>,
) -> Result<(Package, bool)> {
    let Some(support) = support else { return Ok((whole.clone(), false)) };
    let mut package = actions::load(&whole.root, entry, support.reads).map_err(Error::plugin)?;
    // A manifest that an author has left half-done is no reason to go without.
    let lacks_skills = package.skills.is_empty() && !whole.skills.is_empty();
    if lacks_skills {
        package.skills.clone_from(&whole.skills);
    }
    if package.servers.is_empty() {
        package.servers.clone_from(&whole.servers);
    }
    Ok((package, lacks_skills || entry.is_some_and(|entry| !entry.fields.is_empty())))
}

/// The names of the links among a package's members.
fn link_names(package: &Installed) -> Vec<String> {
    let links = package.parts().iter().filter(|member| matches!(member.kind, Kind::Skill));
    links.map(|link| link.handle.clone()).collect()
}

fn undo_override(Override { file, keys, owns_folder, .. }: Override) -> Step {
    match file
        .parent()
        .filter(|folder| owns_folder && fs_err::read_dir(folder).is_ok_and(|it| it.count() == 1))
    {
        Some(folder) => Step::Purge(folder.to_owned()),
        None => Edit::remove(&file, &keys).into(),
    }
}

/// Moves the copy into a marketplace of its own, and gives that.
fn in_marketplace(
    Translation { name, package, places, .. }: &Translation,
    staged: &Staged,
) -> Result<PathBuf> {
    let home = staged.temporary.path().join(".marketplace");
    let mut entry = json!({ "name": name, "source": format!("./{name}") });
    if let Some(version) = &package.version {
        entry["version"] = json!(version);
    }
    let manifest =
        json!({ "name": places.marketplace, "owner": { "name": "amux" }, "plugins": [entry] });
    bundle::write(&home.join(".claude-plugin/marketplace.json"), &manifest)?;
    fs_err::rename(&package.root, home.join(name))?;
    Ok(home)
}
