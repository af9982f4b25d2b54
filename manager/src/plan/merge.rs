//! Writes a server's new entry over its old one, and keeps what the user made of the old.
//!
//! It is a three-way merge. The base is what the publisher chose last time, which the receipt has
//! as digests. Whatever in the old entry differs from that is the user's, and stays, unless the
//! user gives another value now. Without a base, all of the old entry is the user's.

use std::path::Path;

use serde_json::{Map, Value};

use crate::document::{Edit, items, members};
use crate::source::WrittenServer;
use crate::target::ServerPackage;

/// The fields of an entry that say what runs, or where it connects.
pub(super) const TRANSPORT_FIELDS: &[&str] = &[
    "type",
    "transport",
    "command",
    "args",
    "env",
    "environment",
    "cwd",
    "url",
    "httpUrl",
    "headers",
    "http_headers",
];
/// The fields that are a table of headers, or name the variable with a token for `Authorization`.
const HEADER_FIELDS: &[&str] =
    &["headers", "http_headers", "env_http_headers", "bearer_token_env_var", "bearerTokenEnvVar"];
/// Options that may come many times, so that one is not another's new value.
const REPEATABLE: &[&str] = &["-e", "--env", "-v", "--volume", "--mount", "-H", "--header"];

/// The entry that an install would write if there were none.
pub(super) struct NewEntry {
    pub value: Value,
    /// The same with its secrets masked.
    pub masked: Value,
    /// The same with a stand-in for each value that the user gives now.
    pub published: Value,
    /// Whether its arguments take the place of all that the server had.
    pub replaces_arguments: bool,
}

/// One place in the four entries.
#[derive(Clone, Copy)]
struct Versions<'a> {
    old: &'a Value,
    base: &'a Value,
    new: &'a Value,
    published: &'a Value,
}

impl NewEntry {
    /// One that its publisher decides all of.
    pub(super) fn published(value: Value) -> Self {
        Self { masked: value.clone(), published: value.clone(), value, replaces_arguments: false }
    }

    pub(super) fn as_written(&self) -> WrittenServer {
        WrittenServer::new(&self.value, &self.published)
    }

    pub(super) fn edit_adding(&self, file: &Path, keys: &[String]) -> Edit {
        Edit::add(file, keys, self.value.clone()).shown_as(&self.masked)
    }

    /// The smallest edits that merge this into `old`, so that comments in it stay too.
    pub(super) fn edits_over(
        &self,
        old: &Value,
        base: &Value,
        file: &Path,
        keys: &[String],
    ) -> Vec<Edit> {
        let [merged, masked] = [&self.value, &self.masked].map(|new| {
            let mut merged = merge_entry(Versions { old, base, new, published: &self.published });
            if self.replaces_arguments {
                take_arguments(&mut merged, new);
            }
            drop_rival_headers(&mut merged, new);
            merged
        });
        differences(file, keys, old, &merged, &masked)
    }
}

/// Gives `merged` the words that follow the package in `new`. Those for the runner stay.
fn take_arguments(merged: &mut Value, new: &Value) {
    let Some(ServerPackage { word, list, .. }) = ServerPackage::of(new) else { return };
    let [runners, package, _] = sides(&merged[list], Some(word));
    merged[list] = [runners, package, sides(&new[list], Some(word))[2]].concat().into();
}

/// Takes out of `merged` each header that `new` has in another letter case or field. Agents would
/// send both, or the old one.
fn drop_rival_headers(merged: &mut Value, new: &Value) {
    let lowercase = |entry: &Value, field: &str| match &entry[field] {
        Value::String(_) => vec!["authorization".to_owned()],
        table => members(table).map(|(name, _)| name.to_lowercase()).collect(),
    };
    let given: Vec<_> = HEADER_FIELDS.iter().flat_map(|field| lowercase(new, field)).collect();
    let Some(fields) = merged.as_object_mut() else { return };
    fields.retain(|field, value| match value {
        _ if !HEADER_FIELDS.contains(&field.as_str()) => true,
        Value::Object(headers) => {
            headers.retain(|name, _| {
                new[field].get(name).is_some() || !given.contains(&name.to_lowercase())
            });
            !headers.is_empty()
        }
        _ => !new[field].is_null() || !given.iter().any(|name| name == "authorization"),
    });
}

