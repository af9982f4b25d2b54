//! Changes one entry of a settings file, and keeps the rest of the text.
//!
//! An edit is checked by reading the new text back: unless that is the old content plus exactly
//! this change, the file is left alone.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use amux_model::secret::redact;
use amux_model::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Splice, at, items, parse, split_bom, syntax};

/// One change to one entry of a settings file. It displays without its secrets.
#[derive(Clone, Serialize, Deserialize)]
pub struct Edit {
    pub(crate) file: PathBuf,
    pub(super) keys: Vec<String>,
    change: Change,
    /// The new value with the secrets that the user gave masked, if it has any.
    masked: Option<Value>,
    /// Whether the lists and tables that it leaves empty go too.
    #[serde(default)]
    prunes: bool,
}

#[derive(Clone, Serialize, Deserialize)]
enum Change {
    Add(Value),
    Set(Value),
    Remove,
    Append(Value),
    RemoveItem(Value),
    ReplaceItem(Value, Value),
}

impl Edit {
    /// Sets an entry that must not exist yet.
    pub fn add(file: &Path, keys: &[impl AsRef<str>], value: Value) -> Self {
        Self::new(file, keys, Change::Add(value))
    }

    /// Sets an entry.
    pub fn set(file: &Path, keys: &[impl AsRef<str>], value: Value) -> Self {
        Self::new(file, keys, Change::Set(value))
    }

    /// Removes an entry, if it is there.
    pub fn remove(file: &Path, keys: &[impl AsRef<str>]) -> Self {
        Self::new(file, keys, Change::Remove)
    }

    /// Adds an item to a list, unless it is there.
    pub fn append(file: &Path, keys: &[impl AsRef<str>], item: Value) -> Self {
        Self::new(file, keys, Change::Append(item))
    }

    /// Takes an item from a list, if it is there.
    pub fn remove_item(file: &Path, keys: &[impl AsRef<str>], item: Value) -> Self {
        Self::new(file, keys, Change::RemoveItem(item))
    }

    /// Puts `new` in the place of an item of a list, if that is there.
    pub fn replace_item(file: &Path, keys: &[impl AsRef<str>], item: Value, new: Value) -> Self {
        Self::new(file, keys, Change::ReplaceItem(item, new))
    }

    /// Gives the new value as it may be shown, for secrets that no name or look would give away.
    #[must_use]
    pub(crate) fn shown_as(self, masked: &Value) -> Self {
        Self { masked: (self.new_value() != Some(masked)).then(|| masked.clone()), ..self }
    }

    /// Has the lists and tables that it leaves empty removed too, unless they have comments.
    #[must_use]
    pub(crate) fn pruning(self) -> Self {
        Self { prunes: true, ..self }
    }

    /// Whether it changes the entry at `keys` of `file`, or something in that.
    pub(crate) fn is_within(&self, file: &Path, keys: &[String]) -> bool {
        self.file == file && self.keys.starts_with(keys)
    }

    /// Whether it writes a secret that the user gave.
    pub(crate) fn writes_given_secret(&self) -> bool {
        self.masked.is_some()
    }

    /// Whether it writes anything that may be a secret.
    pub(super) fn may_write_secret(&self) -> bool {
        self.new_value().is_some_and(|value| self.shown(value) != *value)
    }

    fn new_value(&self) -> Option<&Value> {
        match &self.change {
            Change::Add(new)
            | Change::Set(new)
            | Change::Append(new)
            | Change::ReplaceItem(_, new) => Some(new),
            Change::Remove | Change::RemoveItem(_) => None,
        }
    }

    fn new(file: &Path, keys: &[impl AsRef<str>], change: Change) -> Self {
        let keys = keys.iter().map(|key| key.as_ref().to_owned()).collect();
        Self { file: file.to_owned(), keys, change, masked: None, prunes: false }
    }

    /// The text of the file once it is edited.
    pub fn edited(&self, text: &str) -> Result<String> {
        let (bom, body) = split_bom(text);
        let mut content = parse(&self.file, body)?;
        let Some((depth, splice)) = self.splice(&content)? else { return Ok(text.to_owned()) };
        let (parents, key) = (&self.keys[..depth], &self.keys[depth]);
        foresee(&mut content, parents, key, &splice);
        let is_as_foreseen =
            |body: &String| parse(&self.file, body).is_ok_and(|found| is_same(&found, &content));
        let spliced = syntax(&self.file).splice(&body.replace("\r\n", "\n"), parents, key, &splice);
        let body = spliced
            .map(|new| with_line_ends_of(body, &new))
            .filter(is_as_foreseen)
            .ok_or_else(|| self.refusal("cannot be changed without touching other settings"))?;
        let edited = format!("{bom}{body}");
        Ok(self.prunes.then(|| self.pruned(text, &content, &edited)).flatten().unwrap_or(edited))
    }

    /// `text` without the outermost entry on the way to this one that is empty in `content`.
    fn pruned(&self, text: &str, content: &Value, edited: &str) -> Option<String> {
        let comments = |text: &str| ["#", "//", "/*"].map(|mark| text.matches(mark).count());
        let above = (1..=self.keys.len()).map(|depth| &self.keys[..depth]);
        let empty = above.filter(|keys| is_same(at(content, keys), &Value::Null));
        let mut texts = empty.filter_map(|keys| Self::remove(&self.file, keys).edited(text).ok());
        texts.find(|pruned| comments(pruned) == comments(edited))
    }

