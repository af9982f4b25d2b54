//! Counts for MCP servers. Each goes only to a row that is proved to be the thing counted.

use std::collections::HashMap;

use amux_config::Kind;
use amux_fetch::Client;
use amux_model::{NpmSpec, PluginListing, Result, Source};
use serde_json::Value;

use super::ById;
use crate::crawler::under;
use crate::crawlers::fields::Fields;
use crate::crawlers::npm::Services;
use crate::{Crawl, Cursors, Origin};

/// GitHub's registry is a curated subset, of a few pages.
const MAX_PAGES: usize = 100;
const PAGES_PER_SECOND: f64 = 1.0;
const NAMES_PER_REQUEST: usize = 128;
/// Proving that a package is a server's takes a request, which fewer downloads are not worth.
const WORTH_PROVING: u64 = 100;

/// Stars from GitHub's registry, by server name. In any other, this block is the publisher's text.
pub(super) async fn github_stars(crawl: &Crawl, client: &Client) -> Result<Option<ById>> {
    let Some(root) = &crawl.registry.stars_url else { return Ok(None) };
    let (url, client) = (under(root, &["v0.1", "servers"])?, client.trusting(root));
    let (mut stars, mut cursors, mut cursor) = (ById::new(), Cursors::default(), None);
    for _ in 0..MAX_PAGES {
        let request = client.get(&url).rate("stars", PAGES_PER_SECOND).query("limit", 100);
        let request = cursor.iter().fold(request, |it, cursor| it.query("cursor", cursor));
        let page: Value = request.expect_json().await?;
        stars.extend(page.each("/servers").filter_map(|row| {
            let notes =
                &row["server"]["_meta"]["io.modelcontextprotocol.registry/publisher-provided"];
            let count = notes.count("/github/stargazerCount");
            row.text("/server/name").zip(count.or(notes.count("/github/stargazer_count")))
        }));
        cursor = page.text("/metadata/nextCursor");
        let Some(next) = &cursor else { break };
        cursors.step(next)?;
    }
    Ok(Some(stars))
}

/// Pulls from Docker's catalogue, for a server whose namespace owns the image's source repository.
pub(super) async fn docker_pulls(
    crawl: &Crawl,
    client: &Client,
    rows: &[PluginListing],
) -> Result<Option<ById>> {
    let Some(url) = &crawl.registry.downloads_url else { return Ok(None) };
    let file: Value = client.get(url).expect_json().await?;
    let mut pulls = HashMap::<_, Vec<_>>::new();
    for entry in file["registry"].as_object().into_iter().flat_map(|all| all.values()) {
        let source = entry.text("/upstream").or(entry.text("/source"));
        if let Some(repository) = source.as_deref().and_then(github_repository) {
            pulls.entry(repository).or_default().push(entry.count("/metadata/pulls"));
        }
    }
    let count = |row: &PluginListing| {
        let (account, _) = row.plugin_id.strip_prefix("io.github.")?.split_once('/')?;
        let repository = github_repository(row.repository.as_deref()?)?;
        // Where one repository has several images, nothing tells which is this server's.
        match pulls.get(&repository)?[..] {
            [Some(pulls)] if repository.0.eq_ignore_ascii_case(account) => {
                Some((row.plugin_id.clone(), pulls))
            }
            _ => None,
        }
    };
    Ok(Some(rows.iter().filter_map(count).collect()))
}

/// npm's weekly downloads of packages without a scope, which alone can be asked for in bulk.
///
/// A package counts for the server that its own `mcpName` names.
pub(super) async fn npm_downloads(
    crawl: &Crawl,
    client: &Client,
    rows: &[PluginListing],
    was_full: bool,
) -> Result<Option<ById>> {
    let npm = crawl.settings.registry("npm").ok().filter(|npm| was_full && npm.kind == Kind::Npm);
    // A private registry's package names go to no public service.
    let is_public = crawl.registry.is_at_default_address();
    let Some(npm) = npm.filter(|npm| is_public || npm.downloads_url.is_some()) else {
        return Ok(None);
    };
    let services = Services::new(&Origin::new(&crawl.settings, npm, client)?)?;
    let mut servers = HashMap::<&str, Vec<&str>>::new();
    for row in rows {
        let Some(Source::Mcp(server)) = &row.source else { continue };
        for package in server.packages.iter().filter(|it| it.registry_type == "npm") {
            let spec = NpmSpec::parse(&package.identifier).filter(|spec| spec.scope().is_none());
            if let Some(spec) = spec.filter(|_| package.registry_base_url.is_none()) {
                servers.entry(spec.name).or_default().push(&row.plugin_id);
            }
        }
    }
    let mut names: Vec<_> = servers.keys().copied().collect();
    names.sort_unstable();
    let mut downloads = ById::new();
    for names in names.chunks(NAMES_PER_REQUEST) {
        for (name, weekly) in services.weekly(names).await? {
            if weekly >= WORTH_PROVING
                && let Some(id) = services.mcp_name(&name).await?
                && servers[&*name].contains(&&*id)
            {
                downloads.insert(id, weekly);
            }
        }
    }
    Ok(Some(downloads))
}

/// The owner and the name in a GitHub address, in lower case.
fn github_repository(url: &str) -> Option<(String, String)> {
    let mut parts = url.strip_prefix("https://github.com/")?.split('/').map(str::to_lowercase);
    Some((parts.next()?, parts.next()?.trim_end_matches(".git").to_owned()))
}
