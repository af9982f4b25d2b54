//! What a package holds, in a few lines.

use amux_model::plain_line;
use amux_package::{Package, Warning};

use crate::cli::output;

/// More warnings than this bury the result, so the rest wait for `-v`.
const MAX_WARNINGS: usize = 20;

/// Each kind of component, with the names of those that it has. Skills and servers are always there.
pub fn components(package: &Package) -> Vec<(&'static str, String)> {
    let servers = package.servers.iter().map(|s| format!("{} ({})", s.name, s.transport.name()));
    let mut kinds = vec![
        ("skills", output::joined(package.skills.iter().map(|skill| &skill.name))),
        ("servers", output::joined(servers)),
    ];
    for (kind, mut names) in package.components() {
        if !matches!(kind, "skills" | "servers") {
            names.dedup();
            kinds.push((kind, output::joined(names)));
        }
    }
    kinds
}

/// A line for each of `kinds`.
pub fn lines(kinds: Vec<(&str, String)>) -> String {
    let lines = kinds.into_iter().map(|(kind, names)| {
        let names = if names.is_empty() { "none".to_owned() } else { plain_line(&names) };
        format!("  {:8} {names}", format!("{kind}:"))
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Prints `warnings`, all of them or the first few.
pub fn warn(warnings: &[Warning], all: bool) {
    let shown = if all { warnings.len() } else { warnings.len().min(MAX_WARNINGS) };
    for warning in &warnings[..shown] {
        output::warn(plain_line(&warning.to_string()));
    }
    if shown < warnings.len() {
        let rest = output::count(warnings.len() - shown, "more warning", "more warnings");
        output::note(format_args!("{rest}; `-v` shows all"));
    }
}
