//! The public services' own behaviours, from the crawl to the installed files.
#![cfg(unix)]

mod behaviour;
mod branches;
mod clawhub;
mod counts;
mod gemini_releases;
mod hermes;
mod includes;
mod open_vsx;
mod outages;
mod sizes;
mod skills_sh;
mod slow;
mod unavailable;
mod yaml;

use amux_testkit::{Protocol, Repository, Server};

use crate::crawl::rig::with_git;
use crate::sandbox::Sandbox;
use crate::shell::script;

/// A sandbox with git, and with `agents` that only note their arguments in `home/calls`.
fn with_agents(agents: &[&str], settings: &str) -> Sandbox {
    let sandbox = with_git(settings);
    for agent in agents {
        let text = r#"[ "$1" = --help ] && echo plugin extensions || echo "$@" >>"$HOME/calls""#;
        script(&sandbox, &format!("bin/{agent}"), text);
    }
    sandbox
}

/// The settings of `server`, under the name of the built-in registry of its `kind`.
fn settings(kind: &str, server: &Server) -> String {
    server.settings(Protocol::of(kind).registry)
}

/// A repository that git fetches in place of `url`, with or without `.git`.
fn repository_at(sandbox: &Sandbox, url: &str) -> Repository {
    let name = url.rsplit('/').next().unwrap();
    let repository = Repository::new(sandbox.path(&format!("repositories/{name}")));
    let rule =
        format!("[url \"{}\"]\ninsteadOf = {url}\ninsteadOf = {url}.git\n", repository.url());
    sandbox.write("home/.gitconfig", read(sandbox, "home/.gitconfig") + &rule);
    repository
}

fn skill_text(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: Does things.\n---\n{body}\n")
}

/// A file's text; empty if there is none.
fn read(sandbox: &Sandbox, file: &str) -> String {
    fs_err::read_to_string(sandbox.path(file)).unwrap_or_default()
}
