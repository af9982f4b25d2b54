//! Skills: folders with a `SKILL.md`, in the places that an agent reads.

use std::collections::BTreeSet;
use std::path::Path;

use amux_model::{Format, Result, Scope};
use amux_package::SkillFile;
use serde_json::json;

use crate::adapter::{Facts, Off};
use crate::installed::Kind;
use crate::{Installed, Target, files};

/// How deep agents that sort skills into categories are followed.
const MAX_NESTING: usize = 4;

impl Target {
    /// The folder that the agent's own skills of `scope` go to.
    pub(crate) fn skill_folder(&self, scope: Scope) -> Result<&Path> {
        let own = self.facts.skills.iter().find(|(of, _)| *of == scope);
        own.map(|(_, folder)| folder.as_path())
            .ok_or_else(|| self.no_project_scope(Format::SkillDirectory))
    }

    pub(crate) fn skills(&self) -> Vec<Installed> {
        let mut found = Vec::new();
        let mut seen = BTreeSet::new();
        let depth = if self.facts.nests_skills { MAX_NESTING } else { 0 };
        for (scope, folder) in self.facts.skill_folders() {
            // One folder may be a link to another, or the project may be the home folder.
            if fs_err::canonicalize(folder).is_ok_and(|real| seen.insert(real)) {
                self.collect_skills(folder, scope, depth, &mut found);
            }
        }
        let loose = self.adapter.loose_skills(self);
        found.extend(loose.iter().map(|file| self.skill(file, file, Scope::User)));
        if !found.is_empty() {
            let off = self.adapter.turned_off(self);
            for skill in &mut found {
                let plugin = &skill.plugin;
                let names =
                    [plugin.plugin_id.as_str(), &plugin.name, &*skill.path().to_string_lossy()];
                let is_off =
                    names.iter().any(|name| off.silences(plugin.format, plugin.scope, name));
                skill.plugin.enabled = !is_off;
            }
            self.adapter.annotate_skills(self, &mut found);
        }
        found
    }

    fn collect_skills(
        &self,
        folder: &Path,
        scope: Scope,
        depth: usize,
        found: &mut Vec<Installed>,
    ) {
        for child in files::children(folder) {
            match SkillFile::find(&child) {
                Some(file) => found.push(self.skill(&child, &file, scope)),
                None if depth > 0 && !child.ends_with("node_modules") => {
                    self.collect_skills(&child, scope, depth - 1, found);
                }
                None => {}
            }
        }
    }

    /// The skill at `path`, which is its folder or its only file.
    fn skill(&self, path: &Path, file: &Path, scope: Scope) -> Installed {
        let read = SkillFile::read(file).unwrap_or_default();
        let (name, format) = if path == file {
            (files::name_of(&path.with_extension("")), Format::SkillFile)
        } else {
            (files::name_of(path), Format::SkillDirectory)
        };
        let mut skill = Installed::new(self, &name, format, scope, path)
            .described_by(&json!({"version": read.version, "description": read.description}))
            .held_as(Kind::Skill)
            .with_receipt();
        skill.plugin.name = read.name.unwrap_or(name);
        match &skill.receipt {
            Some(receipt) if receipt.format.is_akin_to(format) => {
                skill.plugin.format = receipt.format;
                let version = json!({"version": receipt.version});
                skill.described_by(&version)
            }
            _ => skill,
        }
    }
}

impl Facts {
    /// Every folder that the agent reads skills from.
    pub(crate) fn skill_folders(&self) -> impl Iterator<Item = (Scope, &Path)> {
        let usual = self.skills.iter().map(|(scope, folder)| (*scope, folder.as_path()));
        usual.chain(self.lent_skills.iter().map(|folder| (Scope::User, folder.as_path())))
    }
}

impl Off {
    /// Whether a skill or server of that name would not load.
    pub(crate) fn silences(&self, format: Format, scope: Scope, name: &str) -> bool {
        let names = if format == Format::McpServer { &self.servers } else { &self.skills };
        self.distrusts(format, scope) || names.iter().any(|off| off == name)
    }

    pub(crate) fn distrusts(&self, format: Format, scope: Scope) -> bool {
        scope == Scope::Project && self.untrusted.iter().any(|f| f.is_akin_to(format))
    }
}
