//! A plugin that an agent has, with what it takes to update or remove it.

use std::path::{Path, PathBuf};

use amux_model::{
    Format, GitSource, InstalledPlugin, NpmSpec, Scope, Source, UNVERSIONED, plain_line,
};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{OffSwitch, Overruling, ServerTable, Setting, Target};
use crate::files;
use crate::source::{Origin, Provenance, Receipt};

/// An installed plugin, as read from its agent just now.
#[derive(Clone)]
pub struct Installed {
    /// What `list` shows.
    pub plugin: InstalledPlugin,
    /// The receipt inside its copy, if it is a copy that amux made.
    pub(crate) copy: Option<Receipt>,
    /// The receipt in the agent's folder, if this user installed it with amux and it still matches.
    pub(crate) record: Option<Receipt>,
    pub(crate) kind: Kind,
    /// What the agent's own commands and settings call it.
    pub(crate) handle: String,
    /// The id that the agent was given it by, where that is yet another.
    pub(crate) alias: Option<String>,
    pub(crate) upstream: Upstream,
    /// The file and the keys of the list in which the user has written options for it.
    pub(crate) options: Option<(PathBuf, Vec<String>)>,
    /// The settings that switch it off by its name, and would outlast it.
    pub(crate) off: Vec<OffSwitch>,
    pub(crate) overruling: Option<Box<Overruling>>,
}

/// How a plugin is held, and so how it is removed.
#[derive(Clone)]
pub(crate) enum Kind {
    /// A skill's folder.
    Skill,
    /// An entry in a table of servers.
    Server { table: ServerTable, entry: Value },
    /// A file or folder that the agent loads because it is there.
    Files,
    /// Something that the agent's own commands or settings manage.
    Native,
    /// A package that amux translated, with what the agent has of it.
    Package(Vec<Installed>),
}

/// Where the agent's own records say that a plugin is from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Upstream {
    /// Nowhere: it is the user's own, or a copy.
    Local,
    /// From here.
    Known(Origin),
    /// From somewhere that only the agent knows.
    Hidden,
}

/// The fields by which manifests and agents' records describe a plugin.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct About {
    #[serde(deserialize_with = "line")]
    pub name: Option<String>,
    #[serde(deserialize_with = "line")]
    pub version: Option<String>,
    #[serde(deserialize_with = "line")]
    pub description: Option<String>,
}

impl Installed {
    /// An enabled, unversioned and local plugin, whose files are at `path`.
    pub(crate) fn new(
        target: &Target,
        id: &str,
        format: Format,
        scope: Scope,
        path: &Path,
    ) -> Self {
        let name = NpmSpec::parse(id).map_or(id, |spec| spec.bare_name());
        let name =
            if format == Format::McpServer { id } else { name.split('@').next().unwrap_or(id) };
        Self {
            plugin: InstalledPlugin {
                plugin_id: id.to_owned(),
                name: name.to_owned(),
                version: UNVERSIONED.to_owned(),
                agent: target.agent,
                format,
                description: None,
                installed_at: files::created_at(path),
                enabled: true,
                scope,
                path: Some(path.to_owned()),
                origin: None,
                modified: false,
                blocked: None,
                warnings: Vec::new(),
            },
            copy: None,
            record: None,
            kind: Kind::Native,
            handle: id.to_owned(),
            alias: None,
            upstream: Upstream::Local,
            options: None,
            off: Vec::new(),
            overruling: None,
        }
    }

    /// Takes the version and the description that a manifest or an agent's record has.
    pub(crate) fn described_by(mut self, about: &About) -> Self {
        let description = about.description.as_deref().map(plain_line);
        self.plugin.description = description.or(self.plugin.description);
        self.at_version(about.version.as_deref())
    }

    pub(crate) fn at_version(mut self, version: Option<&str>) -> Self {
        let version = version.filter(|version| *version != "unknown").map(plain_line);
        self.plugin.version = version.unwrap_or(self.plugin.version);
        self
    }

    /// Takes the time that the agent has recorded, over that of the files.
    pub(crate) fn since(mut self, time: Option<&str>) -> Self {
        let time = time.and_then(|time| time.parse().ok());
        self.plugin.installed_at = time.unwrap_or(self.plugin.installed_at);
        self
    }

    pub(crate) fn enabled(mut self, enabled: bool) -> Self {
        self.plugin.enabled = enabled;
        self
    }

    /// Notes a setting, if there is one, that has it `enabled` or not whatever its own switch says.
    pub(crate) fn overruled(self, by: Option<(Setting, bool)>) -> Self {
        let Some((setting, enabled)) = by else { return self };
        let overruling = Some(Overruling { setting, is_switched_on: self.plugin.enabled }.into());
        Self { overruling, ..self.enabled(enabled) }
    }

