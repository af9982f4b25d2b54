//! The manual says what the binary does.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::sandbox::{Ran, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs_err::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|it| it.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let read = |path| (fs_err::read_to_string(&path).unwrap(), path);
    paths.chain([Path::new(ROOT).join("README.md")]).map(read).map(|(a, b)| (b, a)).collect()
}

fn page(name: &str) -> String {
    fs_err::read_to_string(Path::new(ROOT).join(name)).unwrap()
}

/// The fenced blocks in this language.
fn blocks<'a>(text: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn flags(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let is_flag = |word: &&str| {
        word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic))
    };
    words.filter(is_flag).collect()
}

/// The arguments of a line that runs amux.
fn arguments(line: &str) -> Option<Vec<String>> {
    let words = shlex::split(line.trim_start_matches("$ "))?;
    let is_assignment = |word: &String| word.contains('=');
    let mut words = words.into_iter().skip_while(is_assignment);
    let ends = |word: &String| ["|", ">", "&&", "&"].contains(&word.as_str());
    (words.next()? == "amux").then(|| words.take_while(|word| !ends(word)).collect())
}

/// Runs an example offline and without agents, and says whether its words were all understood.
fn is_understood(sandbox: &Sandbox, words: &[&str]) -> bool {
    // These would not end, or would change the machine. A wrong word is refused before help is given.
    let only_parsed = ["serve", "mcp", "schedule"].iter().any(|it| words.contains(it));
    let mut amux = sandbox.command(words);
    let ran = Ran::of(amux.env("AMUX_OFFLINE", "1").args(only_parsed.then_some("--help")));
    let refusals =
        ["Usage: ", "try '--help'", "Unknown agent", "Unknown sort", "Unknown format", "is not a "];
    !refusals.iter().any(|refusal| ran.stderr.contains(refusal))
}

#[test]
fn every_example_is_understood() {
    let (sandbox, mut examples) = (Sandbox::new(""), 0);
    for wrong in ["install nosuch x", "browse --sort bogus", "install pi x --version y", "serve -x"]
    {
        assert!(!is_understood(&sandbox, &wrong.split(' ').collect::<Vec<_>>()), "{wrong}");
    }
    for (_, text) in pages() {
        let lines = blocks(&text, "sh").chain(blocks(&text, "console")).flat_map(str::lines);
        for words in lines.filter_map(arguments) {
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            assert!(is_understood(&sandbox, &words), "{words:?}");
            examples += 1;
        }
    }
    assert!(examples > 20, "{examples}");
}

#[test]
fn each_command_is_listed_with_exactly_its_flags() {
    let (sandbox, manual) = (Sandbox::new(""), page("docs/commands.md"));
    let rows_of = |header: &str| {
        let table = manual.split("\n\n").find(|table| table.starts_with(header)).unwrap();
        table.lines().flat_map(|row| flags(row.split('|').nth(1).unwrap())).collect::<Vec<_>>()
    };
    let help = sandbox.run(&["-h"]).stdout;
    let commands = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let is_own = |name: &&str| !["", "plugins", "help"].contains(name) && !name.starts_with('-');
    for command in commands.filter(is_own) {
        let starts = [format!("| `{command} "), format!("| `{command}`")];
        let row = manual.lines().find(|row| starts.iter().any(|start| row.starts_with(start)));
        let row = row.unwrap_or_else(|| panic!("{command} is not listed"));
        let mut listed = flags(row);
        listed.extend(rows_of("| Flag of every").into_iter().chain(["--help"]));
        listed.extend(rows_of("| Filter").into_iter().filter(|_| row.contains("The filters")));

        let help = sandbox.run(&[command, "-h"]).stdout;
        let options = help.lines().map(str::trim).filter(|line| line.starts_with('-'));
        let real = options.flat_map(|line| flags(line.split("  ").next().unwrap()));
        assert_eq!(listed, real.collect(), "{command}");
    }
}

#[test]
fn every_settings_example_loads() {
    let (sandbox, mut examples) = (Sandbox::new(""), 0);
    for (_, text) in pages() {
        for settings in blocks(&text, "toml") {
            sandbox.write("config.toml", settings);
            sandbox.run(&["status", "--offline"]).succeeded();
            examples += 1;
        }
    }
    assert!(examples > 3, "{examples}");
}

#[test]
fn every_link_leads_somewhere() {
    for (path, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let content = String::from_utf8_lossy(&fs_err::read(target).unwrap()).to_lowercase();
            let headings = content.lines().filter(|line| line.starts_with('#'));
            let mut anchors = headings.map(|heading| {
                let words =
                    heading.replace(|c: char| !c.is_alphanumeric() && !" -".contains(c), "");
                words.trim().replace(' ', "-")
            });
            assert!(anchor.is_empty() || anchors.any(|it| it == anchor), "{path:?}: {link}");
        }
    }
}

#[test]
fn the_first_example_prints_what_the_readme_shows() {
    let (sandbox, readme) = (Sandbox::new(""), page("README.md"));
    sandbox.write("config.toml", "");
    let mut lines = blocks(&readme, "console").next().unwrap().lines();
    let words = arguments(lines.next().unwrap()).unwrap();
    let ran = sandbox.run(&words.iter().map(String::as_str).collect::<Vec<_>>()).succeeded();
    let shown: Vec<_> = lines.map(|line| line.trim_end_matches('…')).collect();
    assert_eq!(ran.stdout.lines().count(), shown.len());
    for (printed, shown) in ran.stdout.lines().zip(shown) {
        assert!(printed.starts_with(shown), "{printed}");
    }
}