fn merge_entry(versions: Versions) -> Value {
    let Versions { old, new, .. } = versions;
    let mut carried = old.clone();
    let host = |entry: &Value| url::Url::parse(entry["url"].as_str()?).ok().map(|url| url.origin());
    let keeps_url =
        !versions.at("url").is_given() && versions.at("url").is_users() && !new["url"].is_null();
    if host(old) != host(new) && !keeps_url {
        // What the user gave one host must not go to another. It is in the backup.
        carried = members(old)
            .filter(|(key, _)| !TRANSPORT_FIELDS.contains(&key.as_str()))
            .map(|(k, v)| (k, v.clone()))
            .collect();
        return merge(Versions { old: &carried, base: &Value::Null, ..versions }, None);
    }
    // The package's version is the one thing that the user asks to change.
    let package = ServerPackage::of(old)
        .zip(ServerPackage::of(new))
        .filter(|(old, new)| old.name == new.name);
    if let Some((old, new)) = &package {
        let words = carried[old.list].as_array_mut().into_iter().flatten();
        words.filter(|word| **word == old.word).for_each(|word| *word = new.word.into());
    }
    merge(Versions { old: &carried, ..versions }, package.map(|(_, new)| new.word))
}

/// The merged value, or null for none. `package` is the argument that names the server's package.
fn merge(versions: Versions, package: Option<&str>) -> Value {
    match (versions.old, versions.new) {
        (Value::Object(_), Value::Object(_) | Value::Null) => {
            let keys = members(versions.old).chain(members(versions.new)).map(|(key, _)| key);
            let merged = keys.map(|key| (key.clone(), merge(versions.at(key), package)));
            let merged: Map<_, _> = merged.filter(|(_, value)| !value.is_null()).collect();
            if merged.is_empty() && versions.new.is_null() { Value::Null } else { merged.into() }
        }
        (Value::Array(_), Value::Array(_)) => merge_words(versions, package),
        (old, _) if versions.is_users() && !versions.is_given() => old.clone(),
        (_, new) => new.clone(),
    }
}

/// A command line is merged by options with their values. Those before the package are the
/// runner's, and those after it the server's.
fn merge_words(Versions { old, base, new, published }: Versions, package: Option<&str>) -> Value {
    let is_as_published = |words: &Value| WrittenServer::new(words, words).published == *base;
    if is_as_published(old) {
        return new.clone();
    } else if is_as_published(new) {
        return old.clone();
    }
    let was_published = |group: &[Value]| {
        group.iter().all(|word| items(base).any(|it| *it == WrittenServer::digest_of(word)))
    };
    let is_given = |group: &[Value]| group.iter().any(|word| items(published).all(|it| it != word));
    let mut merged = Vec::new();
    for (old, new) in sides(old, package).into_iter().zip(sides(new, package)) {
        let (old, new) = (groups(old), groups(new));
        let mut side = new.clone();
        for users in old.iter().filter(|group| !new.contains(group) && !was_published(group)) {
            let is_its_slot = |group: &&mut &[Value]| {
                let is_open = new.contains(group) && !old.contains(group);
                is_open
                    && match (option_of(users), option_of(group)) {
                        (None, None) => is_given(group) || was_published(group),
                        (ours, theirs) => {
                            ours == theirs && ours.is_some_and(|it| !REPEATABLE.contains(&it))
                        }
                    }
            };
            match side.iter_mut().find(is_its_slot) {
                Some(slot) if is_given(slot) => {}
                Some(slot) => *slot = users,
                // After a switch, a lone word would read as that switch's value.
                None if option_of(users).is_none() => {
                    let first_option = side.iter().position(|group| option_of(group).is_some());
                    side.insert(first_option.unwrap_or(side.len()), users);
                }
                None => side.push(users),
            }
        }
        // What the user took out stays out.
        side.retain(|group| old.contains(group) || !was_published(group));
        merged.extend(side.concat());
    }
    merged.into()
}

