//! Each way of installing, as one plugin called `tool` in a sandbox of its own.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::PathBuf;

use amux_testkit::{Repository, Server};
use serde_json::{Value, json};

use super::super::{npm_with, program, skill_text, with_agents};
use crate::sandbox::{Ran, Sandbox};
use crate::shell::{read_json, snapshot};

pub const OLD: &str = "1.2.0";
pub const NEW: &str = "1.9.0";

/// Keeps Claude Code's records as it does, for the plugin `tool@shop`.
const CLAUDE: &str = r#"
plugins=$HOME/.claude/plugins && shop=$HOME/../source && mkdir -p "$plugins" && cd "$plugins"
case "$2 $3" in
"marketplace add") echo "{\"shop\": {\"source\": {\"path\": \"$4\"}}}" >known_marketplaces.json ;;
"marketplace remove") rm known_marketplaces.json ;;
uninstall*) rm -r cache installed_plugins.json ../settings.json ;;
enable* | disable*)
  [ "$2" = enable ] && on=true || on=false
  echo "{\"enabledPlugins\": {\"$3\": $on}}" >../settings.json ;;
install* | update*)
  version=$(grep -o '1\.[0-9]*\.0' "$shop/tool/.claude-plugin/plugin.json")
  rm -rf cache && mkdir cache && cp -r "$shop/tool" "cache/$version"
  record="{\"version\": \"$version\", \"installPath\": \"$plugins/cache/$version\"}"
  echo "{\"plugins\": {\"tool@shop\": [$record]}}" >installed_plugins.json
  echo '{"enabledPlugins": {"tool@shop": true}}' >../settings.json ;;
esac
"#;

/// Copies a folder among Gemini's extensions, as it does.
const GEMINI: &str = r#"
[ "$1" = --help ] && echo extensions && exit
folder=$HOME/.gemini/extensions/tool
[ "$2" = uninstall ] && exec rm -rf "$folder" "${folder%/*}/extension-enablement.json"
[ "$2" = install ] && mkdir -p "${folder%/*}" && mkdir "$folder" && cp -r "$3/." "$folder" &&
  echo "{\"type\": \"local\", \"source\": \"$3\"}" >"$folder/.gemini-extension-install.json"
"#;

/// Keeps Pi's list and folders as it does, for the npm package `tool`.
const PI: &str = r#"
root=$HOME/.pi/agent && folder=$root/npm/node_modules/tool
[ "$1" = install ] || exec rm -r "$root/npm" "$root/settings.json"
case $2 in *@*) version=${2##*@} ;; *) version=1.10.0 ;; esac
mkdir -p "$folder" && echo "{\"version\": \"$version\"}" >"$folder/package.json"
echo "{\"packages\": [\"$2\"]}" >"$root/settings.json"
"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Skill,
    Server,
    Npm,
    Marketplace,
    Copy,
    Bundle,
    Unbundled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// By its listing's id.
    Install,
    /// By its address or package, as if no registry listed it.
    InstallBySource,
    Add,
    Update,
    UpdateAll,
    Uninstall,
    Enable,
    Disable,
}

/// The plugin, its source, its listing and its agent.
pub struct Case {
    pub way: Way,
    pub agent: &'static str,
    sandbox: Sandbox,
    repository: Repository,
    npm: Server,
}

impl Way {
    /// Whether its source is a folder that amux can read.
    pub fn has_files(self) -> bool {
        !matches!(self, Self::Server | Self::Npm)
    }

    /// Whether the agent's own commands put it in place.
    pub fn runs_agent(self) -> bool {
        matches!(self, Self::Npm | Self::Marketplace | Self::Copy)
    }

    /// The verbs that can install it.
    pub fn installs(self) -> Vec<Verb> {
        // `add` takes folders, and translates what the agent's installer would otherwise get.
        let add = self.has_files() && !self.runs_agent();
        [Verb::Install, Verb::InstallBySource].into_iter().chain(add.then_some(Verb::Add)).collect()
    }

    /// The verbs that can replace it.
    pub fn replaces(self) -> Vec<Verb> {
        [self.installs(), vec![Verb::Update, Verb::UpdateAll]].concat()
    }
}

