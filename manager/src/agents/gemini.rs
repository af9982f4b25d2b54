//! Gemini CLI. Its plugins are extensions, from a folder or a git repository.

use std::path::{Path, PathBuf};

use amux_model::Scope::{Project, User};
use amux_model::{Agent, Format, GitSource, Result};
use async_trait::async_trait;
use serde_json::{Value, json};

use super::{first_install, from_git, manifest, names_where, strings};
use crate::adapter::{Adapter, Facts, Manifest, Native, Off, Wish};
use crate::document::{self, members};
use crate::installed::{Upstream, text};
use crate::servers::{Dialect, ServerFile};
use crate::{Host, Installed, Origin, Receipt, Run, Step, Target, files};

const MANIFEST: &str = "gemini-extension.json";
const RECORD: &str = ".gemini-extension-install.json";
const TRUST: &str = "GEMINI_CLI_TRUST_WORKSPACE";

pub(super) struct Gemini;

#[async_trait]
impl Adapter for Gemini {
    fn agent(&self) -> Agent {
        Agent::Gemini
    }

    fn facts(&self, host: &Host) -> Facts {
        let home = host.folder("GEMINI_CLI_HOME", "");
        let root = home.join(".gemini");
        let skills = vec![(User, root.join("skills")), (User, home.join(".agents/skills"))];
        Facts {
            command: "gemini",
            gate: Some("extensions"),
            skills: [skills, host.in_project(&[".gemini/skills", ".agents/skills"])].concat(),
            servers: vec![
                ServerFile::new(User, root.join("settings.json"), &["mcpServers"]),
                ServerFile::new(
                    Project,
                    host.project.join(".gemini/settings.json"),
                    &["mcpServers"],
                ),
            ],
            dialect: Dialect { stdio: json!({}), ..Dialect::default() },
            clones: true,
            root,
            ..Facts::default()
        }
    }

    async fn plugins(&self, at: &Target) -> Result<Vec<Installed>> {
        let extensions = at.facts.root.join("extensions");
        let rules = document::peek(&extensions.join("extension-enablement.json"));
        let found = files::children(&extensions).into_iter().filter_map(|folder| {
            let record = document::peek(&folder.join(RECORD));
            let source = text(&record["source"]).unwrap_or_default();
            let content = if record["type"] == "link" { Path::new(&source) } else { &folder };
            let manifest = document::peek(&content.join(MANIFEST));
            let name = text(&manifest["name"])?;
            let upstream = match record["type"].as_str() {
                Some("git" | "github-release") => from_git(GitSource {
                    url: source,
                    reference: text(&record["ref"]),
                    ..GitSource::default()
                }),
                Some("local")
                    if Path::new(&source).exists() && Receipt::read(&folder).is_none() =>
                {
                    Upstream::Agent(Some(Origin::Path(source.into())))
                }
                _ => Upstream::Local,
            };
            let extension = Installed::new(at, &name, Format::AgentPlugin, User, &folder);
            let is_on = is_enabled(&rules[&name]["overrides"], &at.host.project);
            Some(extension.described_by(&manifest).enabled(is_on).updated(upstream))
        });
        Ok(found.collect())
    }

    fn install(&self, at: &Target, native: &Native, wish: &Wish) -> Result<Vec<Step>> {
        let install = match native {
            Native::Folder(folder) => installer(at, folder, None),
            Native::Git(git) => {
                installer(at, &git.url, git.commit.clone().or(git.reference.clone()))
            }
            _ => return Err(native.refused(at)),
        };
        let uninstall = extensions(at, ["uninstall", wish.name]);
        let mut steps = vec![Step::MakeFolder(empty_folder(at))];
        match wish.replaces {
            Some(old) => steps.extend(replace(old, install)),
            None => steps.push(first_install(install, uninstall, wish)),
        }
        Ok(steps)
    }

    fn uninstall(&self, at: &Target, plugin: &Installed, _purge: bool) -> Result<Vec<Step>> {
        Ok(vec![
            Step::MakeFolder(empty_folder(at)),
            extensions(at, ["uninstall", &plugin.handle]).into(),
        ])
    }

