//! Chooses how to run an MCP server: one of its packages, or one of its remotes.
//!
//! The choice is pure: it reads no file and no variable, and starts nothing. A listing is a
//! stranger's text, so it may name a package and give that package arguments, but it cannot steer
//! the runner, open the host to a container, or make an agent send the user's variables away.

mod docker;
mod inputs;
mod name;
mod package;
mod remote;
mod template;
mod typed;

use std::collections::BTreeMap;

use amux_model::secret::{Secret, Text};
use amux_model::{Agent, Error, ErrorKind, Format, McpServer, Result, plain_line};

use inputs::Inputs;
pub use inputs::variable_name;
pub use name::config_name;

/// Why one way to run a server is not open.
type Refusal = String;

/// What the user and the machine bring to the choice.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    /// The values of `--env`. Names match in any letter case, with `-` for `_`.
    pub values: &'a BTreeMap<String, String>,
    /// Arguments for a package, which come after those of its listing.
    pub args: &'a [String],
    /// Headers for a remote, which take the place of their namesakes in its listing.
    pub headers: &'a BTreeMap<String, String>,
    /// The version that the user asks for, instead of the listed one.
    pub version: Option<&'a str>,
    /// Whether the machine has a program: `npx`, `uvx` or `docker`.
    pub has: &'a dyn Fn(&str) -> bool,
    /// Whether the agent speaks the older SSE transport.
    pub sse: bool,
}

impl Default for Choice<'_> {
    /// No values, on a machine with every runner, for an agent with every transport.
    fn default() -> Self {
        static NONE: BTreeMap<String, String> = BTreeMap::new();
        Self { values: &NONE, args: &[], headers: &NONE, version: None, has: &|_| true, sse: true }
    }
}

/// One way to run a server, with its values filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// What to write into the agent's settings, once nothing is `missing`.
    pub server: Server<Text>,
    /// The version that is pinned. A remote has none.
    pub version: Option<String>,
    /// Required values that the user has not given.
    pub missing: Vec<Variable>,
    /// Whether the user has typed its arguments, and so means these and no earlier ones.
    pub has_typed_arguments: bool,
    /// What the user should know about this way.
    pub notices: Vec<String>,
}

/// A server as an agent's settings hold it, in no agent's own shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Server<T = String> {
    /// A program that the agent starts.
    Stdio {
        /// The program.
        command: String,
        /// Its arguments.
        args: Vec<T>,
        /// Its variables.
        env: BTreeMap<String, T>,
    },
    /// An address that the agent connects to.
    Remote {
        /// How it connects.
        transport: Transport,
        /// The address.
        url: T,
        /// The headers to send.
        headers: BTreeMap<String, T>,
    },
}

/// How an agent talks to a remote server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// Streamable HTTP.
    Http,
    /// Server-sent events, which came before it.
    Sse,
}

impl<T> Server<T> {
    /// The same server with each argument, variable, address and header converted.
    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> Server<U> {
        let table = |values: &BTreeMap<String, T>| {
            values.iter().map(|(name, value)| (name.clone(), convert(value))).collect()
        };
        match self {
            Self::Stdio { command, args, env } => Server::Stdio {
                command: command.clone(),
                args: args.iter().map(&convert).collect(),
                env: table(env),
            },
            Self::Remote { transport, url, headers } => {
                Server::Remote { transport: *transport, url: convert(url), headers: table(headers) }
            }
        }
    }

    /// Its arguments, or its address.
    pub fn command_line(&self) -> &[T] {
        match self {
            Self::Stdio { args, .. } => args,
            Self::Remote { url, .. } => std::slice::from_ref(url),
        }
    }

    /// Its variables, or its headers.
    pub fn values(&self) -> &BTreeMap<String, T> {
        match self {
            Self::Stdio { env: values, .. } | Self::Remote { headers: values, .. } => values,
        }
    }
}

impl Server<Text> {
    /// The secrets in it.
    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        self.command_line().iter().chain(self.values().values()).flat_map(Text::secrets)
    }
}

