//! What a plugin will run, connect to or need. The user agrees to these, and an update that has
//! new ones asks again.

use std::collections::BTreeMap;
use std::path::Path;

use amux_model::secret::Text;
use amux_model::{Action, Behaviour, GitSource, MarketplaceEntry, Source, Warning, WarningKind};
pub(crate) use amux_package::behaviour::{load, of_skill};
use amux_package::{Package, Support, Transport, behaviour, launch};
use serde_json::json;

use crate::source::{Origin, Staged, servers};
use crate::target::{ServerPackage, Target};

/// What to say of a plugin that amux cannot fetch.
pub(super) fn unread(origin: &Origin) -> Action {
    Action::Unknown(format!("only the agent can fetch {origin}"))
}

/// The secret in one of the `typed` headers is known to the user by that header's name.
pub(super) fn of_server(
    name: &str,
    server: &launch::Server<Text>,
    typed: &BTreeMap<String, String>,
) -> Vec<Action> {
    let header_with = |variable: &str| {
        let launch::Server::Remote { headers, .. } = server else { return None };
        let has_it = |name: &&String| {
            headers.get(*name).is_some_and(|it| it.secrets().any(|it| it.name == variable))
        };
        typed.keys().find(has_it).map(|name| format!("{name} header"))
    };
    let secrets =
        server.secrets().map(|it| Action::Needs(header_with(&it.name).unwrap_or(it.name.clone())));
    [behaviour::of_server(name, &server.map(Text::to_string))].into_iter().chain(secrets).collect()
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
        Ok(package) => behaviour::of_skills(&package).collect(),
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
    let Behaviour { runs, needs } = behaviour::of_package(package);
    runs.into_iter().chain(needs.into_iter().map(|need| Action::Needs(need.name))).collect()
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
