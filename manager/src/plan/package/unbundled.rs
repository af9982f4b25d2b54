//! Gives an agent a package's skills and servers one by one.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use amux_model::{Format, Result, Scope, WarningKind};
use serde_json::Value;

use super::{Translation, link_names, servers, skills, undo_override};
use crate::document::{self, Edit, members};
use crate::plan::merge::NewEntry;
use crate::plan::{Draft, stays_disabled, switch, uninstall};
use crate::target::{Installed, Kind, SkillNames, Step, Unbundling};
use crate::{files, state};

impl Translation<'_> {
    /// Rewrites the copy, and adds the steps that follow once it is in place.
    pub(super) fn unbundle(&mut self, unbundling: Unbundling, draft: &mut Draft) -> Result<()> {
        self.package.keep_skills_and_servers();
        let (target, present) = (self.target, draft.present.clone());
        let earlier = present.as_ref().map_or(&[][..], Installed::parts);
        let links = self.link_skills(unbundling.skill_names, earlier, draft)?;
        let servers = self.add_servers(unbundling, present.as_ref(), draft)?;

        let overrides = (unbundling.overrides)(target, &self.name, &links)?;
        let old = (unbundling.overrides)(
            target,
            &self.name,
            &present.as_ref().map_or_default(link_names),
        )?;
        draft
            .steps
            .extend(old.into_iter().filter(|old| !overrides.contains(old)).map(undo_override));
        for it in overrides {
            if *document::at(&document::read_value(&it.file)?, &it.keys) != it.value {
                draft.steps.push(Edit::set(&it.file, &it.keys, it.value).into());
            }
        }

        self.carry_switches(&links, &servers, draft)
    }

    /// The parts that are off stay so, and the new parts of a disabled package are switched off too.
    fn carry_switches(
        &self,
        links: &[String],
        servers: &[String],
        draft: &mut Draft,
    ) -> Result<()> {
        let (target, scope) = (self.target, draft.goal.scope);
        let earlier = draft.present.as_ref().map_or(&[][..], Installed::parts);
        let is_disabled =
            !earlier.is_empty() && earlier.iter().all(|it| switch::is_switched_off(target, it));
        let (disabled, mut is_enabled) = (target.adapter.disabled(target)?, false);
        for (format, kind, names) in
            [(Format::SkillDirectory, "skills", links), (Format::McpServer, "servers", servers)]
        {
            for name in names {
                let old = earlier
                    .iter()
                    .find(|it| it.handle == *name && it.plugin.format.is_akin_to(format));
                let mut part = old.cloned().map_or_else(|| self.part(name, format, scope), Ok)?;
                disabled.apply_to([&mut part]);
                // A server that the user has taken out gets no entry.
                let is_added = format != Format::McpServer || is_written(&draft.steps, &part);
                if is_disabled
                    && old.is_none()
                    && is_added
                    && !switch::is_switched_off(target, &part)
                {
                    draft.steps.extend(switch::own_switch(target, &part)?.set(target)?);
                }
                is_enabled |= part.plugin.enabled && !is_disabled;
            }
            if !names.is_empty() && disabled.distrusts(format, scope) {
                let warning = format!(
                    "{} will load its {kind} once you have trusted this folder there",
                    target.agent
                );
                draft.warnings.push(WarningKind::NotLoaded.says(warning));
            }
        }
        if is_disabled && !self.is_update {
            draft.warnings.push(stays_disabled(target, &self.name));
        }
        draft.goal.set_enabled(is_enabled);
        Ok(())
    }

    /// The link or the server `name`, as the agent will have it.
    fn part(&self, name: &str, format: Format, scope: Scope) -> Result<Installed> {
        let target = self.target;
        let (path, kind) = if format == Format::McpServer {
            let table = target.server_table(scope)?.clone();
            (table.file.clone(), Kind::Server { table, entry: Value::Null })
        } else {
            (target.skill_folder(scope)?.join(name), Kind::Skill)
        };
        Ok(Installed::new(target, name, format, scope, &path).held_as(kind))
    }

    /// Links keep a skill where its neighbours and scripts are, and show whose it is.
    fn link_skills(
        &self,
        style: SkillNames,
        earlier: &[Installed],
        draft: &mut Draft,
    ) -> Result<Vec<String>> {
        let (agent, folder) = (self.target.agent, self.target.skill_folder(draft.goal.scope)?);
        let others = if style == SkillNames::Bare { self.other_skills()? } else { HashSet::new() };
        let earlier = earlier.iter().filter(|member| matches!(member.kind, Kind::Skill));
        let mut stale: BTreeMap<_, _> = earlier.map(|link| (link.path(), link)).collect();
        let mut names = BTreeSet::new();
        let mut linked =
            files::children(folder).into_iter().filter_map(|it| fs_err::read_link(it).ok());
        let others_copy =
            linked.find(|to| !to.starts_with(&self.places.root) && self.is_in_a_copy(to));
        draft.warnings.extend(others_copy.map(|skill| {
            WarningKind::Shared.says(format!(
                "{} is shared, so its other agents get this copy's skills too; edits to theirs, such as {}, stay there but no longer load",
                folder.display(),
                skill.display()
            ))
        }));
        for skill in &self.package.skills {
            let is_free = |link: &Path| {
                // A link to this package that leads nowhere is no skill, but is ours to replace.
                let is_ours = fs_err::read_link(link)
                    .is_ok_and(|to| to.starts_with(&self.places.root) || self.is_in_a_copy(&to));
                !files::is_taken(link) || is_ours
            };
            let is_taken = |name: &str| {
                names.contains(name) || others.contains(name) || !is_free(&folder.join(name))
            };
            let (bare, prefixed) =
                (skills::name_in_bundle(skill), format!("{}-{}", self.name, skill.name));
            let name = match style {
                SkillNames::Bare if !is_taken(&bare) => bare.clone(),
                SkillNames::Suffixed(suffix) => {
                    skills::free_name(&format!("{prefixed}{suffix}"), is_taken)
                }
                _ => skills::free_name(&prefixed, is_taken),
            };
            let warning = match style {
                SkillNames::Bare if name != bare => {
                    Some(format!("{agent} has another skill {bare}, so this one is {name}"))
                }
                SkillNames::Suffixed(suffix) if !name.ends_with(suffix) => {
                    Some(format!("the skill {name} will not hide that of a user's copy"))
                }
                _ => None,
            };
            draft.warnings.extend(warning.map(|warning| WarningKind::Namesake.says(warning)));
            let qualified =
                (style == SkillNames::Qualified).then(|| format!("{}:{bare}", self.name));
            skills::rename(&self.package, skill, qualified.as_ref().unwrap_or(&name))?;
            let (link, target) = (folder.join(&name), self.places.root.join(&skill.path));
            stale.remove(link.as_path());
            if fs_err::read_link(&link).ok().as_ref() != Some(&target) {
                draft.steps.extend(files::is_taken(&link).then(|| Step::Remove(link.clone())));
                draft.steps.push(Step::Link { target, link });
            }
            names.insert(name);
        }
        for link in stale.into_values() {
            draft.steps.push(Step::Remove(link.path().to_owned()));
            draft.steps.extend(switch::clearing(self.target, link)?);
        }
        Ok(Vec::from_iter(names))
    }

    /// Whether `folder` is in any agent's copy of this package.
    fn is_in_a_copy(&self, folder: &Path) -> bool {
        state::package_around(folder)
            .is_some_and(|(name, it)| name == self.name && it.origin.is_same_place(self.origin))
    }

    /// The names of the skills that the agent has from elsewhere, which a link must not hide.
    fn other_skills(&self) -> Result<HashSet<String>> {
        // It may also read the links that another agent has to its copy of this package.
        let copies = self.places.root.ancestors().nth(2).unwrap_or(&self.places.root);
        let is_ours = |skill: &Installed| {
            let target = fs_err::read_link(skill.path()).unwrap_or_default();
            target.strip_prefix(copies).is_ok_and(|to| to.iter().nth(1) == Some(self.name.as_ref()))
        };
        let others = state::skills(self.target)?.into_iter().filter(|skill| !is_ours(skill));
        Ok(others.flat_map(|skill| [skill.handle, skill.plugin.name]).collect())
    }

    fn add_servers(
        &mut self,
        unbundling: Unbundling,
        earlier: Option<&Installed>,
        draft: &mut Draft,
    ) -> Result<Vec<String>> {
        let target = self.target;
        let mut entries = self.server_entries(&target.facts.dialect, None);
        let own = self.package.servers.iter().map(|server| server.name.clone());
        let names: Vec<_> = match unbundling.server_prefix {
            Some(prefix) => own.map(|server| format!("{prefix}{}:{server}", self.name)).collect(),
            None => servers::prefixed_names(&self.name, own),
        };
        let parts = earlier.into_iter().flat_map(Installed::parts);
        let parts = parts.filter(|member| matches!(member.kind, Kind::Server { .. }));
        let mut stale: BTreeMap<_, _> = parts.map(|member| (&member.handle, member)).collect();
        for ((entry, server), name) in entries.iter_mut().zip(&self.package.servers).zip(&names) {
            let present = match stale.get(name).map(|it| &it.kind) {
                Some(Kind::Server { entry, .. }) => entry,
                _ => &Value::Null,
            };
            let fields = (unbundling.server_fields)(&self.package, &server.name, present);
            for (key, value) in members(&fields) {
                entry[key] = value.clone();
            }
        }
        let record = earlier.and_then(|earlier| earlier.record.as_ref());
        for (name, new) in names.iter().zip(entries.into_iter().map(NewEntry::published)) {
            let edits = if let Some(Kind::Server { table, entry: old }) =
                stale.remove(name).map(|it| &it.kind)
            {
                let written = record.and_then(|record| record.servers.get(name)).cloned();
                let base = written.unwrap_or_else(|| presumed_base(old).as_written()).published;
                new.edits_over(old, &base, &table.file, &table.keys_of(name))
            } else if self.is_update && record.is_some_and(|it| it.servers.contains_key(name)) {
                // The user has taken it out of the agent's settings.
                Vec::new()
            } else {
                let table = target.server_table(draft.goal.scope)?;
                vec![new.edit_adding(&table.file, &table.keys_of(name))]
            };
            draft.steps.extend(edits.into_iter().map(Step::Edit));
            draft.servers.insert(name.clone(), new.as_written());
        }
        for member in stale.into_values() {
            draft.steps.extend(uninstall::removal(target, member, false)?);
        }
        Ok(names)
    }
}

/// Whether `steps` write the entry of `server`.
fn is_written(steps: &[Step], server: &Installed) -> bool {
    let Kind::Server { table, .. } = &server.kind else { return false };
    let keys = table.keys_of(&server.handle);
    steps.iter().any(|step| matches!(step, Step::Edit(edit) if edit.is_within(&table.file, &keys)))
}

/// Without a record, what runs is taken to be the package's, and all else the user's. The entry is
/// backed up in any case.
fn presumed_base(old: &Value) -> NewEntry {
    let is_packages = |key: &str| ["type", "transport", "command", "args", "url"].contains(&key);
    NewEntry::published(
        members(old).filter(|(key, _)| is_packages(key)).map(|(k, v)| (k, v.clone())).collect(),
    )
}
