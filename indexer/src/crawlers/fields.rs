//! Reads JSON that strangers wrote, where any field may be missing, null or of another type.

use amux_model::secret::without_login;
use amux_model::{Category, Result};
use serde_json::Value;

use crate::Origin;

/// Each method takes a JSON pointer, and treats a field that makes no sense as absent.
pub(crate) trait Fields {
    /// Text that is not blank.
    fn text(&self, pointer: &str) -> Option<String>;
    /// The elements of an array.
    fn each(&self, pointer: &str) -> impl Iterator<Item = &Value>;
    /// A count, which some registries write as a float.
    fn count(&self, pointer: &str) -> Option<u64>;
    /// Whether a flag is set.
    fn is(&self, pointer: &str) -> bool;

    /// The texts in an array.
    fn texts(&self, pointer: &str) -> Vec<String> {
        self.each(pointer).filter_map(|item| item.text("")).collect()
    }
}

impl Fields for Value {
    fn text(&self, pointer: &str) -> Option<String> {
        let text = self.pointer(pointer)?.as_str()?.trim();
        (!text.is_empty()).then(|| text.to_owned())
    }

    fn each(&self, pointer: &str) -> impl Iterator<Item = &Value> {
        self.pointer(pointer).and_then(Value::as_array).into_iter().flatten()
    }

    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it saturates")]
    fn count(&self, pointer: &str) -> Option<u64> {
        Some(self.pointer(pointer)?.as_f64()? as u64)
    }

    fn is(&self, pointer: &str) -> bool {
        self.pointer(pointer) == Some(&Value::Bool(true))
    }
}

/// The common category and the tags, from a registry's own categories and a publisher's keywords.
///
/// Only a keyword of one word gives a category, or `coding-agent` would decide for everything.
pub(super) fn classify(own: &[String], keywords: &[String]) -> (Option<String>, Vec<String>) {
    let words = keywords.iter().filter(|keyword| keyword.chars().all(char::is_alphanumeric));
    let category = own.iter().chain(words).find_map(|label| Category::of_label(label));
    let mut seen = std::collections::HashSet::new();
    let tags = keywords.iter().chain(own).filter(|tag| seen.insert(tag.to_lowercase()));
    (category.map(|category| category.to_string()), tags.cloned().collect())
}

/// A part that a crawl can do without, such as counts from another source.
pub(crate) fn optional<T>(part: Result<Option<T>>) -> Option<T> {
    part.inspect_err(|error| tracing::debug!("{error}")).ok().flatten()
}

impl Origin {
    /// An address under the registry's root that is fit to be stored and shown.
    pub(super) fn page(&self, segments: &[&str]) -> Result<String> {
        let address = without_login(self.endpoint(segments)?.as_str());
        Ok(address.trim_end_matches('/').to_owned())
    }
}
