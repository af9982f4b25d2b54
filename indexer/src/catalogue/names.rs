//! The plugins that a name could mean. A name never stands for one: only an id does.

use amux_model::{Agent, Candidate, PluginListing, Result, is_name};
use amux_search::{Hit, MAX_LIMIT, Page, Query};

use super::Catalogue;

impl Catalogue {
    /// The plugins that go by `name`, within `filters`, in the order of a search for it.
    pub async fn named(&self, name: &str, filters: Query) -> Result<Vec<PluginListing>> {
        if self.asks_server() && is_name(name) {
            namesakes(name, &self.search(&query(name, filters)).await?.0)
        } else {
            self.named_here(name, filters)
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
        namesakes(name, &self.index.search(&query(name, filters))?)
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
