//! Plans an install.

use std::path::Path;

use amux_model::{Error, Format, Result, Scope, Source};
use amux_package::launch::Launch;
use nodejs_semver::{Range, Version};
use serde_json::Value;

use crate::adapter::{Native, Wish};
use crate::document::{self, Edit, members};
use crate::download::{Downloader, Staged};
use crate::installed::{Kind, Upstream};
use crate::plan::{Goal, Plan, State, Step};
use crate::resolve::{Artefact, How, Resolver};
use crate::{InstallOptions, Installed, Listed, Origin, Receipt, Target, files, servers};

/// One install being planned.
pub(crate) struct Placement<'a> {
    pub at: &'a Target,
    pub origin: &'a Origin,
    pub listed: Option<&'a Listed>,
    pub scope: Scope,
    /// The plugin that is being updated.
    pub updates: Option<&'a Installed>,
    pub runs_scripts: bool,
}

impl Target {
    /// Works out how to install `origin`, which `listed` names if it is from a registry.
    ///
    /// This downloads, but changes nothing of the agent's.
    pub async fn plan_install(
        &self,
        origin: &Origin,
        listed: Option<&Listed>,
        options: &InstallOptions,
    ) -> Result<Plan> {
        options.validate()?;
        if let Some(format) = options.format.filter(|format| !self.agent.takes(*format)) {
            return Err(self.wrong_format(format));
        }
        let only = listed.and_then(|listed| listed.formats.iter().find(|f| self.agent.takes(**f)));
        let origin = &match origin {
            Origin::Id(id) => self.read_id(id, options.format.or(only.copied()))?,
            other => other.clone(),
        };
        let from = Downloader::new(&self.host, listed).await?;
        let from = Downloader { verifies: !options.skip_verify, ..from };
        let artefact =
            Resolver { at: self, from, listed, options, translates: false }.resolve(origin).await?;
        let is_server = artefact.format == Format::McpServer;
        if !is_server && !options.env.is_empty() {
            return Err(Error::validation(format!(
                "`--env` is for MCP servers, and {origin} is none"
            )));
        }
        if options.name.is_some() && !is_server && !matches!(artefact.how, How::Skill(_)) {
            return Err(Error::validation("`--name` is for skills and MCP servers"));
        }
        let is_local = self.facts.project_by_default.iter().any(|f| f.is_akin_to(artefact.format));
        let scope = options.scope.unwrap_or(if is_local { Scope::Project } else { Scope::User });
        let runs_scripts = options.skip_verify;
        Placement { at: self, origin, listed, scope, updates: None, runs_scripts }
            .plan(artefact)
            .await
    }

    /// A warning if the agent is older than `minimum`.
    pub async fn too_old_for(&self, minimum: &str) -> Option<String> {
        let needed = Range::parse(minimum).ok()?.min_version()?;
        let version = Version::parse(self.version().await?).ok()?;
        let agent = self.agent;
        (version < needed)
            .then(|| format!("It needs {agent} {needed} or newer, and this is {version}"))
    }
}

