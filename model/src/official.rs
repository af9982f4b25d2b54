//! Who vouches for a listing, by evidence that its publisher cannot write.

use std::borrow::Cow;

use crate::{Format, PluginListing};

/// The marketplaces whose every entry an agent's vendor has chosen.
const CURATED: &[&str] = &[
    "claude-plugins-official",
    "anthropic-agent-skills",
    "knowledge-work-plugins",
    "openai-curated",
    "cursor-plugins",
    "copilot-plugins",
];
/// It lets only the owner of a domain or a GitHub account publish under that name.
const MCP_REGISTRY: &str = "mcp-registry";
/// Words that say what kind of thing a plugin is, and not which one.
const KIND_WORDS: &[&str] =
    &["mcp", "server", "plugin", "plugins", "skill", "skills", "extension", "official"];

const SEPARATORS: [char; 4] = [' ', '-', '_', '.'];

impl PluginListing {
    /// Sets `official` for a curated marketplace, a registry's badge or a product's own namespace.
    pub fn mark_official(&mut self) {
        // Open VSX's `verified` says only that the publisher owns the namespace.
        let has_badge = self.verified == Some(true) && self.formats != [Format::ExtensionTs];
        self.official |= has_badge
            || CURATED.iter().any(|name| name.eq_ignore_ascii_case(&self.registry))
            || self.own_namespace().is_some();
    }

    /// Its verified namespace, if the plugin is named after it: `figma` of `com.figma.mcp/mcp`.
    pub fn own_namespace(&self) -> Option<&str> {
        let (owner, is_domain) = if self.registry.eq_ignore_ascii_case(MCP_REGISTRY) {
            let (namespace, _) = self.plugin_id.split_once('/')?;
            if let Some(account) = namespace.strip_prefix("io.github.") {
                (account, false)
            } else {
                let mut labels = namespace.split('.').skip(1);
                // Anyone can have `eve.vercel.app`, but only the owner has `mcp.figma.com`.
                let domain = labels.next()?;
                (labels.all(|it| ["mcp", "api"].contains(&it)).then_some(domain)?, true)
            }
        } else if self.verified == Some(true) && self.formats == [Format::ExtensionTs] {
            (self.plugin_id.split_once('.')?.0, false)
        } else {
            return None;
        };
        let letters = |name: &str| name.replace(SEPARATORS, "").to_lowercase();
        let words = |name: &str| name.replace(SEPARATORS, " ").to_lowercase();
        // Accounts such as `figma-official` and `fig-ma` are free, so the owner counts as it is spelt.
        let (slug, name) = (bare_name(self.slug()), bare_name(&self.name));
        if owner.contains(SEPARATORS) && !words(&name).starts_with(&words(owner)) {
            return None;
        }
        let (product, slug, title) = (letters(owner), letters(&slug), letters(&name));
        // A company may add a product line to the title. An account costs nothing, so it may not.
        let is_titled = title == product || is_domain && title.starts_with(&product);
        (!product.is_empty() && is_titled && (slug.is_empty() || slug == product)).then_some(owner)
    }
}

/// A name without the words for its kind: `Figma` of `Figma MCP Server`.
pub fn bare_name(name: &str) -> Cow<'_, str> {
    let is_kind = |word: &str| KIND_WORDS.iter().any(|kind| kind.eq_ignore_ascii_case(word));
    let words = || name.split(SEPARATORS).filter(|word| !word.is_empty());
    if words().any(is_kind) {
        words().filter(|word| !is_kind(word)).collect::<Vec<_>>().join(" ").into()
    } else {
        name.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_official(registry: &str, id: &str, name: &str, badge: Option<Format>) -> bool {
        let mut listing = PluginListing {
            registry: registry.into(),
            plugin_id: id.into(),
            name: name.into(),
            verified: badge.map(|_| true),
            formats: Vec::from_iter(badge),
            ..PluginListing::default()
        };
        listing.mark_official();
        listing.official
    }

    #[test]
    fn a_namespace_counts_only_for_its_own_product() {
        let server = |id, name| is_official("mcp-registry", id, name, None);
        assert!(server("com.figma.mcp/mcp", "Figma MCP Server"));
        assert!(server("com.atlassian/atlassian-mcp-server", "Atlassian Rovo MCP Server"));
        assert!(server("io.github.ChromeDevTools/chrome-devtools-mcp", "Chrome DevTools MCP"));
        assert!(!server("io.github.eve/figma", "Official Figma"));
        assert!(!server("io.github.eve/mcp", "Eve Figma"));
        assert!(!server("com.eve.figma/mcp", "Figma"));
        assert!(server("io.github.browser-use/browser-use", "Browser Use"));
        for id in [
            "io.github.figma-official/figma",
            "io.github.fig-ma/mcp",
            "com.figma-mcp/mcp",
            "app.figma.eve/mcp",
        ] {
            assert!(!server(id, "Figma"), "{id}");
        }
        assert!(!is_official("other", "com.figma.mcp/mcp", "Figma", None));
    }

    #[test]
    fn a_marketplace_counts_by_its_configured_name_and_not_by_its_ids() {
        assert!(is_official("openai-curated", "a@openai-curated", "a", None));
        assert!(!is_official("other", "a@openai-curated", "a", None));
    }

    #[test]
    fn owning_an_extensions_namespace_is_no_badge() {
        assert!(is_official("hub", "@ada/pdf", "pdf", Some(Format::SkillFile)));
        assert!(is_official("vsx", "Prisma.prisma", "Prisma", Some(Format::ExtensionTs)));
        assert!(!is_official("vsx", "eve.prisma", "Prisma", Some(Format::ExtensionTs)));
    }
}
