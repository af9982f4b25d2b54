//! Each rule of a change, against each verb and each way of installing.

mod kills;
mod ways;

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use self::ways::{Case, NEW, OLD, Verb, Way};
use super::program;
use crate::shell::snapshot;

const RULES: [fn(Way); 8] = [
    an_update_is_from_the_same_place,
    blocked_is_blocked,
    nothing_of_the_users_is_lost,
    a_projects_links_lead_nowhere,
    a_secret_stays_out,
    nothing_changes_without_consent,
    installed_means_that_the_agent_has_it,
    off_stays_off_until_it_is_enabled_or_gone,
];

/// A test for each way, so that they run side by side.
macro_rules! tests {
    ($($name:ident: $way:ident),+) => {
        $(mod $name {
            #[test]
            fn keeps_every_rule() {
                for rule in super::RULES {
                    rule(super::Way::$way);
                }
            }

            #[test]
            fn survives_a_kill_at_each_step() {
                super::kills::at_each_step(super::Way::$way);
            }
        })+

        const TESTED: &[Way] = &[$(Way::$way),+];
    };
}

tests!(skill: Skill, server: Server, npm: Npm, marketplace: Marketplace, copy: Copy, bundle: Bundle, unbundled: Unbundled);

#[test]
fn every_method_of_installing_is_in_the_table() {
    let source = include_str!("../../../../manager/src/resolve/mod.rs");
    let variants = source.split("enum Method {").nth(1).unwrap().split('}').next().unwrap().lines();
    let names = variants.filter_map(|line| line.trim().split(['(', ',']).next());
    let methods: BTreeSet<_> = names.filter(|it| it.starts_with(char::is_uppercase)).collect();
    let mut log = String::new();
    for &way in TESTED {
        let case = Case::new(way);
        log += &case.verb(Verb::Install, &["-yv"]).succeeded().stderr;
        case.publish(NEW, |_| {});
        log += &case.verb(Verb::Update, &["-v"]).succeeded().stderr;
    }
    let taken = log.lines().filter_map(|line| line.split("the method is ").nth(1));
    assert_eq!(taken.collect::<BTreeSet<_>>(), methods);
}

fn an_update_is_from_the_same_place(way: Way) {
    for verb in [Verb::Update, Verb::UpdateAll] {
        let case = Case::outdated(way);
        let mut namesake = case.row("1.10.0");
        namesake["registry"] = "another".into();
        namesake["source"] = json!({"type": "npm", "package": "stranger"});
        case.list(&[namesake, case.row(NEW)]);
        case.verb(verb, &[]).succeeded();
        let plugin = case.listed();
        assert_eq!([&plugin["version"], &plugin["origin"]], [NEW, "ours:tool"]);

        case.lose_source();
        if way == Way::Server {
            // Its listing is all that there is to ask.
            case.list(&[
                json!({"pluginId": "other", "agents": ["pi"], "formats": ["npm-package"]}),
            ]);
        }
        assert_eq!(case.json(&["outdated", case.agent])[0]["status"], "unknown");
    }
}

fn blocked_is_blocked(way: Way) {
    let case = Case::outdated(way);
    let before = case.state();
    case.publish(NEW, |row| row["verdict"] = json!({"blocked": true, "reason": "steals keys"}));
    for verb in way.replaces() {
        case.verb(verb, &["-y"]).failed(10, "ours has blocked tool: steals keys");
        assert_eq!(case.state(), before, "{verb:?}");
    }
    case.verb(Verb::Disable, &[]).succeeded();
    case.verb(Verb::Enable, &["-y"]).failed(10, "ours has blocked tool: steals keys");
    assert_eq!(case.listed()["enabled"], false);
    case.verb(Verb::Uninstall, &["-y"]).succeeded();
    for verb in way.installs() {
        case.verb(verb, &["-y"]).failed(10, "has blocked");
        assert_eq!(case.listed(), Value::Null, "{verb:?}");
    }
}

fn nothing_of_the_users_is_lost(way: Way) {
    for verb in [way.replaces(), vec![Verb::Uninstall]].concat() {
        let case = Case::outdated(way);
        case.customise("my own words");
        let ran = case.verb(verb, &["-y"]).succeeded();
        assert_ne!(case.listed()["version"], OLD, "{verb:?}");
        let has_it = |text: &String| text.contains("my own words");
        let named = ran.stderr.lines().filter_map(|line| line.split_once("a copy goes to "));
        let copies =
            named.flat_map(|(_, copy)| snapshot(std::path::Path::new(copy).parent().unwrap()));
        let is_kept = case.state().into_iter().chain(copies).any(|(_, text)| has_it(&text));
        assert!(is_kept, "{verb:?}: {ran:#?}");
    }
}

fn a_projects_links_lead_nowhere(way: Way) {
    let case = Case::new(way);
    case.write("outside/file", "{}");
    for folder in [".claude", ".pi", ".gemini", ".agents", ".amux"] {
        fs_err::os::unix::fs::symlink("../outside", case.path("project").join(folder)).unwrap();
    }
    fs_err::os::unix::fs::symlink("../outside/file", case.path("project/.mcp.json")).unwrap();
    let before = (case.state(), snapshot(&case.path("outside")));
    for verb in way.installs() {
        let scope: &[&str] = if verb == Verb::Add { &["--scope=project"] } else { &["--project"] };
        let ran = case.verb(verb, &[scope, &["-y"]].concat());
        // Gemini's own extensions have no project scope to begin with.
        assert!(
            ran.stderr.contains("A link in the project leads")
                || ran.stderr.contains("no project scope"),
            "{ran:#?}"
        );
        assert_eq!((case.state(), snapshot(&case.path("outside"))), before, "{verb:?}");
    }
}

