//! Git addresses and `.npmrc` files: no password is left in what gets shown.
#![no_main]

use amux_fetch::git::{expand, parse_source};
use amux_fetch::npmrc::NpmSettings;
use amux_fuzz::write;
use amux_model::secret::without_login;
use amux_package::repository_url;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = parse_source(text);
    assert_eq!(expand(&expand(text)), expand(text));
    let shown = without_login(text);
    assert_eq!(without_login(&shown), shown);
    if let Some((scheme, _)) =
        shown.split_once("://").filter(|(_, rest)| !rest.starts_with(['/', '\\']))
        && scheme.chars().all(|c| c.is_ascii_alphabetic() || c == '+')
        && let Ok(url) = url::Url::parse(&shown)
    {
        assert!(url.password().is_none() || shown.contains(char::is_control), "{shown}");
    }
    if let Some(url) = repository_url(text) {
        assert!(!url.starts_with(['-', '/', '.']) && !url.starts_with("file:"), "{url}");
    }

    let project = tempfile::tempdir().unwrap();
    write(project.path(), ".npmrc", text);
    if let Ok(npm) = NpmSettings::read([("HOME", project.path())]) {
        for root in npm.scopes().map(|(_, root)| root).chain([npm.registry()]) {
            assert!(root.password().is_none() && root.path().ends_with('/'), "{root}");
        }
    }
});