impl Placement<'_> {
    pub(crate) async fn plan(&self, artefact: Artefact) -> Result<Plan> {
        let Artefact { name, format, version, how, warnings } = artefact;
        let enabled = self.updates.is_none_or(|old| old.plugin.enabled);
        let state = State::Present { version: version.clone(), enabled };
        let goal = Goal { id: name, format, scope: self.scope, state };
        let receipt = |staged: &Staged| -> Result<Receipt> {
            let (origin, listed) = (self.origin.clone(), self.listed.cloned());
            let digest = files::digest(&staged.folder)?;
            Ok(Receipt { origin, listed, format, version: version.clone(), digest })
        };
        let (mut plan, staged) = match how {
            How::Server(launch) => (self.server(goal, &launch)?, None),
            How::Native(native) => (self.native(goal, &native, None).await?, None),
            How::Skill(staged) => {
                (self.skill(&goal, &staged.folder, &receipt(&staged)?)?, Some(staged))
            }
            How::Copy(staged) => {
                let receipt = receipt(&staged)?;
                let kept = Native::Folder(self.at.kept(&goal.id, self.scope)?);
                (self.native(goal, &kept, Some((&staged.folder, &receipt))).await?, Some(staged))
            }
            How::Package(staged) => {
                (self.package(&staged, &receipt(&staged)?).await?, Some(staged))
            }
        };
        plan.staging.extend(staged.map(|staged| staged.temporary));
        plan.warnings.splice(0..0, warnings);
        self.rehearse(&plan).map(|()| plan)
    }

    /// A file that cannot be edited should show in a dry run, and before the user is asked.
    fn rehearse(&self, plan: &Plan) -> Result<()> {
        plan.steps.iter().try_for_each(|step| match step {
            Step::Edit(edit) if self.updates.is_none() => edit.rehearse(),
            _ => Ok(()),
        })
    }

    fn skill(&self, goal: &Goal, folder: &Path, receipt: &Receipt) -> Result<Plan> {
        let home = match self.updates {
            Some(old) => old.path().to_owned(),
            None => self.at.skill_folder(self.scope)?.join(&goal.id),
        };
        let namesakes = self.at.skills().into_iter().filter(|other| {
            other.path() != home && (other.answers_to(&goal.id) || other.plugin.name == goal.id)
        });
        let notes = namesakes.map(|other| format!("{} has the same name", other.path().display()));
        let mut plan = Plan::new(self.at, goal.clone(), Vec::new());
        plan.warnings.extend(notes);
        self.copy(&mut plan, folder, &home, receipt)?;
        Ok(self.despite_settings(plan))
    }

    /// Adds the steps that put `folder` at `home`, over an earlier copy but over nothing else.
    fn copy(&self, plan: &mut Plan, folder: &Path, home: &Path, receipt: &Receipt) -> Result<()> {
        if files::is_taken(home) {
            let earlier = Receipt::read(home).filter(|earlier| self.is_reinstall_of(earlier));
            let earlier = earlier.ok_or_else(|| self.taken(&plan.goal, home.display()))?;
            if (&earlier.digest, &earlier.version) == (&receipt.digest, &receipt.version) {
                return Ok(());
            }
            if files::digest(home)? != earlier.digest {
                plan.back_up(self.at, home, "You have made changes in");
            }
        }
        receipt.write(folder)?;
        plan.steps.push(Step::place(folder, home.to_owned()));
        Ok(())
    }

    pub(crate) fn is_reinstall_of(&self, earlier: &Receipt) -> bool {
        let row = |listed: &Listed| listed.reference.clone();
        self.updates.is_some()
            || earlier.origin.is_same(self.origin)
            || self
                .listed
                .is_some_and(|listed| earlier.listed.as_ref().map(row) == Some(row(listed)))
    }

    fn server(&self, mut goal: Goal, launch: &Launch) -> Result<Plan> {
        let (at, table) = (self.at, self.at.server_file(self.scope)?);
        let mut warnings = Vec::new();
        let mut server = launch.server.map(amux_model::secret::Text::expose);
        if self.scope == Scope::Project {
            server = at.without_secrets(&launch.server)?;
            warnings.extend(launch.server.secrets().map(|secret| {
                format!(
                    "`{}` stays out of the project: set it where {} starts",
                    secret.name, at.agent
                )
            }));
        } else if launch.server.secrets().next().is_some() && files::is_public(&table.file) {
            warnings.push(format!(
                "{} will hold a secret, and others can read it",
                table.file.display()
            ));
        }
        let (keys, entry) = (table.keys_of(&goal.id), at.server_entry(&server)?);
        let content = document::read(&table.file)?;
        let edits = match document::at(&content, &keys) {
            Value::Null => vec![at.add_server(&goal.id, &server, self.scope)?],
            old if servers::is_same_server(old, &entry) => {
                let switches = [("enabled", false), ("disabled", true)].into_iter();
                let off = switches.filter(|(key, off)| old[key] == *off);
                let on = off.map(|(key, off)| {
                    Edit::set(&table.file, &[&keys[..], &[key.into()]].concat(), (!off).into())
                });
                differences(&table.file, &keys, old, &entry).into_iter().chain(on).collect()
            }
            _ => return Err(self.taken(&goal, format!("{} in {}", goal.id, table.file.display()))),
        };
        let secrets = || servers::secrets(launch);
        let steps = edits.into_iter().map(|edit| edit.hiding(secrets()).into()).collect();
        let version = servers::Package::of(&entry).and_then(|p| p.version).map(str::to_owned);
        goal.state = State::Present { version, enabled: true };
        let source = Some(servers::shown(launch));
        Ok(self.despite_settings(Plan { warnings, source, ..Plan::new(at, goal, steps) }))
    }

    /// amux neither trusts a folder for the user, nor lifts a ban that the user has set.
    fn despite_settings(&self, mut plan: Plan) -> Plan {
        let (off, agent) = (self.at.adapter.turned_off(self.at), self.at.agent);
        let Goal { id, format, scope, state } = &mut plan.goal;
        if let (State::Present { enabled, .. }, true) = (state, off.silences(*format, *scope, id)) {
            *enabled = false;
            plan.warnings.push(if off.distrusts(*format, *scope) {
                format!("{agent} will load it once you have trusted this folder in {agent}")
            } else {
                format!("{agent}'s settings switch off anything called {id}")
            });
        }
        plan
    }

    /// Hands `native` to the agent's installer, after making it as a copy of the staged folder.
    async fn native(
        &self,
        goal: Goal,
        native: &Native,
        copy: Option<(&Path, &Receipt)>,
    ) -> Result<Plan> {
        let at = self.at;
        if self.scope == Scope::Project && !at.facts.project_formats.contains(&goal.format) {
            return Err(at.no_project_scope(goal.format));
        }
        let present = match self.updates {
            Some(old) => Some(old.clone()),
            None => at.native_plugins(goal.format).await?.into_iter().find(|present| {
                at.is_in_scope(present, self.scope) && present.answers_to(&goal.id)
            }),
        };
        if let Some(other) = present.as_ref().filter(|present| !self.is_same(present, native)) {
            return Err(self.taken(&goal, format!("{} at {}", goal.id, other.path().display())));
        }
        let mut copying = Plan::new(at, goal.clone(), Vec::new());
        if let (Some((folder, receipt)), Native::Folder(home)) = (copy, native) {
            self.copy(&mut copying, folder, home, receipt)?;
            if !copying.steps.is_empty() {
                copying.steps.extend(self.dependencies(folder, home));
            }
        }
        let is_there = |present: &&Installed| match (&goal.state, copy) {
            _ if self.updates.is_some() => false,
            (_, Some(_)) => copying.steps.is_empty(),
            (State::Present { version: Some(version), .. }, _) => {
                let is_pin = matches!(native, Native::Npm { is_pinned: true, .. } | Native::Git(_));
                present.plugin.version == *version && !is_pin
            }
            _ => matches!(native, Native::Marketplace { .. } | Native::Folder(_)),
        };
        let mut steps = match present.as_ref().filter(is_there) {
            Some(present) if present.plugin.enabled => Vec::new(),
            Some(present) => at.adapter.switch(at, present, true),
            None => {
                let (name, replaces) = (goal.id.as_str(), present.as_ref());
                let wish =
                    Wish { name, scope: self.scope, replaces, runs_scripts: self.runs_scripts };
                at.adapter.install(at, native, &wish)?
            }
        };
        steps.splice(0..0, copying.steps);
        let mut plan = Plan::new(at, goal, steps);
        plan.warnings.extend(copying.warnings);
        Ok(plan)
    }

    /// Whether `present` is an earlier install of what is now being installed.
    fn is_same(&self, present: &Installed, native: &Native) -> bool {
        match (&present.receipt, &present.upstream, native) {
            _ if self.updates.is_some() => true,
            (Some(receipt), ..) => self.is_reinstall_of(receipt),
            (_, _, Native::Marketplace { .. }) => present.kind == Kind::Native,
            _ if present.plugin.format == Format::ExtensionTs => true,
            (_, _, Native::Id { id, .. }) => present.answers_to(id),
            (_, Upstream::Again(origin) | Upstream::Agent(Some(origin)), _) => {
                let content = match self.origin {
                    Origin::Source(Source::Marketplace(entry)) => {
                        &Origin::Source((*entry.content).clone())
                    }
                    origin => origin,
                };
                origin.is_same(content)
            }
            (_, _, Native::Folder(folder)) => {
                fs_err::canonicalize(folder).ok() == fs_err::canonicalize(present.path()).ok()
            }
            _ => false,
        }
    }

    /// No agent installs the dependencies of a package that it is given as a folder.
    fn dependencies(&self, staged: &Path, home: &Path) -> Option<Step> {
        let manifest = document::peek(&staged.join("package.json"));
        members(&manifest["dependencies"])
            .next()
            .filter(|_| !staged.join("node_modules").exists())?;
        let npm = self.at.tool(&self.at.host.find("npm").unwrap_or_else(|| "npm".into()));
        let install = npm.in_folder(home).args(["install", "--omit=dev", "--omit=peer"]);
        let install = install.args(["--no-audit", "--no-fund", "--no-package-lock"]);
        Some(install.args((!self.runs_scripts).then_some("--ignore-scripts")).into())
    }

    fn taken(&self, goal: &Goal, what: impl std::fmt::Display) -> Error {
        let can_rename =
            goal.format == Format::McpServer || goal.format.is_akin_to(Format::SkillFile);
        let or = if can_rename { ", or choose another name with `--name`" } else { "" };
        let agent = self.at.agent;
        Error::plugin(format!(
            "{agent} already has something else as {what}; uninstall that first{or}"
        ))
    }
}

/// The edits that give `old` the values of `new`, and leave it what else it has.
fn differences(file: &Path, keys: &[String], old: &Value, new: &Value) -> Vec<Edit> {
    if !(old.is_object() && new.is_object()) {
        return Vec::from_iter((old != new).then(|| Edit::set(file, keys, new.clone())));
    }
    let inside = |(key, new): (&String, &Value)| {
        differences(file, &[keys, std::slice::from_ref(key)].concat(), &old[key], new)
    };
    members(new).flat_map(inside).collect()
}
