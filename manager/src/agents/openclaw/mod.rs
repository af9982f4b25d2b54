//! OpenClaw. Its plugins are npm packages, channels and bundles, known by the id in their manifest.
//!
//! Its record of installs is a private database, so listing them takes its own command.

mod include;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use amux_model::Scope::User;
use amux_model::{Error, Format, NpmSpec, Result, Scope};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::common::{
    Names, PackageJson, code, first_install, git_spec, parse_git_spec, switch_by, switched_off,
    toggle, with_npm_settings,
};
use crate::document::{self, Edit};
use crate::files;
use crate::host::Host;
use crate::source::{Receipt, versioned};
use crate::target::{
    About, Adapter, Bundling, Dialect, Disabled, Executable, Facts, FolderRule, InstallParams,
    Installed, Installer, Kind, LockKind, Manifest, Native, Packaging, Route, ServerTable, Setting,
    Skills, Step, Target, Upstream,
};

const MANIFEST: &str = "openclaw.plugin.json";
const SERVERS: &[&str] = &["mcp", "servers"];
const SKILLS: &[&str] = &["skills", "entries"];
const PLUGINS: &[&str] = &["plugins", "entries"];

pub(super) struct OpenClaw;

/// What `openclaw plugins list --json` prints.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    plugins: Vec<Row>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    id: String,
    #[serde(flatten)]
    about: About,
    origin: String,
    format: String,
    enabled: bool,
    root_dir: PathBuf,
    channel_ids: Names,
    trust: Trust,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Trust {
    install_source: Option<String>,
    install_spec: String,
}

/// A plugin's [`MANIFEST`].
#[derive(Deserialize)]
struct PluginManifest {
    id: String,
    #[serde(flatten)]
    about: About,
    #[serde(default)]
    channels: Names,
}

#[async_trait]
impl Adapter for OpenClaw {
    fn executable(&self) -> Executable {
        Executable { name: "openclaw", is_editor: false }
    }

    fn facts(&self, host: &Host) -> Facts {
        let root = host.folder("OPENCLAW_STATE_DIR", ".openclaw");
        let config = config_path(host, &root);
        // A broken file is reported as soon as anything is listed.
        let servers = include::places(host, &config, SERVERS).map_or_else(
            |_| vec![ServerTable::new(User, config.clone(), SERVERS)],
            |all| {
                all.into_iter()
                    .map(|(file, keys)| ServerTable { scope: User, file, keys, is_merged: true })
                    .collect()
            },
        );
        let clawhub = ["OPENCLAW_CLAWHUB_URL", "CLAWHUB_URL"]
            .iter()
            .find_map(|name| host.variable(name)?.to_str());
        let skills =
            [root.join("skills"), root.join("workspace/skills"), host.home.join(".agents/skills")];
        Facts {
            required_subcommand: None,
            skills: Skills::nested(skills.map(|folder| (User, folder)).to_vec()),
            servers,
            dialect: Dialect {
                http: json!({"transport": "streamable-http"}),
                sse: Some(json!({"transport": "sse"})),
                ..Dialect::untyped()
            },
            script_folders: Vec::new(),
            installer: Installer {
                clones: true,
                clawhub: Some(clawhub.unwrap_or("https://clawhub.ai").to_owned()),
                names_by_manifest: true,
                copies_to: Some(root.join("amux-copies")),
                takes_from_add: FolderRule::All,
                ..Installer::LOCAL
            },
            project_default: None,
            drops_comments_in: vec![config.clone()],
            locks: vec![(config, LockKind::PidFile)],
            root,
        }
    }

    fn packaging(&self, _scope: Scope) -> Packaging {
        Packaging::Bundle(Bundling {
            // By its own manifest it would take the copy for code, and refuse it for having none.
            rival_manifests: &["plugin.json", MANIFEST],
            // Its uninstall leaves a note that the plugin is off.
            after_uninstall: Some(|target, name| {
                let places = include::places(&target.host, &config_file(target), PLUGINS);
                let remove = |(file, keys): include::Place| {
                    Edit::remove(&file, &[keys, vec![name.to_owned()]].concat()).into()
                };
                places.into_iter().flatten().map(remove).collect()
            }),
            ..Bundling::by(Route::Installer)
        })
    }

