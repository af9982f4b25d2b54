//! Which agents a command is for: those that were named, or else whichever it applies to.

use amux::{Amux, Change, Job};
use amux_model::{Agent, Error, ErrorCode, ErrorKind, Result, WarningKind, plain_line};

use super::NO_AGENT;
use super::group::Group;
use crate::cli::chooser::{self, Fixed, Row, Take};
use crate::cli::output::{self, joined};
use crate::cli::prompt::{self, User};

const ALL: &str = "all";

/// The agents of a command.
pub struct Whom {
    pub agents: Vec<Agent>,
    by: By,
}

/// How the user has said which agents they mean.
#[derive(Clone, Copy, PartialEq)]
enum By {
    /// By name. One that the command does not apply to is then a failure.
    Name,
    /// As `all`, or by ticking.
    Choice,
    /// Not at all.
    Default,
}

impl Whom {
    /// The agents in `claude,codex`. `all` is those on this machine, and no word is the user's.
    pub fn parse(amux: &Amux, names: Option<&str>) -> Result<Self> {
        let mut agents = match names {
            Some(names) if !is_all(names) => return Self::named(names.split(',')),
            _ => amux.host().agents(),
        };
        if names.is_none() {
            let users = amux.agents();
            agents.retain(|agent| users.contains(agent));
        }
        if agents.is_empty() {
            return Err(Error::new(ErrorCode::AgentNotInstalled, NO_AGENT));
        }
        Ok(Self { agents, by: if names.is_some() { By::Choice } else { By::Default } })
    }

    fn named<'a>(names: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut agents = Vec::new();
        for name in names {
            let agent = name.parse()?;
            if !agents.contains(&agent) {
                agents.push(agent);
            }
        }
        Ok(Self { agents, by: By::Name })
    }

    /// The agents that the user has ticked.
    pub fn ticked(agents: Vec<Agent>) -> Self {
        Self { agents, by: By::Choice }
    }

    pub fn is_named(&self) -> bool {
        self.by == By::Name
    }

    /// Reads the words `[AGENTS] ID`.
    pub fn with_id<'a>(amux: &Amux, words: &'a [String]) -> Result<(Self, &'a str)> {
        match words {
            [agents, id] if are_agents(agents) => Ok((Self::parse(amux, Some(agents))?, id)),
            [agents, _, ..] => {
                let error = agents.parse::<Agent>().err();
                let how = "Give the agents with commas between them, and then one plugin";
                Err(error.map_or(Error::validation(how), |it| {
                    it.reworded(|why| format!("{why}\n{how}"))
                }))
            }
            [agents] if are_agents(agents) => Err(Error::validation(format!(
                "Name the plugin after `{agents}`. For one that is called so, put `all` first"
            ))),
            _ => Ok((Self::parse(amux, None)?, words.first().map_or("", String::as_str))),
        }
    }

    /// Whether it is one agent by name, whose report is an object and not an array.
    pub fn is_one(&self) -> bool {
        self.is_named() && self.agents.len() == 1
    }

    /// A job for these agents.
    pub fn job<'a>(&self, amux: &'a Amux, user: &'a User) -> Job<'a> {
        if self.is_named() { amux.job(user) } else { amux.job(user).for_unnamed_agents() }
    }

    /// The installs for the agents that can take each plugin. Unless none can, the rest are noted.
    ///
    /// `changes` has one for each agent, plugin after plugin.
    pub fn able(&self, mut changes: Vec<Change>) -> Result<Vec<Change>> {
        if self.is_named() {
            return Ok(changes);
        }
        let mut misfits: Vec<_> = changes.iter().map(misfit).collect();
        if misfits.iter().all(Option::is_some) {
            return Err(merged(misfits.into_iter().flatten().collect()));
        }
        // What one agent cannot find may be another's own. What none can find is missing.
        for plugin in
            misfits.chunks_mut(self.agents.len()).filter(|it| it.iter().all(Option::is_some))
        {
            for why in plugin {
                why.take_if(|why| why.kind == ErrorKind::NotFound);
            }
        }
        let mut misfits = misfits.into_iter();
        changes.retain(|_| {
            let Some(why) = misfits.next().flatten() else { return true };
            output::note(format_args!("Skipped: {}", plain_line(&why.message)));
            false
        });
        Ok(changes)
    }

    /// What `plan` makes for the agents that have the plugin `id`. Where that is another plugin to one
    /// agent than to the next, the user says which is meant.
    pub async fn having(
        &self,
        id: &str,
        plan: impl AsyncFn(&[Agent]) -> Result<Vec<Change>>,
    ) -> Result<Vec<Change>> {
        let changes = self.with_plugin(Some(id), plan(&self.agents).await?)?;
        let groups = Group::all(changes.iter().filter_map(|change| change.before.as_ref()));
        if self.by != By::Default || groups.len() < 2 {
            return Ok(changes);
        }
        // A plan spares only the agents that are not part of the change, so it is made anew.
        plan(&meant(id, &groups)?).await
    }

    /// The changes for the agents that take plugins, and that have `id` if there is one.
    pub fn with_plugin(&self, id: Option<&str>, mut changes: Vec<Change>) -> Result<Vec<Change>> {
        if self.is_named() {
            return Ok(changes);
        }
        let lacks_it = |change: &mut Change| {
            let error = change.proposal.as_ref().err().filter(|_| change.before.is_none());
            error.is_some_and(|it| it.kind == ErrorKind::NotFound || takes_no_plugins(it))
        };
        let lacking: Vec<_> = changes.extract_if(.., lacks_it).collect();
        let Some(id) = id.filter(|_| changes.is_empty()) else { return Ok(changes) };
        // Each agent's message is the same, but for its name and any hint after that.
        let hint = lacking.iter().find_map(|change| {
            let message = &change.proposal.as_ref().err()?.message;
            let hint = message.split_once(&format!("installed for {}", change.agent))?.1;
            Some(hint).filter(|hint| !hint.is_empty())
        });
        let (id, agents) = (amux_model::secret::redact_address(id), joined(&self.agents));
        let message = format!("'{id}' is not installed for {agents}{}", hint.unwrap_or_default());
        Err(Error::plugin(message).with_kind(ErrorKind::NotFound))
    }
}

