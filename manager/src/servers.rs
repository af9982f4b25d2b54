//! MCP servers: entries in an agent's settings, each agent with its own spelling.
//!
//! amux edits the files itself. The agents' commands would show secrets to other processes, drop
//! comments, overwrite namesakes or start the server.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use amux_fetch::process::Command;
use amux_model::secret::{Secret, Text};
use amux_model::{Error, Format, McpPackage, McpRemote, McpServer, NpmSpec, Result, Scope};
use amux_package::launch::{Launch, Server, Transport};
use serde_json::{Value, json};

use crate::document::{self, Edit, items, members};
use crate::installed::{Kind, Upstream};
use crate::{Installed, Target};

/// A table of servers in a settings file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ServerFile {
    pub scope: Scope,
    pub file: PathBuf,
    pub keys: Vec<String>,
}

impl ServerFile {
    pub(crate) fn new(scope: Scope, file: PathBuf, keys: &[&str]) -> Self {
        Self { scope, file, keys: keys.iter().map(|key| (*key).to_owned()).collect() }
    }

    /// The keys of the server `name`.
    pub(crate) fn keys_of(&self, name: &str) -> Vec<String> {
        self.keys.iter().cloned().chain([name.to_owned()]).collect()
    }
}

/// How an agent writes a server. The default is Claude Code's.
#[derive(Clone, Debug)]
pub(crate) struct Dialect {
    /// What an entry for a program begins with.
    pub stdio: Value,
    /// The same for a streamable HTTP address.
    pub http: Value,
    /// The same for an SSE address, if the agent speaks that.
    pub sse: Option<Value>,
    /// Whether the program and its arguments are one list.
    pub joins_command: bool,
    pub env: &'static str,
    pub headers: &'static str,
    /// How a value refers to the variable `NAME`, if it can.
    pub variable: Option<&'static str>,
}

impl Default for Dialect {
    fn default() -> Self {
        Self {
            stdio: json!({"type": "stdio"}),
            http: json!({"type": "http"}),
            sse: Some(json!({"type": "sse"})),
            joins_command: false,
            env: "env",
            headers: "headers",
            variable: Some("${NAME}"),
        }
    }
}

impl Dialect {
    /// One in which the keys alone tell a program from an address.
    pub(crate) fn untyped() -> Self {
        Self { stdio: json!({}), http: json!({}), sse: None, ..Self::default() }
    }

    pub(crate) fn entry(&self, server: &Server) -> Option<Value> {
        let (mut entry, key, values) = match server {
            Server::Stdio { command, args, env } => {
                let mut entry = self.stdio.clone();
                if self.joins_command {
                    entry["command"] = std::iter::once(command).chain(args).cloned().collect();
                } else {
                    entry["command"] = json!(command);
                    entry["args"] = json!(args);
                }
                (entry, self.env, env)
            }
            Server::Remote { transport, url, headers } => {
                let is_http = *transport == Transport::Http;
                let mut entry = if is_http { self.http.clone() } else { self.sse.clone()? };
                entry["url"] = json!(url);
                (entry, self.headers, headers)
            }
        };
        if !values.is_empty() {
            entry[key] = json!(values);
        }
        Some(entry)
    }
}

impl Target {
    pub(crate) fn servers(&self) -> Result<Vec<Installed>> {
        let mut found = Vec::new();
        let mut contents = BTreeMap::new();
        let mut seen = BTreeSet::new();
        for table in self.facts.servers.iter().filter(|t| seen.insert((&t.file, &t.keys))) {
            if !contents.contains_key(&table.file) {
                contents.insert(&table.file, document::read(&table.file)?);
            }
            let entries = members(document::at(&contents[&table.file], &table.keys));
            let entries = entries.filter(|(_, entry)| entry.is_object());
            found.extend(entries.map(|(name, entry)| self.server(name, entry, table)));
        }
        // A file has one date for all its entries, of which the last is the newest.
        found.reverse();
        if !found.is_empty() {
            let off = self.adapter.turned_off(self);
            for Installed { plugin, .. } in &mut found {
                plugin.enabled &= !off.silences(plugin.format, plugin.scope, &plugin.plugin_id);
            }
        }
        Ok(found)
    }

