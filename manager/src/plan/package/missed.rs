//! What an agent will not get of a package.

use std::borrow::Borrow;
use std::collections::HashSet;

use amux_model::plain_line;
use amux_package::{Layout, Package};

/// How many names of one kind are spelled out.
const MAX_NAMES: usize = 8;

/// The components of `whole` that are not among those `given`.
pub(super) fn missed(
    whole: &Package,
    given: &Package,
    refusals: &[(String, String)],
) -> Vec<String> {
    let given = given.components();
    let kinds =
        whole.components().into_iter().filter(|(kind, _)| !matches!(*kind, "skills" | "servers"));
    let kinds = kinds.filter_map(|(kind, mut names)| {
        let has = given.iter().find(|(given, _)| *given == kind);
        let mut seen: HashSet<_> = has.into_iter().flat_map(|(_, names)| names.clone()).collect();
        // An agent's own manifest may have its own version of them, under other names.
        let is_own_version = !seen.is_empty() && !seen.iter().all(|name| names.contains(name));
        names.retain(|name| !is_own_version && seen.insert(name));
        (!names.is_empty()).then(|| format!("{kind}: {}", some_names(&names)))
    });
    let servers = refusals.iter().map(|(name, why)| format!("the server {name}: {why}"));
    servers.chain(kinds).map(|line| plain_line(&line)).collect()
}

/// The first few of `names`, and how many more there are.
pub(super) fn some_names(names: &[impl Borrow<str>]) -> String {
    match names.split_at_checked(MAX_NAMES) {
        Some((first, more @ [_, ..])) => format!("{} and {} more", first.join(", "), more.len()),
        _ => names.join(", "),
    }
}

/// What to say if `package` follows the standard, and has its servers where that does not look.
pub(super) fn misplaced_servers(package: &Package) -> Option<String> {
    let is_misplaced = package.manifests.iter().any(|it| it.layout == Layout::AgentPlugins)
        && package.servers.is_empty()
        && package.root.join(".mcp.json").exists();
    let remark = "will not get the servers in .mcp.json, since the standard reads only mcp.json";
    is_misplaced.then(|| remark.to_owned())
}
