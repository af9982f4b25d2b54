//! A plugin that an agent has, with what it takes to update or remove it.

use std::path::{Path, PathBuf};

use amux_model::{Format, InstalledPlugin, NpmSpec, Scope, Source, UNVERSIONED, plain_line};
use serde_json::Value;

use crate::servers::{Package, ServerFile};
use crate::{Origin, Receipt, Target, files};

/// An installed plugin, as read from its agent just now.
#[derive(Clone, Debug)]
pub struct Installed {
    /// What `list` shows.
    pub plugin: InstalledPlugin,
    /// Where amux got it from, if it carries a note of that.
    pub receipt: Option<Receipt>,
    pub(crate) kind: Kind,
    /// What the agent's own commands and settings call it.
    pub(crate) handle: String,
    /// The id that the agent was given it by, where that is yet another.
    pub(crate) alias: Option<String>,
    pub(crate) upstream: Upstream,
}

/// How a plugin is held, and so how it is removed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A skill's folder.
    Skill,
    /// An entry in a file of servers.
    Server { file: ServerFile, entry: Value },
    /// A file or folder that the agent loads because it is there.
    Files,
    /// Something that the agent's own commands or settings manage.
    Native,
    /// A package that amux translated for this agent.
    Portable,
}

/// Where a newer version would come from, unless a receipt tells.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Upstream {
    /// Nowhere: it is the user's own.
    Local,
    /// From installing this again.
    Again(Origin),
    /// From the agent's own update command. amux looks ahead at the origin, if it knows that.
    Agent(Option<Origin>),
}

impl Installed {
    /// An enabled, unversioned and local plugin, whose files are at `path`.
    pub(crate) fn new(at: &Target, id: &str, format: Format, scope: Scope, path: &Path) -> Self {
        let name = NpmSpec::parse(id).map_or(id, |spec| spec.bare_name());
        let name =
            if format == Format::McpServer { id } else { name.split('@').next().unwrap_or(id) };
        Self {
            plugin: InstalledPlugin {
                plugin_id: id.to_owned(),
                name: name.to_owned(),
                version: UNVERSIONED.to_owned(),
                agent: at.agent,
                format,
                description: None,
                installed_at: files::created_at(path),
                enabled: true,
                scope,
                path: Some(path.to_owned()),
                origin: None,
                modified: false,
                warnings: Vec::new(),
            },
            receipt: None,
            kind: Kind::Native,
            handle: id.to_owned(),
            alias: None,
            upstream: Upstream::Local,
        }
    }

    /// Takes the `version` and `description` that a manifest or an agent's record has.
    pub(crate) fn described_by(mut self, record: &Value) -> Self {
        let version = match &record["version"] {
            Value::Number(number) => Some(number.to_string()),
            other => text(other).filter(|version| version != "unknown"),
        };
        self.plugin.version = version.unwrap_or(self.plugin.version);
        self.plugin.description = text(&record["description"]).or(self.plugin.description);
        self
    }

    /// Takes the time that the agent has recorded, over that of the files.
    pub(crate) fn since(mut self, time: &Value) -> Self {
        let time = time.as_str().and_then(|time| time.parse().ok());
        self.plugin.installed_at = time.unwrap_or(self.plugin.installed_at);
        self
    }

    pub(crate) fn enabled(mut self, enabled: bool) -> Self {
        self.plugin.enabled = enabled;
        self
    }

    pub(crate) fn held_as(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn called(self, handle: &str) -> Self {
        Self { handle: handle.to_owned(), ..self }
    }

    pub(crate) fn updated(self, upstream: Upstream) -> Self {
        Self { upstream, ..self }
    }

    /// Marks it as coming from npm. A pinned one stays pinned when it is updated.
    pub(crate) fn by_npm(self, package: &str) -> Self {
        let source = Source::Npm { package: package.to_owned(), version: None, registry: None };
        self.updated(Upstream::Again(Origin::Source(source)))
    }

    /// Reads the receipt in its folder. A package that the agent fetched could have brought its own,
    /// so only a plugin with no other origin is believed.
    pub(crate) fn with_receipt(mut self) -> Self {
        if self.receipt.is_none() && self.upstream == Upstream::Local {
            self.receipt = Receipt::read(self.path());
        }
        self
    }

    pub(crate) fn path(&self) -> &Path {
        self.plugin.path.as_deref().unwrap_or(Path::new(""))
    }

    /// Where amux would keep a copy of it for the agent.
    pub(crate) fn kept_copy(&self, at: &Target) -> Option<PathBuf> {
        let names = [&self.plugin.plugin_id, &self.handle];
        let mut copies = names.into_iter().filter_map(|name| at.kept(name, self.plugin.scope).ok());
        copies.find(|copy| Receipt::read(copy).is_some())
    }

    /// The PyPI package or the image that a server is pinned to. Only a listing knows its next version.
    pub fn listed_package(&self) -> Option<&str> {
        let Kind::Server { entry, .. } = &self.kind else { return None };
        Some(
            Package::of(entry).filter(|package| !package.is_npm && package.version.is_some())?.name,
        )
    }

    /// Takes updates from `origin`, which is what its listing names now.
    pub fn follow(&mut self, origin: Origin) {
        match &mut self.receipt {
            Some(receipt) => receipt.origin = origin,
            None => self.upstream = Upstream::Agent(Some(origin)),
        }
    }

    /// Whether `id` is its id, the agent's name for it, or its id in a registry.
    pub fn answers_to(&self, id: &str) -> bool {
        let listed = self.receipt.as_ref().and_then(|receipt| receipt.listed.as_ref());
        let is_listed = listed.is_some_and(|listed| {
            listed.reference.plugin_id == id || listed.reference.to_string() == id
        });
        let is_own = |name: &String| match self.plugin.format {
            Format::ExtensionTs => name.eq_ignore_ascii_case(id),
            _ => name == id,
        };
        is_listed
            || [&self.plugin.plugin_id, &self.handle].into_iter().chain(&self.alias).any(is_own)
    }
}

/// A string that says something, on one line.
pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().map(plain_line).filter(|text| !text.is_empty())
}
