//! Crawls the registries side by side.

/// What a refresh is to do.
#[derive(Clone, Debug, Default)]
pub struct RefreshOptions {
    /// The registries to crawl; all of them if empty.
    pub registries: Vec<String>,
    /// Whether to read every row, and not only the changes.
    pub full: bool,
    /// Whether to leave out the registries that are still fresh.
    pub if_stale: bool,
    /// Whether a registry may lose half of its rows.
    pub accept_shrink: bool,
}
