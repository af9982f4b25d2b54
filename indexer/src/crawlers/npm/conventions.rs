//! How each agent's plugins are told from other packages.

use std::collections::{BTreeMap, BTreeSet};

use amux_config::NpmConvention;
use amux_model::Agent;
use nodejs_semver::Range;
use serde::Deserialize;
use serde_json::Value;

use super::package::Package;

pub(super) type Agents = BTreeSet<Agent>;

/// The built-in conventions with the user's additions.
pub(super) struct Conventions(Vec<Convention>);

/// Keys are dotted paths into `package.json`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Convention {
    /// The agent whose convention it is, then the others that load such packages.
    agents: Vec<Agent>,
    /// Keywords that make a package a plugin.
    pub keywords: Vec<String>,
    /// Keywords that suggest one.
    pub related_keywords: Vec<String>,
    /// Beginnings of names that suggest one. Those without a scope count inside any scope.
    pub prefixes: Vec<String>,
    /// Keys that prove a plugin.
    manifest_keys: Vec<String>,
    /// Keys that other packages have too, and so prove only what is already suggested.
    supporting_keys: Vec<String>,
    /// Keys that hold the range of the agent's versions.
    version_keys: Vec<String>,
}

impl Conventions {
    pub fn new(additions: &[NpmConvention]) -> Self {
        let mut all: Vec<Convention> =
            serde_json::from_str(include_str!("conventions.json")).expect("it is valid");
        for addition in additions {
            let place = all.iter().position(|known| known.agents[0] == addition.agent);
            let place = place.unwrap_or_else(|| {
                all.push(Convention { agents: vec![addition.agent], ..Convention::default() });
                all.len() - 1
            });
            let prefixes = addition.prefixes.iter().filter(|prefix| !prefix.is_empty());
            all[place].prefixes.extend(prefixes.cloned());
            all[place].keywords.extend_from_slice(&addition.keywords);
            all[place].manifest_keys.extend_from_slice(&addition.manifest_keys);
        }
        Self(all)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Convention> {
        self.0.iter()
    }

    /// The agents that its keywords name.
    pub fn marked(&self, package: &Package) -> Agents {
        self.agents(|it| package.has_any(&it.keywords))
    }

    /// The agents that its name or its keywords hint at.
    pub fn suggested(&self, package: &Package) -> Agents {
        self.agents(|it| it.suggests(package))
    }

    /// The agents that its whole manifest shows it to be for.
    pub fn proven(&self, package: &Package) -> Agents {
        let has = |keys: &[String]| keys.iter().any(|key| find(&package.fields, key).is_some());
        // A command, or a binary for one platform, has a `main` too.
        let is_program = ["bin", "cpu"].iter().any(|key| find(&package.fields, key).is_some());
        let is_supported = |it: &Convention| {
            let counts = |key: &&String| !(is_program && *key == "main");
            it.supporting_keys.iter().filter(counts).any(|key| find(&package.fields, key).is_some())
        };
        self.agents(|it| {
            package.has_any(&it.keywords)
                || has(&it.manifest_keys)
                || it.suggests(package) && is_supported(it)
        })
    }

    pub fn minimum_versions(&self, agents: &Agents, package: &Package) -> BTreeMap<Agent, String> {
        let minimum = |it: &Convention| {
            let ranges = it.version_keys.iter().filter_map(|key| find(&package.fields, key));
            Some((it.agents[0], ranges.filter_map(Value::as_str).find_map(minimum_version)?))
        };
        self.iter().filter(|it| agents.contains(&it.agents[0])).filter_map(minimum).collect()
    }

    fn agents(&self, applies: impl Fn(&Convention) -> bool) -> Agents {
        self.iter().filter(|it| applies(it)).flat_map(|it| it.agents.iter().copied()).collect()
    }
}

impl Convention {
    pub fn suggests_name(&self, name: &str) -> bool {
        let bare = name.split_once('/').map_or(name, |(_, bare)| bare);
        self.prefixes.iter().any(|prefix| name.starts_with(prefix) || bare.starts_with(prefix))
    }

    /// Whether a word of `name` is one that its plugins' names begin with, as in `notes-for-pi`.
    pub fn is_mentioned_in(&self, name: &str) -> bool {
        let mut words = name.split(['@', '/', '-', '_', '.']);
        words.any(|word| self.prefixes.iter().any(|prefix| prefix.strip_suffix('-') == Some(word)))
    }

    fn suggests(&self, package: &Package) -> bool {
        self.suggests_name(&package.name) || package.has_any(&self.related_keywords)
    }
}

/// The value at a dotted path, where a key may itself hold dots, as `exports../server` does.
fn find<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    value.get(path).filter(|found| !found.is_null()).or_else(|| {
        path.match_indices('.')
            .find_map(|(dot, _)| find(value.get(&path[..dot])?, &path[dot + 1..]))
    })
}

/// The lowest version in `range`, unless it allows any or is no range.
pub(in crate::crawlers) fn minimum_version(range: &str) -> Option<String> {
    let lowest = Range::parse(range).ok()?.min_version()?.to_string();
    (!lowest.starts_with("0.0.0")).then_some(lowest)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn manifests_tell_plugins_from_namesakes() {
        use Agent::{Omp, OpenClaw, OpenCode, Pi};
        let cases: &[(&str, Value, &[Agent])] = &[
            ("notes", json!({"keywords": "tools, PI-Package"}), &[Pi, Omp]),
            ("notes", json!({"pi": {"skills": ["./skills"]}}), &[Pi, Omp]),
            ("pi-gpio", json!({"main": "index.js"}), &[]),
            (
                "@a/pi-x",
                json!({"peerDependencies": {"@mariozechner/pi-coding-agent": "*"}}),
                &[Pi, Omp],
            ),
            ("@oh-my-pi/web", json!({"omp": {"tools": "./t"}}), &[Omp]),
            ("@oh-my-pi/pi-utils", json!({"main": "index.js"}), &[]),
            ("opencode-x", json!({"main": "index.js"}), &[OpenCode]),
            ("opencode-x", json!({"dependencies": {"@opencode/plugin": "2"}}), &[OpenCode]),
            ("opencode-ai", json!({"main": "index.js", "bin": "cli.js"}), &[]),
            ("opencode-linux-x64", json!({"cpu": ["x64"]}), &[]),
            ("@a/opencode-x", json!({"exports": {"./tui": "./t.js"}}), &[OpenCode]),
            ("a-framework", json!({"exports": {"./server": "./s.js"}}), &[]),
            ("@openclaw/discord", json!({"openclaw": {"extensions": ["./i"]}}), &[OpenClaw]),
            ("@openclaw/utils", json!({"openclaw": null, "keywords": null}), &[]),
        ];
        for (name, fields, agents) in cases {
            let proven = Conventions::new(&[]).proven(&Package::new(name, fields.clone()));
            assert_eq!(Vec::from_iter(proven), *agents, "{name} {fields}");
        }
    }

    #[test]
    fn only_a_real_lower_bound_is_a_minimum() {
        assert_eq!(minimum_version(">=2026.5.26").as_deref(), Some("2026.5.26"));
        assert_eq!(minimum_version("^0.5 || ^1").as_deref(), Some("0.5.0"));
        for range in ["*", "workspace:*", "latest", "<2"] {
            assert_eq!(minimum_version(range), None, "{range}");
        }
    }
}
