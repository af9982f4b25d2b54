//! What the user reads before they agree to a change.

use std::collections::BTreeSet;

use amux::{ConsentReason, Plan};
use amux_model::{Agent, plain_line};

use crate::cli::output::{self, joined};

/// Shows what the user needs to know to agree: where each plugin is from, where it goes, and what
/// it will run.
pub fn show(plans: &[&Plan], is_alone: bool) {
    let origin = |plan: &Plan| plan.resolved.as_ref().map(|it| it.provenance.origin.clone());
    for (place, plugin) in plans.chunk_by(|a, b| origin(a) == origin(b)).enumerate() {
        if place > 0 {
            output::note("");
        }
        show_one(plugin, is_alone);
    }
}

fn show_one(plans: &[&Plan], is_alone: bool) {
    let mut seen = BTreeSet::new();
    let summaries = plans.iter().filter_map(|plan| summary(plan));
    summaries.filter(|summary| seen.insert(summary.clone())).for_each(output::note);
    for plan in plans.iter().filter(|it| !it.steps().is_empty() && it.switches_to.is_none()) {
        let others = plan.consent().iter().filter(|it| matches!(it, ConsentReason::Sibling(..)));
        others.for_each(output::warn);
        let label = if plan.resolved.is_some() { "Into:" } else { "From:" };
        let (agent, scope, place) = (plan.agent, plan.goal.scope, plan.location.display());
        output::note(format_args!(
            "{label:<10}{}",
            plain_line(&format!("{place} ({agent}, {scope})"))
        ));
    }
    match plans {
        [only] if is_alone => {
            only.warnings.iter().for_each(|warning| output::warn(plain_line(&warning.text)));
            only.notes().into_iter().for_each(output::note);
        }
        _ => {
            shared(plans, |plan| plan.warnings.iter().map(ToString::to_string).collect())
                .for_each(output::warn);
            shared(plans, Plan::notes).for_each(output::note);
        }
    }
}

fn summary(plan: &Plan) -> Option<String> {
    let provenance = &plan.resolved.as_ref()?.provenance;
    let listed = provenance.listed.as_ref();
    let facts = [
        ("Source:", Some(provenance.origin.to_string())),
        ("Author:", listed.map(|listed| listed.author.clone())),
        ("Registry:", listed.map(|listed| listed.reference.registry.clone())),
        ("Format:", Some(format!("{}, for the {}", plan.goal.format, plan.goal.scope))),
    ];
    let line = |(label, fact): (_, Option<String>)| {
        fact.filter(|fact| !fact.is_empty()).map(|fact| format!("{label:<10}{}", plain_line(&fact)))
    };
    Some(facts.into_iter().filter_map(line).collect::<Vec<_>>().join("\n"))
}

/// Each of the plans' `lines` once, after the agents that it is true of.
fn shared(plans: &[&Plan], lines: fn(&Plan) -> Vec<String>) -> impl Iterator<Item = String> {
    let mut distinct = Vec::<(String, BTreeSet<Agent>)>::new();
    let names: BTreeSet<_> = plans.iter().map(|plan| name_of(plan)).collect();
    for plan in plans {
        let whose = if names.len() > 1 { format!("{}: ", name_of(plan)) } else { String::new() };
        for line in lines(plan).into_iter().map(|line| format!("{whose}{line}")) {
            match distinct.iter_mut().find(|(known, _)| *known == line) {
                Some((_, agents)) => drop(agents.insert(plan.agent)),
                None => distinct.push((line, [plan.agent].into())),
            }
        }
    }
    distinct.into_iter().map(|(line, agents)| format!("{}: {}", joined(agents), plain_line(&line)))
}

/// What the plugin is called, whichever marketplace an agent has it from.
fn name_of(plan: &Plan) -> &str {
    let id = &plan.goal.id;
    id.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(id, |(name, _)| name)
}
