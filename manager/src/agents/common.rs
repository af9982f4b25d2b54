//! What several agents have in common.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use amux_model::{Error, Format, GitSource, Result, Scope};
use amux_package::Package;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::document;
use crate::files;
use crate::host::Host;
use crate::source::{Origin, Receipt};
use crate::target::{
    About, InstallParams, Installed, Manifest, Native, OffSwitch, Run, Setting, Step, Target,
    Upstream,
};

/// A `package.json`, with the fields by which agents know their own.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PackageJson {
    #[serde(flatten)]
    pub about: About,
    /// Publishers write these in every shape, and one odd field must not hide the package.
    #[serde(flatten)]
    pub rest: BTreeMap<String, Value>,
}

impl PackageJson {
    pub(super) fn of(folder: &Path) -> Self {
        document::read_manifest(&folder.join("package.json")).unwrap_or_default()
    }

    pub(super) fn field(&self, key: &str) -> &Value {
        self.rest.get(key).unwrap_or(&Value::Null)
    }

    /// It as an npm package whose code the agent runs, if it has a name.
    pub(super) fn into_manifest(self) -> Option<Manifest> {
        Some(code(self.about.name?, self.about.version, Format::NpmPackage))
    }
}

/// A marketplace's `source`, as Claude Code and Copilot record it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct MarketplaceRecord {
    source: MarketplaceSource,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MarketplaceSource {
    url: Option<String>,
    repo: Option<String>,
    path: Option<String>,
    r#ref: Option<String>,
}

impl MarketplaceRecord {
    pub(super) fn location(self) -> Option<String> {
        let MarketplaceSource { url, repo, path, r#ref } = self.source;
        Some(location(&url.or(repo).or(path)?, r#ref.as_deref()))
    }
}

/// A setting that is a switch in its usual form, and may have others.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Switch {
    Is(bool),
    Other(IgnoredAny),
}

impl Switch {
    pub(super) fn get(&self) -> Option<bool> {
        match self {
            Self::Is(is_on) => Some(*is_on),
            Self::Other(_) => None,
        }
    }
}

/// A table that may say whether its subject is enabled.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Toggle {
    enabled: Option<bool>,
}

impl Toggle {
    pub(super) fn is_on(&self) -> bool {
        self.enabled != Some(false)
    }
}

/// A list of names, which people also write as one name alone.
#[derive(Default, Deserialize)]
#[serde(from = "Value")]
pub(super) struct Names(pub Vec<String>);

impl From<Value> for Names {
    fn from(value: Value) -> Self {
        let all = if let Value::Array(all) = value { all } else { vec![value] };
        Self(all.iter().filter_map(Value::as_str).map(str::to_owned).collect())
    }
}

impl Names {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|it| it == name)
    }

    /// The names as folders, whose relative paths start at `base`.
    pub(super) fn folders(&self, host: &Host, base: &Path) -> Vec<PathBuf> {
        self.0.iter().map(|folder| host.resolve(folder.as_ref(), base)).collect()
    }
}

/// A switch for each entry of `table` that is off. The table is at `keys` of `file`.
pub(super) fn switched_off(
    format: Format,
    file: &Path,
    keys: &[String],
    table: &BTreeMap<String, Toggle>,
) -> Vec<OffSwitch> {
    let off = table.iter().filter(|(_, it)| !it.is_on());
    off.map(|(name, _)| toggle(file, keys, name).switches_off(format, name)).collect()
}

/// The `enabled = false` of the entry `name`, in the table at `keys` of `file`.
pub(super) fn toggle(file: &Path, keys: &[String], name: &str) -> Setting {
    Setting::value(file, &[keys, &[name.to_owned(), "enabled".to_owned()]].concat(), false)
}

/// A plugin that is code which runs inside the agent.
pub(super) fn code(name: String, version: Option<String>, format: Format) -> Manifest {
    Manifest { name, version, format, is_code: true, needs: Vec::new(), caveats: Vec::new() }
}

/// What the manifest of the bundle in `folder` says of it, in whichever layout.
pub(super) fn bundle_manifest(folder: &Path) -> Option<About> {
    let mut manifests = amux_package::manifest_files();
    manifests.find_map(|file| document::read_manifest(&folder.join(file)))
}

