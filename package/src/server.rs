//! The MCP servers of a package, and the placeholders in them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use url::{Host, Url};

/// What stands for the package's folder.
pub const ROOT: &str = "${PLUGIN_ROOT}";
/// What stands for the folder where the package keeps its data.
pub const DATA: &str = "${PLUGIN_DATA}";
const SCRIPT_ENDINGS: &[&str] = &[".js", ".mjs", ".cjs", ".ts", ".py", ".sh"];

/// An MCP server that a package declares.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Server {
    /// Its name inside the package.
    pub name: String,
    /// How to reach it.
    #[serde(flatten)]
    pub transport: Transport,
    /// Whether a `${NAME}` in it is the user's environment variable. In the standard it is text.
    #[serde(skip)]
    pub reads_environment: bool,
    /// The entry as written, with the fields that only its own agent knows.
    #[serde(skip)]
    pub written: Value,
}

/// How to reach a server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Transport {
    /// A program to start.
    Stdio(Program),
    /// An address that speaks Streamable HTTP.
    StreamableHttp(Endpoint),
    /// An address that speaks the older HTTP with server-sent events.
    Sse(Endpoint),
}

/// A server's program. Whatever its layout calls them, the placeholders are [`ROOT`] and [`DATA`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Program {
    /// A name on `PATH`, or a path.
    pub command: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// Its environment, on top of the agent's.
    pub env: BTreeMap<String, String>,
    /// The folder to start in, or nothing for the agent's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}

/// A server's address.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Endpoint {
    /// Where it is.
    pub url: String,
    /// What to send with each request.
    pub headers: BTreeMap<String, String>,
}

impl Server {
    /// Checks that a program or a script which the package in `root` should bring is there.
    pub fn check_program(&self, root: &Path) -> Result<(), String> {
        let Transport::Stdio(Program { command, args, .. }) = &self.transport else {
            return Ok(());
        };
        let in_root = |word| str::strip_prefix(word, ROOT)?.strip_prefix('/');
        let is_script = |path: &&str| SCRIPT_ENDINGS.iter().any(|ending| path.ends_with(ending));
        let scripts = args.iter().filter_map(|arg| in_root(arg)).filter(is_script);
        let mut needed = command.strip_prefix("./").or(in_root(command)).into_iter().chain(scripts);
        match needed.find(|inside| !root.join(inside).exists()) {
            Some(missing) => Err(format!("{missing} is not in the package")),
            None => Ok(()),
        }
    }
}

impl Transport {
    /// Its name in the standard.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Stdio(_) => "stdio",
            Self::StreamableHttp(_) => "streamable-http",
            Self::Sse(_) => "sse",
        }
    }
}

impl Program {
    /// The program as it starts from a package in `root` that keeps its data in `data`.
    #[must_use]
    pub fn resolved(&self, root: &Path, data: &Path) -> Self {
        let expanded = |text: &String| expand(text, root, data);
        let mut env: BTreeMap<_, _> =
            self.env.iter().map(|(name, value)| (name.clone(), expanded(value))).collect();
        env.insert("PLUGIN_ROOT".to_owned(), root.to_string_lossy().into_owned());
        env.insert("PLUGIN_DATA".to_owned(), data.to_string_lossy().into_owned());
        Self {
            command: match self.command.strip_prefix("./") {
                Some(inside) => format!("{}/{inside}", root.display()),
                None => expanded(&self.command),
            },
            args: self.args.iter().map(expanded).collect(),
            env,
            cwd: self.cwd.as_ref().map(expanded),
        }
    }
}

/// Replaces [`ROOT`] and [`DATA`] in one pass: what is put in is never looked at again.
pub fn expand(text: &str, root: &Path, data: &Path) -> String {
    let data = data.to_string_lossy();
    let between_roots: Vec<_> = text.split(ROOT).map(|part| part.replace(DATA, &data)).collect();
    between_roots.join(&root.to_string_lossy())
}

/// Whether a server at `url` is on this machine, so that plain HTTP exposes nothing.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
