//! One plugin, however many agents have it.

use amux_model::{InstalledPlugin, UNVERSIONED};

use crate::cli::output::joined;

/// What the agents each have of one plugin. It is never empty.
pub struct Group<'a>(pub Vec<&'a InstalledPlugin>);

impl<'a> Group<'a> {
    /// The groups of `plugins`, in the order of their first members.
    pub fn all(plugins: impl IntoIterator<Item = &'a InstalledPlugin>) -> Vec<Self> {
        let mut groups = Vec::<Self>::new();
        let mut by_name = std::collections::HashMap::<_, Vec<usize>>::new();
        for plugin in plugins {
            let namesakes = by_name.entry((&plugin.name, plugin.scope)).or_default();
            if let Some(place) = namesakes.iter().find(|place| groups[**place].admits(plugin)) {
                groups[*place].0.push(plugin);
            } else {
                namesakes.push(groups.len());
                groups.push(Self(vec![plugin]));
            }
        }
        groups
    }

    /// Whether `other`, which has the same name and scope, is the same plugin.
    fn admits(&self, other: &InstalledPlugin) -> bool {
        let first = self.first();
        // One agent may read another's files, and then has no receipt of its own for them.
        if self
            .0
            .iter()
            .any(|it| it.path.is_some() && (&it.path, it.format) == (&other.path, other.format))
        {
            return true;
        }
        match (&first.origin, &other.origin) {
            // One agent may have it from its own installer, which knows no `REGISTRY:` before the id.
            (Some(ours), Some(theirs)) => {
                let qualifies = |a: &str, b| a.split_once(':').is_some_and(|(_, id)| id == b);
                ours == theirs || qualifies(ours, theirs) || qualifies(theirs, ours)
            }
            (None, None) => first.format.is_akin_to(other.format),
            _ => false,
        }
    }

    pub fn first(&self) -> &'a InstalledPlugin {
        self.0[0]
    }

    /// What `uninstall` and `update` take for it in every agent.
    pub fn id(&self) -> &'a str {
        let first = self.first();
        let is_shared = self.0.iter().all(|plugin| plugin.plugin_id == first.plugin_id);
        if is_shared { &first.plugin_id } else { &first.name }
    }

    pub fn agents(&self) -> String {
        self.each(|plugin| Some(plugin.agent.as_str()))
    }

    pub fn versions(&self) -> String {
        self.each(|plugin| Some(plugin.version.as_str()).filter(|version| *version != UNVERSIONED))
    }

    /// `state` if it holds for every agent, or else with those that it holds for.
    pub fn state(&self, state: &str, holds: fn(&InstalledPlugin) -> bool) -> Option<String> {
        match self.0.iter().filter(|plugin| holds(plugin)).count() {
            0 => None,
            all if all == self.0.len() => Some(state.to_owned()),
            _ => {
                let agents = self.each(|plugin| holds(plugin).then_some(plugin.agent.as_str()));
                Some(format!("{state} in {agents}"))
            }
        }
    }

    /// Each value of `fact` once.
    fn each(&self, fact: impl Fn(&'a InstalledPlugin) -> Option<&'a str>) -> String {
        let mut values = Vec::new();
        for value in self.0.iter().filter_map(|plugin| fact(plugin)) {
            if !values.contains(&value) {
                values.push(value);
            }
        }
        joined(values)
    }
}
