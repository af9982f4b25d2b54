//! Plans enabling and disabling, by the agent's own switches.

use amux_model::{Agent, Error, ErrorKind, Format, Result, Scope, WarningKind};
use serde_json::{Value, json};

use super::{ConsentReason, Draft, Plan, Record, goal_for, uninstall};
use crate::document::{Edit, items};
use crate::state::{self, State};
use crate::target::{Installed, Kind, OffSwitch, Setting, Step, Target};

/// What it takes to switch one part of a plugin.
#[derive(Default)]
struct Switching {
    steps: Vec<Step>,
    /// The settings that the steps write or take out, where amux does that itself.
    settings: Vec<Setting>,
    /// What will keep it as it is all the same, as the end of a sentence about it.
    obstacle: Option<String>,
}

/// Works out how to enable or disable all the parts of `plugin`. `named` is all the agents that the
/// user has asked to switch it in.
pub fn switch(target: &Target, plugin: &Installed, enabled: bool, named: &[Agent]) -> Result<Plan> {
    let (agent, id) = (target.agent, &plugin.plugin.plugin_id);
    let state = |enabled| State::Present { version: None, enabled };
    let goal = goal_for(plugin, state(enabled));
    let mut draft = Draft::new(goal, plugin.path().to_owned(), Some(plugin.clone()));
    let mut obstacles = Vec::new();
    for part in parts_to_switch(target, plugin, enabled)? {
        let switching = switch_part(target, part, enabled)?;
        for setting in &switching.settings {
            spare_other_agents(target, part, setting, named)?;
            draft
                .warnings
                .extend(reach(target, part, setting).map(|it| WarningKind::Other.says(it)));
        }
        draft.steps.extend(switching.steps);
        obstacles.push(switching.obstacle);
    }
    // A package counts as enabled while any part of it is.
    let is_held = !obstacles.is_empty() && obstacles.iter().all(Option::is_some);
    obstacles.dedup();
    let mut obstacles = obstacles.iter().flatten().peekable();
    if let Some(why) = obstacles.peek().filter(|_| is_held && draft.steps.is_empty()) {
        return Err(
            Error::plugin(format!("{agent} keeps {id} {why}")).with_kind(ErrorKind::Conflict)
        );
    }
    let whole = if is_held { "" } else { "a part of " };
    let warnings = obstacles.map(|why| format!("{agent} still keeps {whole}{id} {why}"));
    draft.warnings.extend(warnings.map(|it| WarningKind::NotLoaded.says(it)));
    draft.goal.state = state(enabled != is_held);
    if !draft.steps.is_empty() {
        draft.steps.extend(remember_parts(target, plugin, enabled)?);
    }
    let runs_agent = draft.steps.iter().any(|step| matches!(step, Step::Run(_)));
    let is_strangers = plugin.plugin.scope == Scope::Project && plugin.record.is_none();
    let consent = (runs_agent && is_strangers).then_some(ConsentReason::ProjectSettings);
    let plan = draft.finish(target, Vec::from_iter(consent), Record::Leave)?;
    Ok(Plan { switches_to: Some(enabled), ..plan })
}

/// The parts of a package that the user had switched off one by one stay off when it is enabled.
fn parts_to_switch<'a>(
    target: &Target,
    plugin: &'a Installed,
    enabled: bool,
) -> Result<Vec<&'a Installed>> {
    let all = plugin.parts().iter();
    if !enabled || plugin.parts().len() == 1 {
        return Ok(all.collect());
    }
    let were_off = target.remembered(&parts_subject(plugin))?;
    let stays_off = |part: &&Installed| items(&were_off).any(|it| *it == *part.handle);
    let rest: Vec<_> = all.clone().filter(|part| !stays_off(part)).collect();
    Ok(match (plugin.plugin.enabled, rest.is_empty()) {
        (true, _) => Vec::new(),
        (false, true) => all.collect(),
        (false, false) => rest,
    })
}

