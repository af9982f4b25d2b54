//! One adapter for each agent, and what several of them have in common.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod grok;
mod hermes;
mod kimi;
mod omp;
mod openclaw;
mod opencode;
mod pi;
mod vscode;

use std::path::{Path, PathBuf};

use amux_model::{Format, GitSource, Scope, Source};
use serde_json::Value;

use crate::adapter::{Adapter, Manifest, Native, Wish};
use crate::document::{self, items};
use crate::installed::{Upstream, text};
use crate::{Host, Installed, Origin, Run, Step, Target};

const ADAPTERS: &[&dyn Adapter] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &cursor::Cursor,
    &opencode::OpenCode,
    &pi::Pi,
    &omp::Omp,
    &openclaw::OpenClaw,
    &hermes::Hermes,
    &grok::Grok,
    &kimi::Kimi,
    &vscode::VsCode,
];

/// Where a bundle says what it is, in the layouts that agents load.
const BUNDLE_MANIFESTS: &[&str] = &[
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
    ".github/plugin/plugin.json",
    ".plugin/plugin.json",
    "plugin.json",
];

pub(crate) fn all() -> impl Iterator<Item = &'static dyn Adapter> {
    ADAPTERS.iter().copied()
}

/// The manifest of the bundle in `folder`, or null.
fn bundle_manifest(folder: &Path) -> Value {
    let mut manifests = BUNDLE_MANIFESTS.iter().map(|name| document::peek(&folder.join(name)));
    manifests.find(Value::is_object).unwrap_or_default()
}

fn package_json(folder: &Path) -> Value {
    document::peek(&folder.join("package.json"))
}

/// The name and version that a manifest has, if it has a name.
fn manifest(content: &Value, format: Format) -> Option<Manifest> {
    Some(Manifest { name: text(&content["name"])?, version: text(&content["version"]), format })
}

/// The plugin `id` of a marketplace, whose files are in `folder`.
fn entry(at: &Target, id: &str, scope: Scope, folder: &Path) -> Installed {
    Installed::new(at, id, Format::AgentPlugin, scope, folder)
        .described_by(&bundle_manifest(folder))
        .updated(Upstream::Agent(Some(Origin::Id(id.to_owned()))))
}

/// What follows the `@` in the id of a marketplace's plugin.
fn marketplace_of(id: &str) -> &str {
    id.split_once('@').map_or("", |(_, marketplace)| marketplace)
}

/// The address in a marketplace's `source`, as Claude Code and Copilot record it.
fn location(source: &Value) -> Option<String> {
    let place = ["url", "repo", "path"].iter().find_map(|key| text(&source[key]))?;
    let place = amux_fetch::git::expand(&place);
    Some(text(&source["ref"]).map_or(place.clone(), |reference| format!("{place}#{reference}")))
}

/// Tells the agent of a marketplace if it is new, else has it fetch the marketplace's news.
fn prepare_marketplace(
    at: &Target,
    name: &str,
    location: Option<&str>,
    refresh: &str,
) -> Option<Step> {
    let run = |verb, subject| at.run(["plugin", "marketplace", verb, subject]);
    if let Some(location) = location {
        return Some(run("add", location).undone_by(run("remove", name)).into());
    }
    let is_remote = |known: &String| !Path::new(known).is_absolute();
    at.adapter.marketplace(at, name).filter(is_remote).map(|_| run(refresh, name).into())
}

/// `run`, which `undo` takes back unless it has replaced something.
fn first_install(run: Run, undo: Run, wish: &Wish) -> Step {
    if wish.replaces.is_some() { run.into() } else { run.undone_by(undo).into() }
}

/// `run` with the npm settings that the install calls for.
fn with_npm_settings(run: Run, native: Option<&Native>, runs_scripts: bool) -> Run {
    let run = if runs_scripts { run } else { run.env("npm_config_ignore_scripts", "true") };
    match native {
        Some(Native::Npm { registry: Some(registry), .. }) => {
            run.env("npm_config_registry", registry)
        }
        _ => run,
    }
}

/// The address of `source`, with its commit or branch after `mark`.
fn git_spec(source: &GitSource, mark: char) -> String {
    let revision = source.commit.as_ref().or(source.reference.as_ref());
    revision.map_or(source.url.clone(), |revision| format!("{}{mark}{revision}", source.url))
}

/// Reads what [`git_spec`] writes.
fn parse_git_spec(spec: &str, mark: char) -> GitSource {
    // An `@` before the path belongs to a user's name.
    let path = spec.find("://").map_or(0, |scheme| scheme + 3);
    let path = path + spec[path..].find('/').unwrap_or(0);
    let (end, reference) = spec[path..].split_once(mark).unzip();
    let url = end.map_or(spec.to_owned(), |end| format!("{}{end}", &spec[..path]));
    let url = if url.contains(':') { url } else { format!("https://{url}") };
    GitSource { url, reference: reference.map(str::to_owned), ..GitSource::default() }
}

fn from_git(source: GitSource) -> Upstream {
    Upstream::Agent(Some(Origin::Source(Source::Git(source))))
}

/// The strings in a list.
fn strings(list: &Value) -> impl Iterator<Item = String> {
    items(list).filter_map(text)
}

/// The folders in a list, whose relative paths start at `base`.
fn folders(host: &Host, base: &Path, list: &Value) -> Vec<PathBuf> {
    strings(list).map(|folder| host.resolve(folder.as_ref(), base)).collect()
}

/// The names in a table whose value `is_off`.
fn names_where(table: &Value, is_off: impl Fn(&Value) -> bool) -> Vec<String> {
    let off = document::members(table).filter(|(_, value)| is_off(value));
    off.map(|(name, _)| name.clone()).collect()
}
