//! What a plugin will run, connect to or need. The user agrees to these, and an update that has
//! new ones asks again.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::Path;

use amux_fetch::process::quoted;
use amux_model::secret::Text;
use amux_model::{Agent, GitSource, MarketplaceEntry, Result, Source, Warning, WarningKind};
use amux_package::variables::references;
use amux_package::{Layout, Listed, Package, SkillFile, Support, Transport, launch};
use serde_json::{Value, json};

use crate::document::{items, members};
use crate::files;
use crate::source::{Origin, Staged, servers};
use crate::target::{ServerPackage, Target};

const SCRIPT_ENDINGS: &[&str] = &["sh", "bash", "zsh", "py", "ps1", "bat", "cmd"];

/// One thing that a plugin does besides giving the model text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Action {
    /// Its code runs inside the agent.
    Code(Agent),
    /// npm runs its lifecycle scripts, and those of its dependencies.
    InstallScripts,
    /// The agent starts a server.
    Server {
        /// The server's name.
        name: String,
        /// Its variables and its command line, without secrets.
        command: String,
    },
    /// The agent connects to a server.
    Connection {
        /// The server's name.
        name: String,
        /// Its address, without secrets.
        url: String,
    },
    /// The agent runs a hook.
    Hook {
        /// When.
        event: String,
        /// The command line, address or prompt.
        command: String,
    },
    /// The agent has a hook that was written for Claude Code, and that should not work in it.
    ForeignHook {
        /// When.
        event: String,
        /// The command line.
        command: String,
    },
    /// The agent starts a language server.
    LanguageServer {
        /// The server's name.
        name: String,
        /// Its program.
        command: String,
    },
    /// A skill has a script that the model may run.
    Script(String),
    /// It reads one of the user's variables, or asks for such a value.
    Needs(String),
    /// amux could not read it, for this reason, so it may do anything.
    Unknown(String),
}

impl Action {
    pub(super) fn unread(origin: &Origin) -> Self {
        Self::Unknown(format!("only the agent can fetch {origin}"))
    }

    pub(super) fn of_server(name: &str, server: &launch::Server<Text>) -> Vec<Self> {
        let secrets = server.secrets().map(|secret| Self::Needs(secret.name.clone()));
        let name = name.to_owned();
        let action = match server.map(Text::to_string) {
            launch::Server::Stdio { command, args, env } => {
                Self::Server { name, command: command_line(&env, &command, &args) }
            }
            launch::Server::Remote { url, .. } => Self::Connection { name, url },
        };
        [action].into_iter().chain(secrets).collect()
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(agent) => write!(f, "will run its code inside {agent}"),
            Self::InstallScripts => {
                f.write_str("will run its install scripts, and those of its dependencies")
            }
            Self::Server { name, command } => write!(f, "will run the server {name}: {command}"),
            Self::Connection { name, url } => write!(f, "will connect to the server {name}: {url}"),
            Self::Hook { event, command } => write!(f, "will run on {event}: {command}"),
            Self::ForeignHook { event, command } => write!(
                f,
                "has a hook on {event} that is for Claude Code, and that fails or is skipped here (`amux add` leaves it out): {command}"
            ),
            Self::LanguageServer { name, command } => {
                write!(f, "will run the language server {name}: {command}")
            }
            Self::Script(path) => write!(f, "may run the script {path}"),
            Self::Needs(variable) => write!(f, "will use your {variable}"),
            Self::Unknown(why) => write!(f, "may run things that amux cannot name: {why}"),
        }
    }
}

/// The package in `folder`, as a marketplace's `entry` offers it, by the first of `layouts` it has.
pub(crate) fn load(
    folder: &Path,
    entry: Option<&MarketplaceEntry>,
    layouts: &[Layout],
) -> Result<Package> {
    let listed = entry.map(|entry| Listed { name: &entry.plugin, fields: &entry.fields });
    Package::load_with(folder, listed, layouts)
}

/// What the agent runs of the plugin in `folder`, if it loads that folder as it is.
pub(crate) fn of_folder(
    target: &Target,
    folder: &Path,
    entry: Option<&MarketplaceEntry>,
) -> Vec<Action> {
    let support = Support::of(target.agent);
    let code = target.adapter.recognise(folder).filter(|manifest| manifest.is_code);
    let mut actions = match load(folder, entry, support.map_or(&[], |it| it.reads)) {
        Ok(package) if support.is_some() => of_package(&package),
        Ok(package) => of_skills(&package).collect(),
        // Code needs no manifest that amux knows, and may do anything as it is.
        Err(_) if code.is_some() => Vec::new(),
        Err(error) => vec![Action::Unknown(error.message)],
    };
    if let Some(manifest) = code {
        actions.insert(0, Action::Code(target.agent));
        actions.extend(manifest.needs.into_iter().map(Action::Needs));
    }
    actions
}

