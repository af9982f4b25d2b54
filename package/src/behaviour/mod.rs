//! What a package, a skill or a listing will run and need, read without running any of it.

mod listing;

use std::collections::BTreeMap;
use std::path::Path;

use amux_model::secret::{MASK, is_harmless, is_secret_name, redact_address};
use amux_model::{Action, Agent, Behaviour, MarketplaceEntry, Need, Result, quoted};
use serde_json::Value;
use walkdir::WalkDir;

pub use self::listing::{depends_on_files, of_listing};
use crate::json::{items, object, person, text};
use crate::variables::references;
use crate::{
    Layout, Listed, MAX_MANIFEST_BYTES, Package, SkillFile, Transport, is_executable, launch,
    read_text,
};

const SCRIPT_ENDINGS: &[&str] = &["sh", "bash", "zsh", "py", "ps1", "bat", "cmd"];

/// The package in `folder`, as a marketplace's `entry` offers it, by the first of `layouts` it has.
pub fn load(
    folder: &Path,
    entry: Option<&MarketplaceEntry>,
    layouts: &[Layout],
) -> Result<Package> {
    let listed = entry.map(|entry| Listed { name: &entry.plugin, fields: &entry.fields });
    Package::load_with(folder, listed, layouts)
}

/// What the plugin or skill in `folder` does in any agent. Each reads the layout that it likes best,
/// so all of them count, and a file that amux cannot read is unknown.
pub fn of_folder(folder: &Path, entry: Option<&MarketplaceEntry>) -> Behaviour {
    let mut all = Behaviour::from(code_in(folder));
    let is_skill = SkillFile::find(folder).is_some();
    let whole = match load(folder, entry, &[]) {
        Ok(whole) => whole,
        Err(_) if is_skill && !crate::has_manifest(folder) => return of_skill(folder, "").into(),
        // Code needs no manifest that amux knows, and may do anything as it is.
        Err(_) if !all.runs.is_empty() => return all,
        Err(error) => return Behaviour::unknown(error.message),
    };
    if whole.components().is_empty() && all.runs.is_empty() {
        all.add(Behaviour::unknown("it has no part that amux knows"));
    }
    let layouts = whole.manifests.iter().filter(|_| whole.manifests.len() > 1);
    let each: Vec<_> = layouts.flat_map(|it| load(folder, entry, &[it.layout])).collect();
    for package in [&whole].into_iter().chain(&each) {
        all.add(of_package(package));
        let unread = package.warnings.iter().filter(|it| it.loses_settings());
        all.add(unread.map(|it| Action::Unknown(it.to_string())).collect::<Vec<_>>().into());
    }
    // An agent that takes the folder for one skill gets all that is in it.
    if is_skill {
        all.add(of_skill(folder, "").into());
    }
    all
}

/// The agents that would import code from `folder`.
fn code_in(folder: &Path) -> Vec<Action> {
    let package = read_text(&folder.join("package.json"), MAX_MANIFEST_BYTES).unwrap_or_default();
    let package = object(&package).unwrap_or_default();
    let has = |field| package.contains_key(field);
    let hosts = [
        (Agent::Pi, has("pi")),
        (Agent::Omp, has("pi") || has("omp")),
        (Agent::OpenCode, has("main") || has("exports")),
        (Agent::OpenClaw, has("openclaw")),
        (Agent::Hermes, ["plugin.yaml", "plugin.yml"].iter().any(|it| folder.join(it).exists())),
    ];
    hosts
        .into_iter()
        .filter_map(|(agent, is_host)| is_host.then_some(Action::Code(agent)))
        .collect()
}

/// Starting `server`, or connecting to it.
pub fn of_server(name: &str, server: &launch::Server) -> Action {
    let name = name.to_owned();
    match server {
        launch::Server::Stdio { command, args, env } => {
            Action::Server { name, command: command_line(env, command, args) }
        }
        launch::Server::Remote { url, .. } => Action::Connection { name, url: url.clone() },
    }
}

/// The servers, hooks and scripts of `package`, and the values that it takes.
pub fn of_package(package: &Package) -> Behaviour {
    let mut needs = BTreeMap::new();
    let mut runs = Vec::new();
    for server in &package.servers {
        let name = server.name.clone();
        let (action, written, values) = match &server.transport {
            Transport::Stdio(it) => {
                let env = it.env.iter().map(|(key, it)| (key.clone(), masked(key, it))).collect();
                let command = command_line(&env, &it.command, &masked_arguments(&it.args));
                let written = command_line(&it.env, &it.command, &it.args);
                (Action::Server { name, command }, written, &it.env)
            }
            Transport::StreamableHttp(it) | Transport::Sse(it) => {
                (Action::Connection { name, url: masked("", &it.url) }, it.url.clone(), &it.headers)
            }
        };
        let is_remote = matches!(action, Action::Connection { .. });
        let values = values.iter().map(|(key, it)| (it.clone(), is_remote || is_secret_name(key)));
        let texts = [(written, false)].into_iter().chain(values);
        for (text, is_secret) in texts.filter(|_| server.reads_environment) {
            for (_, name, default) in references(&text) {
                let need = need(&mut needs, name);
                need.secret |= is_secret;
                need.required |= default.is_none();
            }
        }
        runs.push(action);
    }
    runs.extend(package.hooks.iter().map(|hook| {
        let (event, command) = (hook.event.clone(), hook.action.clone());
        // Gemini may still start it, so the user must see it and agree to it.
        if hook.layout == Layout::Gemini && hook.is_claudes() {
            Action::ForeignHook { event, command }
        } else {
            Action::Hook { event, command }
        }
    }));
    runs.extend(
        package.lsp_servers.iter().map(|it| Action::LanguageServer {
            name: it.name.clone(),
            command: it.command.clone(),
        }),
    );
    runs.extend(of_skills(package));
    // The values that a manifest has the agent ask for.
    for manifest in &package.manifests {
        let options = manifest.fields["userConfig"].as_object().into_iter().flatten();
        let options = options.map(|(name, it)| (name.as_str(), it, it["required"] == true));
        let settings = items(&manifest.fields["settings"]).iter();
        let settings = settings.filter_map(|it| Some((it["envVar"].as_str()?, it, true)));
        for (name, about, is_required) in options.chain(settings) {
            let need = need(&mut needs, name);
            let description = text(&about["description"]).or(text(&about["title"]));
            need.description = description.or(person(about)).unwrap_or_default();
            need.secret |= about["sensitive"] == true;
            need.required |= is_required;
        }
    }
    Behaviour { runs, needs: needs.into_values().collect() }
}

