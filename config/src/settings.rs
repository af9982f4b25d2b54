//! The settings as amux uses them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use amux_model::{Agent, Error, Result, unknown_name};
use etcetera::BaseStrategy;
use serde::Deserialize;
use url::Url;

use crate::file::{Entry, File, absolute, web_address};
use crate::{Kind, ModelSource, RankingModel, Registry, SERVER, STARTER, ServeSettings, built_in};

/// What the command line, or a program, puts above the settings file.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// The settings file to read, which must then exist.
    pub config: Option<PathBuf>,
    /// Where the store and the index are kept.
    pub data_dir: Option<PathBuf>,
    /// The organisation's server.
    pub server: Option<String>,
    /// Whether to use no server whatever is set, as a server itself does.
    pub ignore_server: bool,
    /// Whether to stay off the network.
    pub offline: bool,
}

/// One `[agents.NAME]` table.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// `false` closes the capability gate.
    pub plugins: bool,
    /// The agent's executable, where it is not the usual name on `PATH`.
    pub command: Option<PathBuf>,
    /// The longest that one of its commands may take.
    #[serde(with = "humantime_serde")]
    pub timeout: Option<Duration>,
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self { plugins: true, command: None, timeout: None }
    }
}

/// Everything that amux has been told, resolved.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The settings file, which need not exist.
    pub config_file: PathBuf,
    /// Where the store and the index are kept.
    pub data_dir: PathBuf,
    /// Whether to stay off the network.
    pub offline: bool,
    /// The enabled registries, in order of precedence.
    pub registries: Vec<Registry>,
    /// The root of the organisation's server, whose catalog is the registry named [`SERVER`].
    pub server: Option<Url>,
    /// Certificates to trust besides the system's.
    pub ca_bundle: Option<PathBuf>,
    /// Multiplies every time limit of an HTTP request.
    pub timeout_factor: f64,
    /// The user's agents, where the settings name them. Otherwise they are those on this machine.
    pub default_agents: Option<Vec<Agent>>,
    /// The model that reorders search results, unless it is turned off.
    pub ranking_model: Option<RankingModel>,
    /// The agents that have settings of their own.
    pub agents: BTreeMap<Agent, AgentSettings>,
    /// How `amux serve` listens.
    pub serve: ServeSettings,
}

impl Settings {
    /// Reads the settings file, if there is one, and applies `overrides`.
    pub fn load(overrides: &Overrides) -> Result<Self> {
        let path = match &overrides.config {
            Some(path) => std::path::absolute(path)?,
            None => platform()?.config_dir().join("amux").join("config.toml"),
        };
        let text = match fs_err::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && overrides.config.is_none() => {
                String::new()
            }
            read => read.map_err(Error::config)?,
        };
        Self::parse(&text, &path, overrides)
    }

    /// Resolves `text` as if it were the settings file at `path`.
    pub fn parse(text: &str, path: &Path, overrides: &Overrides) -> Result<Self> {
        let in_file = |error: Error| error.context(path.display());
        let base = path.parent().unwrap_or(path);
        let mut file = File::parse(text).map_err(in_file)?;
        let server = overrides.server.as_ref().or(file.server.as_ref());
        let server = server.filter(|address| !address.is_empty() && !overrides.ignore_server);
        let server = server
            .map(|address| web_address(&format!("{}/", address.trim().trim_end_matches('/'))))
            .transpose()
            .map_err(|error| error.context("server"))?;
        let pull = server.as_ref().map(|root| {
            let usual =
                Registry::new(SERVER, Kind::Catalog, Some(&format!("{root}api/v1/catalog")));
            let refresh_every = file.server_refresh_every.unwrap_or(usual.refresh_every);
            Registry { token_env: file.server_token_env.take(), refresh_every, ..usual }
        });
        let with_defaults = file.default_registries.unwrap_or(true);
        let data_dir = match &overrides.data_dir {
            Some(folder) => std::path::absolute(folder)?,
            None => platform()?.data_dir().join("amux"),
        };
        let model_source = match (&server, with_defaults) {
            (Some(_), _) => ModelSource::Server,
            (None, true) => ModelSource::Default,
            (None, false) => ModelSource::Nowhere,
        };
        let timeout_factor = file.timeout_factor.unwrap_or(1.0);
        if !(0.001..=100.0).contains(&timeout_factor) {
            return Err(in_file(Error::config("`timeout-factor` must be from 0.001 to 100")));
        }
        let model = file.ranking_model.take();
        Ok(Self {
            config_file: path.to_owned(),
            ranking_model: RankingModel::resolve(model, model_source, base, &data_dir)
                .map_err(in_file)?,
            data_dir,
            offline: overrides.offline,
            registries: in_precedence(file.take_entries(), with_defaults, pull, base)
                .map_err(in_file)?,
            server,
            ca_bundle: file.ca_bundle.map(|bundle| absolute(&bundle, base)),
            timeout_factor,
            default_agents: file.default_agents,
            agents: file.agents,
            serve: file.serve,
        })
    }

    /// The enabled registry of that name, in any letter case.
    pub fn registry(&self, name: &str) -> Result<&Registry> {
        self.registries.iter().find(|known| known.name.eq_ignore_ascii_case(name)).ok_or_else(
            || {
                let known: Vec<_> =
                    self.registries.iter().map(|known| known.name.as_str()).collect();
                Error::validation(unknown_name("registry", name, &known))
            },
        )
    }

    /// The settings of one agent.
    pub fn agent(&self, agent: Agent) -> AgentSettings {
        self.agents.get(&agent).cloned().unwrap_or_default()
    }
}

fn platform() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().map_err(Error::config)
}

/// The user's own registries in file order, then the server's catalog, then the built-in ones.
fn in_precedence(
    entries: Vec<(String, Entry)>,
    with_defaults: bool,
    pull: Option<Registry>,
    base: &Path,
) -> Result<Vec<Registry>> {
    let known = built_in::registries();
    let stays =
        |registry: &&Registry| with_defaults && (pull.is_none() || registry.name == STARTER);
    let mut defaults: Vec<_> = known.iter().filter(stays).cloned().collect();
    let mut own = Vec::<Registry>::new();
    for (name, entry) in entries {
        if entry.enabled == Some(false) {
            defaults.retain(|registry| registry.name != name);
            continue;
        }
        let built_in = known.iter().find(|registry| registry.name == name);
        let is_left_to_server = pull.is_some() && built_in.is_some() && entry.url.is_none();
        let in_table = |error: Error| error.context(format_args!("[registries.{name}]"));
        let registry = entry.resolve(&name, built_in, base).map_err(in_table)?;
        if own.iter().any(|earlier| earlier.name == name) {
            return Err(in_table(Error::config("it is there twice, in different letter case")));
        }
        match defaults.iter_mut().find(|default| default.name == name) {
            Some(default) => *default = registry,
            None if is_left_to_server => {}
            None => own.push(registry),
        }
    }
    Ok(own.into_iter().chain(pull).chain(defaults).collect())
}
