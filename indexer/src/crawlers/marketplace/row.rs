//! The listing of a marketplace's entry: its own words first, then those of the plugin's manifest.

use amux_model::{Agent, Format, GitSource, MarketplaceEntry, PluginDetail, PluginListing, Source};
use amux_package::{Marketplace, MarketplacePlugin, Package, PluginSource};

use super::Files;
use crate::crawlers::fields::classify;

pub(super) fn detail(
    files: &Files,
    marketplace: &Marketplace,
    plugin: &MarketplacePlugin,
    package: Option<Package>,
) -> PluginDetail {
    let id = |name: &String| format!("{name}@{}", marketplace.name);
    let is_inside = matches!(plugin.source, PluginSource::Folder(_));
    let is_read = is_inside || package.is_some();
    let (plugin, package) = (plugin.clone(), package.unwrap_or_default());
    let content = match plugin.source {
        PluginSource::Remote(source) => source,
        PluginSource::Folder(folder) => Source::Git(GitSource {
            url: files.location.clone(),
            path: Some(folder).filter(|folder| !folder.is_empty()),
            reference: files.branch.clone(),
            commit: None,
        }),
    };
    let origin = match &content {
        Source::Git(git) => Some(git.url.trim_end_matches(".git").to_owned()),
        _ => None,
    };
    let origin = origin.filter(|url| url.starts_with("https://"));
    // The marketplace's owner did not write the plugins that it only points at.
    let keeper = match &origin {
        Some(url) if !is_inside || marketplace.owner.is_empty() => url.split('/').nth(3),
        _ => is_inside.then_some(marketplace.owner.as_str()),
    };
    let keeper = keeper.unwrap_or_default().to_owned();

    let mut provides = package.component_names();
    if provides.is_empty() {
        let picked = plugin.components.iter().filter_map(|path| path.rsplit('/').next());
        provides.extend(picked.map(str::to_owned));
    }
    let entry = MarketplaceEntry {
        plugin: plugin.name.clone(),
        marketplace: marketplace.name.clone(),
        location: files.location.clone(),
        branch: files.branch.clone(),
        manifest: marketplace.manifest.clone(),
        content: Box::new(content),
        components: plugin.components,
        fields: plugin.fields,
    };
    let keywords = [plugin.keywords, package.keywords.clone()].concat();
    let (category, tags) = classify(plugin.category.as_slice(), &keywords);
    let listing = PluginListing {
        plugin_id: id(&plugin.name),
        former_ids: plugin.former_names.iter().map(id).collect(),
        agents: agents(&entry, &package, is_read),
        formats: vec![Format::AgentPlugin],
        name: plugin.display_name.or(package.display_name).unwrap_or(plugin.name),
        // Agents go by the plugin's own version where the two differ.
        latest_version: package.version.or(plugin.version).unwrap_or_default(),
        description: plugin.description.or(package.description).unwrap_or_default(),
        author: plugin.author.or(package.author).unwrap_or(keeper),
        url: plugin.homepage.or(package.homepage).or(origin.clone()).unwrap_or_default(),
        repository: plugin.repository.or(package.repository).or(origin),
        license: plugin.license.or(package.license),
        category,
        tags,
        provides,
        source: Some(Source::Marketplace(entry)),
        ..PluginListing::default()
    };
    let agent_min_versions = Some(plugin.min_versions).filter(|all| !all.is_empty());
    PluginDetail { agent_min_versions, ..listing.into() }
}

/// The agents that can use any of the plugin.
fn agents(entry: &MarketplaceEntry, package: &Package, is_read: bool) -> Vec<Agent> {
    let names = |field| entry.fields.contains_key(field);
    // Nearly every plugin has skills or servers, and `info` and `install` look at the files.
    if !is_read && (entry.fields.is_empty() || names("skills") || names("mcpServers")) {
        return Agent::taking(Format::AgentPlugin);
    }
    let mut agents = package.usable_by();
    // What amux does not know of, such as Codex's apps, is for the dialect's own agent.
    if agents.is_empty() {
        agents.push(match entry.manifest.split('/').next() {
            Some(".claude-plugin") => Agent::Claude,
            Some(".agents" | ".codex-plugin") => Agent::Codex,
            Some(".cursor-plugin") => Agent::Cursor,
            _ => Agent::Copilot,
        });
    }
    agents
}
