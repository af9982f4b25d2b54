//! Input past a limit is refused by a process that has little memory and time.
#![cfg(target_os = "linux")]

use std::io::Write;

use super::{package, snapshot, through, with_agents};
use crate::sandbox::{Ran, Sandbox};

/// `amux ARGS`, with 256 MiB of data and 30 s of processor time.
fn capped(sandbox: &Sandbox, args: &str) -> Ran {
    let line = format!("ulimit -d 262144 && ulimit -t 30 && exec \"$AMUX\" {args}");
    Ran::of(through(sandbox, "/bin/sh", &["-c", &line]).env("TMPDIR", sandbox.path("project")))
}

/// A file of 8 GiB that takes no room.
fn vast(sandbox: &Sandbox, path: &str) {
    fs_err::File::create(sandbox.write(path, "")).unwrap().set_len(8 << 30).unwrap();
}

#[test]
fn vast_or_deep_files_are_refused() {
    for file in [
        "plugin.json",
        ".claude-plugin/plugin.json",
        "openclaw.plugin.json",
        "marketplace.json",
        ".mcp.json",
        "SKILL.md",
    ] {
        let sandbox = with_agents(&[]);
        vast(&sandbox, &format!("vast/{file}"));
        capped(&sandbox, "discover ../vast").failed(2, "it is larger than");
        if file != "SKILL.md" {
            sandbox.write(&format!("deep/{file}"), format!("{{\"a\":{}", "[".repeat(200_000)));
            capped(&sandbox, "validate ../deep").failed(2, "nested more than 127 levels");
        }
    }
}

#[test]
fn front_matter_that_multiplies_or_nests_costs_a_warning() {
    let sandbox = with_agents(&[]);
    let level = |n: usize| format!("a{}: &a{} [{}]\n", n + 1, n + 1, format!("*a{n},").repeat(9));
    let aliases = format!("a0: &a0 x\n{}", (0..30).map(level).collect::<Vec<_>>().concat());
    for yaml in [aliases, format!("a: {}\n", "[".repeat(60_000))] {
        sandbox.write("odd/SKILL.md", format!("---\nname: odd\ndescription: Does.\n{yaml}---\n"));
        let ran = capped(&sandbox, "validate ../odd").succeeded();
        assert!(ran.stderr.contains("not valid YAML"), "{ran:#?}");
    }
}

#[test]
fn a_copy_or_an_archive_past_a_limit_writes_nothing() {
    let sandbox = with_agents(&["claude"]);
    package(&sandbox, "vast", "demo", "1.0.0");
    vast(&sandbox, "vast/model.bin");
    capped(&sandbox, "add ../vast").failed(2, "more than 1024 MiB");

    let deep = "a/".repeat(40) + "SKILL.md";
    for (name, cause) in [("../../home/SKILL.md", "leads outside"), (&deep, "32 folders deep")] {
        let file = fs_err::File::create(sandbox.path("odd.zip")).unwrap();
        let mut zip = zip::ZipWriter::new(file);
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(b"text").and_then(|()| Ok(zip.finish()?)).unwrap();
        capped(&sandbox, "add ../odd.zip").failed(10, cause);
    }
    vast(&sandbox, "vast.zip");
    capped(&sandbox, "add ../vast.zip").failed(10, "256 MiB");
    assert!(["home", "project"].iter().all(|at| snapshot(&sandbox.path(at)).is_empty()));
}
