//! The registries that amux knows without being told.

use crate::{Kind, Registry, STARTER};

const HERMES_SKILLS: &str = "https://hermes-agent.nousresearch.com/docs/api/skills-index.json";
const HERMES_PLUGINS: &str = "https://hermes-agent.nousresearch.com/docs/api/plugin-catalog.json";
const MCP_REGISTRY: &str = "https://registry.modelcontextprotocol.io";

const CLAUDE_INSTALLS: &str = "https://raw.githubusercontent.com/anthropics/claude-plugins-official\
    /refs/heads/stats/stats/plugin-installs.json";
const DOCKER_CATALOGUE: &str = "https://desktop.docker.com/mcp/catalog/v3/catalog.json";
const GITHUB_MCP_REGISTRY: &str = "https://api.mcp.github.com";

/// Marketplaces go by the name that their manifest declares, as they do in their plugins' ids.
const MARKETPLACES: &[(&str, &str)] = &[
    ("claude-plugins-official", "anthropics/claude-plugins-official"),
    ("anthropic-agent-skills", "anthropics/skills"),
    ("knowledge-work-plugins", "anthropics/knowledge-work-plugins"),
    ("openai-curated", "openai/plugins"),
    ("cursor-plugins", "cursor/plugins"),
    ("copilot-plugins", "github/copilot-plugins"),
    ("awesome-copilot", "github/awesome-copilot"),
];

/// The built-in registries, in order of precedence.
pub(crate) fn registries() -> Vec<Registry> {
    let at = |name, kind, url| Registry::new(name, kind, Some(url));
    let mut all = vec![
        Registry::new("npm", Kind::Npm, None),
        at("openclaw-registry", Kind::Clawhub, "https://clawhub.ai"),
        at("agentskills-hub", Kind::SkillsIndex, HERMES_SKILLS),
        at("cursor-extensions", Kind::OpenVsx, "https://open-vsx.org"),
        Registry {
            downloads_url: DOCKER_CATALOGUE.parse().ok(),
            stars_url: GITHUB_MCP_REGISTRY.parse().ok(),
            ..at("mcp-registry", Kind::Mcp, MCP_REGISTRY)
        },
    ];
    all.extend(MARKETPLACES.iter().map(|(name, url)| Registry {
        downloads_url:
            (*name == "claude-plugins-official").then(|| CLAUDE_INSTALLS.parse().ok()).flatten(),
        // The default branch has its plugins' manifests, but not their content.
        branch: (*name == "awesome-copilot").then(|| "marketplace".to_owned()),
        ..at(name, Kind::Marketplace, url)
    }));
    all.extend([
        at("gemini-extensions", Kind::GeminiGallery, "https://geminicli.com/extensions.json"),
        at("hermes-plugins", Kind::HermesPlugins, HERMES_PLUGINS),
        Registry::new(STARTER, Kind::Catalog, None),
    ]);
    all
}
