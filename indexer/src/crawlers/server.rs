//! The organisation's server: a catalog to pull, and an API for what the catalog leaves out.

use amux_config::STARTER;
use amux_fetch::Request;
use amux_model::{PluginDetail, Result, plain_line};
use async_trait::async_trait;
use serde::Deserialize;

use super::catalog::Catalog;
use crate::{Crawl, Crawler, Origin, Outcome};

pub(super) struct Server;

#[async_trait]
impl Crawler for Server {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        let earlier = crawl.work().store.meta.withdrawn.clone();
        let outcome = Catalog.crawl(crawl).await?;
        let unread = match outcome {
            Outcome::Complete => unread_registries(crawl).await?.join(", "),
            _ => String::new(),
        };
        Ok(if unread.is_empty() {
            outcome
        } else {
            crawl.work().store.meta.withdrawn.extend(earlier);
            Outcome::Partial(format!(
                "the server has failed to read {unread}, so older listings are kept"
            ))
        })
    }

    fn owns(&self, _id: &str) -> bool {
        true
    }

    async fn lookup(&self, origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
        plugin(origin, id)?.json().await
    }

    async fn detail(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        plugin(origin, &row.listing.reference().to_string())?.json().await
    }

    async fn check(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        let request = plugin(origin, &row.listing.reference().to_string())?;
        request.header("cache-control", "no-cache").json().await
    }
}

/// The server's registries that it has never read to their end. Their rows are missing from its
/// catalog, which is not the same as gone.
async fn unread_registries(origin: &Origin) -> Result<Vec<String>> {
    #[derive(Default, Deserialize)]
    struct Status {
        registries: Vec<Registry>,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Registry {
        name: String,
        last_success: Option<String>,
    }

    let reply = route(origin, &["status"])?.send().await?;
    let status: Status = reply.json().unwrap_or_default();
    let unread = status.registries.into_iter().filter(|it| it.last_success.is_none());
    Ok(unread.map(|it| plain_line(&it.name)).filter(|name| name != STARTER).collect())
}

fn plugin(origin: &Origin, id: &str) -> Result<Request> {
    route(origin, &["plugins", id])
}

fn route(origin: &Origin, segments: &[&str]) -> Result<Request> {
    // The registry's address is that of the catalog, and the other routes are beside it.
    let mut url = origin.url()?;
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop().extend(segments);
    }
    Ok(origin.client.get(url))
}
