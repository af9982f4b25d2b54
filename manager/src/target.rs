//! One agent on this machine: finding it, the capability gate, and reading what it has.

use std::cmp::Reverse;
use std::path::PathBuf;

use amux_model::{Agent, Error, ErrorCode, Format, Result, Scope, check_id, nearest};
use amux_package::launch;

use crate::adapter::{Adapter, Facts};
use crate::installed::Kind;
use crate::marketplace::Shops;
use crate::{Host, Installed, agents, files};

/// An agent that is on this machine.
///
/// It fetches each of the agent's marketplaces once, so a long-lived program opens one for each job.
#[derive(Clone)]
pub struct Target {
    /// Which one.
    pub agent: Agent,
    /// Its executable, which an editor may lack.
    pub executable: Option<PathBuf>,
    pub(crate) host: Host,
    pub(crate) adapter: &'static dyn Adapter,
    pub(crate) facts: Facts,
    pub(crate) shops: Shops,
}

/// Narrows an id down to one installed plugin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selector {
    /// Only in this scope.
    pub scope: Option<Scope>,
    /// Only in this format.
    pub format: Option<Format>,
}

impl Selector {
    /// Whether `found` is among those meant.
    pub fn admits(self, found: &Installed) -> bool {
        self.scope.is_none_or(|scope| scope == found.plugin.scope)
            && self.format.is_none_or(|format| format.is_akin_to(found.plugin.format))
    }
}

impl Target {
    /// The agent, if it is here and takes plugins. Every operation begins with this gate.
    pub async fn open(host: &Host, agent: Agent) -> Result<Self> {
        if !host.settings.agent(agent).plugins {
            return Err(no_plugins(agent));
        }
        let target = Self::locate(host, agent)?;
        if target.takes_plugins().await? { Ok(target) } else { Err(no_plugins(agent)) }
    }

    /// The agent, if it is here, whether or not it takes plugins. It runs nothing.
    pub fn locate(host: &Host, agent: Agent) -> Result<Self> {
        let missing = |why: String| {
            Error::new(
                ErrorCode::AgentNotInstalled,
                format!("Agent '{agent}' is not installed: {why}"),
            )
        };
        let adapter = agents::all().find(|adapter| adapter.agent() == agent);
        let adapter = adapter.ok_or_else(|| missing("amux has no adapter for it".to_owned()))?;
        let facts = adapter.facts(host);
        let configured = host.settings.agent(agent).command;
        let executable = match &configured {
            Some(name) if name.components().count() == 1 => host.find(name),
            Some(path) => {
                let settings = host.settings.config_file.parent().unwrap_or(&host.project);
                host.find(host.resolve(path, settings))
            }
            None => host.find(facts.command),
        };
        match (&executable, configured) {
            (None, Some(path)) => Err(missing(format!("{} is no executable", path.display()))),
            (None, None) if !(facts.is_editor && facts.root.is_dir()) => {
                Err(missing(format!("`{}` is not on PATH", facts.command)))
            }
            _ => Ok(Self {
                agent,
                executable,
                host: host.clone(),
                adapter,
                facts,
                shops: Shops::default(),
            }),
        }
    }

    /// Every agent that is here, in the documented order.
    pub fn detect(host: &Host) -> Vec<Self> {
        Agent::ALL.iter().filter_map(|agent| Self::locate(host, *agent).ok()).collect()
    }

    /// Whether the settings allow plugins, and this version of the agent has commands for them.
    pub async fn takes_plugins(&self) -> Result<bool> {
        let is_allowed = self.host.settings.agent(self.agent).plugins;
        let (true, Some(subcommand)) = (is_allowed, self.facts.gate) else { return Ok(is_allowed) };
        // Asking takes as long as the agent's own listing, so a yes is kept until the executable changes.
        let memo = self.host.settings.data_dir.join("agents").join(format!("{}.gate", self.agent));
        let stamp = self.executable.as_ref().and_then(|executable| {
            let real = fs_err::canonicalize(executable).ok()?;
            let metadata = fs_err::metadata(&real).ok()?;
            Some(format!("{} {} {:?}", real.display(), metadata.len(), metadata.modified().ok()?))
        });
        if stamp.is_some() && fs_err::read_to_string(&memo).ok() == stamp {
            return Ok(true);
        }
        // An old version would take `plugin --help` for a prompt, so only the general help is safe.
        let help = self.ask(&["--help"]).await?;
        let has_it = help.stdout.lines().chain(help.stderr.lines()).any(|line| {
            line.split_whitespace().find(|word| *word != self.facts.command) == Some(subcommand)
        });
        if let (true, Some(stamp), Some(folder)) = (has_it, stamp, memo.parent()) {
            // With a read-only data folder, the agent is simply asked again.
            let _ = fs_err::create_dir_all(folder).and_then(|()| fs_err::write(&memo, stamp));
        }
        Ok(has_it)
    }

    /// The version that the agent says it is.
    pub async fn version(&self) -> Option<String> {
        self.executable.as_ref()?;
        let said = self.ask(&["--version"]).await.ok()?;
        let words = said.stdout.split(|c: char| c.is_whitespace() || "/()".contains(c));
        let mut words = words.map(|word| word.trim_start_matches('v').trim_end_matches(['.', ',']));
        words.find(|word| nodejs_semver::Version::parse(word).is_ok()).map(str::to_owned)
    }

    /// All that the agent has, whoever installed it, the most recent first.
    pub async fn list(&self) -> Result<Vec<Installed>> {
        let mut found = self.gather_packages(self.pieces().await?);
        found.sort_by_key(|found| Reverse(found.plugin.installed_at));
        Ok(found)
    }

