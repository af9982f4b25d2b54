//! A plugin folder, read without running any of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use amux_model::{Error, Result};
use serde::Serialize;
use serde_json::{Value, json};

use crate::json::{person, strings, text};
use crate::root::{Root, Warning};
use crate::vendor::{Hook, LanguageServer, Prompt, Reader};
use crate::{Layout, Manifest, MarketplacePlugin, Server, Skill, manifest, skills, standard};

/// Where Copilot keeps its own components inside a standard package.
const COPILOT_FOLDER: &str = "com.github.copilot";

/// What a plugin folder is and holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Package {
    /// Its folder, with links resolved.
    #[serde(skip)]
    pub root: PathBuf,
    /// Its manifests, the one that it was read by first. Some packages have none.
    #[serde(rename = "layouts", serialize_with = "as_layouts")]
    pub manifests: Vec<Manifest>,
    /// The name that it declares, or else its folder's.
    pub name: String,
    /// Its name for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    /// Its version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// What it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Who wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// Its home page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub homepage: Option<String>,
    /// The repository that it names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// Its licence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    /// Its keywords, tags and categories.
    pub keywords: Vec<String>,
    /// Its skills.
    pub skills: Vec<Skill>,
    /// Its MCP servers.
    pub servers: Vec<Server>,
    /// Its hooks.
    pub hooks: Vec<Hook>,
    /// Its sub-agents.
    pub agents: Vec<Prompt>,
    /// Its slash commands.
    pub commands: Vec<Prompt>,
    /// Its rules.
    pub rules: Vec<Prompt>,
    /// Its language servers.
    pub lsp_servers: Vec<LanguageServer>,
    /// The messaging channels that its code adds to OpenClaw.
    pub channels: Vec<String>,
    /// The model providers that its code adds to OpenClaw.
    pub providers: Vec<String>,
    /// The tools that its code adds to OpenClaw.
    pub tools: Vec<String>,
    /// The schema of its settings in OpenClaw.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_schema: Option<Value>,
    /// What was skipped or mended.
    pub warnings: Vec<Warning>,
}

/// A marketplace's word on a package: its name there, and the components that it picks or adds.
#[derive(Clone, Copy, Debug)]
pub struct Listed<'a> {
    /// The entry's name, for a package that has no manifest.
    pub name: &'a str,
    /// The entry's component fields, which take the place of the manifest's.
    pub fields: &'a BTreeMap<String, Value>,
}

impl Package {
    /// Reads the package in `folder`. It fails only where a client would reject the whole of it.
    ///
    /// A package in several layouts is read as one. The first manifest names it, and each kind of
    /// component comes from the first layout that has any.
    pub fn load(folder: &Path) -> Result<Self> {
        Self::load_with(folder, None, &[])
    }

    /// Reads the package in `folder` as a marketplace's `entry` offers it.
    pub fn load_entry(folder: &Path, entry: &MarketplacePlugin) -> Result<Self> {
        Self::load_with(folder, Some(Listed { name: &entry.name, fields: &entry.fields }), &[])
    }

    /// Reads the package by the first of `preferred` that it has a manifest for, and by that alone,
    /// as an agent does. With none of them, it is read as [`Package::load`] reads it.
    pub fn load_with(folder: &Path, listed: Option<Listed>, preferred: &[Layout]) -> Result<Self> {
        let mut root = Root::open(folder)?;
        let mut manifests = manifest::read_all(&mut root)?;
        let mut package = Self::described_by(&manifests);
        let own = preferred.iter().find_map(|own| manifests.iter().position(|m| m.layout == *own));
        if let Some(own) = own {
            manifests[..=own].rotate_right(1);
        }
        let mut read_by = manifests[..if own.is_some() { 1 } else { manifests.len() }].to_vec();
        if read_by.is_empty() {
            read_by.push(Manifest { layout: Layout::OpenPlugins, file: ".", fields: json!({}) });
        }
        if let Some(listed) = listed.filter(|listed| !listed.fields.is_empty()) {
            read_by.truncate(1);
            for (key, value) in listed.fields {
                read_by[0].fields[key] = value.clone();
            }
        }
        let picks_skills = listed.is_some_and(|listed| listed.fields.contains_key("skills"));
        package.read_components(&mut root, &read_by, picks_skills);
        if manifests.is_empty() {
            package.name_without_manifest(&root, listed)?;
        }
        Ok(Self { root: root.path, manifests, warnings: root.warnings, ..package })
    }

    /// The components that a marketplace's entry spells out itself, without the plugin's files.
    pub fn declared(listed: Listed) -> Self {
        let manifest =
            Manifest { layout: Layout::OpenPlugins, file: ".", fields: json!(listed.fields) };
        let mut package = Self::default();
        package.read_components(&mut Root::empty(), &[manifest], true);
        package
    }

    /// Reads only what the manifests in `folder` say of it. Without any, its name is empty.
    pub fn describe(folder: &Path) -> Result<Self> {
        Ok(Self::described_by(&manifest::read_all(&mut Root::open(folder)?)?))
    }

    /// The layout that it was read by.
    pub fn layout(&self) -> Layout {
        self.manifests.first().map_or(Layout::OpenPlugins, |manifest| manifest.layout)
    }

    /// Whether it has a manifest in `layout`.
    pub fn has(&self, layout: Layout) -> bool {
        self.manifests.iter().any(|manifest| manifest.layout == layout)
    }

