//! npm, and registries that speak its protocol.
//!
//! No one request lists an agent's plugins, so a pass works through a queue of [`pass::Task`]s:
//! searches by keyword, lists of names by prefix, and the feed of changes. A keyword hit is stored
//! as it comes. A package that only looks like a plugin waits for its document to prove it.

mod conventions;
mod documents;
mod package;
mod pass;
mod replica;
mod search;
mod services;
mod tarball;

use std::time::Duration;

use amux_fetch::is_private;
use amux_fetch::npmrc::NpmSettings;
use amux_model::{NpmSpec, PluginDetail, PluginListing, Result};
use async_trait::async_trait;
use futures_util::join;

use self::conventions::Conventions;
pub(super) use self::conventions::minimum_version;
use self::pass::Pass;
pub(crate) use self::services::Services;
use crate::{Crawl, Crawler, Origin, Outcome};

/// The downloads service is asked slowly, and details must not wait in that queue.
const LONGEST_WAIT_FOR_COUNT: Duration = Duration::from_secs(3);

pub(crate) struct Npm;

#[async_trait]
impl Crawler for Npm {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        Pass::new(crawl)?.run().await
    }

    fn depends_on(&self, origin: &Origin) -> String {
        Services::new(origin).map_or_default(|services| services.identity())
    }

    fn owns(&self, id: &str) -> bool {
        is_name(id)
    }

    async fn lookup(&self, origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
        if !is_name(id) || is_the_projects(id) {
            return Ok(None);
        }
        describe(origin, id, None, true).await
    }

    async fn detail(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        describe(origin, &row.listing.plugin_id, Some(&row.listing), true).await
    }

    async fn check(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        describe(origin, &row.listing.plugin_id, Some(&row.listing), false).await
    }
}

fn is_name(id: &str) -> bool {
    NpmSpec::parse(id).is_some_and(|spec| spec.version.is_none())
}

/// Whether `id` may be the name of a private package, which `origin` must not be told.
pub(super) async fn is_confidential(origin: &Origin, id: &str) -> Result<bool> {
    if !is_name(id) {
        return Ok(false);
    }
    let settings = NpmSettings::load()?;
    let registry = settings.registry_for(id);
    Ok(is_the_projects(id)
        || !NpmSettings::is_public(registry)
            && (registry != settings.registry() || !is_private(&origin.url()?).await))
}

/// Whether the current project gets `name` from a registry of its own. amux does not ask that
/// registry, which a stranger may have named, and does not tell the name to any other.
fn is_the_projects(name: &str) -> bool {
    let folder = std::env::current_dir().unwrap_or_default();
    NpmSettings::project_registry(std::env::vars_os(), &folder, name).is_ok_and(|it| it.is_some())
}

/// What the package's document says. `is_shown` adds its readme and its count, which an install
/// does not need.
async fn describe(
    origin: &Origin,
    name: &str,
    listed: Option<&PluginListing>,
    is_shown: bool,
) -> Result<Option<PluginDetail>> {
    let services = Services::new(origin)?;
    // A row from a project's private registry stays private outside that project.
    let registry = listed.and_then(package::private_registry);
    let registry = registry.as_ref().unwrap_or_else(|| services.registry_for(name));
    let Some(document) = services.document(registry, name).await? else { return Ok(None) };
    let conventions = Conventions::new(&origin.registry.conventions);
    let Some(package) = document.latest(name) else { return Ok(None) };
    let mut agents = conventions.proven(&package);
    if agents.is_empty() {
        let Some(listed) = listed else { return Ok(None) };
        agents.extend(&listed.agents);
    }
    let mut listing = package.listing(&agents, registry);
    listing.weekly_downloads = listed.and_then(|listed| listed.weekly_downloads);
    let names = [name];
    let counts = async {
        if !is_shown || listing.weekly_downloads.is_some() || !services.is_counted(registry) {
            return None;
        }
        let counts = tokio::time::timeout(LONGEST_WAIT_FOR_COUNT, services.weekly(&names)).await;
        origin.optional(counts.ok().transpose())
    };
    let files = async {
        if is_shown { tarball::texts(&services, registry, &package).await } else { Ok(None) }
    };
    let (counts, files) = join!(counts, files);
    listing.weekly_downloads =
        counts.and_then(|all| all.get(name).copied()).or(listing.weekly_downloads);
    let files = origin.optional(files).unwrap_or_default();
    let minimums = conventions.minimum_versions(&agents, &package);
    Ok(Some(PluginDetail {
        readme: files.readme.or_else(|| document.readme()),
        changelog: files.changelog,
        versions: document.versions(),
        dependencies: Some(package.dependencies()),
        agent_min_versions: (!minimums.is_empty()).then_some(minimums),
        ..listing.into()
    }))
}