    /// Like [`Target::list`], but it may leave out other formats than `format`.
    pub(crate) async fn list_like(&self, format: Format) -> Result<Vec<Installed>> {
        let mut found = match format {
            Format::SkillFile | Format::SkillDirectory => self.skills(),
            Format::McpServer => self.servers()?,
            Format::AgentPlugin => self.list().await?,
            _ => self.plugins().await?,
        };
        found.retain(|found| format.is_akin_to(found.plugin.format));
        Ok(found)
    }

    /// What an install of `format` through the agent's own installer could collide with.
    pub(crate) async fn native_plugins(&self, format: Format) -> Result<Vec<Installed>> {
        if format.is_akin_to(Format::SkillFile) { Ok(self.skills()) } else { self.plugins().await }
    }

    /// Each plugin, skill and server on its own.
    pub(crate) async fn pieces(&self) -> Result<Vec<Installed>> {
        Ok([self.plugins().await?, self.skills(), self.servers()?].concat())
    }

    async fn plugins(&self) -> Result<Vec<Installed>> {
        let mut found = self.adapter.plugins(self).await?;
        for (scope, folder) in &self.facts.scripts {
            for script in files::children(folder) {
                let is_script = script.extension().is_some_and(|end| end == "ts" || end == "js");
                if is_script || script.is_dir() {
                    let name = files::name_of(&script);
                    let script = Installed::new(self, &name, Format::ExtensionTs, *scope, &script);
                    found.push(script.held_as(Kind::Files));
                }
            }
        }
        Ok(found.into_iter().map(Installed::with_receipt).collect())
    }

    /// The one installed plugin that `id` names. It is never a guess.
    pub async fn find(&self, id: &str, selector: Selector) -> Result<Installed> {
        check_id(id)?;
        let all = match selector.format {
            Some(format) => self.list_like(format).await?,
            None => self.list().await?,
        };
        let is_server = |found: &Installed| {
            found.plugin.format == Format::McpServer && found.handle == launch::config_name(id)
        };
        let ways: [&dyn Fn(&Installed) -> bool; 4] = [
            &|found| found.plugin.plugin_id == id,
            &|found| found.answers_to(id),
            &|found| found.plugin.name == id,
            &|found| id.contains('/') && is_server(found),
        ];
        let matching = ways.into_iter().map(|way| {
            all.iter().filter(|found| selector.admits(found) && way(found)).collect::<Vec<_>>()
        });
        let Some(mut matches) = matching.into_iter().find(|matches| !matches.is_empty()) else {
            let ids = all.iter().map(|found| found.plugin.plugin_id.as_str());
            let hint = match nearest(id, ids) {
                Some(near) if near == id => " in that scope".to_owned(),
                Some(near) => format!("; did you mean '{near}'?"),
                None => String::new(),
            };
            return Err(Error::plugin(format!("'{id}' is not installed for {}{hint}", self.agent)));
        };
        // A package in the project takes precedence over the user's.
        if matches.iter().all(|found| found.kind == Kind::Portable) {
            let nearest = matches.iter().map(|found| found.plugin.scope).max();
            matches.retain(|found| Some(found.plugin.scope) == nearest);
        }
        // Of one skill in several folders, the one in the agent's own is meant.
        matches.sort_by_key(|found| !found.path().starts_with(&self.facts.root));
        let label = |found: &&Installed| {
            let plugin = &found.plugin;
            format!("{} ({}, {})", plugin.plugin_id, plugin.format, plugin.scope)
        };
        let labels: std::collections::BTreeSet<_> = matches.iter().map(label).collect();
        if labels.len() > 1 {
            let labels = Vec::from_iter(labels).join(", ");
            let how = "choose with its full id, `--format`, `--global` or `--project`";
            return Err(Error::validation(format!("'{id}' could mean {labels}; {how}")));
        }
        Ok(matches[0].clone())
    }

    /// In the home folder, a project's files may be the user's own.
    pub(crate) fn is_in_scope(&self, found: &Installed, scope: Scope) -> bool {
        found.plugin.scope == scope || self.host.project == self.host.home
    }

    /// Where the copy of the plugin `name` goes that the agent is then pointed to.
    pub(crate) fn kept(&self, name: &str, scope: Scope) -> Result<PathBuf> {
        let folder = match (&self.facts.copies_to, scope) {
            (Some(folder), _) => folder.clone(),
            (None, Scope::User) => self.facts.root.join("amux-copies"),
            (None, Scope::Project) => self.host.project.join(".amux").join(self.agent.as_str()),
        };
        Ok(folder.join(files::plain_name(name)?))
    }

    /// The error for `--project` where the agent has no such scope.
    pub(crate) fn no_project_scope(&self, format: Format) -> Error {
        let agent = self.agent;
        Error::plugin(format!("{agent} has no project scope for {format}; leave out `--project`"))
    }

    /// The error for `what`, which is of no format that the agent takes.
    pub fn wrong_format(&self, what: impl std::fmt::Display) -> Error {
        let formats: Vec<_> = self.agent.formats().into_iter().map(Format::as_str).collect();
        Error::plugin(format!(
            "{} cannot install {what}; it takes {}",
            self.agent,
            formats.join(", ")
        ))
    }
}

fn no_plugins(agent: Agent) -> Error {
    Error::new(ErrorCode::CapabilityError, format!("Agent '{agent}' does not support plugins"))
}