    async fn plugins(&self, target: &Target) -> Result<Vec<Installed>> {
        check_includes(target)?;
        let homes = ["extensions", "npm", "git", "workspace/.openclaw/extensions"];
        let is_bare =
            homes.iter().all(|home| files::children(&target.facts.root.join(home)).is_empty());
        if is_bare && table(target, &["plugins"])?.is_empty() {
            return Ok(Vec::new());
        }
        let printed = target.ask(&["plugins", "list", "--json"]).await?.stdout;
        // Warnings may come before the JSON.
        let start = if printed.starts_with('{') { 0 } else { printed.find("\n{").unwrap_or(0) };
        let listing = serde_json::from_str(&printed[start..])
            .map_err(Error::plugin)
            .and_then(document::typed);
        let Listing { plugins } =
            listing.map_err(|error| error.context("openclaw printed no list of plugins"))?;
        let own = plugins.iter().filter(|row| row.origin != "bundled" && !row.id.is_empty());
        own.map(|row| with_bans(target, plugin(target, row))).collect()
    }

    fn disabled(&self, target: &Target) -> Result<Disabled> {
        check_includes(target)?;
        let mut switches = Vec::new();
        let mut seen = BTreeSet::new();
        for (file, keys) in include::places(&target.host, &config_file(target), SKILLS)? {
            let mut table = document::at(&document::read_value(&file)?, &keys)
                .as_object()
                .cloned()
                .unwrap_or_default();
            table.retain(|name, _| name != "$include" && seen.insert(name.clone()));
            let entries = document::typed(table.into())
                .map_err(|error| error.context(format!("{}: skills.entries", file.display())))?;
            switches.extend(switched_off(Format::SkillDirectory, &file, &keys, &entries));
        }
        Ok(switches.into())
    }

    fn off_switch(&self, target: &Target, part: &Installed) -> Result<Option<Setting>> {
        if !matches!(part.kind, Kind::Skill) {
            return Ok(Setting::in_entry(part));
        }
        entry_switch(target, SKILLS, &part.plugin.name).map(Some)
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        let package = PackageJson::of(folder);
        package.field("openclaw")["extensions"].as_array()?;
        let PluginManifest { id, about, channels } =
            document::read_manifest(&folder.join(MANIFEST))?;
        Some(code(id, package.about.version.or(about.version), format(&channels)))
    }

    fn install(
        &self,
        target: &Target,
        native: &Native,
        params: &InstallParams,
    ) -> Result<Vec<Step>> {
        let spec = match native {
            Native::Npm { package, version, is_pinned, .. } => {
                let is_exact = *is_pinned || params.replaces.is_some();
                format!("npm:{}", versioned(package, version.as_deref().filter(|_| is_exact)))
            }
            Native::Git(source) => format!("git:{}", git_spec(source, '@')),
            Native::Folder(folder) => folder.to_string_lossy().into_owned(),
            Native::Id { id, version } => versioned(id, version.as_deref()),
            Native::Marketplace { .. } => return Err(native.refused(target)),
        };
        // Both flags are consent, for this one plugin. amux has checked that `--force` overwrites no other.
        let install = target.run(["plugins", "install", &spec, "--force", "--accept-capabilities"]);
        let install = with_npm_settings(install, Some(native), params.runs_scripts);
        let uninstall = target.run(["plugins", "uninstall", params.name, "--force"]);
        Ok(vec![first_install(install, uninstall, params).into()])
    }

    fn uninstall(&self, target: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![target.run(["plugins", "uninstall", &plugin.handle, "--force"]).into()])
    }

    fn update(&self, target: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        Ok(vec![target.run(["plugins", "update", &plugin.handle, "--accept-capabilities"]).into()])
    }

    fn switch(&self, target: &Target, plugin: &Installed, enabled: bool) -> Result<Vec<Step>> {
        // Its command would drop the file's comments. But one that was never on may need more.
        let switch = entry_switch(target, PLUGINS, &plugin.handle)?;
        if !enabled || *document::at(&document::read_value(&switch.file)?, &switch.keys) == false {
            return Ok(vec![Edit::set(&switch.file, &switch.keys, enabled.into()).into()]);
        }
        Ok(switch_by(enabled, |verb| target.run(["plugins", verb, &plugin.handle])))
    }
}