/// A value to ask the user for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// What `--env` calls it.
    pub name: String,
    /// The publisher's explanation, on one line; it may be empty.
    pub description: String,
    /// Whether typing it should not show it.
    pub secret: bool,
}

impl Launch {
    /// Itself, or the error that names each missing value.
    pub fn complete(self) -> Result<Self> {
        if self.missing.is_empty() {
            return Ok(self);
        }
        let flags = self.missing.iter().map(|variable| match variable.description.as_str() {
            "" => format!("`--env {}=...`", variable.name),
            description => format!("`--env {}=...` ({description})", variable.name),
        });
        Err(Error::validation(format!("The server needs {}", flags.collect::<Vec<_>>().join(", "))))
    }
}

/// The best way to run `server`, or the reason why each way is closed.
///
/// The best takes most of the values given, and then needs no more. Among equals the order is npm,
/// PyPI, OCI, streamable HTTP, SSE. Arguments rule the remotes out, and headers the packages.
pub fn choose(server: &McpServer, choice: &Choice<'_>) -> Result<Launch> {
    if !choice.args.is_empty() && server.packages.is_empty() {
        let why = "Arguments after `--` are for a server that runs here, and this one is remote";
        return Err(Error::validation(format!("{why}; it takes `--header`")));
    }
    if !choice.headers.is_empty() && server.remotes.is_empty() {
        let why = "`--header` is for a remote server, and this one runs here";
        return Err(Error::validation(format!(
            "{why}; it takes `--env`, and arguments after `--`"
        )));
    }
    best(server, choice).map_err(|why| {
        let is_agents_fault = best(server, &Choice { sse: true, ..*choice }).is_ok();
        let kind = if is_agents_fault { ErrorKind::Unsupported } else { ErrorKind::Other };
        Error::plugin(format!("The server cannot be run: {why}")).with_kind(kind)
    })
}

/// Refuses a "version" that a runner would take for a path or an address.
pub fn check_version(version: &str) -> Result<()> {
    package::pinned(Some(version)).map(drop).map_err(Error::plugin)
}

/// The agents that can run `server` on a machine with every runner, or the reason why none can.
pub fn agents(server: &McpServer) -> Result<Vec<Agent>, String> {
    let runs = |sse| best(server, &Choice { sse, ..Choice::default() });
    let mut agents = Agent::taking(Format::McpServer);
    if runs(false).is_err() {
        runs(true)?;
        agents.retain(|agent| agent.speaks_sse());
    }
    Ok(agents)
}

fn best(server: &McpServer, choice: &Choice<'_>) -> Result<Launch, Refusal> {
    let packages = server.packages.iter().filter(|_| choice.headers.is_empty()).map(|package| {
        let mut inputs = Inputs::new(choice.values);
        (package::launch(package, choice, &mut inputs), inputs.taken())
    });
    let remotes = server.remotes.iter().filter(|_| choice.args.is_empty()).map(|remote| {
        let mut inputs = Inputs::new(choice.values);
        (remote::launch(remote, choice, &mut inputs), inputs.taken())
    });
    let mut open = Vec::new();
    let mut refusals = Vec::new();
    for (launch, taken) in packages.chain(remotes) {
        match launch {
            Ok(launch) => open.push((launch, taken)),
            Err(refusal) => refusals.push(plain_line(&refusal)),
        }
    }
    let best = open.into_iter().min_by_key(|(launch, taken)| {
        (std::cmp::Reverse(*taken), !launch.missing.is_empty(), rank(&launch.server))
    });
    best.map(|(launch, _)| launch).ok_or_else(|| {
        refusals.dedup();
        if refusals.is_empty() {
            refusals.push("its listing has no package and no remote".to_owned());
        }
        refusals.join("; ")
    })
}

fn rank(server: &Server<Text>) -> usize {
    match server {
        Server::Stdio { command, .. } if command == "npx" => 0,
        Server::Stdio { command, .. } if command == "uvx" => 1,
        Server::Stdio { .. } => 2,
        Server::Remote { transport: Transport::Http, .. } => 3,
        Server::Remote { transport: Transport::Sse, .. } => 4,
    }
}
