//! What a name could mean, where it is not one plugin's id.

use std::fmt::Write;

use crate::{Error, ErrorKind, PluginDetail, PluginListing, bare_name, plain_line};

/// A message lists this many candidates, and counts the rest.
const MAX_LISTED: usize = 10;

/// One of the things that a name could mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// An id that means this and nothing else.
    pub id: String,
    /// What tells it from the others.
    pub about: String,
    /// What is known of it, if it is listed.
    pub detail: Option<PluginDetail>,
}

impl Candidate {
    /// A meaning that no registry lists, such as a folder.
    pub fn unlisted(id: String, about: &str) -> Self {
        Self { id, about: about.to_owned(), detail: None }
    }

    /// The error for `name`, when nobody has chosen among its `candidates`.
    pub fn unchosen(name: &str, candidates: &[Self]) -> Error {
        let message = match candidates {
            [_] => format!("'{name}' is a name, not an id. To take this plugin, give its id:"),
            _ => format!("'{name}' could mean different things. Name one of:"),
        };
        Error::plugin(message + &Self::list(candidates)).with_kind(ErrorKind::Ambiguous)
    }

    /// An indented line for each of the first few, each after a line break.
    pub fn list(candidates: &[Self]) -> String {
        let mut lines = String::new();
        for Self { id, about, .. } in candidates.iter().take(MAX_LISTED) {
            let _ = write!(lines, "\n  {}  ({})", plain_line(id), plain_line(about));
        }
        if let Some(rest @ 1..) = candidates.len().checked_sub(MAX_LISTED) {
            let _ = write!(lines, "\n  and {rest} more, which `amux search` shows");
        }
        lines
    }
}

impl From<PluginListing> for Candidate {
    fn from(listing: PluginListing) -> Self {
        let about = listing.what();
        Self { id: listing.reference().to_string(), about, detail: Some(listing.into()) }
    }
}

/// Whether `id` could be just a name, since it has no owner, path, marketplace or registry in it.
pub fn is_name(id: &str) -> bool {
    !id.contains(['/', '\\', '@', ':'])
}

impl PluginListing {
    /// `official MCP server by Figma`. The publisher's own words come last, so they cannot pass for a mark.
    pub fn what(&self) -> String {
        let marks = [(self.deprecated.is_some(), "deprecated "), (self.official, "official ")];
        let marks: String = marks.into_iter().filter_map(|(is, mark)| is.then_some(mark)).collect();
        let marks = self.unavailable.map_or_default(|why| format!("{why} ")) + &marks;
        let kind = self.formats.first().map_or("plugin", |format| format.noun());
        match plain_line(&self.author).as_str() {
            "" => format!("{marks}{kind}"),
            author => format!("{marks}{kind} by {author}"),
        }
    }

    /// Whether `name` is its name or the last part of its id, in any letter case.
    pub fn has_name(&self, name: &str) -> bool {
        [&self.name, self.slug()].iter().any(|own| own.to_lowercase() == name.to_lowercase())
    }

    /// Whether it has `name` but for separators and the words for its kind, as `Figma MCP` has `figma`.
    pub fn goes_by(&self, name: &str) -> bool {
        let key = |name: &str| bare_name(name).replace([' ', '-', '_'], "").to_lowercase();
        let wanted = key(name);
        self.has_id(name)
            || self.has_name(name)
            || !wanted.is_empty() && [&self.name, self.slug()].iter().any(|own| key(own) == wanted)
    }

    /// Whether `id` is its id in any registry that lists it, or was once, in any letter case.
    pub fn has_id(&self, id: &str) -> bool {
        let others = self.also_in.iter().map(|other| &other.plugin_id).chain(&self.former_ids);
        others.chain([&self.plugin_id]).any(|own| own.to_lowercase() == id.to_lowercase())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plugin_goes_by_its_name_and_by_no_near_one() {
        let listing = PluginListing {
            plugin_id: "@upstash/context7-mcp".into(),
            name: "Context 7".into(),
            ..PluginListing::default()
        };
        for name in ["context7", "Context7-MCP", "context 7"] {
            assert!(listing.goes_by(name), "{name}");
        }
        for name in ["context", "contex7", "mcp", "upstash", ""] {
            assert!(!listing.goes_by(name), "{name}");
        }
        assert!(listing.has_name("CONTEXT7-mcp") && !listing.has_name("context7"));
    }
}
