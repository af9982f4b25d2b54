//! npm details and tokens against a real Verdaccio, which `.ci/steps/verdaccio` starts and fills.

use serde_json::json;

use super::rig::rows;
use crate::sandbox::{Ran, Sandbox};

const REGISTRY: &str = "[registries.npm]\nrequests-per-second = 1000\n";

fn variable(name: &str) -> String {
    std::env::var(name).expect("`.ci/steps/verdaccio` sets it")
}

/// A home whose `.npmrc` names Verdaccio, with these credentials for it.
fn sandbox(settings: &str, credentials: &[&str]) -> Sandbox {
    let (sandbox, root) =
        (Sandbox::new(&format!("{REGISTRY}{settings}")), variable("VERDACCIO_URL"));
    let place = root.trim_start_matches("http:");
    let lines: Vec<_> = credentials.iter().map(|line| format!("{place}/:{line}\n")).collect();
    sandbox.write("home/.npmrc", format!("registry={root}\n{}", lines.concat()));
    sandbox
}

#[test]
#[ignore = "needs Verdaccio"]
fn info_shows_what_was_published() {
    let detail = sandbox("", &[]).json(&["info", "opencode-lens"]);
    assert_eq!(detail["versions"], json!(["1.10.0", "1.9.0"]));
    assert!(detail["readme"].as_str().unwrap().contains("# opencode-lens"), "{detail:#}");
    assert!(detail["changelog"].as_str().unwrap().contains("1.10.0"), "{detail:#}");
    assert_eq!(detail["dependencies"], json!(["left-pad"]));
    assert_eq!(detail["agentMinVersions"], json!({"opencode": "0.5.0"}));
    assert_eq!(detail["deprecated"], "Use another lens");
}

#[test]
#[ignore = "needs Verdaccio"]
fn a_private_package_takes_any_of_npms_credentials() {
    let token = format!("_authToken={}", variable("VERDACCIO_TOKEN"));
    let password = ["username=ada", "_password=bG92ZWxhY2U="];
    for credentials in [&[token.as_str()][..], &["_auth=YWRhOmxvdmVsYWNl"], &password] {
        let detail = sandbox("", credentials).json(&["info", "@acme/notes"]);
        assert!(detail["changelog"].is_string(), "{credentials:?}: {detail:#}");
    }
    let named = sandbox("token-env = 'TOKEN'", &[]);
    let mut info = named.command(&["info", "@acme/notes"]);
    Ran::of(info.env("TOKEN", variable("VERDACCIO_TOKEN"))).succeeded();
    for credentials in [&[][..], &["_authToken=wrong"]] {
        sandbox("", credentials).run(&["info", "@acme/notes"]).failed(10, "401");
    }
}

#[test]
#[ignore = "needs Verdaccio"]
fn a_crawl_finds_the_plugins_that_its_token_may_see() {
    let token = format!("_authToken={}", variable("VERDACCIO_TOKEN"));
    let cases =
        [(&[token.as_str()][..], &["@acme/notes", "opencode-lens"][..]), (&[], &["opencode-lens"])];
    for (credentials, expected) in cases {
        let sandbox = sandbox("", credentials);
        sandbox.run(&["refresh"]).succeeded();
        assert_eq!(rows(&sandbox).into_keys().collect::<Vec<_>>(), expected);
        assert_eq!(sandbox.json(&["status"])["registries"][0]["state"], "partial");
    }
}