fn config_path(host: &Host, root: &Path) -> PathBuf {
    host.folder("OPENCLAW_CONFIG_PATH", &root.join("openclaw.json").to_string_lossy())
}

fn config_file(target: &Target) -> PathBuf {
    config_path(&target.host, &target.facts.root)
}

/// Reports what kept [`Adapter::facts`] from finding the servers' files.
fn check_includes(target: &Target) -> Result<()> {
    include::places(&target.host, &config_file(target), SERVERS).map(drop)
}

/// The entries of the table at `keys` of its settings, each from the first file that has it.
fn table(target: &Target, keys: &[&str]) -> Result<Map<String, Value>> {
    let mut entries = Map::new();
    for (file, keys) in include::places(&target.host, &config_file(target), keys)? {
        let content = document::read_value(&file)?;
        for (name, entry) in document::members(document::at(&content, &keys)) {
            entries.entry(name).or_insert_with(|| entry.clone());
        }
    }
    entries.remove("$include");
    Ok(entries)
}

/// The switch of the entry `name` in the table at `keys`, in the file that has that entry.
fn entry_switch(target: &Target, keys: &[&str], name: &str) -> Result<Setting> {
    let places = include::places(&target.host, &config_file(target), keys)?;
    let has_it = |(file, keys): &&include::Place| {
        document::read_value(file).is_ok_and(|it| !document::at(&it, keys)[name].is_null())
    };
    let (file, keys) = places.iter().find(has_it).unwrap_or(&places[0]);
    Ok(toggle(file, keys, name))
}

/// `plugin`, with the setting that keeps it off whatever its own entry says, if there is one.
fn with_bans(target: &Target, plugin: Installed) -> Result<Installed> {
    if plugin.plugin.enabled {
        return Ok(plugin);
    }
    let (rules, id) = (Value::from(table(target, &["plugins"])?), &plugin.handle);
    let [allow, deny] = ["allow", "deny"].map(|key| Names::from(rules[key].clone()));
    let bans = [
        ("enabled", rules["enabled"] == false),
        ("deny", deny.has(id)),
        ("allow", !allow.0.is_empty() && !allow.has(id)),
    ];
    let Some((key, _)) = bans.into_iter().find(|(_, holds)| *holds) else { return Ok(plugin) };
    let ban = Setting::value(&config_file(target), &["plugins", key], rules[key].clone());
    let is_switched_on = table(target, PLUGINS)?.get(id).is_none_or(|it| it["enabled"] != false);
    Ok(plugin.enabled(is_switched_on).overruled(Some((ban, false))))
}

fn format(channels: &Names) -> Format {
    if channels.0.is_empty() { Format::NpmPackage } else { Format::ChannelPlugin }
}

fn plugin(target: &Target, row: &Row) -> Installed {
    let (folder, is_bundle) = (&row.root_dir, row.format == "bundle");
    let name = PackageJson::of(folder).about.name.filter(|_| !is_bundle);
    let name = name.as_ref().unwrap_or(&row.id);
    let spec = &row.trust.install_spec;
    let upstream = match row.trust.install_source.as_deref() {
        Some("npm") => Upstream::npm(
            NpmSpec::parse(spec.trim_start_matches("npm:")).map_or(name, |it| it.name),
        ),
        Some("git") => Upstream::git(parse_git_spec(spec.trim_start_matches("git:"), '@')),
        Some("clawhub" | "marketplace") => Upstream::Hidden,
        // The list does not tell where a bundle came from.
        None if is_bundle && Receipt::of_copy(folder).is_none() => Upstream::Hidden,
        _ => Upstream::Local,
    };
    let format = if is_bundle { Format::AgentPlugin } else { format(&row.channel_ids) };
    let plugin = Installed::new(target, name, format, User, folder).described_by(&row.about);
    plugin.enabled(row.enabled).called(&row.id).with_upstream(upstream)
}