    /// How many of the keys lead through existing tables, and what to do to the next one.
    fn splice(&self, content: &Value) -> Result<Option<(usize, Splice)>> {
        let last = self.keys.len() - 1;
        let is_table = |depth: &usize| at(content, &self.keys[..*depth]).is_object();
        let depth = (1..=last).take_while(is_table).count();
        let found = at(content, &self.keys[..=depth]);
        if !(content.is_object() || content.is_null()) || (depth < last && !found.is_null()) {
            return Err(self.refusal("is under something that is not a table"));
        }
        let nested = |value: &Value| {
            let missing = self.keys[depth + 1..].iter().rev();
            Splice::Set(missing.fold(value.clone(), |value, key| json!({ key: value })))
        };
        let place = |item: &Value| items(found).position(|present| present == item);
        let splice = match &self.change {
            Change::Add(value) if !found.is_null() && found != value => {
                return Err(self.refusal("exists already").with_kind(ErrorKind::Conflict));
            }
            Change::Add(value) | Change::Set(value) => (found != value).then(|| nested(value)),
            Change::Remove => (!found.is_null()).then_some(Splice::Remove),
            Change::Append(item) if found.is_null() => Some(nested(&json!([item]))),
            // Agents take one name alone for a list of one.
            Change::Append(item) if found.is_string() && item.is_string() => {
                (found != item).then(|| nested(&json!([found, item])))
            }
            Change::RemoveItem(item) if found.is_string() && found == item => Some(Splice::Remove),
            Change::Append(_) if !found.is_array() => return Err(self.refusal("is not a list")),
            Change::Append(item) => place(item).is_none().then(|| Splice::Push(item.clone())),
            Change::RemoveItem(item) => place(item).map(Splice::Pull),
            Change::ReplaceItem(item, new) => place(item).map(|at| Splice::Swap(at, new.clone())),
        };
        Ok(splice.map(|splice| (depth, splice)))
    }

    fn refusal(&self, why: &str) -> Error {
        let (entry, file) = (self.keys.join("."), self.file.display());
        Error::plugin(format!("`{entry}` in {file} {why}; the file was left alone"))
    }

    /// `value` as it may be shown. The keys above it can tell that it is a secret.
    fn shown(&self, value: &Value) -> Value {
        let value =
            self.masked.as_ref().filter(|_| self.new_value() == Some(value)).unwrap_or(value);
        let nested = self.keys.iter().rev().fold(value.clone(), |value, key| json!({ key: value }));
        at(&redact("", &nested), &self.keys).clone()
    }
}

impl Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "edit {}: ", self.file.display())?;
        let entry = self.keys.join(".");
        match &self.change {
            Change::Add(value) | Change::Set(value) => {
                write!(f, "set {entry} = {}", self.shown(value))
            }
            Change::Remove => write!(f, "remove {entry}"),
            Change::Append(item) => write!(f, "add {} to {entry}", self.shown(item)),
            Change::ReplaceItem(item, new) => {
                write!(f, "replace {} with {} in {entry}", self.shown(item), self.shown(new))
            }
            // What follows an item's name is the user's options for it, under any keys.
            Change::RemoveItem(item) => {
                write!(f, "remove {} from {entry}", self.shown(item.get(0).unwrap_or(item)))
            }
        }
    }
}

impl fmt::Debug for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// `new`, whose lines before and after the change end as they do in `old`. The changed lines end
/// like the one whose place they take.
fn with_line_ends_of(old: &str, new: &str) -> String {
    let [old, new]: [Vec<_>; 2] = [old, new].map(|text| text.split_inclusive('\n').collect());
    let is_kept = |(old, new): &(&&str, &&str)| {
        old.trim_end() == new.trim_end() && old.ends_with('\n') == new.ends_with('\n')
    };
    let head = old.iter().zip(&new).take_while(is_kept).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_kept).count();
    let model = old.iter().take(head + 1).rfind(|line| line.ends_with('\n'));
    let end = if model.is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    let changed = new[head..new.len() - tail].concat().replace('\n', end);
    [old[..head].concat(), changed, old[old.len() - tail..].concat()].concat()
}

fn foresee(content: &mut Value, parents: &[String], key: &str, splice: &Splice) {
    let table = parents.iter().fold(content, |value, key| &mut value[key]);
    match (splice, &mut table[key]) {
        (Splice::Set(new), value) => *value = new.clone(),
        (Splice::Push(item), Value::Array(list)) => list.push(item.clone()),
        (Splice::Pull(place), Value::Array(list)) => drop(list.remove(*place)),
        (Splice::Swap(place, new), Value::Array(list)) => list[*place] = new.clone(),
        (_, value) => *value = Value::Null,
    }
}

/// Equality, except that an emptied table or list may read as nothing, as it does in TOML and YAML.
fn is_same(a: &Value, b: &Value) -> bool {
    let covers = |these: &Map<String, Value>, those: &Value| {
        these.iter().all(|(key, value)| those.get(key).is_some() || is_same(value, &Value::Null))
    };
    match (a, b) {
        (Value::Object(these), Value::Object(those)) => {
            covers(those, a) && these.iter().all(|(key, value)| is_same(value, &b[key]))
        }
        (Value::Object(table), Value::Null) | (Value::Null, Value::Object(table)) => {
            covers(table, &Value::Null)
        }
        (Value::Array(list), Value::Null) | (Value::Null, Value::Array(list)) => list.is_empty(),
        _ => a == b,
    }
}
