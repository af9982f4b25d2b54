//! Folds what an agent has of a package into one plugin, and takes it all away again.

use std::collections::BTreeMap;
use std::path::Path;

use amux_model::{Agent, Format, Result, Scope};
use amux_package::Package;
use serde_json::json;

use super::places::{self, Places};
use super::precedence::{Naming, Switch};
use super::route::Route;
use crate::document::Edit;
use crate::installed::{Kind, Upstream};
use crate::plan::{Goal, Plan, State, Step};
use crate::{Installed, Receipt, Target, files};

impl Target {
    /// `rows`, with one row for each package in place of its parts.
    ///
    /// A copy that the agent has no part of is not installed, whatever its receipt says.
    pub(crate) fn gather_packages(&self, rows: Vec<Installed>) -> Vec<Installed> {
        let (mut found, mut packages) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for row in rows {
            match owner(self, &row) {
                Some((name, places)) => {
                    packages.entry((name, row.plugin.scope, places.root)).or_default().push(row);
                }
                None => found.push(row),
            }
        }
        for ((name, scope, root), members) in packages {
            let receipt = Receipt::read(&root);
            let described = Package::describe(&root).unwrap_or_default();
            let version = receipt.as_ref().and_then(|receipt| receipt.version.as_ref());
            let mut package = Installed::new(self, &name, Format::AgentPlugin, scope, &root)
                .described_by(&json!({ "version": version, "description": described.description }))
                .enabled(members.iter().any(|member| member.plugin.enabled))
                .held_as(Kind::Portable);
            if is_whole(&members[0]) {
                package.handle.clone_from(&members[0].handle);
            }
            if !described.name.is_empty() {
                package.plugin.name = described.name;
            }
            found.push(Installed { receipt, ..package });
        }
        found
    }

    /// Works out how to remove every part of `package`, and with `purge` its data too.
    pub(crate) async fn plan_package_uninstall(
        &self,
        package: &Installed,
        purge: bool,
    ) -> Result<Plan> {
        let (name, scope) = (&package.plugin.plugin_id, package.plugin.scope);
        let Places { home, root, data, marketplace } = Places::of(self, name, scope)?;
        let mut steps = Vec::new();
        let rows = self.pieces().await?;
        let members: Vec<_> = rows.iter().filter(|row| is_member(self, row, name, scope)).collect();
        for &member in &members {
            // The copy goes last, and only once.
            let removal = self.remove(&Installed { receipt: None, ..member.clone() }, purge)?;
            steps.extend(
                removal.into_iter().filter(|s| !matches!(s, Step::Remove(p) if *p == home)),
            );
        }
        if scope == Scope::Project {
            let switches = Switch::all(self, name, &skills_among(&members));
            steps.extend(switches.into_iter().map(Switch::remove));
        }
        if Route::of(self.agent, scope) == Some(Route::Marketplace)
            && self.adapter.marketplace(self, &marketplace).is_some()
        {
            steps.push(self.run(["plugin", "marketplace", "remove", &marketplace]).into());
        }
        if self.agent == Agent::OpenClaw {
            // Its uninstall leaves a note that the plugin is off.
            let settings = &self.server_file(scope)?.file;
            steps.push(Edit::remove(settings, &["plugins", "entries", name]).into());
        }
        steps.push(Step::Remove(home));
        let has_data = data.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        let kept = (has_data && !purge).then(|| format!("its data stays in {}", data.display()));
        steps.extend(purge.then(|| Step::Remove(data)));
        let goal = Goal {
            id: name.clone(),
            format: Format::AgentPlugin,
            scope,
            state: State::Absent(Some(root)),
        };
        let mut plan = Plan::new(self, goal, steps);
        plan.notes.extend(kept);
        Ok(plan)
    }
}

/// Whether `row` is a part of the package `name`.
pub(super) fn is_member(at: &Target, row: &Installed, name: &str, scope: Scope) -> bool {
    row.plugin.scope == scope && owner(at, row).is_some_and(|(owner, _)| owner == name)
}

/// The names of the links among a package's `members`.
pub(super) fn skills_among(members: &[&Installed]) -> Vec<String> {
    let skills = members.iter().filter(|member| member.kind == Kind::Skill);
    skills.map(|skill| skill.handle.clone()).collect()
}

/// Whether `row` is a plugin of the agent's own kind, not a loose skill or server.
pub(super) fn is_whole(row: &Installed) -> bool {
    matches!(row.kind, Kind::Native | Kind::Files)
}

/// The package that `row` is a part of, by its name or its link.
fn owner(at: &Target, row: &Installed) -> Option<(String, Places)> {
    let scope = row.plugin.scope;
    let name = match (&row.kind, Route::of(at.agent, scope)) {
        (Kind::Skill, None) => {
            let target = fs_err::read_link(row.path()).ok()?;
            let inside = target.strip_prefix(places::copies(at, scope)).ok()?;
            inside.iter().next()?.to_str()?.to_owned()
        }
        (Kind::Server { .. }, None) => {
            Naming::of(at.agent, scope).owner_of(&row.handle)?.to_owned()
        }
        (Kind::Native | Kind::Files, Some(_)) if row.plugin.format == Format::AgentPlugin => {
            row.plugin.plugin_id.split('@').next()?.to_owned()
        }
        _ => return None,
    };
    // The name comes from the agent's files, and is about to be part of a path.
    let is_name = !name.is_empty() && amux_package::portable_name(&name) == name;
    let places = Places::of(at, &name, scope).ok().filter(|_| is_name)?;
    let is_ours = match Route::of(at.agent, scope) {
        Some(Route::Marketplace) => {
            row.plugin.plugin_id == format!("{name}@{}", places.marketplace)
        }
        Some(_) => row.upstream == Upstream::Local && row.receipt.is_some(),
        None => true,
    };
    let has_copy = files::is_taken(&places.root.join(crate::receipt::RECEIPT));
    (is_ours && has_copy).then_some((name, places))
}

/// The plugin in `folder`, for an agent that keeps no more of it than where it is.
pub(crate) fn read_folder(at: &Target, folder: &Path, scope: Scope) -> Option<Installed> {
    let package = Package::describe(folder).ok()?;
    let is_copy = Receipt::read(folder).is_some();
    let name =
        if is_copy || package.name.is_empty() { files::name_of(folder) } else { package.name };
    let about = json!({ "version": package.version, "description": package.description });
    Some(Installed::new(at, &name, Format::AgentPlugin, scope, folder).described_by(&about))
}