fn remember_parts(target: &Target, plugin: &Installed, enabled: bool) -> Result<Option<Step>> {
    let off = plugin.parts().iter().filter(|part| !enabled && is_switched_off(target, part));
    let off: Vec<_> = off.map(|part| &part.handle).collect();
    let is_worth_it = !off.is_empty() && off.len() < plugin.parts().len();
    target.remember(&parts_subject(plugin), if is_worth_it { json!(off) } else { Value::Null })
}

fn parts_subject(plugin: &Installed) -> String {
    format!("the disabled parts of {}", plugin.path().display())
}

fn switch_part(target: &Target, part: &Installed, enabled: bool) -> Result<Switching> {
    if part.has_plugin_switch() {
        return switch_plugin(target, part, enabled);
    }
    if !enabled {
        let setting = own_switch(target, part)?;
        let is_set = part.off.iter().any(|off| off.setting == setting);
        let steps = if is_set { Vec::new() } else { setting.set(target)? };
        return Ok(Switching { steps, settings: vec![setting], obstacle: None });
    }
    let mut switching = Switching::default();
    let (format, scope) = (part.plugin.format, part.plugin.scope);
    if target.adapter.disabled(target)?.distrusts(format, scope) {
        switching.obstacle = Some("off until you have trusted this folder there".to_owned());
    }
    for off in &part.off {
        if is_liftable(target, part, off) {
            switching.steps.extend(lift(target, part, &off.setting)?);
            switching.settings.push(off.setting.clone());
        } else {
            switching.obstacle = Some(held_by(&off.setting, false));
        }
    }
    Ok(switching)
}

fn switch_plugin(target: &Target, plugin: &Installed, enabled: bool) -> Result<Switching> {
    let (is_on, overruling) = (plugin.plugin.enabled, plugin.overruling.as_ref());
    let obstacle = overruling.filter(|_| is_on != enabled).map(|it| held_by(&it.setting, is_on));
    if overruling.map_or(is_on, |it| it.is_switched_on) == enabled {
        return Ok(Switching { obstacle, ..Switching::default() });
    }
    let steps = target.adapter.switch(target, plugin, enabled)?;
    if steps.is_empty() {
        return Err(no_switch(target, plugin));
    }
    Ok(Switching { steps, settings: Vec::new(), obstacle })
}

fn held_by(setting: &Setting, is_on: bool) -> String {
    let state = if is_on { "on" } else { "off" };
    format!("{state} by {setting}, which amux leaves to you")
}

/// The setting that amux writes to switch a skill, a server or a script off.
pub(super) fn own_switch(target: &Target, part: &Installed) -> Result<Setting> {
    target.adapter.off_switch(target, part)?.ok_or_else(|| no_switch(target, part))
}

fn no_switch(target: &Target, part: &Installed) -> Error {
    let kind = match (&part.kind, part.plugin.format) {
        (Kind::Skill, _) => "a skill",
        (Kind::Server { .. }, _) => "an MCP server",
        (Kind::Files, Format::ExtensionTs) => "a script",
        (_, Format::ExtensionTs) => "an extension",
        _ => "a plugin",
    };
    let (agent, id) = (target.agent, &part.plugin.plugin_id);
    let or = if part.plugin.enabled { "; to be without it, uninstall it" } else { "" };
    Error::plugin(format!("{agent} has no switch that amux can set for {kind}, such as {id}{or}"))
        .with_kind(ErrorKind::Unsupported)
}

/// Whether `off` is the switch of `part` itself. A project's word on the user's plugin is not, and
/// neither is the user's on a project's, where the agent has a switch in the project.
pub(super) fn is_liftable(target: &Target, part: &Installed, off: &OffSwitch) -> bool {
    let is_projects =
        |setting: &Setting| target.host.has_project() && target.host.is_projects(&setting.file);
    let own = || target.adapter.off_switch(target, part).ok().flatten();
    !off.is_rule
        && match part.plugin.scope {
            Scope::User => !is_projects(&off.setting),
            Scope::Project => {
                is_projects(&off.setting) || own().is_some_and(|it| !is_projects(&it))
            }
        }
}

