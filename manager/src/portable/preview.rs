//! What the user is told before a package is installed.

use std::collections::{BTreeSet, HashSet};

use amux_fetch::process::quoted;
use amux_model::plain_line;
use amux_package::variables::references;
use amux_package::{Package, Transport};

/// How many names of one kind are spelled out.
const MAX_NAMES: usize = 8;

/// A line for each thing of `package` that runs or connects by itself.
pub(super) fn runs(package: &Package) -> Vec<String> {
    let servers = package.servers.iter().map(|server| {
        let (line, values) = match &server.transport {
            Transport::Stdio(program) => {
                let words = std::iter::once(&program.command).chain(&program.args);
                let env =
                    program.env.iter().map(|(name, value)| format!("{name}={}", quoted(value)));
                let line: Vec<_> = env.chain(words.map(|word| quoted(word))).collect();
                (format!("will run the server {}: {}", server.name, line.join(" ")), &program.env)
            }
            Transport::StreamableHttp(at) | Transport::Sse(at) => {
                (format!("will connect to the server {}: {}", server.name, at.url), &at.headers)
            }
        };
        let texts = values.values().chain([&line]).filter(|_| server.reads_environment);
        let read: BTreeSet<_> =
            texts.flat_map(|text| references(text)).map(|(_, name, _)| name).collect();
        match Vec::from_iter(read).join(", ") {
            read if read.is_empty() => line.clone(),
            read => format!("{line} (with your {read})"),
        }
    });
    let hooks =
        package.hooks.iter().map(|hook| format!("will run on {}: {}", hook.event, hook.action));
    let languages = (package.lsp_servers.iter())
        .map(|server| format!("will run the language server {}: {}", server.name, server.command));
    servers.chain(hooks).chain(languages).map(|line| plain_line(&line)).collect()
}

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
        let more = names.len().checked_sub(MAX_NAMES).filter(|more| *more > 0);
        let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
        names.truncate(MAX_NAMES);
        (!names.is_empty()).then(|| format!("{kind}: {}{more}", names.join(", ")))
    });
    let servers = refusals.iter().map(|(name, why)| format!("the server {name}: {why}"));
    servers.chain(kinds).map(|line| plain_line(&line)).collect()
}
