//! A change that is worked out, and the consent that it takes to make it.

use amux_manager::apply;
use amux_manager::plan::Plan;
use amux_manager::resolve::Freshness;
use amux_model::{Agent, Error, ErrorKind, InstalledPlugin, Result};

/// What a [`Job`](crate::Job) would do to one plugin of one agent. Nothing is changed yet.
#[derive(Debug)]
pub struct Change {
    /// The agent.
    pub agent: Agent,
    /// The plugin as it is now, unless this is an install.
    pub before: Option<InstalledPlugin>,
    /// What would be done, or why nothing can be.
    pub proposal: Result<Proposal>,
}

/// What a [`Change`] comes to.
#[derive(Debug)]
pub enum Proposal {
    /// These steps.
    Plan(Box<Plan>),
    /// Nothing, since the plugin has no update that amux can see.
    Unchanged(Freshness),
}

/// Whether the user has agreed to a change, having had the chance to see its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    /// They have.
    Given,
    /// They have not, so only a plan that needs none is carried out.
    Withheld,
}

/// What has come of a [`Change`].
#[derive(Debug)]
pub enum Outcome {
    /// The agent now has it, like this.
    Installed(InstalledPlugin),
    /// The agent had it already.
    AlreadyInstalled(InstalledPlugin),
    /// The agent no longer has the plugin of this id.
    Uninstalled(String),
    /// Its switch is as asked. A warning tells of any other setting that overrules that.
    Switched {
        /// The plugin as the agent now has it.
        plugin: InstalledPlugin,
        /// Whether it was to be enabled or disabled.
        enabled: bool,
        /// Whether the switch was so already.
        was_so: bool,
    },
    /// There was nothing to update, for this reason.
    Unchanged(Freshness),
}

impl Change {
    pub(crate) fn new(agent: Agent, plan: Result<Plan>) -> Self {
        Self { agent, before: None, proposal: plan.map(|plan| Proposal::Plan(plan.into())) }
    }

    /// Its plan, if it has one.
    pub fn plan(&self) -> Option<&Plan> {
        match &self.proposal {
            Ok(Proposal::Plan(plan)) => Some(plan),
            _ => None,
        }
    }

    /// Makes the change, whole or not at all. If it needs a consent that is withheld, the error is
    /// of the kind `NeedsConsent`.
    pub async fn apply(self, consent: Consent) -> Result<Outcome> {
        let plan = match self.proposal? {
            Proposal::Plan(plan) => *plan,
            Proposal::Unchanged(freshness) => return Ok(Outcome::Unchanged(freshness)),
        };
        if consent == Consent::Withheld && !plan.consent().is_empty() {
            let reasons: Vec<_> = plan.consent().iter().map(ToString::to_string).collect();
            let message = format!("It needs your consent, since {}", reasons.join("; and "));
            return Err(Error::validation(message).with_kind(ErrorKind::NeedsConsent));
        }
        let (id, is_met) = (plan.goal.id.clone(), plan.steps().is_empty());
        let switches_to = plan.switches_to;
        Ok(match apply::apply(plan).await? {
            Some(plugin) if let Some(enabled) = switches_to => {
                Outcome::Switched { plugin, enabled, was_so: is_met }
            }
            Some(plugin) if is_met => Outcome::AlreadyInstalled(plugin),
            Some(plugin) => Outcome::Installed(plugin),
            None => Outcome::Uninstalled(id),
        })
    }
}
