//! Addresses as people copy them from a browser, and archives as they make them.

use std::io::Write;
use std::process::Command;

use amux_testkit::{Fault, Protocol, Reply, Repository, Server};

use super::{skill, snapshot, with_git};
use crate::sandbox::{Ran, Sandbox};

#[test]
fn a_page_leads_to_its_ref_and_folder_whatever_slashes_the_ref_has() {
    let sandbox = with_git(&["pi"]);
    let repository = Repository::new(sandbox.path("hub/acme/tools"));
    skill(&sandbox, "hub/acme/tools/skills/old");
    repository.commit(&[("README.md", "# Tools\n## Getting started\n")]);
    repository.git(&["switch", "--create", "feature/a/b"]);
    skill(&sandbox, "hub/acme/tools/skills/new");
    let commit = repository.commit(&[("skills/new/scripts/run.py", "")]);
    repository.git(&["tag", "tools/v2"]);
    repository.git(&["update-ref", "refs/pull/7/head", &commit]);
    repository.git(&["switch", "main"]);

    let address = |page: &str| format!("https://github.com/acme/tools{page}");
    for (page, expected) in [
        ("?tab=readme-ov-file#readme", "old"),
        ("#getting-started", "old"),
        ("/blob/main/README.md", "old"),
        ("/tree/feature/a/b", "new old"),
        ("/tree/feature/a/b/skills/new", "new"),
        ("/blob/feature/a/b/skills/new/SKILL.md#L2", "new"),
        ("/raw/refs/heads/feature/a/b/skills/new/SKILL.md", "new"),
        ("/blob/feature/a/b/skills/new/scripts/run.py", "new"),
        ("/releases/tag/tools/v2", "new old"),
        ("/pull/7/files", "new old"),
        (&format!("/commit/{commit}"), "new old"),
    ] {
        let found = sandbox.json(&["discover", &address(page)]);
        let skills = found[0]["skills"].as_array().unwrap().iter();
        let names: Vec<_> = skills.map(|it| it["name"].as_str().unwrap()).collect();
        assert_eq!(names.join(" "), expected, "{page}");
    }
    sandbox.run(&["discover", &address("#mistyped")]).failed(10, "mistyped");
    let installed =
        sandbox.json(&["install", "pi", &address("/tree/feature/a/b/skills/new"), "-y"]);
    assert_eq!(installed["origin"], address("#feature/a/b:skills/new"));
}

/// Packs `paths` of the folder `work` into `archive`, with tar's `options`.
fn tar(sandbox: &Sandbox, archive: &str, options: &str, paths: &[&str]) {
    let mut tar = Command::new("tar");
    tar.current_dir(sandbox.path("work")).arg(options).arg(sandbox.path(archive));
    Ran::of(tar.args(paths)).succeeded();
}

#[test]
fn an_archive_of_one_skill_is_that_skill_however_it_is_wrapped() {
    let sandbox = with_git(&["pi"]);
    skill(&sandbox, "work/Downloads/ai/pdf");
    for litter in [".DS_Store", "__MACOSX/._ai", "Downloads/ai/pdf/._SKILL.md"] {
        sandbox.write(&format!("work/{litter}"), "");
    }
    fs_err::create_dir(sandbox.path("work/.venv")).unwrap();
    fs_err::os::unix::fs::symlink("/usr/bin/python3", sandbox.path("work/.venv/python")).unwrap();
    tar(&sandbox, "bare.skill", "-czf", &["-C", "Downloads/ai/pdf", "."]);
    tar(&sandbox, "wrapped.tar", "-cf", &[".DS_Store", "-C", "Downloads/ai", "pdf"]);
    tar(&sandbox, "nested.tar.gz", "-czf", &["."]);
    let mut zip = zip::ZipWriter::new(fs_err::File::create(sandbox.path("windows.zip")).unwrap());
    for name in [r"My Skills\pdf\SKILL.md", r"My Skills\desktop.ini"] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(b"---\nname: pdf\ndescription: Does.\n---\n").unwrap();
    }
    zip.finish().unwrap();
    for archive in ["../windows.zip", "../bare.skill", "../wrapped.tar", "../nested.tar.gz"] {
        for verb in [&["install", "pi"][..], &["add"]] {
            sandbox.json(&[verb, &[archive, "-y"]].concat());
            let files = snapshot(&sandbox.path("home/.pi/agent/skills/pdf"));
            assert_eq!(files.len(), 2, "its text and its receipt: {files:?}");
            sandbox.json(&["update", "pi", "pdf"]);
            sandbox.json(&["uninstall", "pi", "pdf", "-y"]);
        }
    }
}

#[test]
fn each_skill_of_an_archive_is_picked_and_updated_from_there() {
    let sandbox = with_git(&["pi"]);
    for name in ["pdf", "sheets"] {
        skill(&sandbox, &format!("work/{name}"));
    }
    tar(&sandbox, "office.tgz", "-czf", &["."]);
    let origin = sandbox.json(&["add", "../office.tgz", "-p", "pdf", "-y"])["origin"].clone();
    sandbox.write("work/pdf/more.md", "More.");
    tar(&sandbox, "office.tgz", "-czf", &["."]);
    sandbox.json(&["update", "pi", "pdf"]);
    assert!(sandbox.path("home/.pi/agent/skills/pdf/more.md").exists());
    let again = sandbox.run(&["install", "pi", origin.as_str().unwrap(), "-y"]).succeeded();
    assert!(again.stdout.contains("already installed"), "{again:?}");

    let site = Server::start(Protocol::of("skills-index"), []);
    let bytes = fs_err::read(sandbox.path("office.tgz")).unwrap();
    site.fail(Fault::reply(Reply::bytes("application/gzip", bytes)).on("/office.tgz"));
    let url = format!("{}/office.tgz", site.root());
    assert_eq!(
        sandbox.json(&["add", &url, "-p", "sheets", "-y"])["origin"],
        format!("{url}#:sheets")
    );
    sandbox.json(&["update", "pi", "sheets"]);
    sandbox.json(&["install", "pi", &url, "-y"]);
    assert!(sandbox.path("home/.pi/agent/skills/office-sheets/SKILL.md").exists());
}

#[test]
fn a_marketplace_in_an_archive_offers_what_its_entries_pick() {
    let sandbox = with_git(&["claude"]);
    for name in ["pdf", "art"] {
        skill(&sandbox, &format!("work/shop-main/skills/{name}"));
    }
    let office = r#"{"name": "office", "source": "./", "skills": ["./skills/pdf"]}"#;
    let marketplace = format!(r#"{{"name": "shop", "plugins": [{office}]}}"#);
    sandbox.write("work/shop-main/.claude-plugin/marketplace.json", marketplace);
    tar(&sandbox, "shop.tgz", "-czf", &["shop-main"]);
    let site = Server::start(Protocol::of("skills-index"), []);
    let bytes = fs_err::read(sandbox.path("shop.tgz")).unwrap();
    site.fail(Fault::reply(Reply::bytes("application/gzip", bytes)).on("/shop.tgz"));
    for source in ["../shop.tgz", &format!("{}/shop.tgz", site.root())] {
        let origin = sandbox.json(&["add", source, "-y"])["origin"].clone();
        let skills = snapshot(&sandbox.path("home/.claude/skills/office.plugin/skills"));
        assert_eq!(skills.len(), 1, "{skills:?}");
        sandbox.json(&["update", "claude", "office"]);
        sandbox.json(&["install", "claude", origin.as_str().unwrap(), "-y"]);
        sandbox.json(&["uninstall", "claude", "office", "-y"]);
    }
}
