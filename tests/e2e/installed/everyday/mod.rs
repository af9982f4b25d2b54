//! A developer's daily jobs with three agents, with no agent named and no id retyped.

mod agents;
mod list;
mod names;
mod picker;

use amux_testkit::Server;
use serde_json::{Value, json};

use super::{REMOTE, program, site, skill_text};
use crate::sandbox::{Ran, Sandbox};

const SCREEN: (u16, u16) = (100, 24);
const DOWN: &str = "\x1b[B";
const ESC: &str = "\x1b";

/// Claude Code, Codex and Gemini, and a catalog in which a stranger has the id `context7`.
struct Shop {
    sandbox: Sandbox,
    site: Server,
}

impl Shop {
    fn open() -> Self {
        Self::with(|_| {})
    }

    /// The shop once `edit` has changed its rows.
    fn with(edit: impl FnOnce(&mut Vec<Value>)) -> Self {
        let skills = ["pdf", "slides", "context7"].map(|name| (name, skill_text(name, "1.0.0")));
        let site = site(&skills.each_ref().map(|(name, text)| (*name, text.as_str())));
        let skill = |id: &str, name: &str, author: &str, about: &str, downloads: u32| {
            json!({
                "pluginId": id, "name": name, "author": author, "description": about,
                "agents": ["claude", "codex", "gemini"], "formats": ["skill-file"],
                "weeklyDownloads": downloads, "official": author == "Acme",
                "source": {"type": "url", "url": format!("{}/{name}/SKILL.md", site.root())},
            })
        };
        let mut rows = vec![
            skill("acme/skills/pdf", "pdf", "Acme", "Reads and fills PDF forms", 9000),
            skill("acme/skills/slides", "slides", "Acme", "Makes slide decks", 5000),
            skill("context7", "context7", "Stranger", "Docs", 3),
            json!({
                "pluginId": "com.upstash/context7", "name": "Context7", "author": "Upstash",
                "description": "Current docs of any library", "official": true,
                "agents": ["claude", "gemini"], "formats": ["mcp-server"], "weeklyDownloads": 7000,
                "source": {"type": "mcp", "remotes": [{"type": "sse", "url": REMOTE}]},
            }),
        ];
        edit(&mut rows);
        let sandbox = Sandbox::with_catalog(&rows);
        for agent in ["claude", "codex", "gemini"] {
            program(&sandbox, agent, r#"[ "$1" = --help ] && printf 'plugin\nextensions\n'"#);
        }
        Self { sandbox, site }
    }

    /// What each agent has, as `agent:id`.
    fn installed(&self) -> Vec<String> {
        let plugins: Vec<amux::InstalledPlugin> =
            serde_json::from_value(self.sandbox.json(&["list"])).unwrap();
        let mut all: Vec<_> =
            plugins.iter().map(|it| format!("{}:{}", it.agent, it.plugin_id)).collect();
        all.sort();
        all
    }

    /// The whole output of a command, whose words are separated by spaces.
    fn says(&self, command: &str) -> String {
        let Ran { code, stdout, stderr } = self.sandbox.run(&Vec::from_iter(command.split(' ')));
        self.portable(&format!("$ amux {command}\n{stdout}-- stderr\n{stderr}-- exit {code}\n"))
    }

    /// `text` without what differs from run to run.
    fn portable(&self, text: &str) -> String {
        let root = self.sandbox.path("").display().to_string();
        text.replace(&root, "/").replace(self.site.root(), "SITE")
    }
}