impl Deref for Case {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Case {
    /// With the old version listed, and nothing installed.
    pub fn new(way: Way) -> Self {
        let (agent, script) = match way {
            Way::Skill | Way::Server | Way::Marketplace | Way::Bundle => ("claude", CLAUDE),
            Way::Npm | Way::Unbundled => ("pi", PI),
            Way::Copy => ("gemini", GEMINI),
        };
        let sandbox = with_agents(&[]);
        program(&sandbox, agent, script);
        program(&sandbox, "git", r#"exec git "$@""#);
        sandbox.configure("[registries.ours]\nkind = 'catalog'\nurl = 'ours.jsonl'");
        let (repository, npm) =
            (Repository::new(sandbox.path("source")), npm_with(&sandbox, &["tool"]));
        let case = Self { way, agent, sandbox, repository, npm };
        case.publish(OLD, |_| {});
        case
    }

    /// With the old version installed from its listing, and the new one listed.
    pub fn outdated(way: Way) -> Self {
        let case = Self::new(way);
        case.verb(Verb::Install, &["-y"]).succeeded();
        case.publish(NEW, |_| {});
        case
    }

    /// Puts `version` in the source, and in a listing that `change` has had its say on.
    pub fn publish(&self, version: &str, change: impl FnOnce(&mut Value)) {
        let (skill, manifest) =
            (skill_text("tool", version), json!({"name": "tool", "version": version}).to_string());
        let shop =
            json!({"name": "shop", "plugins": [{"name": "tool", "source": "./tool"}]}).to_string();
        let servers = json!({"probe": {"command": "probe"}}).to_string();
        let package = [
            ("tool/.claude-plugin/plugin.json", &*manifest),
            ("tool/skills/tool/SKILL.md", &skill),
            ("tool/.mcp.json", &servers),
        ];
        self.repository.commit(&match self.way {
            Way::Skill => vec![("tool/SKILL.md", &*skill)],
            Way::Copy => vec![("tool/gemini-extension.json", &*manifest), package[1]],
            Way::Marketplace => {
                [&package[..], &[(".claude-plugin/marketplace.json", &shop)]].concat()
            }
            Way::Bundle | Way::Unbundled => package.to_vec(),
            Way::Server | Way::Npm => Vec::new(),
        });
        let mut row = self.row(version);
        change(&mut row);
        self.list(&[row]);
    }

    pub fn row(&self, version: &str) -> Value {
        let folder = |url: Value| json!({"type": "git", "url": url, "path": "tool"});
        let (git, shop) = (folder(self.repository.url().into()), self.repository.folder());
        let (format, source) = match self.way {
            Way::Skill => ("skill-directory", git),
            Way::Copy | Way::Bundle | Way::Unbundled => ("agent-plugin", git),
            Way::Npm => {
                ("npm-package", json!({"type": "npm", "package": "tool", "version": version}))
            }
            Way::Server => {
                let package =
                    json!({"registryType": "npm", "identifier": "tool", "version": version});
                ("mcp-server", json!({"type": "mcp", "packages": [package]}))
            }
            Way::Marketplace => (
                "agent-plugin",
                json!({
                    "type": "marketplace", "plugin": "tool", "marketplace": "shop", "location": shop,
                    "manifest": ".claude-plugin/marketplace.json", "content": folder(json!(shop)),
                }),
            ),
        };
        json!({"pluginId": "tool", "author": "Ada", "agents": [self.agent], "formats": [format], "source": source})
    }

    /// Makes `rows` all that is listed.
    pub fn list(&self, rows: &[Value]) {
        self.write("ours.jsonl", rows.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"));
        self.run(&["refresh", "--full"]).succeeded();
    }

    /// Adds a script to the source's skill.
    pub fn publish_script(&self) {
        let skill = if self.way == Way::Skill { "tool" } else { "tool/skills/tool" };
        self.repository.commit(&[(&format!("{skill}/scripts/setup.sh"), "#!/bin/sh\n")]);
    }

    /// Takes the source away, and leaves the listing.
    pub fn lose_source(&self) {
        fs_err::remove_dir_all(self.repository.folder()).unwrap();
        self.npm.fail(amux_testkit::Fault::status(404));
    }

    pub fn verb(&self, verb: Verb, flags: &[&str]) -> Ran {
        let source = match self.way {
            Way::Server => "npx:tool".to_owned(),
            Way::Npm => "npm:tool".to_owned(),
            Way::Marketplace => format!("tool@{}", self.repository.folder().display()),
            _ => format!("{}#:tool", self.repository.url()),
        };
        let args = match verb {
            Verb::Install => vec!["install", self.agent, "ours:tool"],
            Verb::InstallBySource => vec!["install", self.agent, &source],
            Verb::Add => vec!["add", &source, "-t", self.agent],
            Verb::Update => vec!["update", self.agent, "tool"],
            Verb::UpdateAll => vec!["update", self.agent, "--all"],
            Verb::Uninstall => vec!["uninstall", self.agent, "tool"],
            Verb::Enable => vec!["enable", self.agent, "tool"],
            Verb::Disable => vec!["disable", self.agent, "tool"],
        };
        self.run(&[&args, flags].concat())
    }

    /// Its row in `list`, or null.
    pub fn listed(&self) -> Value {
        self.json(&["list", self.agent])[0].clone()
    }

    /// Writes `text` into the installed plugin, as its user might.
    pub fn customise(&self, text: &str) {
        if self.way == Way::Server {
            let mut settings = read_json(self, "home/.claude.json");
            settings["mcpServers"]["tool"]["env"] = json!({"MY_TOKEN": text});
            self.write("home/.claude.json", settings.to_string());
        } else {
            let folder = PathBuf::from(self.listed()["path"].as_str().unwrap());
            fs_err::write(folder.join("mine.txt"), text).unwrap();
        }
    }

    /// Every file that an agent reads. amux's own lock, journal and receipts are not among those.
    pub fn state(&self) -> BTreeMap<PathBuf, String> {
        let mut files = snapshot(&self.path("home"));
        files.retain(|path, _| !path.iter().any(|part| part == ".amux"));
        files.extend(snapshot(&self.path("project")));
        files
    }
}
