//! Plans the install or the update of a package.

use std::path::PathBuf;

use amux_model::{Agent, Error, ErrorCode, Format, Result, Scope};
use amux_package::{Listed, Package, Support, portable_name};
use serde_json::json;

use super::pieces::Pieces;
use super::places::Places;
use super::route::Route;
use super::{Fetched, Translation, bundle, gather, precedence, preview};
use crate::adapter::{Native, Wish};
use crate::download::Staged;
use crate::install::Placement;
use crate::plan::{Goal, Plan, State, Step};
use crate::resolve::{Artefact, How};
use crate::{InstallOptions, Installed, Receipt, Target, files};

impl Target {
    /// Works out how to give the agent `plugin`: as it is where it can, and translated otherwise.
    pub async fn plan_add(&self, plugin: &Fetched, scope: Scope) -> Result<Plan> {
        if scope == Scope::Project && self.skill_folder(scope).is_err() {
            let message = format!("{} has no project scope; use `--scope user`", self.agent);
            return Err(Error::new(ErrorCode::CapabilityError, message));
        }
        let Fetched { origin, package, .. } = plugin;
        let is_skill = package.is_lone_skill() && self.agent.takes(Format::SkillDirectory);
        // Code for this very agent goes to its installer, unless that would lose the servers.
        let code = self.adapter.recognise(&package.root).filter(|_| match self.agent {
            Agent::Gemini => false,
            Agent::OpenClaw => true,
            _ => package.servers.is_empty(),
        });
        if is_skill || code.is_some() {
            let options = InstallOptions { scope: Some(scope), ..InstallOptions::default() };
            let mut plan = self.plan_install(origin, None, &options).await?;
            plan.notes.extend(code.map(|_| format!("will run its code inside {}", self.agent)));
            return Ok(plan);
        }
        let mut staged = Staged::copy_of(&package.root, &package.root)?;
        let mut warnings = std::mem::take(&mut staged.warnings);
        warnings.extend(crate::screen::screen(&staged.folder));
        let how = How::Package(staged);
        let artefact =
            Artefact::new(&package.name, Format::AgentPlugin, package.version.clone(), how);
        let placement =
            Placement { at: self, origin, listed: None, scope, updates: None, runs_scripts: false };
        let mut plan = placement.plan(Artefact { warnings, ..artefact }).await?;
        // They are the same for every agent, and the caller has them from the package.
        let told: std::collections::HashSet<_> =
            package.warnings.iter().map(ToString::to_string).collect();
        plan.warnings.retain(|warning| !told.contains(warning));
        Ok(plan)
    }
}

/// A package, read twice.
struct Reading {
    /// With the components of all its layouts.
    whole: Package,
    /// As the agent sees it.
    package: Package,
    /// Whether its own manifest would give the agent other components than these.
    is_overridden: bool,
}