/// A publisher's `value` for the variable or option `name`, without any key that is written into it.
///
/// The user agrees to what they see, so only an address's secrets and a lone token are hidden, and
/// nothing that could be a command.
fn masked(name: &str, value: &str) -> String {
    let is_one_word =
        |more: &str| value.chars().all(|c| c.is_ascii_alphanumeric() || more.contains(c));
    if value.contains("://") && is_one_word("-_.~:/?=&@%+") {
        return redact_address(value);
    }
    let is_token = is_one_word("-_.=+/") && !value.starts_with(['.', '/']) && !is_harmless(value);
    if is_token && is_secret_name(name) { MASK } else { value }.to_owned()
}

fn masked_arguments(words: &[String]) -> Vec<String> {
    let options = [""].into_iter().chain(words.iter().map(String::as_str));
    let mask = |(before, word): (&str, &String)| match word.split_once('=') {
        Some((option, value)) if option.starts_with('-') => {
            format!("{option}={}", masked(option, value))
        }
        _ if before.starts_with('-') && !before.contains('=') && !word.starts_with('-') => {
            masked(before, word)
        }
        _ => masked("", word),
    };
    options.zip(words).map(mask).collect()
}

fn need<'a>(needs: &'a mut BTreeMap<String, Need>, name: &str) -> &'a mut Need {
    let new = || Need { name: name.to_owned(), secret: is_secret_name(name), ..Need::default() };
    needs.entry(name.to_owned()).or_insert_with(new)
}

/// The hooks and scripts of the skills in `package`.
pub fn of_skills(package: &Package) -> impl Iterator<Item = Action> {
    package.skills.iter().flat_map(|skill| {
        let prefix = skill.path.rsplit('/').next().filter(|name| !name.is_empty());
        of_skill(&package.root.join(&skill.path), &prefix.map_or_default(|name| format!("{name}/")))
    })
}

/// The hooks in the front matter of the skill in `folder`, and its scripts, each after `prefix`.
pub fn of_skill(folder: &Path, prefix: &str) -> Vec<Action> {
    let skill =
        SkillFile::find(folder).and_then(|file| SkillFile::read(&file).ok()).unwrap_or_default();
    let events = skill.fields.get("hooks").and_then(Value::as_object).into_iter().flatten();
    let hooks = events.flat_map(|(event, groups)| {
        let handlers = items(groups).iter().flat_map(|it| items(&it["hooks"]).iter().chain([it]));
        let commands = handlers.filter_map(|handler| handler["command"].as_str());
        commands.map(|command| Action::Hook { event: event.clone(), command: command.to_owned() })
    });
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let entries =
        entries.filter_entry(|it| it.file_name() != ".git" && it.file_name() != "node_modules");
    let files = entries.flatten().filter(|entry| !entry.file_type().is_dir());
    let scripts = files.filter_map(|entry| {
        let file = entry.path().strip_prefix(folder).ok()?;
        let is_program =
            file.extension().is_none() && entry.path().is_file() && is_executable(entry.path());
        (is_program || is_script(file))
            .then(|| Action::Script(format!("{prefix}{}", file.display())))
    });
    hooks.chain(scripts).collect()
}

/// The scripts among a skill's files, as far as their names tell.
pub fn of_file_names(names: &[String]) -> Vec<Action> {
    names.iter().filter(|name| is_script(name.as_ref())).cloned().map(Action::Script).collect()
}

fn is_script(file: &Path) -> bool {
    match file.extension().and_then(|end| end.to_str()) {
        Some("js" | "mjs" | "ts") => file.starts_with("scripts"),
        end => end.is_some_and(|end| SCRIPT_ENDINGS.contains(&end)),
    }
}

fn command_line(env: &BTreeMap<String, String>, command: &str, args: &[String]) -> String {
    let variables = env.iter().map(|(name, value)| format!("{name}={}", quoted(value)));
    let words = [command].into_iter().chain(args.iter().map(String::as_str)).map(quoted);
    variables.chain(words).collect::<Vec<_>>().join(" ")
}
