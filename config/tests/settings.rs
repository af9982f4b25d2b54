//! The settings file, as users write it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use amux_config::{Kind, ModelSource, Overrides, Settings};
use amux_model::{Agent, ErrorCode, Result};

fn parse(text: &str) -> Result<Settings> {
    let overrides = Overrides { data_dir: Some("/data".into()), ..Overrides::default() };
    Settings::parse(text, Path::new("/etc/amux/config.toml"), &overrides)
}

fn names(text: &str) -> Vec<String> {
    parse(text).unwrap().registries.into_iter().map(|registry| registry.name).collect()
}

fn refusal(text: &str) -> String {
    let error = parse(text).unwrap_err();
    assert_eq!(error.code, ErrorCode::ConfigError);
    error.message
}

const OWN: &str = "[registries.zeta]\nkind = 'catalog'\nurl = 'z.jsonl'\n\
                   [registries.Alpha]\nkind = 'NPM'\n";

#[test]
fn own_registries_come_first_in_file_order() {
    let names = names(OWN);
    assert_eq!(names[..4], ["zeta", "alpha", "npm", "openclaw-registry"]);
    assert_eq!(names.last().unwrap(), "starter");
}

#[test]
fn the_defaults_can_be_dropped() {
    assert_eq!(names(&format!("default-registries = false\n{OWN}")), ["zeta", "alpha"]);
    assert!(!names("[registries.npm]\nenabled = false").contains(&"npm".to_owned()));
}

#[test]
fn a_server_takes_the_place_of_the_built_in_registries() {
    let text = format!("server = 'http://hub/amux'\n{OWN}[registries.npm]\nrefresh-every = '1h'");
    assert_eq!(names(&text), ["zeta", "alpha", "server", "starter"]);
    let url = parse(&text).unwrap().registry("server").unwrap().url.clone();
    assert_eq!(url.as_deref(), Some("http://hub/amux/api/v1/catalog"));
}

#[test]
fn a_built_in_name_changes_that_entry() {
    let settings = parse("[registries.cursor-extensions]\nrefresh-every = '6h'").unwrap();
    let registry = settings.registry("Cursor-Extensions").unwrap();
    assert_eq!((registry.kind, registry.refresh_every), (Kind::OpenVsx, Duration::from_hours(6)));
    assert!(registry.url.is_some());
}

#[test]
#[cfg(unix)]
fn a_path_is_relative_to_the_file() {
    let url = parse(OWN).unwrap().registry("zeta").unwrap().url.clone();
    assert_eq!(url.as_deref(), Some("/etc/amux/z.jsonl"));
}

#[test]
fn an_unknown_key_names_its_line_and_the_nearest_key() {
    let message = refusal("\n[registries.npm]\nrefresh-evry = '6h'");
    assert!(message.contains("line 3"), "{message}");
    assert!(message.contains("did you mean 'refresh-every'?"), "{message}");
}

#[test]
fn incomplete_registries_are_refused() {
    assert!(refusal("[registries.x]\nurl = 'http://x'").contains("`kind` is missing"));
    assert!(refusal("[registries.x]\nkind = 'mcp'").contains("`url` is missing"));
    assert!(refusal("[registries.x]\nkind = 'mcp'\nurl = 'x.org'").contains("not an http"));
    assert!(refusal("[registries.npm]\nrequests-per-second = 0").contains("must be from"));
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let saved = format!("\u{feff}{OWN}\n[agents.Codex]\nplugins = false\n").replace('\n', "\r\n");
    assert_eq!(names(&saved), names(OWN));
    assert!(!parse(&saved).unwrap().agent(Agent::Codex).plugins);
}

#[test]
fn the_ranking_model_is_a_name_a_folder_or_off() {
    let model = |text| parse(text).unwrap().ranking_model.map(|it| (it.source, it.folder));
    let default = PathBuf::from("/data/models/Xenova--all-MiniLM-L6-v2");
    assert_eq!(model(""), Some((ModelSource::Default, default.clone())));
    assert_eq!(model("default-registries = false"), Some((ModelSource::Nowhere, default)));
    assert_eq!(
        model("server = 'http://a'"),
        Some((ModelSource::Server, "/data/models/server".into()))
    );
    assert_eq!(
        model("ranking-model = 'a/b'"),
        Some((ModelSource::Named, "/data/models/a--b".into()))
    );
    assert_eq!(model("ranking-model = './m'"), Some((ModelSource::Nowhere, "/etc/amux/m".into())));
    assert_eq!(model("ranking-model = false"), None);
    assert!(refusal("ranking-model = 'a/../b'").contains("neither a folder nor a name"));
    assert!(refusal("ranking-model = 3").contains("a folder or `false`"));
}

#[test]
fn public_counts_go_only_with_the_public_registry() {
    let sources = |text| {
        let registry = parse(text).unwrap().registry("mcp-registry").unwrap().clone();
        (registry.downloads_url.is_some(), registry.stars_url.is_some())
    };
    assert_eq!(sources("[registries.mcp-registry]\nrefresh-every = '1h'"), (true, true));
    assert_eq!(sources("[registries.mcp-registry]\nurl = 'http://127.0.0.1:1'"), (false, false));
}