    fn server(&self, name: &str, entry: &Value, table: &ServerFile) -> Installed {
        let server = Installed::new(self, name, Format::McpServer, table.scope, &table.file)
            .described_by(&json!({"description": entry["description"]}))
            .enabled(entry["enabled"] != false && entry["disabled"] != true)
            .held_as(Kind::Server { file: table.clone(), entry: entry.clone() });
        match Package::of(entry) {
            Some(package) => {
                let server = server.described_by(&json!({"version": package.version}));
                match (package.is_npm, package.version) {
                    (true, Some(_)) => server.by_npm(package.name),
                    // Without a pin, the runner fetches the newest by itself.
                    (_, None) => server,
                    (false, _) => server.updated(Upstream::Agent(None)),
                }
            }
            None => server,
        }
    }

    /// The table that the agent's servers of `scope` go to.
    pub(crate) fn server_file(&self, scope: Scope) -> Result<&ServerFile> {
        let own = self.facts.servers.iter().find(|table| table.scope == scope);
        own.ok_or_else(|| self.no_project_scope(Format::McpServer))
    }

    /// `server` in the agent's own shape.
    pub(crate) fn server_entry(&self, server: &Server) -> Result<Value> {
        let no_sse =
            || Error::plugin(format!("{} cannot connect to a server over SSE", self.agent));
        self.facts.dialect.entry(server).ok_or_else(no_sse)
    }

    /// The edit that adds a server whose name is free.
    pub(crate) fn add_server(&self, name: &str, server: &Server, scope: Scope) -> Result<Edit> {
        let table = self.server_file(scope)?;
        Ok(Edit::add(&table.file, &table.keys_of(name), self.server_entry(server)?))
    }

    /// `server` with a reference to a variable in place of each secret, for a file that is shared.
    pub(crate) fn without_secrets(&self, server: &Server<Text>) -> Result<Server> {
        let refuse = |what: &str| {
            Error::plugin(format!(
                "{what} would have to be written to a file of the project; install the server with `--global`"
            ))
        };
        if matches!(server, Server::Remote { url, .. } if amux_model::secret::login(&url.expose()).is_some())
        {
            return Err(refuse("The address's password"));
        }
        let spelling = self.facts.dialect.variable;
        let mut fixed = server.command_line().iter().flat_map(Text::secrets);
        if let Some(secret) =
            fixed.next().or(server.secrets().next().filter(|_| spelling.is_none()))
        {
            return Err(refuse(&format!("`{}` is a secret, and", secret.name)));
        }
        let reference =
            |secret: &Secret| spelling.unwrap_or_default().replace("NAME", &secret.name);
        Ok(server.map(|text| text.with_secrets_as(reference)))
    }
}

/// The package that an entry has a runner fetch.
pub(crate) struct Package<'a> {
    pub name: &'a str,
    pub version: Option<&'a str>,
    pub is_npm: bool,
    /// The argument that names it, and the key of the list that this is in.
    word: &'a str,
    list: &'static str,
}

impl<'a> Package<'a> {
    pub(crate) fn of(entry: &'a Value) -> Option<Self> {
        let list = if entry["command"].is_array() { "command" } else { "args" };
        let words = entry["command"].as_str().into_iter();
        let mut words = words.chain(items(&entry[list]).filter_map(Value::as_str));
        let runner = std::path::Path::new(words.next()?).file_stem()?.to_str()?;
        let runner = &*runner.to_ascii_lowercase();
        if runner == "docker" {
            // Options come first, and none of theirs ends like a tag that is a version.
            let (word, (name, tag)) = words
                .filter_map(|word| Some((word, word.rsplit_once(':')?)))
                .find(|(word, (_, tag))| !word.contains('=') && is_version(tag))?;
            return Some(Self { name, version: Some(tag), is_npm: false, word, list });
        }
        let word = words.find(|word| !["-y", "--yes", "-q", "--quiet"].contains(word))?;
        let spec = match word.split_once("==") {
            Some((name, version)) => NpmSpec { name, version: Some(version) },
            None => NpmSpec::parse(word)?,
        };
        let is_npm = matches!(runner, "npx" | "bunx");
        let is_pin =
            |version: &&str| if is_npm { is_version(version) } else { *version != "latest" };
        let version = spec.version.filter(is_pin);
        (is_npm || runner == "uvx").then_some(Self { name: spec.name, version, is_npm, word, list })
    }