impl Placement<'_> {
    /// The plan for the package in `staged`, which this rewrites for the agent.
    pub(crate) async fn package(&self, staged: &Staged, receipt: &Receipt) -> Result<Plan> {
        let (at, scope) = (self.at, self.scope);
        let bundling = Route::of(at.agent, scope).zip(Support::of(at.agent));
        let (route, support) = bundling.unzip();
        let Reading { whole, package, is_overridden } = self.read(staged, receipt, support)?;
        let name = self.name_of(&whole)?;
        let places = Places::of(at, &name, scope)?;
        let rows = at.pieces().await?;
        let (members, others): (Vec<_>, Vec<_>) =
            rows.iter().partition(|row| gather::is_member(at, row, &name, scope));
        self.check_free(&name, &places, &others, &members)?;

        let mut translation = Translation { at, name, package, places, refusals: Vec::new() };
        let Pieces { steps, is_enabled, warnings } = if let Some((route, support)) = bundling {
            translation.bundle(support, is_overridden)?;
            let steps = self.hand_over(&translation, route, members.first().copied())?;
            let is_enabled = self.updates.is_none_or(|old| old.plugin.enabled);
            Pieces { steps, is_enabled, warnings: Vec::new() }
        } else {
            translation.pieces(scope, &members)?
        };
        let Translation { name, package, places, refusals, .. } = translation;
        let missed = preview::missed(&whole, &package, &refusals);
        if package.components().is_empty() && !missed.is_empty() {
            let (agent, missed) = (at.agent, missed.join("; "));
            let message = format!("{agent} can use nothing of {name}: it does not take {missed}");
            return Err(Error::new(ErrorCode::CapabilityError, message));
        }

        let is_same = Receipt::read(&places.root).is_some_and(|old| old.digest == receipt.digest);
        receipt.write(&package.root)?;
        let in_place =
            members.first().filter(|_| is_same && files::is_copied(&package.root, &places.root));
        let mut all =
            Vec::from_iter((!places.data.is_dir()).then(|| Step::MakeFolder(places.data.clone())));
        if in_place.is_none() {
            let home = match route {
                Some(Route::Marketplace) => in_marketplace(&package, &name, &places, staged)?,
                _ => package.root.clone(),
            };
            all.push(Step::place(home, places.home));
        }
        match in_place.filter(|_| route.is_some()) {
            Some(plugin) if plugin.plugin.enabled => {}
            Some(plugin) => all.extend(at.adapter.switch(at, plugin, is_enabled)),
            None => all.extend(steps),
        }
        let state = State::Present { version: receipt.version.clone(), enabled: is_enabled };
        let mut plan =
            Plan::new(at, Goal { id: name, format: Format::AgentPlugin, scope, state }, all);
        plan.notes.extend(preview::runs(&package));
        plan.notes.extend(missed.iter().map(|missed| format!("will not get {missed}")));
        plan.warnings.extend(package.warnings.iter().map(ToString::to_string).chain(warnings));
        plan.warnings.extend(self.doubled(&plan.goal.id, &whole, &rows));
        Ok(plan)
    }

    fn read(
        &self,
        staged: &Staged,
        receipt: &Receipt,
        support: Option<Support>,
    ) -> Result<Reading> {
        let listed =
            receipt.entry().map(|entry| Listed { name: &entry.plugin, fields: &entry.fields });
        let load = |layouts| {
            let package = Package::load_with(&staged.folder, listed, layouts);
            package.map_err(|error| Error::plugin(error).context(self.origin))
        };
        let (whole, mut package) = (load(&[])?, load(support.map_or(&[], |it| it.reads))?);
        // A manifest that an author has left half-done is no reason to go without.
        let is_behind = package.skills.is_empty() && !whole.skills.is_empty();
        if is_behind {
            package.skills.clone_from(&whole.skills);
        }
        if package.servers.is_empty() {
            package.servers.clone_from(&whole.servers);
        }
        let is_overridden = is_behind || listed.is_some_and(|listed| !listed.fields.is_empty());
        Ok(Reading { whole, package, is_overridden })
    }

    fn name_of(&self, package: &Package) -> Result<String> {
        let name = self.updates.map_or(&package.name, |old| &old.plugin.plugin_id);
        // The standard allows dots, which most agents refuse or replace.
        let portable = Some(portable_name(&name.replace('.', "-"))).filter(|name| !name.is_empty());
        portable
            .ok_or_else(|| Error::plugin(format!("The name '{name}' has no Latin letter or digit")))
    }

    /// Only an earlier copy of the same package is ever replaced.
    fn check_free(
        &self,
        name: &str,
        places: &Places,
        others: &[&Installed],
        members: &[&Installed],
    ) -> Result<()> {
        let taken = |what: &dyn std::fmt::Display| {
            let agent = self.at.agent;
            Err(Error::plugin(format!(
                "{agent} already has another {name}, {what}; uninstall that first"
            )))
        };
        match Receipt::read(&places.root) {
            Some(old) if members.is_empty() || self.is_reinstall_of(&old) => {}
            Some(old) => return taken(&format_args!("from {}", old.origin)),
            None if files::is_taken(&places.home) => {
                return taken(&format_args!("at {}", places.home.display()));
            }
            None => {}
        }
        let is_namesake = |row: &&&Installed| {
            gather::is_whole(row) && row.answers_to(name) && row.plugin.scope == self.scope
        };
        match others.iter().find(is_namesake).filter(|_| members.is_empty()) {
            Some(other) => taken(&format_args!("at {}", other.path().display())),
            None => Ok(()),
        }
    }

    /// The steps that make the agent load the copy once it is in place.
    fn hand_over(
        &self,
        translation: &Translation,
        route: Route,
        replaces: Option<&Installed>,
    ) -> Result<Vec<Step>> {
        let (at, Translation { name, places, .. }) = (self.at, translation);
        let marketplace = places.marketplace.clone();
        let native = match route {
            _ if route == Route::AmongSkills || at.agent == Agent::Cursor => return Ok(Vec::new()),
            Route::Marketplace => {
                let is_known = at.adapter.marketplace(at, &marketplace).is_some();
                let location = (!is_known).then(|| places.home.to_string_lossy().into_owned());
                Native::Marketplace { plugin: name.clone(), marketplace, location }
            }
            _ => Native::Folder(places.root.clone()),
        };
        at.adapter.install(
            at,
            &native,
            &Wish { name, scope: self.scope, replaces, runs_scripts: false },
        )
    }

    fn doubled(&self, name: &str, package: &Package, rows: &[Installed]) -> Option<String> {
        let (at, agent) = (self.at, self.at.agent);
        let other = if self.scope == Scope::User { Scope::Project } else { Scope::User };
        let has_other = rows.iter().any(|row| gather::is_member(at, row, name, other));
        (has_other && precedence::loads_both(at, name, package)).then(|| {
            format!("{agent} may load both the user's {name} and this project's; disable one in it")
        })
    }
}

/// Moves the copy into a marketplace of its own, and gives that.
fn in_marketplace(
    package: &Package,
    name: &str,
    places: &Places,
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
