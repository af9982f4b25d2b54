//! What a plugin will run, connect to or need. `info` shows these, and the user agrees to them.

use std::collections::{BTreeSet, HashSet};
use std::fmt::{self, Display};

use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::Agent;

/// One thing that a plugin does besides giving the model text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Action {
    /// Its code runs inside the agent.
    Code(Agent),
    /// npm runs its lifecycle scripts, and those of its dependencies.
    InstallScripts,
    /// The agent starts a server.
    Server {
        /// The server's name.
        name: String,
        /// Its variables and its command line, without secrets.
        command: String,
    },
    /// The agent connects to a server.
    Connection {
        /// The server's name.
        name: String,
        /// Its address, without secrets.
        url: String,
    },
    /// The agent runs a hook.
    Hook {
        /// When.
        event: String,
        /// The command line, address or prompt.
        command: String,
    },
    /// The agent has a hook that was written for Claude Code, and that should not work in it.
    ForeignHook {
        /// When.
        event: String,
        /// The command line.
        command: String,
    },
    /// The agent starts a language server.
    LanguageServer {
        /// The server's name.
        name: String,
        /// Its program.
        command: String,
    },
    /// A skill has a script that the model may run.
    Script(String),
    /// It reads one of the user's variables, or asks for such a value.
    Needs(String),
    /// amux could not read it, for this reason, so it may do anything.
    Unknown(String),
}

impl Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(agent) => write!(f, "will run its code inside {agent}"),
            Self::InstallScripts => {
                f.write_str("will run its install scripts, and those of its dependencies")
            }
            Self::Server { name, command } => write!(f, "will run the server {name}: {command}"),
            Self::Connection { name, url } => write!(f, "will connect to the server {name}: {url}"),
            Self::Hook { event, command } => write!(f, "will run on {event}: {command}"),
            Self::ForeignHook { event, command } => write!(
                f,
                "has a hook on {event} that is for Claude Code, and that fails or is skipped here (`amux add` leaves it out): {command}"
            ),
            Self::LanguageServer { name, command } => {
                write!(f, "will run the language server {name}: {command}")
            }
            Self::Script(path) => write!(f, "may run the script {path}"),
            Self::Needs(variable) => write!(f, "will use your {variable}"),
            Self::Unknown(why) => write!(f, "may run things that amux cannot name: {why}"),
        }
    }
}

/// A value that a plugin takes from the user.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Need {
    /// Its variable or setting.
    pub name: String,
    /// The publisher's explanation; it may be empty.
    pub description: String,
    /// Whether it is a secret.
    pub secret: bool,
    /// Whether the plugin cannot do without it.
    pub required: bool,
}

/// All that a plugin runs and needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Behaviour {
    /// What it runs or connects to. Of a plugin that is only text, nothing.
    pub runs: Vec<Action>,
    /// The values that it takes.
    pub needs: Vec<Need>,
}

impl Behaviour {
    /// That of a plugin which could not be read.
    pub fn unknown(why: impl Display) -> Self {
        vec![Action::Unknown(why.to_string())].into()
    }

    /// Adds whatever `other` has and this lacks.
    pub fn add(&mut self, other: Self) {
        let (mut runs, mut needs) = (BTreeSet::new(), HashSet::new());
        self.runs.extend(other.runs);
        self.runs.retain(|action| runs.insert(action.clone()));
        self.needs.extend(other.needs);
        self.needs.retain(|need| needs.insert(need.name.clone()));
    }
}

impl From<Vec<Action>> for Behaviour {
    fn from(runs: Vec<Action>) -> Self {
        Self { runs, needs: Vec::new() }
    }
}

/// A newer server may name actions that this version does not know, which must not vanish.
pub(crate) fn lenient<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<Action>>, D::Error> {
    let read = |action| {
        Action::deserialize(action)
            .unwrap_or_else(|_| Action::Unknown("it does something new to this amux".to_owned()))
    };
    let all = serde_json::Value::deserialize(from)?;
    Ok(all.as_array().map(|all| all.iter().map(read).collect()))
}