pub(crate) fn of_package(package: &Package) -> Vec<Action> {
    let mut needs = BTreeSet::new();
    let mut actions = Vec::new();
    for server in &package.servers {
        let name = server.name.clone();
        let (action, values) = match &server.transport {
            Transport::Stdio(it) => (
                Action::Server { name, command: command_line(&it.env, &it.command, &it.args) },
                &it.env,
            ),
            Transport::StreamableHttp(it) | Transport::Sse(it) => {
                (Action::Connection { name, url: it.url.clone() }, &it.headers)
            }
        };
        let texts = values
            .values()
            .cloned()
            .chain([action.to_string()])
            .filter(|_| server.reads_environment);
        needs.extend(texts.flat_map(|text| {
            references(&text).map(|(_, name, _)| name.to_owned()).collect::<Vec<_>>()
        }));
        actions.push(action);
    }
    actions.extend(package.hooks.iter().map(|hook| {
        let (event, command) = (hook.event.clone(), hook.action.clone());
        // Gemini may still start it, so the user must see it and agree to it.
        if hook.layout == Layout::Gemini && hook.is_claudes() {
            Action::ForeignHook { event, command }
        } else {
            Action::Hook { event, command }
        }
    }));
    actions.extend(
        package.lsp_servers.iter().map(|it| Action::LanguageServer {
            name: it.name.clone(),
            command: it.command.clone(),
        }),
    );
    // The values that a manifest has the agent ask for.
    for manifest in &package.manifests {
        needs.extend(members(&manifest.fields["userConfig"]).map(|(name, _)| name.clone()));
        needs.extend(
            items(&manifest.fields["settings"])
                .filter_map(|it| Some(it["envVar"].as_str()?.to_owned())),
        );
    }
    actions
        .into_iter()
        .chain(of_skills(package))
        .chain(needs.into_iter().map(Action::Needs))
        .collect()
}

fn of_skills(package: &Package) -> impl Iterator<Item = Action> {
    package.skills.iter().flat_map(|skill| {
        let prefix = skill.path.rsplit('/').next().filter(|name| !name.is_empty());
        of_skill(&package.root.join(&skill.path), &prefix.map_or_default(|name| format!("{name}/")))
    })
}

/// The hooks in the front matter of the skill in `folder`, and its scripts, each after `prefix`.
pub(crate) fn of_skill(folder: &Path, prefix: &str) -> Vec<Action> {
    let skill =
        SkillFile::find(folder).and_then(|file| SkillFile::read(&file).ok()).unwrap_or_default();
    let hooks =
        members(skill.fields.get("hooks").unwrap_or(&Value::Null)).flat_map(|(event, groups)| {
            let handlers = items(groups).flat_map(|group| items(&group["hooks"]).chain([group]));
            let commands = handlers.filter_map(|handler| handler["command"].as_str());
            commands
                .map(|command| Action::Hook { event: event.clone(), command: command.to_owned() })
        });
    let is_script = |file: &Path| {
        file.extension().is_some_and(|end| SCRIPT_ENDINGS.iter().any(|it| end == *it))
            || (file.starts_with("scripts")
                && file.extension().is_some_and(|end| end == "js" || end == "mjs" || end == "ts"))
            || (file.extension().is_none() && files::is_executable(&folder.join(file)))
    };
    let scripts = files::contents(folder).into_iter().filter(|file| is_script(file));
    hooks.chain(scripts.map(|file| Action::Script(format!("{prefix}{}", file.display())))).collect()
}

/// A warning for each server that the agent will get as it is, though it cannot start.
pub(super) fn missing_programs(package: &Package) -> impl Iterator<Item = Warning> {
    package.servers.iter().filter_map(|server| {
        let why = server.check_program(&package.root).err()?;
        Some(WarningKind::NotLoaded.says(format!("the server {} cannot start: {why}", server.name)))
    })
}

/// The parts of a plugin that could be installed alone, and so may be blocked alone: its servers,
/// and its skills' folders in a repository, wherever links lead.
pub(super) fn contents(package: Option<&Package>, staged: &Staged, origin: &Origin) -> Vec<Source> {
    let servers = package.into_iter().flat_map(|package| &package.servers);
    let servers = servers.filter_map(|server| match &server.transport {
        Transport::Stdio(it) => {
            ServerPackage::of(&json!({"command": it.command, "args": it.args, "env": it.env}))
                .map(|it| it.as_listed())
        }
        Transport::StreamableHttp(it) | Transport::Sse(it) => Some(servers::remote(&it.url)),
    });
    let mut contents: Vec<_> = servers.map(Source::Mcp).collect();
    contents.extend(staged.pointed_to.as_deref().cloned());
    if let Some(Source::Git(git)) = staged.pointed_to.as_deref().or(origin.content()) {
        let top = git.path.as_deref().unwrap_or_default();
        let skills = package.into_iter().flat_map(|package| &package.skills);
        let skills = skills.map(|skill| format!("{top}/{}", skill.path));
        let linked = staged.real_folders.iter().filter(|real| !Path::new(real).starts_with(top));
        let at = |path| Source::Git(GitSource { path: Some(path), ..git.clone() });
        contents.extend(skills.chain(linked.cloned()).map(at));
    }
    contents
}

/// What to say of a plugin that has nothing in it.
pub(crate) fn is_empty(name: &str) -> String {
    format!("{name} is empty: it has no skills, servers, hooks, agents or commands")
}

fn command_line(env: &BTreeMap<String, String>, command: &str, args: &[String]) -> String {
    let variables = env.iter().map(|(name, value)| format!("{name}={}", quoted(value)));
    let words = [command].into_iter().chain(args.iter().map(String::as_str)).map(quoted);
    variables.chain(words).collect::<Vec<_>>().join(" ")
}