/// The words before the package, the package, and the words after it.
fn sides<'a>(words: &'a Value, package: Option<&str>) -> [&'a [Value]; 3] {
    let words = words.as_array().map_or(&[][..], Vec::as_slice);
    match words.iter().position(|word| package.is_some_and(|package| word == package)) {
        Some(place) => [&words[..place], &words[place..=place], &words[place + 1..]],
        None => [&[], &[], words],
    }
}

/// Each option with the word that follows it, unless that is an option too, and each other word.
fn groups(mut words: &[Value]) -> Vec<&[Value]> {
    let mut groups = Vec::new();
    while let [first, rest @ ..] = words {
        let takes_value = option_of(words).is_some_and(|name| first == name)
            && !rest.is_empty()
            && option_of(rest).is_none();
        groups.extend(words.split_off(..=usize::from(takes_value)));
    }
    groups
}

/// The name of the option that `words` begin with.
fn option_of(words: &[Value]) -> Option<&str> {
    words.first()?.as_str().filter(|word| word.starts_with('-'))?.split('=').next()
}

impl Versions<'_> {
    fn at(&self, key: &str) -> Self {
        Self {
            old: &self.old[key],
            base: &self.base[key],
            new: &self.new[key],
            published: &self.published[key],
        }
    }

    /// Whether the user has added, changed or removed this.
    fn is_users(&self) -> bool {
        match (self.old, self.base) {
            (Value::Null, base) => !base.is_null(),
            (old, base) => WrittenServer::new(old, old).published != *base,
        }
    }

    /// Whether the user gives a value for this now.
    fn is_given(&self) -> bool {
        self.new != self.published
    }
}

/// The edits that make `new` of `old`. `masked` is `new` as it may be shown.
fn differences(
    file: &Path,
    keys: &[String],
    old: &Value,
    new: &Value,
    masked: &Value,
) -> Vec<Edit> {
    match (old, new) {
        _ if old == new => Vec::new(),
        (_, Value::Null) => vec![Edit::remove(file, keys)],
        (Value::Object(_), Value::Object(added)) => {
            let removed = members(old).filter(|(key, _)| !added.contains_key(*key));
            let inside = |(key, _): (&String, _)| {
                differences(
                    file,
                    &[keys, std::slice::from_ref(key)].concat(),
                    &old[key],
                    &new[key],
                    &masked[key],
                )
            };
            members(new).chain(removed).flat_map(inside).collect()
        }
        (Value::Array(before), Value::Array(after))
            if let Some(place) = only_difference(before, after) =>
        {
            let edit = Edit::replace_item(file, keys, before[place].clone(), after[place].clone());
            // The option before a word may be all that marks it as a secret.
            if new == masked && amux_model::secret::redact("", old) == *old {
                vec![edit]
            } else {
                vec![Edit::set(file, keys, new.clone()).shown_as(masked)]
            }
        }
        _ => vec![Edit::set(file, keys, new.clone()).shown_as(masked)],
    }
}

