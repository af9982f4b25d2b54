//! What the user asks of an install.

use std::collections::{BTreeMap, BTreeSet};

use amux_model::{Error, Format, Result, Scope, is_unprintable};
use nodejs_semver::Range;

use crate::files;

/// How to install. By default: the newest version, checked, in the agent's usual scope.
#[derive(Clone, Default)]
pub struct InstallOptions {
    /// A semantic version or range.
    pub version: Option<String>,
    /// Whom it is for. By default the user, but inside a project some agents'
    /// packages and skills are for the project.
    pub scope: Option<Scope>,
    /// The format, where the id leaves it open.
    pub format: Option<Format>,
    /// Another name for a skill or a server.
    pub name: Option<String>,
    /// A server's variables.
    pub env: BTreeMap<String, String>,
    /// Arguments for a server that runs on this machine. They take the place of earlier ones.
    pub args: Vec<String>,
    /// Headers for a remote server. Their values are secrets, unless they are `${NAME}`.
    pub headers: BTreeMap<String, String>,
    /// Whether to skip digests, and let npm's lifecycle scripts run.
    pub skip_verify: bool,
}

impl InstallOptions {
    /// Whether they have something that only an MCP server takes, and that says it is one.
    pub fn are_for_server(&self) -> bool {
        !(self.args.is_empty() && self.headers.is_empty())
    }

    /// Refuses a malformed version, name, header or argument.
    pub fn validate(&self) -> Result<()> {
        if let Some(fault) = self.fault_for_server() {
            return Err(Error::validation(fault));
        }
        let is_plain = |name: &String| files::plain_name(name).is_ok_and(|plain| plain == *name);
        let fault = match (&self.version, &self.name) {
            (Some(version), _) if version != "latest" && !is_range(version) => {
                format!("'{version}' is not a semantic version or range")
            }
            (_, Some(name)) if !is_plain(name) => {
                format!("'{name}' is not a name of letters, digits and hyphens")
            }
            _ => return Ok(()),
        };
        Err(Error::validation(fault))
    }

    /// What is wrong with the headers or the arguments. A malformed one may be a secret in any
    /// part, so none is repeated.
    fn fault_for_server(&self) -> Option<&'static str> {
        let is_name = |name: &String| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let names: BTreeSet<_> = self.headers.keys().map(|name| name.to_lowercase()).collect();
        let values = || self.headers.values();
        Some(if self.are_for_server() && self.format.is_some_and(|it| it != Format::McpServer) {
            "`--header` and arguments after `--` are for MCP servers, and `--format` names something else"
        } else if !self.args.is_empty() && !self.headers.is_empty() {
            "`--header` is for a remote server, and arguments after `--` for one that runs here; give only one of them"
        } else if !self.headers.keys().all(is_name) {
            "A header's name has only letters, digits and hyphens: `--header 'NAME: VALUE'`"
        } else if names.len() < self.headers.len() {
            "A header is given twice"
        } else if values().any(|value| value.trim().is_empty()) {
            "A header has no value. Put all of it in quotes: `--header 'NAME: VALUE'`"
        } else if values()
            .any(|value| value.contains(|c: char| c.is_control() || is_unprintable(c)))
        {
            "A header's value has a line break, or another character that does not print"
        } else if self.args.iter().any(|word| word.contains('\0')) {
            "An argument has a null character"
        } else {
            return None;
        })
    }
}

/// The library, like npm, passes over the words of a range that it does not understand.
fn is_range(range: &str) -> bool {
    let is_part = |part: &str| {
        ["-", "||"].contains(&part)
            || Range::parse(part).is_ok()
            || part.chars().all(|c| "<>=~^".contains(c))
    };
    !range.trim().is_empty() && Range::parse(range).is_ok() && range.split_whitespace().all(is_part)
}
