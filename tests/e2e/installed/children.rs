//! How agents' commands are run, and what follows when they fail, lie or hang.

use std::io::Read;
use std::process::Command;

use super::{PI, REMOTE, npm_with, program, read, skill, with_agents};
use crate::sandbox::{Ran, Sandbox};

/// A sandbox whose Pi is `script`, and a folder `./tool` that Pi is to install.
fn with_pi(script: &str) -> Sandbox {
    let sandbox = with_agents(&[]);
    program(&sandbox, "pi", script);
    sandbox.write("project/tool/package.json", r#"{"name": "tool", "version": "1.0.0", "pi": {}}"#);
    sandbox
}

const INSTALL: &[&str] = &["install", "pi", "./tool", "-y"];

#[test]
fn a_scoped_name_with_a_version_is_one_argument() {
    let sandbox = with_pi(PI);
    let _npm = npm_with(&sandbox, &["@acme/tool"]);
    sandbox.run(&["install", "pi", "@acme/tool@1.2.1", "-y"]).failed(10, "has no version '1.2.1'");
    let plugin = sandbox.json(&["install", "pi", "@acme/tool@1.2.0", "-y"]);
    assert_eq!(
        [&plugin["pluginId"], &plugin["name"], &plugin["version"]],
        ["@acme/tool", "tool", "1.2.0"]
    );
    assert_eq!(read(&sandbox, "home/calls"), "install npm:@acme/tool@1.2.0 --no-approve\n");
}

#[test]
fn a_failure_shows_the_agents_own_words() {
    let sandbox = with_pi("echo 'the disk is on fire' >&2; exit 3");
    sandbox.run(INSTALL).failed(10, "exited with 3: the disk is on fire");
}

#[test]
fn exit_0_proves_nothing() {
    with_pi("echo Done").run(INSTALL).failed(10, "but tool is not installed. It said: Done");

    let sandbox = with_pi(&PI.replace(r"\1", "1.9.0"));
    let _npm = npm_with(&sandbox, &["tool"]);
    sandbox.run(&["install", "pi", "tool@1.2.0", "-y"]).failed(10, "is at 1.9.0 and not at 1.2.0");
    assert!(sandbox.ids(&["list", "pi"]).is_empty(), "the wrong version was left in place");

    sandbox.json(&["install", "pi", "tool@1.9.0", "-y"]);
    program(&sandbox, "pi", "true");
    sandbox.run(&["uninstall", "pi", "tool", "-y"]).failed(10, "is still installed");
}

#[test]
fn an_agent_gets_the_proxy_variables_and_no_input() {
    let sandbox = with_pi(r#"echo "<$(cat)> $HTTPS_PROXY $NO_PROXY"; exit 1"#);
    let mut amux = sandbox.command(INSTALL);
    amux.stdin(std::fs::File::open(sandbox.write("typed", "y")).unwrap());
    let seen = "<> http://127.0.0.1:2 127.0.0.1,localhost";
    Ran::of(amux.env("HTTPS_PROXY", "http://127.0.0.1:2")).failed(10, seen);
}

#[test]
fn a_timeout_ends_the_agent_with_all_that_it_started() {
    let sandbox = with_pi(r#"exec 3>"$HOME/pipe"; sleep 600 & sleep 600"#);
    sandbox.configure("[agents.pi]\ntimeout = '1s'");
    let pipe = sandbox.path("home/pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        move || fs_err::File::open(pipe).unwrap().read_to_end(&mut Vec::new())
    });
    let writer = fs_err::OpenOptions::new().write(true).open(pipe).unwrap();
    let failure = sandbox.run(&[INSTALL, &["--json"]].concat()).failed(11, "within 1s").json();
    assert_eq!(failure["error"]["recoverable"], true);
    // The pipe ends only once nobody has it open.
    drop(writer);
    reader.join().unwrap().unwrap();
}

#[test]
fn changes_to_one_agent_take_turns() {
    let guard = r#"mkdir "$HOME/busy" || touch "$HOME/met"; sleep 0.1; rmdir "$HOME/busy"; exit 1"#;
    let sandbox = with_pi(guard);
    std::thread::scope(|scope| {
        for number in 0..4 {
            let (sandbox, name) = (&sandbox, format!("server-{number}"));
            let folder = skill(sandbox, &format!("skill-{number}"), "1.0.0");
            scope.spawn(move || sandbox.run(INSTALL).failed(10, "exited with 1"));
            scope.spawn(move || sandbox.json(&["install", "pi", REMOTE, "--name", &name, "-y"]));
            scope.spawn(move || sandbox.json(&["install", "pi", &folder, "-y"]));
        }
    });
    assert!(!sandbox.path("home/met").exists());
    assert_eq!(sandbox.ids(&["list", "pi"]).len(), 8);
}

/// Each waits for the other, so one after the other they would time out.
#[test]
fn agents_are_asked_side_by_side() {
    let sandbox = with_agents(&[]);
    for (agent, other) in [("codex", "copilot"), ("copilot", "codex")] {
        let wait = format!(r#"until [ -e "$HOME/{other}" ]; do sleep 0.01; done"#);
        program(&sandbox, agent, &format!(r#"touch "$HOME/{agent}"; {wait}; echo plugin"#));
    }
    skill(&sandbox, "home/.agents/skills/shared", "1.0.0");
    assert_eq!(sandbox.ids(&["list"]), ["shared", "shared"]);
}

#[test]
fn ctrl_c_ends_the_agent_and_leaves_no_file_behind() {
    let sandbox = with_pi(r#"[ "$1" = install ] && kill -INT $PPID && sleep 600"#);
    assert_eq!(sandbox.run(INSTALL).code, 130);
    assert_eq!(fs_err::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
    assert!(!sandbox.path("home/.pi/agent/.amux/journal").exists());
}