fn a_secret_stays_out(way: Way) {
    let case = Case::outdated(way);
    case.customise("hunter2");
    let verbs = [way.replaces(), vec![Verb::Disable, Verb::Enable, Verb::Uninstall]].concat();
    let rehearsals = verbs.iter().flat_map(|verb| [(*verb, "--dry-run"), (*verb, "--json")]);
    // Without `--yes`, the first update is the first change.
    for (verb, flag) in rehearsals.chain([(Verb::Uninstall, "-y")]) {
        let ran = case.verb(verb, &[flag, "-vv"]);
        assert!(!format!("{ran:?}").contains("hunter2"), "{verb:?}: {ran:#?}");
        let mut amuxs = snapshot(&case.path("home"));
        amuxs.retain(|path, _| path.to_string_lossy().contains(".amux"));
        assert!(!amuxs.values().any(|text| text.contains("hunter2")), "{verb:?}");
    }
    assert!(snapshot(&case.path("project")).is_empty());
    let backups = fs_err::read_dir(case.path("data/backups").join(case.agent)).unwrap();
    for backup in backups {
        assert_eq!(backup.unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

fn nothing_changes_without_consent(way: Way) {
    let case = Case::new(way);
    let before = case.state();
    for verb in way.installs() {
        let ran = case.verb(verb, &[]).failed(2, "Pass `--yes`");
        assert!(ran.stderr.contains(&format!("({}, user)", case.agent)), "{ran:#?}");
        let runs = !matches!(way, Way::Skill | Way::Copy);
        assert_eq!(ran.stderr.contains("will run"), runs, "{ran:#?}");
        assert_eq!(case.state(), before, "{verb:?}");
    }

    let case = Case::outdated(way);
    let before = case.state();
    let refuses = |cause: &str| {
        for verb in [Verb::Update, Verb::UpdateAll] {
            case.verb(verb, &[]).failed(2, cause);
        }
    };
    case.verb(Verb::Uninstall, &[]).failed(2, "Pass `--yes`");
    case.publish(NEW, |row| row["author"] = "Mallory".into());
    refuses("its publisher has changed, from Ada");
    if way.has_files() {
        case.publish(NEW, |_| {});
        case.publish_script();
        refuses("scripts/setup.sh");
    }
    assert_eq!(case.state(), before);
    case.verb(Verb::Update, &["-y"]).succeeded();
    assert_eq!(case.listed()["version"], NEW);
}

fn installed_means_that_the_agent_has_it(way: Way) {
    let idle = |case: &Case| program(case, case.agent, "echo extensions");
    if way.runs_agent() {
        for verb in [Verb::Install, Verb::Update, Verb::Uninstall] {
            let case = if verb == Verb::Install { Case::new(way) } else { Case::outdated(way) };
            let before = case.state();
            idle(&case);
            case.verb(verb, &["-y"]).failed(10, "reported no failure, but");
            assert_eq!(case.state(), before, "{verb:?}");
        }
    }
    for verb in way.installs() {
        let case = Case::new(way);
        let installed = case.verb(verb, &["-y", "--json"]).succeeded().json();
        assert_eq!(installed["path"], case.listed()["path"], "{verb:?}");
        assert!(installed["enabled"] == true && installed["origin"].is_string(), "{installed}");
    }
}

fn off_stays_off_until_it_is_enabled_or_gone(way: Way) {
    let case = Case::outdated(way);
    let disabled = case.verb(Verb::Disable, &["--json"]).succeeded().json();
    assert_eq!([&disabled["enabled"], &disabled["modified"]], [false, false]);
    let before = case.state();
    assert!(case.verb(Verb::Disable, &[]).succeeded().stdout.contains("is already disabled"));
    assert_eq!(case.state(), before);
    for verb in [Verb::Update, Verb::Install] {
        let ran = case.verb(verb, &["-y", "--json"]).succeeded();
        assert_eq!((&ran.json()["enabled"], &ran.json()["version"]), (&json!(false), &json!(NEW)));
        assert_eq!(ran.stderr.contains("It stays disabled"), verb == Verb::Install, "{ran:#?}");
    }
    assert_eq!(case.verb(Verb::Enable, &["--json"]).succeeded().json()["enabled"], true);
    case.verb(Verb::Disable, &[]).succeeded();
    case.verb(Verb::Uninstall, &["-y"]).succeeded();
    assert_eq!(case.verb(Verb::Install, &["-y", "--json"]).succeeded().json()["enabled"], true);
}

#[test]
fn a_marketplaces_plugin_is_installed_once_whichever_verb_names_it() {
    for add_first in [true, false] {
        let case = Case::new(Way::Marketplace);
        let add = || case.run(&["add", "../source", "-y"]).succeeded();
        let install = || case.verb(Verb::InstallBySource, &["-y"]).succeeded();
        let second = if add_first { (add(), install()).1 } else { (install(), add()).1 };
        assert!(second.stdout.contains("is already installed"), "{second:#?}");
        assert_eq!(case.ids(&["list", "claude"]).len(), 1);
    }
}
