//! The settings by which an agent keeps something that it has from loading.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use amux_model::{Format, Result, Scope};
use serde_json::Value;
use wildmatch::WildMatch;

use super::{Installed, Kind, Step, Target};
use crate::document::{self, Edit};

/// One value in a settings file, or one item of a list there. It displays as where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Setting {
    pub file: PathBuf,
    pub keys: Vec<String>,
    value: Value,
    is_item: bool,
    /// Whether it holds in the current project alone, though it is in a file of the user's.
    pub is_per_project: bool,
}

/// A setting that switches off whatever has a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct OffSwitch {
    pub format: Format,
    /// A name, a skill's folder, or a pattern with `*` or `?`.
    pub name: String,
    pub setting: Setting,
    /// The only scope that it is about, if there is one.
    pub scope: Option<Scope>,
    /// Whether it is a ban or a pattern, which amux names and never lifts.
    pub is_rule: bool,
}

/// What an agent's settings switch off, apart from the entries themselves.
#[derive(Debug, Default)]
pub(crate) struct Disabled {
    pub switches: Vec<OffSwitch>,
    /// The switches for the user's servers that hold only in other projects.
    pub elsewhere: Vec<OffSwitch>,
    /// Whether the agent matches names in any letter case.
    pub ignores_case: bool,
    /// The formats that it ignores in this project, until the user trusts the folder.
    pub untrusted: &'static [Format],
}

/// A setting that decides whether a plugin loads, whatever the plugin's own switch says.
#[derive(Clone, Debug)]
pub(crate) struct Overruling {
    pub setting: Setting,
    /// What the plugin's own switch says.
    pub is_switched_on: bool,
}

impl Setting {
    /// `value` at `keys`.
    pub(crate) fn value(file: &Path, keys: &[impl AsRef<str>], value: impl Into<Value>) -> Self {
        let (file, value) = (file.to_owned(), value.into());
        let keys = keys.iter().map(|key| key.as_ref().to_owned()).collect();
        Self { file, keys, value, is_item: false, is_per_project: false }
    }

    /// `item` in the list at `keys`.
    pub(crate) fn item(file: &Path, keys: &[impl AsRef<str>], item: impl Into<Value>) -> Self {
        Self { is_item: true, ..Self::value(file, keys, item) }
    }

    /// The `enabled = false` of a server's own entry.
    pub(crate) fn in_entry(part: &Installed) -> Option<Self> {
        let Kind::Server { table, .. } = &part.kind else { return None };
        let keys = [table.keys_of(&part.handle), vec!["enabled".to_owned()]].concat();
        Some(Self::value(&table.file, &keys, false))
    }

    pub(crate) fn per_project(self) -> Self {
        Self { is_per_project: true, ..self }
    }

    /// It as the switch of what is called `name`.
    pub(crate) fn switches_off(self, format: Format, name: &str) -> OffSwitch {
        let is_rule = name.contains(['*', '?']);
        OffSwitch { format, name: name.to_owned(), setting: self, scope: None, is_rule }
    }

    /// The steps that write it. A value that it takes the place of is remembered.
    pub(crate) fn set(&self, target: &Target) -> Result<Vec<Step>> {
        let Self { file, keys, value, .. } = self;
        if self.is_item {
            return Ok(vec![Edit::append(file, keys, value.clone()).into()]);
        }
        let old = document::at(&document::read_value(file)?, keys).clone();
        let remember = target.remember(&self.to_string(), old)?;
        Ok(remember.into_iter().chain([Edit::set(file, keys, value.clone()).into()]).collect())
    }

    /// The steps that take it out, and put back what it took the place of.
    pub(crate) fn unset(&self, target: &Target) -> Result<Vec<Step>> {
        let edit = match target.remembered(&self.to_string())? {
            Value::Null => self.removal(),
            old => Edit::set(&self.file, &self.keys, old),
        };
        let forget = target.remember(&self.to_string(), Value::Null)?;
        Ok([edit.into()].into_iter().chain(forget).collect())
    }

    fn removal(&self) -> Edit {
        let Self { file, keys, value, .. } = self;
        if self.is_item {
            Edit::remove_item(file, keys, value.clone())
        } else {
            Edit::remove(file, keys)
        }
        .pruning()
    }
}

impl Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` in {}", self.keys.join("."), self.file.display())
    }
}

impl OffSwitch {
    /// A switch for each of `names`, which are the list at `keys` of `file`.
    pub(crate) fn list(format: Format, file: &Path, keys: &[&str], names: &[String]) -> Vec<Self> {
        let switch = |name: &String| Setting::item(file, keys, &**name).switches_off(format, name);
        names.iter().map(switch).collect()
    }

    pub(crate) fn into_rule(self) -> Self {
        Self { is_rule: true, ..self }
    }
}

impl From<Vec<OffSwitch>> for Disabled {
    fn from(switches: Vec<OffSwitch>) -> Self {
        Self { switches, ..Self::default() }
    }
}

impl Disabled {
    /// The switches that keep `part` from loading.
    pub(crate) fn covering(&self, part: &Installed) -> Vec<OffSwitch> {
        let plugin = &part.plugin;
        let names = [&*plugin.plugin_id, &plugin.name, &part.path().to_string_lossy()];
        let covers = |off: &&OffSwitch| {
            let pattern = if self.ignores_case {
                WildMatch::new_case_insensitive(&off.name)
            } else {
                WildMatch::new(&off.name)
            };
            // A `*` in a name stands for no part of a path.
            let names = &names[..if Path::new(&off.name).is_absolute() { 3 } else { 2 }];
            off.format.is_akin_to(plugin.format)
                && off.scope.is_none_or(|scope| scope == plugin.scope)
                && names.iter().any(|name| pattern.matches(name))
        };
        self.switches.iter().filter(covers).cloned().collect()
    }

    /// Gives each of `parts` its switches, and marks it as disabled if it would not load.
    pub(crate) fn apply_to<'a>(&self, parts: impl IntoIterator<Item = &'a mut Installed>) {
        for part in parts {
            part.off.extend(self.covering(part));
            part.plugin.enabled &=
                part.off.is_empty() && !self.distrusts(part.plugin.format, part.plugin.scope);
        }
    }

    pub(crate) fn distrusts(&self, format: Format, scope: Scope) -> bool {
        scope == Scope::Project && self.untrusted.iter().any(|it| it.is_akin_to(format))
    }
}

/// Some switches have no room for what the user had set before, so amux keeps that until they are
/// switched back. It never says whether something is on.
impl Target {
    /// What was kept about `subject`, or null.
    pub(crate) fn remembered(&self, subject: &str) -> Result<Value> {
        Ok(document::read_value(&self.memory())?[subject].clone())
    }

    /// The step that keeps `value` about `subject`, or for null forgets it, if one is needed.
    pub(crate) fn remember(&self, subject: &str, value: Value) -> Result<Option<Step>> {
        Ok((self.remembered(subject)? != value).then(|| match value {
            Value::Null => Edit::remove(&self.memory(), &[subject]).into(),
            value => Edit::set(&self.memory(), &[subject], value).into(),
        }))
    }

    fn memory(&self) -> PathBuf {
        self.state_folder().join("before-disabling.json")
    }
}