/// Whether `word` stands for agents, where it could also be an id.
pub fn are_agents(word: &str) -> bool {
    is_all(word) || word.split(',').any(|name| name.parse::<Agent>().is_ok())
}

/// The agents of those `groups` that the user means by `id`.
fn meant(id: &str, groups: &[Group]) -> Result<Vec<Agent>> {
    let row = |group: &Group| {
        let first = group.first();
        let origin = first.origin.as_ref().map_or_default(|origin| format!(" from {origin}"));
        let facts = format!("{} {}{origin}", first.scope, first.format.noun());
        Row { id: group.agents(), facts, ..Row::default() }
    };
    if !chooser::is_available() {
        let rows = groups.iter().map(row);
        let lines: Vec<_> =
            rows.map(|it| plain_line(&format!("{}: {}", it.id, it.facts))).collect();
        let message = format!(
            "'{id}' is not the same plugin in each agent. Put the agents first, or `all`:\n  {}",
            lines.join("\n  ")
        );
        return Err(Error::validation(message).with_kind(ErrorKind::Ambiguous));
    }
    let mut rows = Fixed(groups.iter().map(|group| (row(group), Vec::new())).collect());
    let keys = prompt::choose(&format!("Which {id}?"), &mut rows, Take::Several)?;
    Ok(keys.into_iter().flat_map(|key| &groups[key].0).map(|plugin| plugin.agent).collect())
}

fn is_all(word: &str) -> bool {
    word.trim().eq_ignore_ascii_case(ALL)
}

fn takes_no_plugins(error: &Error) -> bool {
    error.code == ErrorCode::CapabilityError && error.kind != ErrorKind::Unsupported
}

/// Why the plugin is not for the agent of `change`, if it is not.
fn misfit(change: &Change) -> Option<Error> {
    let Err(error) = &change.proposal else {
        let warnings = &change.plan()?.warnings;
        let warning = warnings.iter().find(|it| it.kind == WarningKind::Incompatible)?;
        return Some(Error::plugin(warning).context(change.agent));
    };
    let is_misfit = error.code == ErrorCode::CapabilityError
        || matches!(error.kind, ErrorKind::Unsupported | ErrorKind::NotFound);
    // That a plugin is not found is the same news from every agent.
    let is_about_agent = error.kind != ErrorKind::NotFound;
    is_misfit.then(|| {
        if is_about_agent { super::with_agent(change.agent, error.clone()) } else { error.clone() }
    })
}

/// The last of `errors`, with the messages of them all.
fn merged(mut errors: Vec<Error>) -> Error {
    // That an id means nothing needs saying only once.
    errors.dedup_by(|a, b| a.message == b.message || [a.kind, b.kind] == [ErrorKind::NotFound; 2]);
    let all = errors.iter().map(|it| it.message.as_str()).collect::<Vec<_>>().join("\n");
    errors.pop().map_or_else(|| Error::internal("No change was planned"), |it| it.reworded(|_| all))
}
