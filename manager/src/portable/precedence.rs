//! Makes a project's copy of a package hide the user's.
//!
//! Where both copies are of one shape, the agent sees to that. Otherwise the project's pieces take
//! the names that the user's have in the agent, or a switch in the project turns the user's off.
//! Neither depends on the user's copy, so that may come first or last.

use std::path::PathBuf;

use amux_model::{Agent, Scope};
use amux_package::{Layout, Package};
use serde_json::{Value, json};

use super::places::{self, Places};
use crate::document::{self, Edit};
use crate::{Step, Target};

/// Ends the name of a project's skill in OpenCode, which keeps either of two namesakes.
pub(super) const MARK: &str = "-project";
/// OpenCode's rules for skills. Under plain `skill`, they would replace a user's rule for all.
const SKILL_RULES: &str = "skill*";

/// What a skill is called as a piece.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SkillName {
    /// `NAME-SKILL`.
    Prefixed,
    /// `NAME-SKILL`, and then [`MARK`].
    Marked,
    /// `SKILL`, as in a plugin of the agent's.
    Bare,
    /// `NAME:SKILL`, as in a plugin of the agent's. The link is `NAME-SKILL`.
    Qualified,
}

/// What an agent's pieces are called.
pub(super) struct Naming {
    pub skill: SkillName,
    /// What comes before `NAME:SERVER`, where the agent calls a plugin's servers so.
    server: Option<&'static str>,
}

impl Naming {
    pub(super) fn of(agent: Agent, scope: Scope) -> Self {
        let (skill, server) = match (agent, scope) {
            (Agent::Gemini | Agent::VsCode, Scope::Project) => (SkillName::Bare, None),
            (Agent::Omp, Scope::Project) => (SkillName::Bare, Some("")),
            (Agent::Kimi, Scope::Project) => (SkillName::Qualified, Some("plugin-")),
            (Agent::OpenCode, Scope::Project) => (SkillName::Marked, None),
            _ => (SkillName::Prefixed, None),
        };
        Self { skill, server }
    }

    pub(super) fn servers(&self, package: &str, own: impl Iterator<Item = String>) -> Vec<String> {
        match self.server {
            Some(start) => own.map(|server| format!("{start}{package}:{server}")).collect(),
            None => places::server_names(package, own),
        }
    }

    /// The package that [`Self::servers`] would give the name `server`.
    pub(super) fn owner_of<'a>(&self, server: &'a str) -> Option<&'a str> {
        let parts = match self.server {
            Some(start) => server.strip_prefix(start)?.split_once(':'),
            None => server.split_once("--"),
        };
        Some(parts?.0)
    }
}

/// An entry in a project's files that switches the user's copy, or a skill of it, off there.
#[derive(PartialEq)]
pub(super) struct Switch {
    file: PathBuf,
    keys: Vec<String>,
    off: Value,
    /// The folder that is there only for the switch.
    folder: Option<PathBuf>,
}

impl Switch {
    /// Those for the package `name`, whose links in the project are called `skills`.
    pub(super) fn all(at: &Target, name: &str, skills: &[String]) -> Vec<Self> {
        let project = &at.host.project;
        let Ok(users) = Places::of(at, name, Scope::User) else { return Vec::new() };
        let id = format!("{name}@{}", users.marketplace);
        let new = |file: PathBuf, keys: &[&str], off| Self {
            file,
            keys: keys.iter().map(|&key| key.to_owned()).collect(),
            off,
            folder: None,
        };
        match at.agent {
            Agent::Codex => {
                let file = project.join(".codex/config.toml");
                vec![new(file, &["plugins", &id], json!({"enabled": false}))]
            }
            // It reads this file only at the top of a repository.
            Agent::Copilot if project.join(".git").exists() => {
                let file = project.join(".github/copilot/settings.local.json");
                vec![new(file, &["enabledPlugins", &id], json!(false))]
            }
            // A project's plugin hides its namesake, even if it is empty.
            Agent::Grok => {
                let folder = project.join(format!(".grok/plugins/{name}--amux"));
                let plugin = new(folder.join("plugin.json"), &["name"], json!(name));
                vec![Self { folder: Some(folder), ..plugin }]
            }
            Agent::OpenCode => {
                let users = skills.iter().filter_map(|skill| skill.strip_suffix(MARK));
                let Some(file) = rules_file(at) else { return Vec::new() };
                let deny =
                    |skill| new(file.clone(), &["permission", SKILL_RULES, skill], json!("deny"));
                users.map(deny).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The step that sets it, unless it is set.
    pub(super) fn set(self) -> Option<Step> {
        let is_set = *document::at(&document::peek(&self.file), &self.keys) == self.off;
        (!is_set).then(|| Edit::set(&self.file, &self.keys, self.off).into())
    }

    pub(super) fn remove(self) -> Step {
        self.folder.map_or_else(|| Edit::remove(&self.file, &self.keys).into(), Step::Remove)
    }
}

/// The project's OpenCode settings that have the rules, or else can take them.
fn rules_file(at: &Target) -> Option<PathBuf> {
    let own = at.facts.servers.iter().filter(|table| table.scope == Scope::Project);
    let files = own.filter(|table| table.file.starts_with(&at.host.project));
    let all = files.map(|table| (&table.file, document::peek(&table.file)["permission"].clone()));
    let open = all.filter(|(_, rules)| !rules.is_string());
    open.min_by_key(|(_, rules)| rules[SKILL_RULES].is_null()).map(|(file, _)| file.clone())
}

/// Whether the agent may load both copies of `package`, or of its servers, once it has both.
pub(super) fn loads_both(at: &Target, name: &str, package: &Package) -> bool {
    let has_servers = !package.servers.is_empty();
    match at.agent {
        Agent::Cursor => true,
        Agent::Copilot => Switch::all(at, name, &[]).is_empty(),
        Agent::VsCode => has_servers,
        // The servers of its own extensions keep their names, which no piece can have.
        Agent::Gemini => {
            has_servers && package.manifests.iter().any(|m| m.layout == Layout::Gemini)
        }
        _ => false,
    }
}
