//! Which changes the user must agree to, and why.

use std::fmt::{self, Display};

use amux_model::{Scope, plain_line};

use super::{Draft, Planner};
use crate::resolve::{Action, actions};
use crate::source::Origin;
use crate::target::{Installed, Kind, Step, Upstream};

/// Why a change needs the user's consent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConsentReason {
    /// It is an install.
    Install,
    /// It is an uninstall.
    Uninstall,
    /// The update is from another place than the install, which was from this one.
    NewSource(String),
    /// The update is by another publisher than the install, which was by this one.
    NewPublisher(String),
    /// The update does something that the installed version does not.
    NewAction(Action),
    /// amux cannot be sure what the update is, for this reason.
    Unverified(String),
    /// The update runs the agent in a project that this user has not installed it in.
    ProjectSettings,
    /// The agent updates this other plugin along with it, which needs consent for this reason.
    Sibling(String, Box<Self>),
}

impl Display for ConsentReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&plain_line(&match self {
            Self::Install => "it installs a plugin".to_owned(),
            Self::Uninstall => "it removes a plugin".to_owned(),
            Self::NewSource(old) => format!("its source has changed, from {old}"),
            Self::NewPublisher(old) => format!("its publisher has changed, from {old}"),
            Self::NewAction(action) => format!("unlike the installed version, it {action}"),
            Self::Unverified(why) => format!("amux cannot check it: {why}"),
            Self::ProjectSettings => {
                "the agent will obey this project's settings, which can name programs to run"
                    .to_owned()
            }
            Self::Sibling(id, reason) => format!("{id} is updated with it, and {reason}"),
        }))
    }
}

/// An install always asks. An update asks if it is more than a newer version of the same thing.
pub(super) fn reasons(
    planner: &Planner,
    draft: &Draft,
    doubt: Option<String>,
) -> Vec<ConsentReason> {
    let Some(old) = planner.updates else { return vec![ConsentReason::Install] };
    if let Some(why) = doubt {
        return vec![ConsentReason::Unverified(why)];
    }
    let new = &planner.resolved.provenance;
    let runs_agent = draft.steps.iter().any(|step| matches!(step, Step::Run(_)));
    let is_strangers = planner.scope == Scope::Project && old.record.is_none();
    let mut reasons =
        Vec::from_iter((runs_agent && is_strangers).then_some(ConsentReason::ProjectSettings));
    if let Some(receipt) = old.receipt() {
        // A server keeps its package through an update, whatever else its listing has.
        if !matches!(old.kind, Kind::Server { .. })
            && place_of(&receipt.origin)
                .zip(place_of(&new.origin))
                .is_some_and(|(a, b)| !a.is_same_place(&b))
        {
            reasons.extend(
                place_of(&receipt.origin).map(|it| ConsentReason::NewSource(it.to_string())),
            );
        }
        if let Some((before, now)) = receipt.listed.as_ref().zip(new.listed.as_ref())
            && !before.author.is_empty()
            && before.author != now.author
        {
            reasons.push(ConsentReason::NewPublisher(before.author.clone()));
        }
    }
    let added = match &draft.actions {
        Some((_, added)) => added.clone(),
        None => added(&actions_of(planner, old), planner.resolved.actions.clone()),
    };
    reasons.into_iter().chain(added.into_iter().map(ConsentReason::NewAction)).collect()
}

/// Those of `new` that are not among `old`. What amux cannot name may always be new.
pub(super) fn added(old: &[Action], mut new: Vec<Action>) -> Vec<Action> {
    new.retain(|action| !old.contains(action) || matches!(action, Action::Unknown(_)));
    new
}

/// Where the files are. An id of the agent's own does not tell.
fn place_of(origin: &Origin) -> Option<Origin> {
    match origin {
        Origin::Id(_) => None,
        _ => Some(origin.content().map_or_else(|| origin.clone(), |it| Origin::Source(it.clone()))),
    }
}

/// What the installed version does, read from its files.
fn actions_of(planner: &Planner, old: &Installed) -> Vec<Action> {
    use amux_model::Source::{Extension, Npm};

    match (&old.kind, &old.upstream) {
        (Kind::Skill, _) => actions::of_skill(old.path(), ""),
        (_, Upstream::Known(Origin::Source(Npm { .. } | Extension { .. }))) => {
            vec![Action::Code(planner.target.agent)]
        }
        _ => actions::of_folder(
            planner.target,
            old.path(),
            old.receipt().and_then(|it| it.origin.entry()),
        ),
    }
}
