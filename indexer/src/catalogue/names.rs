//! The plugins that a name could mean. A name never stands for one: only an id does.

use std::time::Duration;

use amux_config::SERVER;
use amux_model::{Agent, Candidate, PluginListing, Result, is_name};
use amux_search::{Hit, MAX_LIMIT, Page, Query};

use super::Catalogue;

/// Far longer than for a search, which can do without the server.
const SERVER_TIMEOUT: Duration = Duration::from_secs(10);

impl Catalogue {
    /// The plugins that go by `name`, within `filters`, in the order of a search for it.
    ///
    /// It is an error if only a server knows them, and that cannot be asked.
    pub async fn named(&self, name: &str, filters: Query) -> Result<Vec<PluginListing>> {
        let Some(server) = self.server_for(&filters).filter(|_| is_name(name)) else {
            return self.named_here(name, filters);
        };
        let limit = SERVER_TIMEOUT.mul_f64(self.settings.timeout_factor);
        match self.search_within(limit, server, &query(name, filters.clone())).await {
            Ok(page) => namesakes(name, &page),
            Err(_) if self.has_crawled(SERVER) => self.named_here(name, filters),
            Err(error) => {
                Err(error.context(format_args!("Could not ask the server what '{name}' is")))
            }
        }
    }

    /// What to say of `name` when no plugin has it as its id, if some go by it.
    pub(super) fn hint(
        &self,
        name: &str,
        agent: Option<Agent>,
        registry: Option<&str>,
    ) -> Result<Option<String>> {
        let (agents, registry) = (Vec::from_iter(agent), registry.map(str::to_owned));
        let named = self.named_here(name, Query { agents, registry, ..Query::default() })?;
        let candidates: Vec<_> = named.into_iter().map(Candidate::from).collect();
        Ok((!candidates.is_empty()).then(|| Candidate::unchosen(name, &candidates).message))
    }

    fn named_here(&self, name: &str, filters: Query) -> Result<Vec<PluginListing>> {
        if !is_name(name) {
            return Ok(Vec::new());
        }
        namesakes(name, &self.marked(self.index.search(&query(name, filters))?)?)
    }
}

fn query(name: &str, filters: Query) -> Query {
    Query { text: Some(name.to_owned()), limit: Some(MAX_LIMIT), ..filters }
}

fn namesakes(name: &str, page: &Page) -> Result<Vec<PluginListing>> {
    let mut listings = page.results.iter().map(Hit::listing).collect::<Result<Vec<_>>>()?;
    listings.retain(|listing| listing.goes_by(name));
    Ok(listings)
}
