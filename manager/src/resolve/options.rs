//! What the user asks of an install.

use std::collections::BTreeMap;

use amux_model::{Error, Format, Result, Scope};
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
    /// Whether to skip digests, and let npm's lifecycle scripts run.
    pub skip_verify: bool,
}

impl InstallOptions {
    /// Refuses a malformed version or name.
    pub fn validate(&self) -> Result<()> {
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