/// The one place where two lists differ, if the old item there is like no other.
fn only_difference(old: &[Value], new: &[Value]) -> Option<usize> {
    let mut places =
        (0..old.len()).filter(|&place| old.len() == new.len() && old[place] != new[place]);
    let place = places.next().filter(|_| places.next().is_none())?;
    (old[place].is_string() && !old[..place].contains(&old[place])).then_some(place)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn entry(line: &str) -> Value {
        let (command, args) = line.split_once(' ').unwrap();
        json!({"command": command, "args": args.split(' ').collect::<Vec<_>>()})
    }

    /// A word in capitals is one that the user gives now.
    fn merged(old: &str, base: Option<&str>, new: &str) -> Value {
        let base =
            base.map_or(Value::Null, |it| NewEntry::published(entry(it)).as_written().published);
        let published = entry(&new.replace("GIVEN", "?"));
        merge_entry(Versions {
            old: &entry(old),
            base: &base,
            new: &entry(new),
            published: &published,
        })
    }

    #[test]
    fn the_users_arguments_stay_in_their_place() {
        for (old, base, new, expected) in [
            ("npx -y a@1.0.0 --ro /docs", None, "npx -y a@2.0.0", "npx -y a@2.0.0 --ro /docs"),
            ("npx a@1.0.0 /docs", None, "npx -y a@2.0.0 --stdio", "npx -y a@2.0.0 /docs --stdio"),
            ("npx -y a@1.0.0 --port 2", None, "npx -y a@1.0.0 --port 1", "npx -y a@1.0.0 --port 2"),
            (
                "npx -y a@1.0.0 --root /a",
                None,
                "npx -y a@1.0.0 --root GIVEN",
                "npx -y a@1.0.0 --root GIVEN",
            ),
            ("npx -y a@1.0.0 /a", None, "npx -y a@1.0.0 GIVEN", "npx -y a@1.0.0 GIVEN"),
            (
                "docker run -e A -v /a:/a i:1.0.0",
                None,
                "docker run -e B i:2.0.0",
                "docker run -e B -e A -v /a:/a i:2.0.0",
            ),
            ("node old.js --mine", Some("node old.js"), "node new.js", "node new.js --mine"),
            (
                "node a.js /mine -q",
                Some("node a.js /x -q"),
                "node a.js /x -q",
                "node a.js /mine -q",
            ),
            ("node a.js", Some("node a.js --write"), "node b.js --write", "node b.js"),
        ] {
            assert_eq!(merged(old, base, new), entry(expected), "{old} with {new}");
        }
    }

    #[test]
    fn values_are_the_users_unless_they_are_as_published() {
        let base = NewEntry::published(json!({"env": {"A": "1", "B": "1", "C": "1"}}))
            .as_written()
            .published;
        let old = json!({"env": {"A": "1", "B": "mine", "C": "1", "D": "mine"}, "timeout": 5});
        let new = json!({"env": {"A": "2", "B": "2"}});
        let merged = merge_entry(Versions { old: &old, base: &base, new: &new, published: &new });
        assert_eq!(merged, json!({"env": {"A": "2", "B": "mine", "D": "mine"}, "timeout": 5}));
    }

    #[test]
    fn the_users_headers_do_not_follow_a_server_to_another_host() {
        let base = NewEntry::published(json!({"url": "https://a.test/1"})).as_written().published;
        let old = json!({"url": "https://a.test/1", "headers": {"Key": "mine"}, "enabled": false});
        let merged = |url| {
            let new = json!({"url": url});
            merge_entry(Versions { old: &old, base: &base, new: &new, published: &new })
        };
        assert_eq!(merged("https://a.test/2")["headers"], old["headers"]);
        assert_eq!(
            merged("https://b.test/1"),
            json!({"url": "https://b.test/1", "enabled": false})
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(5),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        /// Where only one side has changed, the merge is that side.
        #[test]
        fn an_unchanged_side_gives_way(base in "node( (-[a-d]|--[a-d]=[12]|[x-z])){1,5}", other in "node( (-[a-d]|--[a-d]=[12]|[x-z])){1,5}") {
            prop_assert_eq!(merged(&base, Some(&base), &other), entry(&other));
            prop_assert_eq!(merged(&other, Some(&base), &base), entry(&other));
        }
    }
}
