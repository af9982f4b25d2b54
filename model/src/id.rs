//! What an id may look like.

use crate::{Error, Result};

/// The longest id that amux accepts.
pub const MAX_ID_BYTES: usize = 512;

/// Refuses an id that could not be printed whole, or that a command would take for an option.
pub fn check_id(id: &str) -> Result<()> {
    let fault = if id.trim().is_empty() {
        "is empty".to_owned()
    } else if id.len() > MAX_ID_BYTES {
        format!("is longer than {MAX_ID_BYTES} bytes")
    } else if id.starts_with('-') {
        "starts with '-'".to_owned()
    } else if id != id.trim() || id.chars().any(crate::text::is_unprintable) {
        "has control characters or outer spaces".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::validation(format!("The plugin id {fault}")))
}

/// An npm package name, with the version or range that may follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NpmSpec<'a> {
    /// The whole name, with its scope.
    pub name: &'a str,
    /// What follows the name's `@`.
    pub version: Option<&'a str>,
}

impl<'a> NpmSpec<'a> {
    /// Reads `name`, `@scope/name` or either with `@version`. Anything else is no npm name.
    pub fn parse(spec: &'a str) -> Option<Self> {
        let (name, version) = match spec.rsplit_once('@') {
            Some((name, version)) if !name.is_empty() => (name, Some(version)),
            _ => (spec, None),
        };
        let is_word = |word: &str| {
            let allowed = |c: char| c.is_ascii_alphanumeric() || "-._~".contains(c);
            !word.is_empty() && !word.starts_with(['.', '-']) && word.chars().all(allowed)
        };
        let is_name = match name.strip_prefix('@') {
            Some(scoped) => scoped.split_once('/').is_some_and(|(s, n)| is_word(s) && is_word(n)),
            None => is_word(name),
        };
        (is_name && name.len() <= 214 && version != Some("")).then_some(Self { name, version })
    }

    /// The scope, without its `@`.
    pub fn scope(&self) -> Option<&'a str> {
        Some(self.name.strip_prefix('@')?.split_once('/')?.0)
    }

    /// The name without its scope.
    pub fn bare_name(&self) -> &'a str {
        self.name.split_once('/').map_or(self.name, |(_, bare)| bare)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scoped_name_is_split_from_its_version() {
        let spec = NpmSpec::parse("@acme/tool@1.2.1").unwrap();
        assert_eq!((spec.name, spec.version), ("@acme/tool", Some("1.2.1")));
        assert_eq!((spec.scope(), spec.bare_name()), (Some("acme"), "tool"));
    }

    #[test]
    fn paths_and_options_are_no_npm_names() {
        for spec in ["../x", "./x", "a/b", "@a/../b", "@a", "-g", "a b", "a@", "", "@/x"] {
            assert_eq!(NpmSpec::parse(spec), None, "{spec}");
        }
    }

    #[test]
    fn unusable_ids_are_refused() {
        for id in ["", " ", "--force", "a\u{1b}[2J", " a", "a\u{202e}b", &"a".repeat(513)] {
            assert!(check_id(id).is_err(), "{id:?}");
        }
        assert_eq!(check_id("@ada/公众号"), Ok(()));
    }
}
