//! MCP servers: entries in an agent's settings, each agent with its own spelling.
//!
//! amux edits the files itself. The agents' commands would show secrets to other processes, drop
//! comments, overwrite namesakes or start the server.

use std::path::{Path, PathBuf};

use amux_model::secret::redact_address;
use amux_model::{McpPackage, McpServer, NpmSpec, Scope};
use amux_package::launch::{Server, Transport};
use serde_json::{Value, json};

use crate::document::items;

/// A table of servers in a settings file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ServerTable {
    pub scope: Scope,
    pub file: PathBuf,
    pub keys: Vec<String>,
    /// Whether the agent merges its entries with their namesakes in the tables before it.
    pub is_merged: bool,
}

impl ServerTable {
    pub(crate) fn new(scope: Scope, file: PathBuf, keys: &[&str]) -> Self {
        let keys = keys.iter().map(|key| (*key).to_owned()).collect();
        Self { scope, file, keys, is_merged: false }
    }

    /// The keys of the server `name`.
    pub(crate) fn keys_of(&self, name: &str) -> Vec<String> {
        self.keys.iter().cloned().chain([name.to_owned()]).collect()
    }
}

/// How an agent writes a server.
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

impl Dialect {
    /// The one of Claude Code and of the Agent Plugins standard, where each entry has a `type`.
    pub(crate) fn typed() -> Self {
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

    /// One in which the keys alone tell a program from an address.
    pub(crate) fn untyped() -> Self {
        Self { stdio: json!({}), http: json!({}), sse: None, ..Self::typed() }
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

/// The program that fetches a server's package and starts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Runner {
    Npx,
    Uvx,
    Docker,
}

/// The package that an entry has a runner fetch.
pub(crate) struct ServerPackage<'a> {
    pub runner: Runner,
    pub name: &'a str,
    pub version: Option<&'a str>,
    /// The registry that the entry sends the runner to.
    pub registry: Option<&'a str>,
    /// The argument that names it, and the key of the list that this is in.
    pub word: &'a str,
    pub list: &'static str,
}

impl<'a> ServerPackage<'a> {
    pub(crate) fn of(entry: &'a Value) -> Option<Self> {
        let list = if entry["command"].is_array() { "command" } else { "args" };
        let words = entry["command"].as_str().into_iter();
        let mut words = words.chain(items(&entry[list]).filter_map(Value::as_str));
        let runner = match &*Path::new(words.next()?).file_stem()?.to_str()?.to_ascii_lowercase() {
            "npx" | "bunx" => Runner::Npx,
            "uvx" => Runner::Uvx,
            "docker" => {
                // Options come first, and none of theirs ends like a tag that is a version.
                let (word, (name, tag)) = words
                    .filter_map(|word| Some((word, word.rsplit_once(':')?)))
                    .find(|(word, (_, tag))| !word.contains('=') && is_version(tag))?;
                return Some(Self {
                    runner: Runner::Docker,
                    name,
                    version: Some(tag),
                    registry: None,
                    word,
                    list,
                });
            }
            _ => return None,
        };
        let word = words.find(|word| !["-y", "--yes", "-q", "--quiet"].contains(word))?;
        let spec = match word.split_once("==") {
            Some((name, version)) => NpmSpec { name, version: Some(version) },
            None => NpmSpec::parse(word)?,
        };
        let is_npm = runner == Runner::Npx;
        let is_pin =
            |version: &&str| if is_npm { is_version(version) } else { *version != "latest" };
        let variable = if is_npm { "npm_config_registry" } else { "UV_DEFAULT_INDEX" };
        let mut variables =
            ["env", "environment"].into_iter().filter_map(|key| entry[key].as_object()).flatten();
        let registry = variables
            .find(|(name, _)| name.eq_ignore_ascii_case(variable))
            .and_then(|(_, it)| it.as_str());
        Some(Self {
            runner,
            name: spec.name,
            version: spec.version.filter(is_pin),
            registry,
            word,
            list,
        })
    }

    /// The argument that names `version` of the package.
    pub(crate) fn word_for(&self, version: &str) -> String {
        let unpinned = self.word.strip_suffix(self.version.unwrap_or_default());
        format!("{}{version}", unpinned.unwrap_or(self.word))
    }

    /// The package as a listing would name it.
    pub(crate) fn as_listed(&self) -> McpServer {
        let kind = match self.runner {
            Runner::Npx => "npm",
            Runner::Uvx => "pypi",
            Runner::Docker => "oci",
        };
        let package = McpPackage {
            registry_type: kind.to_owned(),
            identifier: self.name.to_owned(),
            registry_base_url: self.registry.map(str::to_owned),
            ..McpPackage::default()
        };
        McpServer { packages: vec![package], ..McpServer::default() }
    }
}

/// A key that is equal for entries that run the same package or connect to the same address,
/// whatever the version and the secrets.
pub(crate) fn server_key(entry: &Value) -> String {
    match (ServerPackage::of(entry), entry["url"].as_str()) {
        (Some(ServerPackage { runner, name, registry, .. }), _) => {
            format!(
                "{runner:?} {name} {:?}",
                registry.map(|it| redact_address(it.trim_end_matches('/')))
            )
        }
        (None, Some(url)) => redact_address(url),
        (None, None) => format!("{} {}", entry["command"], entry["args"]),
    }
}

fn is_version(text: &str) -> bool {
    nodejs_semver::Version::parse(text).is_ok()
}
