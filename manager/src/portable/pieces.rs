//! Gives an agent a package's skills and servers one by one.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use amux_model::{Format, Result, Scope};
use serde_json::Value;

use super::precedence::{MARK, Naming, SkillName, Switch};
use super::servers::TRANSPORT_FIELDS;
use super::{Translation, gather, skills};
use crate::document::{Edit, members};
use crate::installed::Kind;
use crate::{Installed, Step, files};

/// The steps that follow once the copy is in place.
#[derive(Default)]
pub(super) struct Pieces {
    pub steps: Vec<Step>,
    /// Whether the agent will load any of them.
    pub is_enabled: bool,
    pub warnings: Vec<String>,
}

impl Translation<'_> {
    /// Rewrites the copy, and works out the pieces, which take the place of `earlier` ones.
    pub(super) fn pieces(&mut self, scope: Scope, earlier: &[&Installed]) -> Result<Pieces> {
        self.package.keep_skills_and_servers();
        let mut pieces = Pieces::default();
        let skills = self.link_skills(scope, earlier, &mut pieces)?;
        let servers = self.add_servers(scope, earlier, &mut pieces.steps)?;
        if scope == Scope::Project {
            let switches = Switch::all(self.at, &self.name, &skills);
            let old = Switch::all(self.at, &self.name, &gather::skills_among(earlier));
            let stale = old.into_iter().filter(|old| !switches.contains(old));
            pieces.steps.extend(stale.map(Switch::remove));
            pieces.steps.extend(switches.into_iter().filter_map(Switch::set));
        }
        let (at, off) = (self.at, self.at.adapter.turned_off(self.at));
        let was_off: HashSet<_> = earlier
            .iter()
            .filter(|piece| !piece.plugin.enabled)
            .map(|piece| &piece.handle)
            .collect();
        for (format, kind, names) in
            [(Format::SkillDirectory, "skills", skills), (Format::McpServer, "servers", servers)]
        {
            let is_on =
                |name: &String| !off.silences(format, scope, name) && !was_off.contains(name);
            pieces.is_enabled |= names.iter().any(is_on);
            if !names.is_empty() && off.distrusts(format, scope) {
                let agent = at.agent;
                pieces.warnings.push(format!(
                    "{agent} will load its {kind} once you have trusted this folder there"
                ));
            }
        }
        Ok(pieces)
    }

    /// Links keep a skill where its neighbours and scripts are, and show whose it is.
    fn link_skills(
        &self,
        scope: Scope,
        earlier: &[&Installed],
        Pieces { steps, warnings, .. }: &mut Pieces,
    ) -> Result<Vec<String>> {
        let (agent, folder) = (self.at.agent, self.at.skill_folder(scope)?);
        let style = Naming::of(agent, scope).skill;
        let others = if style == SkillName::Bare { self.other_skills() } else { HashSet::new() };
        let earlier = earlier.iter().filter(|piece| piece.kind == Kind::Skill);
        let mut stale: HashSet<&Path> = earlier.map(|piece| piece.path()).collect();
        let mut names = HashSet::new();
        for skill in &self.package.skills {
            let is_free = |link: &Path| {
                // A link that an interrupted run left behind leads nowhere, and is no skill.
                let is_ours =
                    fs_err::read_link(link).is_ok_and(|to| to.starts_with(&self.places.root));
                !files::is_taken(link) || is_ours
            };
            let is_taken = |name: &str| {
                names.contains(name) || others.contains(name) || !is_free(&folder.join(name))
            };
            let (bare, prefixed) =
                (skills::name_in_bundle(skill), format!("{}-{}", self.name, skill.name));
            let name = match style {
                SkillName::Bare if !is_taken(&bare) => bare.clone(),
                SkillName::Marked => skills::free_name(&format!("{prefixed}{MARK}"), is_taken),
                _ => skills::free_name(&prefixed, is_taken),
            };
            if style == SkillName::Bare && name != bare {
                warnings.push(format!("{agent} has another skill {bare}, so this one is {name}"));
            }
            if style == SkillName::Marked && !name.ends_with(MARK) {
                warnings.push(format!("the skill {name} will not hide that of a user's copy"));
            }
            let qualified =
                (style == SkillName::Qualified).then(|| format!("{}:{bare}", self.name));
            skills::rename(&self.package, skill, qualified.as_ref().unwrap_or(&name))?;
            let (link, target) = (folder.join(&name), self.places.root.join(&skill.path));
            stale.remove(link.as_path());
            if fs_err::read_link(&link).ok().as_ref() != Some(&target) {
                steps.extend(files::is_taken(&link).then(|| Step::Remove(link.clone())));
                steps.push(Step::Link { target, link });
            }
            names.insert(name);
        }
        steps.extend(stale.into_iter().map(|link| Step::Remove(link.to_owned())));
        Ok(Vec::from_iter(names))
    }

    /// The names of the skills that the agent has from elsewhere, which a piece must not hide.
    fn other_skills(&self) -> HashSet<String> {
        // It may also read the links that another agent has to its copy of this package.
        let copies = self.places.root.ancestors().nth(2).unwrap_or(&self.places.root);
        let is_ours = |skill: &Installed| {
            let target = fs_err::read_link(skill.path()).unwrap_or_default();
            target.strip_prefix(copies).is_ok_and(|to| to.iter().nth(1) == Some(self.name.as_ref()))
        };
        let others = self.at.skills().into_iter().filter(|skill| !is_ours(skill));
        others.flat_map(|skill| [skill.handle, skill.plugin.name]).collect()
    }

    fn add_servers(
        &mut self,
        scope: Scope,
        earlier: &[&Installed],
        steps: &mut Vec<Step>,
    ) -> Result<Vec<String>> {
        let at = self.at;
        let entries = self.server_entries(&at.facts.dialect, None);
        let earlier = earlier.iter().filter(|piece| matches!(piece.kind, Kind::Server { .. }));
        let mut stale: HashMap<_, _> =
            earlier.map(|piece| (piece.handle.clone(), *piece)).collect();
        let own = self.package.servers.iter().map(|server| server.name.clone());
        let names = Naming::of(at.agent, scope).servers(&self.name, own);
        for (name, mut entry) in names.iter().zip(entries) {
            if let Some(Kind::Server { file, entry: old }) = stale.remove(name).map(|old| &old.kind)
            {
                let secrets = keep_users_fields(old, &mut entry);
                let edit =
                    Edit::set(&file.file, &file.keys_of(name), entry.clone()).hiding(secrets);
                steps.extend((*old != entry).then(|| edit.into()));
            } else {
                let table = at.server_file(scope)?;
                steps.push(Edit::add(&table.file, &table.keys_of(name), entry).into());
            }
        }
        for piece in stale.into_values() {
            steps.extend(at.remove(piece, false)?);
        }
        Ok(names)
    }
}

/// Carries over what the user has added to an entry, such as a key or a switch. It gives the
/// values that may be secrets.
fn keep_users_fields(old: &Value, new: &mut Value) -> Vec<String> {
    let mut secrets = Vec::new();
    let is_same_address = old["url"] == new["url"];
    for (key, value) in members(old) {
        if !TRANSPORT_FIELDS.contains(&key.as_str()) {
            new[key] = value.clone();
        } else if is_same_address {
            let added: Vec<_> =
                members(value).filter(|(name, _)| new[key][name].is_null()).collect();
            for (name, value) in added {
                secrets.extend(value.as_str().map(str::to_owned));
                new[key][name] = value.clone();
            }
        }
    }
    secrets
}