    /// The edit that moves the server `name` to `version` of its package, and keeps all else.
    pub(crate) fn repin(&self, table: &ServerFile, name: &str, version: &str) -> Edit {
        let unpinned = self.word.strip_suffix(self.version.unwrap_or_default());
        let spec = format!("{}{version}", unpinned.unwrap_or(self.word));
        let keys = [table.keys_of(name), vec![self.list.to_owned()]].concat();
        Edit::replace_item(&table.file, &keys, self.word.into(), spec.into())
    }
}

fn is_version(text: &str) -> bool {
    nodejs_semver::Version::parse(text).is_ok()
}

/// What must not be shown of a server: its secrets, and whatever could be one in its address.
pub(crate) fn secrets(launch: &Launch) -> Vec<String> {
    let texts = launch.server.command_line().iter().chain(launch.server.values().values());
    texts
        .filter(|text| {
            text.secrets().next().is_some() || amux_model::secret::looks_secret(&text.expose())
        })
        .map(Text::expose)
        .collect()
}

/// The command line or the address of a server, for the user to agree to.
pub(crate) fn shown(launch: &Launch) -> String {
    match launch.server.map(Text::to_string) {
        Server::Stdio { command, args, .. } => Command::new(command).args(args),
        Server::Remote { url, .. } => Command::new(url),
    }
    .to_string()
}

/// Whether two entries run the same package or connect to the same address.
pub(crate) fn is_same_server(a: &Value, b: &Value) -> bool {
    match (Package::of(a), Package::of(b)) {
        (Some(a), Some(b)) => (a.name, a.is_npm) == (b.name, b.is_npm),
        _ => ["url", "command", "args"].iter().all(|key| a[key] == b[key]),
    }
}

/// The server at an address that the user typed.
pub(crate) fn remote(url: &str) -> McpServer {
    let is_sse =
        url.split('?').next().is_some_and(|path| path.trim_end_matches('/').ends_with("/sse"));
    let transport = if is_sse { "sse" } else { "streamable-http" }.to_owned();
    let remotes = vec![McpRemote { transport, url: url.to_owned(), ..McpRemote::default() }];
    McpServer { remotes, ..McpServer::default() }
}

/// The server in a package that the user typed: `NAME`, `pypi:NAME` or `oci:IMAGE`.
pub(crate) fn package(typed: &str) -> McpServer {
    let prefixed = typed.split_once(':').filter(|(kind, _)| ["npm", "pypi", "oci"].contains(kind));
    let (kind, name) = prefixed.unwrap_or(("npm", typed));
    let spec = NpmSpec::parse(name).filter(|_| kind != "oci");
    let spec = spec.unwrap_or(NpmSpec { name, version: None });
    let package = McpPackage {
        registry_type: kind.to_owned(),
        identifier: spec.name.to_owned(),
        version: spec.version.map(str::to_owned),
        ..McpPackage::default()
    };
    McpServer { packages: vec![package], ..McpServer::default() }
}

/// The version of `package` that a listing offers. An image has it in its name.
pub(crate) fn listed_version<'a>(server: &'a McpServer, package: &str) -> Option<&'a str> {
    server.packages.iter().find_map(|listed| match listed.identifier.strip_prefix(package)? {
        "" => listed.version.as_deref(),
        tag => tag.strip_prefix(':'),
    })
}
