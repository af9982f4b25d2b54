//! A company's endpoint, with a marketplace in a git repository that asks for a password.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use amux_testkit::Repository;
use serde_json::json;

use super::serving::{Serving, eventually};
use crate::sandbox::{Ran, Sandbox};

/// `x-access-token:git-secret`.
const LOGIN: &str = "Authorization: Basic eC1hY2Nlc3MtdG9rZW46Z2l0LXNlY3JldA==";

/// Answers each request, given its path and whether it has the login, until the tests end.
fn host(answer: impl Fn(&str, bool) -> (String, Vec<u8>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let root = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
            let (status, body) = answer(path, head.iter().any(|line| line == LOGIN));
            let head = format!("HTTP/1.0 {status}\r\n\r\n");
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    root
}

/// Serves a marketplace by git's protocol of plain files, and gives its address.
fn private_marketplace(sandbox: &Sandbox) -> String {
    let repository = Repository::new(sandbox.path("market"));
    let manifest = json!({"name": "acme", "plugins": [{"name": "billing", "source": "./billing"}]});
    repository.commit(&[
        (".claude-plugin/marketplace.json", &manifest.to_string()),
        ("billing/README.md", "# Billing"),
        ("billing/skills/invoices/SKILL.md", "---\nname: invoices\ndescription: Bills\n---\n"),
    ]);
    repository.git(&["update-server-info"]);
    host(move |path, has_login| {
        match fs_err::read(
            repository.folder().join(".git").join(&path.split('?').next().unwrap()[1..]),
        ) {
            _ if !has_login => ("401 No\r\nWWW-Authenticate: Basic".into(), Vec::new()),
            Ok(content) => ("200 OK".into(), content),
            Err(_) => ("404 No".into(), Vec::new()),
        }
    })
}

fn settings(url: &str) -> String {
    format!("[registries.acme]\nkind = 'marketplace'\nurl = '{url}'\ntoken-env = 'GIT_TOKEN'")
}

#[test]
fn a_private_marketplace_reaches_a_laptop_and_its_token_does_not() {
    let office = Sandbox::new("");
    office.configure(&settings(&private_marketplace(&office)));
    let server = Serving::with(&office, &["-v"]);
    eventually(|| {
        server.get("/readyz").status == 200 || !server.events("refresh failed").is_empty()
    });
    assert_eq!(server.json("status")["listings"], 1, "{}", server.log());

    let laptop = Sandbox::new(&format!("server = '{}'", server.url()));
    eventually(|| laptop.ids(&["search", "invoices"]) == ["billing@acme"]);
    assert_eq!(laptop.json(&["info", "billing@acme"])["readme"], "# Billing");
    laptop.run(&["refresh"]).succeeded();
    let seen = laptop.run(&["export"]).succeeded().stdout + &server.log();
    assert!(!seen.contains("git-secret"), "{seen}");
}

#[test]
fn a_marketplace_token_does_not_follow_a_redirect() {
    let office = Sandbox::new("");
    let (sender, requests) = std::sync::mpsc::channel();
    let challenge = || ("401 No\r\nWWW-Authenticate: Basic".to_owned(), Vec::new());
    let tell = sender.clone();
    let elsewhere = host(move |_, has_login| {
        tell.send(("elsewhere", has_login)).unwrap();
        challenge()
    });
    let moved = host(move |path, has_login| {
        sender.send(("first", has_login)).unwrap();
        if has_login {
            (format!("302 Moved\r\nLocation: {elsewhere}{path}"), vec![])
        } else {
            challenge()
        }
    });
    office.configure(&settings(&moved));
    let mut refresh = office.command(&["refresh"]);
    refresh.env("GIT_TOKEN", "git-secret").env("PATH", std::env::var_os("PATH").unwrap());
    Ran::of(&mut refresh).failed(10, "git failed");
    let requests: Vec<_> = requests.try_iter().collect();
    assert!(
        requests.contains(&("first", true)) && !requests.contains(&("elsewhere", true)),
        "{requests:?}"
    );
}

#[cfg(unix)]
#[test]
fn a_laptop_without_a_copy_installs_what_the_page_shows() {
    use std::os::unix::fs::PermissionsExt;

    let office = Sandbox::new("");
    let marketplace = private_marketplace(&office);
    office.configure(&settings(&marketplace).replace("registries.acme", "registries.ours"));
    let server = Serving::with(&office, &[]);
    eventually(|| server.get("/readyz").status == 200);

    let laptop = Sandbox::new(&format!("server = '{}'", server.url()));
    let stand_in = laptop.write("bin/claude", "#!/bin/sh");
    fs_err::set_permissions(&stand_in, PermissionsExt::from_mode(0o755)).unwrap();
    let login = format!("[http]\nextraHeader = {LOGIN}");
    laptop.write("home/.gitconfig", login);
    let plan = |id| {
        let mut install = laptop.command(&["install", "claude", id, "--dry-run"]);
        let path = format!("{}:{}", laptop.path("bin").display(), std::env::var("PATH").unwrap());
        let ran = Ran::of(install.env("PATH", path)).succeeded();
        ran.stdout + &ran.stderr
    };
    for id in ["ours:billing@acme", "billing@acme"] {
        let plan = plan(id);
        assert!(plan.contains(&format!("marketplace add {marketplace}")), "{plan}");
        assert!(plan.contains("plugin install billing@acme"), "{plan}");
    }
    assert!(plan("other@elsewhere").contains("plugin install other@elsewhere"));
}
