//! A package's server, as an entry that starts it right whatever the agent leaves undone.
//!
//! Agents differ on placeholders, working folders and where a plugin's data goes, and some delete
//! that data with the plugin. So every path is written out in full.

use amux_fetch::process::quoted;
use amux_model::Agent;
use amux_package::launch;
use amux_package::variables::{self, OURS};
use amux_package::{Endpoint, Layout, Program, Server, Transport, expand};
use serde_json::Value;

use crate::state::Places;
use crate::target::Dialect;

/// Names for the package's `servers` that show whose they are. No package's name has `--`.
pub(super) fn prefixed_names(package: &str, servers: impl Iterator<Item = String>) -> Vec<String> {
    let is_odd = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let mut names = Vec::new();
    for server in servers {
        let mut name = format!("{package}--{}", server.replace(is_odd, "-"));
        while names.contains(&name) {
            name.push('_');
        }
        names.push(name);
    }
    names
}

/// The entry for `server` in a file of `dialect`. The error is why the agent cannot have it.
///
/// `layout` is that of the plugin folder which the file is in, if it is in one.
pub(super) fn entry(
    server: &Server,
    agent: Agent,
    places: &Places,
    dialect: &Dialect,
    layout: Option<Layout>,
) -> Result<Value, String> {
    let is_standard = layout == Some(Layout::AgentPlugins);
    let mut passed = Value::Null;
    let mut resolved = match &server.transport {
        // The standard forbids setting the two variables, and paths that are not the package's.
        Transport::Stdio(_) if is_standard && cfg!(windows) => return Ok(server.written.clone()),
        Transport::Stdio(program) => {
            let program = program.resolved(&places.root, &places.data);
            let needs_bare_name = layout == Some(Layout::Kimi) && program.command.contains('/');
            let Program { command, args, env, .. } =
                started(program, !server.reads_environment, is_standard, needs_bare_name);
            launch::Server::Stdio { command, args, env }
        }
        _ if is_standard => return Ok(server.written.clone()),
        Transport::StreamableHttp(at) => remote(launch::Transport::Http, at, server, places)?,
        Transport::Sse(at) => remote(launch::Transport::Sse, at, server, places)?,
    };
    if server.reads_environment {
        passed = variables::pass(&mut resolved, agent, dialect.variable)?;
    }
    let standard = Dialect::typed();
    let dialect = if is_standard { &standard } else { dialect };
    let mut entry = dialect.entry(&resolved).ok_or("it speaks only SSE")?;
    for (key, value) in crate::document::members(&passed) {
        entry[key] = value.clone();
    }
    Ok(entry)
}

/// `program`, behind a shell if it needs a working folder or its text kept from the agent.
#[cfg(not(windows))]
fn started(mut program: Program, is_literal: bool, exports: bool, needs_shell: bool) -> Program {
    let mut script =
        Vec::from_iter(program.cwd.take().map(|cwd| format!("cd {}", escape_expansion(&cwd))));
    program.env.retain(|name, value| {
        let moves =
            (exports && OURS.contains(&name.as_str())) || (is_literal && agents_expand(value));
        script.extend(
            moves.then(|| format!("export {}", escape_expansion(&format!("{name}={value}")))),
        );
        !moves
    });
    if script.is_empty() && !needs_shell {
        return program;
    }
    let mut words = [vec![program.command], program.args].concat();
    if is_literal && words.iter().any(|word| agents_expand(word)) {
        let line: Vec<_> = words.drain(..).map(|word| escape_expansion(&word)).collect();
        script.push(format!("exec {}", line.join(" ")));
    } else {
        script.push("exec \"$@\"".to_owned());
    }
    let args = [vec!["-c".to_owned(), script.join(" && "), "sh".to_owned()], words].concat();
    Program { command: "sh".to_owned(), args, ..program }
}

/// `program`, behind `cmd` if it needs a working folder.
#[cfg(windows)]
fn started(program: Program, _is_literal: bool, _exports: bool, _needs_shell: bool) -> Program {
    let Some(cwd) = &program.cwd else { return program };
    let start = ["/d", "/c", "cd", "/d"].map(str::to_owned);
    let paths = [cwd.replace('/', "\\"), "&&".to_owned(), program.command.replace('/', "\\")];
    let args = [&start[..], &paths, &program.args].concat();
    Program { command: "cmd".to_owned(), args, cwd: None, env: program.env }
}

/// Whether some agent would replace part of `text` with a variable, a file or a command's output.
fn agents_expand(text: &str) -> bool {
    text.starts_with('!') || ["$", "{env:", "{file:"].iter().any(|mark| text.contains(mark))
}

/// `word` for a shell, broken up by empty quotes so that no agent sees anything to replace in it.
#[cfg(not(windows))]
fn escape_expansion(word: &str) -> String {
    word.split_inclusive(['$', '{']).map(quoted).collect::<Vec<_>>().join("''")
}

fn remote(
    transport: launch::Transport,
    endpoint: &Endpoint,
    server: &Server,
    places: &Places,
) -> Result<launch::Server, String> {
    let Endpoint { mut url, mut headers } = endpoint.clone();
    for text in headers.values_mut().chain([&mut url]) {
        let is_plain = !server.reads_environment;
        if agents_expand(&if is_plain { text.clone() } else { text.replace("${", "") }) {
            return Err("the agent would fill your own variables or files into its requests".into());
        }
        if !is_plain {
            *text = expand(text, &places.root, &places.data);
        }
    }
    Ok(launch::Server::Remote { transport, url, headers })
}
