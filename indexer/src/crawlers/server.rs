//! The organisation's server: a catalog to pull, and an API for what the catalog leaves out.

use amux_fetch::Request;
use amux_model::{PluginDetail, Result};
use async_trait::async_trait;

use super::catalog::Catalog;
use crate::{Crawl, Crawler, Origin, Outcome};

pub(super) struct Server;

#[async_trait]
impl Crawler for Server {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        Catalog.crawl(crawl).await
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
}

fn plugin(origin: &Origin, id: &str) -> Result<Request> {
    // The registry's address is that of the catalog, and the other routes are beside it.
    let mut url = origin.url()?;
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop().extend(["plugins", id]);
    }
    Ok(origin.client.get(url))
}
