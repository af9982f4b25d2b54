//! All that is known of one plugin.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::action::lenient;
use crate::listing::{null_as_default, or_default};
use crate::{Action, Agent, Behaviour, Need, PluginListing, Source};

/// A plugin as `info` shows it, and one row of a catalog file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PluginDetail {
    /// All that `search` shows.
    #[serde(flatten)]
    pub listing: PluginListing,
    /// The readme, in Markdown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readme: Option<String>,
    /// The changelog, in Markdown or plain text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changelog: Option<String>,
    /// The published versions, newest first.
    #[serde(default, deserialize_with = "null_as_default")]
    pub versions: Vec<String>,
    /// What it needs at run time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependencies: Option<Vec<String>>,
    /// The oldest version of each agent that it works with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_min_versions: Option<BTreeMap<Agent, String>>,
    /// What its registry's security checks say, where they object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// What it runs or connects to. An MCP server has one for each way to run it, the usual one
    /// first. Only an empty list means that it runs nothing.
    #[serde(default, deserialize_with = "lenient", skip_serializing_if = "Option::is_none")]
    pub runs: Option<Vec<Action>>,
    /// The values that it takes from the user.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Need>,
    /// Where an install gets it from, in words.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Option::is_none")]
    pub installs_from: Option<String>,
    /// Whether that is the `repository` which it claims. It is absent where amux cannot tell, as
    /// for a package.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Option::is_none")]
    pub repository_matches: Option<bool>,
    /// The command that installs it, unless it is unavailable.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Option::is_none")]
    pub install: Option<String>,
}

impl From<PluginListing> for PluginDetail {
    fn from(listing: PluginListing) -> Self {
        Self { listing, ..Self::default() }
    }
}

/// A registry's objection to a plugin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    /// Whether the registry forbids installing it. Otherwise it is only suspicious.
    pub blocked: bool,
    /// The registry's reason.
    pub reason: String,
}

impl PluginDetail {
    /// Whether its registry forbids installing it.
    pub fn is_blocked(&self) -> bool {
        self.verdict.as_ref().is_some_and(|verdict| verdict.blocked)
    }

    /// Names `agent` in its install command, if it has one.
    pub fn offer_to(&mut self, agent: Option<Agent>) {
        self.install = self.install.take().and(self.listing.install_command(agent));
    }

    /// Removes the fields that amux works out itself, and gives what they said that it does.
    pub fn take_behaviour(&mut self) -> Option<Behaviour> {
        (self.installs_from, self.repository_matches, self.install) = (None, None, None);
        let needs = std::mem::take(&mut self.needs);
        Some(Behaviour { runs: self.runs.take()?, needs })
    }

    /// What it runs and needs and where it is from, as people read it: each fact after its label.
    /// An empty label continues the one above. The text is a stranger's.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let minimums = self.agent_min_versions.iter().flatten();
        let minimums = minimums.map(|(agent, version)| format!("{agent} {version} or later"));
        let needs = self.needs.iter().map(need).chain(minimums).map(|text| ("Needs", text));
        let source = self.installs_from.clone().map(|text| ("Source", text));
        let claim = self.listing.repository.as_ref().map(|claim| {
            // The mark comes first, where the claim's own text can neither forge nor displace it.
            let mark = match self.repository_matches {
                Some(true) => "",
                Some(false) => "NOT ITS SOURCE: ",
                None => "claimed, not checked: ",
            };
            ("Repository", format!("{mark}{claim}"))
        });
        let mut facts = self.running();
        facts.extend(needs.chain(source).chain(claim));
        let mut above = "";
        for (label, _) in &mut facts {
            if std::mem::replace(&mut above, *label) == *label {
                *label = "";
            }
        }
        facts
    }

    fn running(&self) -> Vec<(&'static str, String)> {
        let Some(runs) = &self.runs else {
            return vec![("Runs", "unknown: amux has not read it".to_owned())];
        };
        let are_ways = matches!(self.listing.source, Some(Source::Mcp(_)));
        let (mut servers, mut hooks, mut scripts, mut hosts) = (vec![], vec![], vec![], vec![]);
        for action in runs {
            let or = if are_ways && !servers.is_empty() { "or " } else { "" };
            match action {
                Action::Server { command, .. } if are_ways => {
                    servers.push(format!("{or}{command}"));
                }
                Action::Connection { url, .. } if are_ways => {
                    servers.push(format!("{or}remotely at {url}"));
                }
                Action::Server { name, command } => {
                    servers.push(format!("server {name}: {command}"));
                }
                Action::Connection { name, url } => {
                    servers.push(format!("server {name}, remotely at {url}"));
                }
                Action::LanguageServer { name, command } => {
                    servers.push(format!("language server {name}: {command}"));
                }
                Action::Hook { event, command } | Action::ForeignHook { event, command } => {
                    hooks.push(format!("on {event}: {command}"));
                }
                Action::Script(path) => scripts.push(path.as_str()),
                Action::Code(agent) => hosts.push(agent.as_str()),
                Action::Unknown(why) => servers.push(format!("unknown: {why}")),
                Action::InstallScripts | Action::Needs(_) => servers.push(action.to_string()),
            }
        }
        if !hosts.is_empty() {
            servers.insert(0, format!("its own code, inside {}", hosts.join(", ")));
        }
        if runs.is_empty() {
            servers.push("nothing: it has no servers, hooks or scripts".to_owned());
        }
        let scripts = (!scripts.is_empty()).then(|| ("Scripts", scripts.join(", ")));
        let servers = servers.into_iter().map(|text| ("Runs", text));
        servers.chain(hooks.into_iter().map(|text| ("Hooks", text))).chain(scripts).collect()
    }
}

fn need(Need { name, description, secret, required }: &Need) -> String {
    let marks = match (secret, required) {
        (true, true) => " (secret)",
        (true, false) => " (secret, optional)",
        (false, true) => "",
        (false, false) => " (optional)",
    };
    let colon = if description.is_empty() { "" } else { ": " };
    format!("{name}{marks}{colon}{description}")
}