/// The plugin in `folder`, for an agent that keeps no more of it than where it is.
pub(super) fn plugin_in(target: &Target, folder: &Path) -> Option<Installed> {
    let Package { name, version, description, .. } = Package::describe(folder).ok()?;
    let is_copy = Receipt::of_copy(folder).is_some();
    let name = if is_copy || name.is_empty() { files::name_of(folder) } else { name };
    let plugin = Installed::new(target, &name, Format::AgentPlugin, Scope::User, folder);
    Some(plugin.described_by(&About { name: None, version, description }))
}

/// The plugin `id` of a marketplace, whose files are in `folder`.
pub(super) fn marketplace_plugin(
    target: &Target,
    id: &str,
    scope: Scope,
    folder: &Path,
) -> Installed {
    Installed::new(target, id, Format::AgentPlugin, scope, folder)
        .described_by(&bundle_manifest(folder).unwrap_or_default())
        .with_upstream(Upstream::Known(Origin::Id(id.to_owned())))
}

/// A marketplace's folder or git address, with its branch after a `#`.
pub(super) fn location(place: &str, branch: Option<&str>) -> String {
    let place = amux_fetch::git::expand(place);
    branch.map_or(place.clone(), |branch| format!("{place}#{branch}"))
}

/// Tells the agent of the marketplace of the plugin `id` if that is new, or else has it fetch the
/// marketplace's news by the verb `refresh`. Then it runs `command`.
pub(super) fn with_marketplace(
    target: &Target,
    id: &str,
    new_location: Option<&str>,
    refresh: &str,
    command: Run,
) -> Result<Vec<Step>> {
    let name = id.split_once('@').map_or("", |(_, marketplace)| marketplace);
    let run = |verb, subject| target.run(["plugin", "marketplace", verb, subject]);
    let first = if let Some(location) = new_location {
        Some(run("add", location).undone_by(run("remove", name)))
    } else {
        let remote = target.marketplace(name)?.filter(|it| !Path::new(it).is_absolute());
        remote.map(|_| run(refresh, name).needing_no_undo())
    };
    Ok(first.into_iter().chain([command]).map(Step::Run).collect())
}

/// `install`, which `uninstall` takes back unless it replaces something.
pub(super) fn first_install(install: Run, uninstall: Run, params: &InstallParams) -> Run {
    if params.replaces.is_some() { install } else { install.undone_by(uninstall) }
}

/// The command that `command` makes of `enable` or `disable`, which the other takes back.
pub(super) fn switch_by(enabled: bool, command: impl Fn(&str) -> Run) -> Vec<Step> {
    let [verb, opposite] = if enabled { ["enable", "disable"] } else { ["disable", "enable"] };
    vec![command(verb).undone_by(command(opposite)).into()]
}

/// The error for an agent that has no update command of its own.
pub(super) fn cannot_update(target: &Target, plugin: &Installed) -> Error {
    Error::plugin(format!("{} cannot update {}", target.agent, plugin.plugin.plugin_id))
}

/// `run` with the npm settings that the install calls for.
pub(super) fn with_npm_settings(run: Run, native: Option<&Native>, runs_scripts: bool) -> Run {
    let run = if runs_scripts { run } else { run.env("npm_config_ignore_scripts", "true") };
    match native {
        Some(Native::Npm { registry: Some(registry), .. }) => {
            run.env("npm_config_registry", registry)
        }
        _ => run,
    }
}

/// The address of `source`, with its commit or branch after `mark`.
pub(super) fn git_spec(source: &GitSource, mark: char) -> String {
    let revision = source.commit.as_ref().or(source.reference.as_ref());
    revision.map_or(source.url.clone(), |revision| format!("{}{mark}{revision}", source.url))
}

/// Reads what [`git_spec`] writes.
pub(super) fn parse_git_spec(spec: &str, mark: char) -> GitSource {
    // An `@` before the path belongs to a user's name.
    let path = spec.find("://").map_or(0, |scheme| scheme + 3);
    let path = path + spec[path..].find('/').unwrap_or(0);
    let (end, reference) = spec[path..].split_once(mark).unzip();
    let url = end.map_or(spec.to_owned(), |end| format!("{}{end}", &spec[..path]));
    let url = if url.contains(':') { url } else { format!("https://{url}") };
    GitSource { url, reference: reference.map(str::to_owned), ..GitSource::default() }
}

/// The folder in which VS Code and its forks each have a folder of settings.
pub(super) fn editor_settings(host: &Host) -> PathBuf {
    if cfg!(target_os = "macos") {
        host.home.join("Library/Application Support")
    } else if cfg!(windows) {
        host.folder("APPDATA", "AppData/Roaming")
    } else {
        host.folder("XDG_CONFIG_HOME", ".config")
    }
}