    /// Whether it is just a skill: a `SKILL.md` at the top, and no manifest.
    pub fn is_lone_skill(&self) -> bool {
        self.manifests.is_empty() && matches!(&self.skills[..], [only] if only.path.is_empty())
    }

    /// Each kind of component that it has, with their names.
    pub fn components(&self) -> Vec<(&'static str, Vec<&str>)> {
        fn names<'a, T>(all: &'a [T], name: impl Fn(&'a T) -> &'a String) -> Vec<&'a str> {
            all.iter().map(|one| name(one).as_str()).collect()
        }
        let kinds = [
            ("skills", names(&self.skills, |skill| &skill.name)),
            ("servers", names(&self.servers, |server| &server.name)),
            ("hooks", names(&self.hooks, |hook| &hook.event)),
            ("agents", names(&self.agents, |agent| &agent.name)),
            ("commands", names(&self.commands, |command| &command.name)),
            ("rules", names(&self.rules, |rule| &rule.name)),
            ("lsp", names(&self.lsp_servers, |server| &server.name)),
            ("channels", names(&self.channels, |name| name)),
            ("providers", names(&self.providers, |name| name)),
            ("tools", names(&self.tools, |name| name)),
        ];
        kinds.into_iter().filter(|(_, names)| !names.is_empty()).collect()
    }

    /// The names of the things inside it, for a search to find it by.
    pub fn component_names(&self) -> Vec<String> {
        let named = self.components().into_iter().filter(|(kind, _)| *kind != "hooks");
        named.flat_map(|(_, names)| names).map(str::to_owned).collect()
    }

    fn described_by(manifests: &[Manifest]) -> Self {
        let first = |read: &dyn Fn(&Value) -> Option<String>| {
            manifests.iter().find_map(|manifest| read(&manifest.fields))
        };
        let field = |key: &str| first(&|fields| text(&fields[key]));
        let openclaw = manifests.iter().find(|manifest| manifest.layout == Layout::OpenClaw);
        let openclaw = openclaw.map_or(&Value::Null, |manifest| &manifest.fields);
        let name_key = |m: &Manifest| if m.layout == Layout::OpenClaw { "id" } else { "name" };
        let mut keywords: Vec<_> = (manifests.iter())
            .flat_map(|m| ["keywords", "tags", "categories"].map(|key| strings(&m.fields[key])))
            .flatten()
            .collect();
        keywords.sort();
        keywords.dedup();
        Self {
            name: manifests.first().and_then(|m| text(&m.fields[name_key(m)])).unwrap_or_default(),
            display_name: field("displayName")
                .or_else(|| first(&|fields| text(&fields["interface"]["displayName"])))
                .or_else(|| text(&openclaw["name"])),
            version: field("version"),
            description: field("description"),
            author: first(&|fields| person(&fields["author"])),
            homepage: field("homepage"),
            repository: field("repository").or_else(|| first(&|f| text(&f["repository"]["url"]))),
            license: field("license"),
            keywords,
            channels: strings(&openclaw["channels"]),
            providers: strings(&openclaw["providers"]),
            tools: strings(&openclaw["contracts"]["tools"]),
            config_schema: openclaw.get("configSchema").cloned(),
            ..Self::default()
        }
    }

    fn read_components(&mut self, root: &mut Root, manifests: &[Manifest], picks_skills: bool) {
        let is_standard = manifests[0].layout == Layout::AgentPlugins;
        if is_standard {
            let folders = Vec::from_iter(root.has("skills").then(|| ("skills".to_owned(), 1)));
            self.skills = skills::find(root, &folders, true);
            self.servers = standard::servers::read(root);
        }
        // The standard's manifest cannot point anywhere, but Copilot has a folder of its own there.
        let copilot = Manifest { layout: Layout::Copilot, file: "plugin.json", fields: json!({}) };
        let others = manifests[usize::from(is_standard)..].iter().map(|manifest| (manifest, ""));
        for (manifest, base) in others.chain(is_standard.then_some((&copilot, COPILOT_FOLDER))) {
            let mut reader = Reader { root, manifest, base };
            if !is_standard {
                fill(&mut self.skills, || reader.skills(picks_skills));
                fill(&mut self.servers, || reader.servers());
            }
            if manifest.layout != Layout::OpenClaw {
                fill(&mut self.hooks, || reader.hooks());
                fill(&mut self.agents, || reader.prompts("agents"));
                fill(&mut self.commands, || reader.prompts("commands"));
                fill(&mut self.rules, || reader.prompts("rules"));
                fill(&mut self.lsp_servers, || reader.language_servers());
            }
        }
    }

    fn name_without_manifest(&mut self, root: &Root, listed: Option<Listed>) -> Result<()> {
        if self.components().is_empty() && listed.is_none() {
            let mut message =
                "it has no plugin manifest, and no skills, servers or other components".to_owned();
            message.extend(root.warnings.iter().take(5).map(|warning| format!("\n  {warning}")));
            return Err(Error::validation(message));
        }
        let lone_skill = self.skills.first().filter(|skill| skill.path.is_empty());
        self.description = lone_skill.map(|skill| skill.description.clone());
        let name = listed.map(|listed| listed.name).or(lone_skill.map(|skill| skill.name.as_str()));
        self.name = name.map_or_else(|| root.folder_name(), str::to_owned);
        Ok(())
    }
}

fn fill<T>(found: &mut Vec<T>, read: impl FnOnce() -> Vec<T>) {
    if found.is_empty() {
        *found = read();
    }
}

fn as_layouts<S: serde::Serializer>(manifests: &[Manifest], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(manifests.iter().map(|manifest| manifest.layout))
}
