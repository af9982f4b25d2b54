//! Marketplaces in real git repositories and in folders.

use amux_testkit::{Fault, Protocol, Repository, Server};
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

const CLAUDE: &str = ".claude-plugin/marketplace.json";
const SKILL: &str = "---\nname: invoicing\ndescription: Writes invoices\n---\n";

/// A sandbox whose one registry, `acme`, is a repository in it.
struct Market {
    sandbox: Sandbox,
    repository: Repository,
}

impl Market {
    fn new() -> Self {
        let sandbox = Sandbox::new("");
        let market = Self { repository: Repository::new(sandbox.path("market")), sandbox };
        market.point_at(&market.repository.url());
        market
    }

    fn point_at(&self, url: &str) {
        self.sandbox.configure(&format!("[registries.acme]\nkind = 'marketplace'\nurl = '{url}'"));
    }

    /// Commits a manifest with `plugins`, and a skill in the folder `kit`.
    fn publish(&self, plugins: &Value) {
        let manifest = json!({"name": "acme", "owner": {"name": "Acme"}, "plugins": plugins,
            "renames": {"old": "kit"}});
        let skill = ("kit/skills/invoicing/SKILL.md", SKILL);
        self.repository.commit(&[(CLAUDE, &manifest.to_string()), skill]);
    }

    /// Runs amux with the machine's git, which notes its commands in `git.log`.
    fn run(&self, args: &[&str]) -> Ran {
        let mut amux = self.sandbox.command(args);
        amux.env("PATH", std::env::var_os("PATH").unwrap());
        Ran::of(amux.env("GIT_TRACE", self.sandbox.write("git.log", "")))
    }

    fn fetched(&self) -> bool {
        fs_err::read_to_string(self.sandbox.path("git.log")).unwrap().contains("git fetch")
    }

    fn ids(&self) -> Vec<String> {
        self.sandbox.ids(&["browse", "--sort", "name"])
    }

    fn status(&self) -> Value {
        self.sandbox.json(&["status"])["registries"][0].take()
    }
}

fn elsewhere(name: &str) -> Value {
    let source = json!({"source": "url", "url": format!("https://git.test/ada/{name}")});
    json!({"name": name, "description": "Lives elsewhere", "source": source})
}

#[test]
fn a_plugin_is_described_by_its_own_files() {
    let market = Market::new();
    let manifest = json!({"name": "acme", "plugins": [
        {"name": "kit", "source": {"source": "local", "path": "./kit"}, "category": "Security"}]});
    let own = json!({"name": "kit", "version": "2.1.0", "description": "Does the books"});
    market.repository.commit(&[
        (".agents/plugins/marketplace.json", &manifest.to_string()),
        ("kit/.codex-plugin/plugin.json", &own.to_string()),
        ("kit/skills/invoicing/SKILL.md", SKILL),
        ("kit/README.md", "# Kit"),
    ]);
    market.run(&["refresh"]).succeeded();
    let found = &market.sandbox.json(&["search", "invoicing", "--agent", "gemini"])[0];
    assert_eq!(found["pluginId"], "kit@acme");
    assert_eq!(found["description"], "Does the books");
    assert_eq!(
        (&found["latestVersion"], &found["category"]),
        (&json!("2.1.0"), &json!("security"))
    );
    assert_eq!(market.run(&["info", "kit@acme", "--json"]).json()["readme"], "# Kit");
}

#[test]
fn an_unchanged_repository_is_not_fetched_and_a_changed_one_is_followed() {
    let market = Market::new();
    market.publish(&json!([elsewhere("a"), elsewhere("b")]));
    market.run(&["refresh"]).succeeded();
    assert!(market.fetched());
    market.run(&["refresh"]).succeeded();
    assert!(!market.fetched());
    assert_eq!(market.ids(), ["a@acme", "b@acme"]);

    market.publish(&json!([elsewhere("a"), {"name": "kit", "source": "./kit"}]));
    market.run(&["refresh"]).succeeded();
    assert_eq!(market.ids(), ["a@acme", "kit@acme"]);
    assert_eq!(market.run(&["info", "old@acme", "--json"]).json()["pluginId"], "kit@acme");
}

#[test]
fn bad_entries_are_counted_and_a_command_is_never_run() {
    let market = Market::new();
    let marker = market.sandbox.path("ran");
    let command = json!({"source": "command", "command": format!("touch {}", marker.display())});
    market.publish(&json!([elsewhere("a"), {"name": "run", "source": command},
        {"name": "new", "source": {"source": "future"}}, {"name": "up", "source": "../home"}]));
    market.run(&["refresh"]).succeeded();
    assert_eq!(market.ids(), ["a@acme"]);
    assert_eq!((&market.status()["state"], &market.status()["skipped"]), (&json!("ok"), &json!(3)));
    assert!(!marker.exists());
}

#[test]
fn a_failed_crawl_keeps_the_rows_and_the_next_one_mends_it() {
    let market = Market::new();
    market.publish(&json!([elsewhere("a")]));
    market.run(&["refresh"]).succeeded();
    market.repository.commit(&[(CLAUDE, "<<<<<<< HEAD")]);
    for _ in 0..2 {
        market.run(&["refresh"]).failed(10, "not valid JSON");
    }
    for fault in [Fault::status(404), Fault::status(500), Fault::html()] {
        let server = Server::with_samples(Protocol::of("mcp"), 0);
        server.fail(fault);
        market.point_at(&format!("{}/market.git", server.root()));
        market.run(&["refresh"]).failed(10, "market.git");
        assert_eq!(
            (market.ids(), &market.status()["state"]),
            (vec!["a@acme".into()], &json!("failed"))
        );
    }
    market.publish(&json!([elsewhere("b")]));
    market.point_at(&market.repository.url());
    market.run(&["refresh"]).succeeded();
    assert_eq!(market.ids(), ["b@acme"]);
}

#[test]
fn picks_from_one_folder_stay_apart_and_one_plugin_in_two_marketplaces_is_one() {
    let market = Market::new();
    let pick = |name| json!({"name": name, "source": "./", "skills": [format!("./skills/{name}")]});
    market.publish(&json!([pick("a"), pick("b"), pick("c"), elsewhere("shared")]));
    let other = json!({"name": "other", "plugins": [elsewhere("shared")]});
    market.sandbox.write("folder/.github/plugin/marketplace.json", other.to_string());
    market.sandbox.configure(
        "[registries.acme]\nkind = 'marketplace'\nurl = './market'\n\
         [registries.other]\nkind = 'marketplace'\nurl = './folder'",
    );
    market.sandbox.run(&["refresh"]).succeeded();
    assert_eq!(market.ids(), ["a@acme", "b@acme", "c@acme", "shared@acme"]);
    let also_in = &market.sandbox.json(&["info", "shared@acme", "--offline"])["alsoIn"];
    assert_eq!(also_in, &json!([{"registry": "other", "pluginId": "shared@other"}]));
}