    /// Its own `update` stops to ask whenever a skill or a server has changed, and then exits with 0.
    fn update(&self, at: &Target, plugin: &Installed) -> Result<Vec<Step>> {
        let mut steps = vec![Step::MakeFolder(empty_folder(at))];
        steps.extend(replace(plugin, reinstaller(at, plugin)));
        Ok(steps)
    }

    fn switch(&self, at: &Target, plugin: &Installed, enabled: bool) -> Vec<Step> {
        let run = extensions(at, [if enabled { "enable" } else { "disable" }, &plugin.handle]);
        vec![Step::MakeFolder(empty_folder(at)), run.into()]
    }

    fn turned_off(&self, at: &Target) -> Off {
        let switches = document::peek(&at.facts.root.join("mcp-server-enablement.json"));
        let mut off =
            Off { servers: names_where(&switches, |s| s["enabled"] == false), ..Off::default() };
        for table in &at.facts.servers {
            let settings = document::peek(&table.file);
            off.skills.extend(strings(&settings["skills"]["disabled"]));
            off.servers.extend(strings(&settings["mcp"]["excluded"]));
        }
        if !is_trusted(at) {
            off.untrusted = &[Format::SkillDirectory, Format::McpServer];
        }
        off
    }

    fn recognise(&self, folder: &Path) -> Option<Manifest> {
        manifest(&document::peek(&folder.join(MANIFEST)), Format::AgentPlugin)
    }
}

/// Without the variable, a folder raises a prompt, and `--consent` trusts the current folder for
/// good. With it, the current folder is trusted for this call, so that must be an empty one.
fn extensions(at: &Target, args: [&str; 2]) -> Run {
    at.run(["extensions"]).args(args).env(TRUST, "true").in_folder(&empty_folder(at))
}

fn empty_folder(at: &Target) -> PathBuf {
    at.host.settings.data_dir.join("agents/empty")
}

fn installer(at: &Target, source: impl AsRef<Path>, reference: Option<String>) -> Run {
    let install = extensions(at, ["install", &source.as_ref().to_string_lossy()]);
    install.args(reference.map(|r| format!("--ref={r}"))).args(["--consent", "--skip-settings"])
}

/// The command that installs `plugin` from where it came.
fn reinstaller(at: &Target, plugin: &Installed) -> Run {
    let record = document::peek(&plugin.path().join(RECORD));
    installer(at, text(&record["source"]).unwrap_or_default(), text(&record["ref"]))
}

/// Gemini installs nothing over an extension, and its uninstall forgets the extension's settings.
/// Taking the folder away keeps those, and lets a failed install be undone.
fn replace(old: &Installed, install: Run) -> Vec<Step> {
    let (from, to) = (files::aside(old.path()).join(".env"), old.path().join(".env"));
    let settings = to.exists().then_some(Step::Backup { from, to });
    [Step::Remove(old.path().to_owned()), install.into()].into_iter().chain(settings).collect()
}

/// The last rule that covers the folder decides. `!` disables, and `*` takes in the folders below.
fn is_enabled(rules: &Value, folder: &Path) -> bool {
    let folder = format!("/{}/", folder.to_string_lossy().replace('\\', "/").trim_matches('/'));
    let covers = |rule: &String| match rule.trim_start_matches('!').strip_suffix('*') {
        Some(above) => folder.starts_with(above),
        None => folder == rule.trim_start_matches('!'),
    };
    strings(rules).filter(covers).last().is_none_or(|rule| !rule.starts_with('!'))
}

fn is_trusted(at: &Target) -> bool {
    let settings = document::peek(&at.facts.root.join("settings.json"));
    let rules = document::peek(&at.facts.root.join("trustedFolders.json"));
    let covering = members(&rules).filter(|(path, rule)| {
        let path = Path::new(path);
        at.host
            .project
            .starts_with(path.parent().filter(|_| *rule == "TRUST_PARENT").unwrap_or(path))
    });
    settings["security"]["folderTrust"]["enabled"] == false
        || at.host.variable(TRUST).is_some_and(|value| value == "true")
        || covering
            .max_by_key(|(path, _)| path.len())
            .is_some_and(|(_, rule)| rule != "DO_NOT_TRUST")
}