    pub(crate) fn held_as(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn called(self, handle: &str) -> Self {
        Self { handle: handle.to_owned(), ..self }
    }

    pub(crate) fn with_upstream(self, upstream: Upstream) -> Self {
        Self { upstream, ..self }
    }

    /// Notes that the user has options for it in the list `key` of `file`, if `has_options`.
    pub(crate) fn with_options_in(self, has_options: bool, file: &Path, key: &str) -> Self {
        Self { options: has_options.then(|| (file.to_owned(), vec![key.to_owned()])), ..self }
    }

    /// Reads the receipt in its folder. A package that the agent fetched could have brought its own,
    /// so only a plugin with no other origin is believed.
    pub(crate) fn with_copys_receipt(mut self) -> Self {
        if self.upstream == Upstream::Local {
            self.copy = Receipt::of_copy(self.path());
        }
        self
    }

    pub(crate) fn path(&self) -> &Path {
        self.plugin.path.as_deref().unwrap_or(Path::new(""))
    }

    pub(crate) fn receipt(&self) -> Option<&Receipt> {
        self.record.as_ref().or(self.copy.as_ref())
    }

    /// What the agent has of it: a package's members, or else itself.
    pub(crate) fn parts(&self) -> &[Self] {
        match &self.kind {
            Kind::Package(members) => members,
            _ => std::slice::from_ref(self),
        }
    }

    /// Its servers' names and entries.
    pub(crate) fn server_entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.parts().iter().filter_map(|part| match &part.kind {
            Kind::Server { entry, .. } => Some((part.handle.as_str(), entry)),
            _ => None,
        })
    }

    /// Whether it is a plugin of the agent's own kind, and not a loose skill or server.
    pub(crate) fn is_whole(&self) -> bool {
        matches!(self.kind, Kind::Native | Kind::Files)
    }

    /// Whether it is one of the adapter's plugins, which the adapter switches. A script is not.
    pub(crate) fn has_plugin_switch(&self) -> bool {
        let is_script =
            matches!(self.kind, Kind::Files) && self.plugin.format == Format::ExtensionTs;
        self.is_whole() && !is_script
    }

    /// Whether it is a server's entry that says only whether its namesake is enabled.
    pub(crate) fn is_bare_switch(&self) -> bool {
        let is_bare =
            |entry: &Value| ["command", "url", "httpUrl"].iter().all(|it| entry[it].is_null());
        matches!(&self.kind, Kind::Server { entry, .. } if is_bare(entry) && entry["enabled"].is_boolean())
    }

    /// Where it came from, by its receipt or else by the agent's records.
    pub fn provenance(&self) -> Option<Provenance> {
        let provenance = match (self.receipt(), &self.upstream) {
            (Some(receipt), _) => receipt.provenance(),
            (None, Upstream::Known(origin)) => Provenance::typed(origin.clone()),
            (None, Upstream::Local | Upstream::Hidden) => return None,
        };
        let is_projects_word = self.plugin.scope == Scope::Project && self.record.is_none();
        Some(Provenance { is_projects_word, ..provenance })
    }

    /// Whether amux knows where it came from, and need not infer that.
    pub fn has_receipt(&self) -> bool {
        self.receipt().is_some()
    }

    /// Whether `id` is its id, the agent's name for it, or its id in a registry.
    pub(crate) fn answers_to(&self, id: &str) -> bool {
        let listed = self.receipt().and_then(|receipt| receipt.listed.as_ref());
        let is_listed = listed.is_some_and(|listed| {
            listed.reference.plugin_id == id || listed.reference.to_string() == id
        });
        is_listed || self.is_called(id)
    }

    /// Whether the agent knows it by `id`.
    pub(crate) fn is_called(&self, id: &str) -> bool {
        let is_it = |name: &String| match self.plugin.format {
            Format::ExtensionTs => name.eq_ignore_ascii_case(id),
            _ => name == id,
        };
        [&self.plugin.plugin_id, &self.handle].into_iter().chain(&self.alias).any(is_it)
    }
}

/// A server's entry may hold secrets, so only what `list` shows is printed.
impl std::fmt::Debug for Installed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.plugin.fmt(f)
    }
}

impl Upstream {
    pub(crate) fn npm(package: &str) -> Self {
        let package = package.to_owned();
        Self::Known(Origin::Source(Source::Npm { package, version: None, registry: None }))
    }

    pub(crate) fn git(source: GitSource) -> Self {
        Self::Known(Origin::Source(Source::Git(source)))
    }
}

/// A text on one line, unless it is empty. A version is often written as a number.
fn line<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(match Value::deserialize(from)? {
        Value::String(text) => Some(plain_line(&text)).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    })
}