/// Whether `part` is off by its own switch, and not only by some rule around it.
pub(super) fn is_switched_off(target: &Target, part: &Installed) -> bool {
    part.off.iter().any(|off| is_liftable(target, part, off))
}

fn lift(target: &Target, part: &Installed, setting: &Setting) -> Result<Vec<Step>> {
    // An entry that only switches its namesake off must not be left empty.
    if part.is_bare_switch() && is_in_entry(part, setting) {
        return Ok(vec![Edit::set(&setting.file, &setting.keys, true.into()).into()]);
    }
    setting.unset(target)
}

fn is_in_entry(part: &Installed, setting: &Setting) -> bool {
    matches!(&part.kind, Kind::Server { table, .. } if setting.keys.starts_with(&table.keys_of(&part.handle)))
}

/// The agent's other skills or servers, if `part` is one.
fn peers(target: &Target, part: &Installed) -> impl Iterator<Item = Installed> {
    let all = match part.kind {
        Kind::Skill => state::skills(target),
        Kind::Server { .. } => state::servers(target),
        _ => Ok(Vec::new()),
    };
    let is_other = |other: &Installed| (&other.handle, other.path()) != (&part.handle, part.path());
    all.into_iter().flatten().filter(is_other)
}

/// What to tell of a switch that is about less or more than `part`.
fn reach(target: &Target, part: &Installed, setting: &Setting) -> Option<String> {
    let (agent, id) = (target.agent, &part.plugin.plugin_id);
    if setting.is_per_project && part.plugin.scope == Scope::User {
        let project = target.host.repository().display();
        return Some(format!(
            "{agent} has a switch for {id} in each project; this is that of {project}"
        ));
    }
    let shares_it = |other: &Installed| own_switch(target, other).is_ok_and(|it| it == *setting);
    let mut namesakes = peers(target, part).filter(|other| other.plugin.name == part.plugin.name);
    let other = namesakes.find(shares_it)?;
    Some(format!("{agent} has one switch for {id} and its namesake in {}", other.path().display()))
}

/// Agents have switches of their own, except in a server's entry that they share.
fn spare_other_agents(
    target: &Target,
    part: &Installed,
    setting: &Setting,
    named: &[Agent],
) -> Result<()> {
    if !is_in_entry(part, setting) {
        return Ok(());
    }
    let has_it = |other: &Target| {
        state::servers(other).into_iter().flatten().any(|it| uninstall::goes_with(&it, part))
    };
    let others = uninstall::unnamed_agents(target, named).filter(has_it);
    let others: Vec<_> = others.map(|other| other.agent.as_str()).collect();
    if others.is_empty() {
        return Ok(());
    }
    Err(uninstall::shared_with(target, part, &others, "switch it in"))
}

/// The steps that take out the switches of `part` as it is removed, since they would disable the
/// next thing of its name. One that also keeps something else off stays.
pub(super) fn clearing(target: &Target, part: &Installed) -> Result<Vec<Step>> {
    let mut own = part.off.clone();
    own.retain(|off| is_liftable(target, part, off) && !is_in_entry(part, &off.setting));
    if !own.is_empty() {
        let peers: Vec<_> = peers(target, part).collect();
        own.retain(|off| !peers.iter().any(|other| other.off.contains(off)));
    }
    if matches!(part.kind, Kind::Server { .. }) && part.plugin.scope == Scope::User {
        let elsewhere = target.adapter.disabled(target)?.elsewhere;
        own.extend(elsewhere.into_iter().filter(|off| off.name == part.handle));
    }
    let steps = own.iter().map(|off| off.setting.unset(target));
    Ok(steps.collect::<Result<Vec<_>>>()?.concat())
}
