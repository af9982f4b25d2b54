//! The index as the picker's choices. A key is answered from the local index at once. Whatever is
//! slower arrives from the background: a server, the ranking model, details, and the agents.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use amux::{Amux, Unattended};
use amux_indexer::Catalogue;
use amux_model::{Agent, Notice, PluginDetail, PluginListing, PluginRef, Result};
use amux_search::{Page, Query};
use tokio::task::AbortHandle;

use super::choice::{preview, row};
use crate::cli::chooser::{Choices, News, Row};
use crate::cli::output::joined;

/// How long the user must stop typing before a server or the model is asked.
const TYPING_PAUSE: Duration = Duration::from_millis(120);
/// How long they must stay on a row before its registry is asked, so that scrolling asks nobody.
const READING_PAUSE: Duration = Duration::from_millis(400);

pub struct Live {
    catalogue: Arc<Catalogue>,
    filters: Query,
    /// The agents on this machine.
    here: Vec<Agent>,
    /// Every plugin that has been shown, by its key. A tree grows without a pause to move it all.
    seen: BTreeMap<usize, PluginDetail>,
    keys: BTreeMap<PluginRef, usize>,
    installed: HashMap<PluginRef, BTreeSet<Agent>>,
    text: String,
    notice: Option<String>,
    searching: Option<AbortHandle>,
    describing: Option<(usize, AbortHandle)>,
    sender: Sender<Arrival>,
    arrivals: Receiver<Arrival>,
}

enum Arrival {
    Results(String, Result<(Page, Vec<Notice>)>),
    Detail(usize, Box<PluginDetail>),
    Installed(Agent, Vec<PluginRef>),
}

impl Live {
    /// It must be made on a runtime with other threads, since the chooser blocks this one.
    pub fn new(amux: &Arc<Amux>, filters: Query) -> Result<Self> {
        let (sender, arrivals) = channel();
        let live = Self {
            catalogue: amux.catalogue()?,
            filters,
            here: amux.host().agents(),
            seen: BTreeMap::new(),
            keys: BTreeMap::new(),
            installed: HashMap::new(),
            text: String::new(),
            notice: None,
            searching: None,
            describing: None,
            sender,
            arrivals,
        };
        for &agent in &live.here {
            let amux = Arc::clone(amux);
            live.after(Duration::ZERO, async move {
                // An agent that cannot be read costs only its marks. `list` says why.
                let inventory = amux.job(&Unattended).inventory(agent).await.unwrap_or_default();
                Some(Arrival::Installed(agent, inventory.into_iter().flat_map(|it| it.1).collect()))
            });
        }
        Ok(live)
    }

    pub fn listing(&self, key: usize) -> &PluginListing {
        &self.seen[&key].listing
    }

    /// The agents that have `listing`, from whichever registry.
    pub fn agents_with(&self, listing: &PluginListing) -> BTreeSet<Agent> {
        let references = listing.also_in.iter().cloned().chain([listing.reference()]);
        references.filter_map(|it| self.installed.get(&it)).flatten().copied().collect()
    }

    fn after(
        &self,
        pause: Duration,
        work: impl Future<Output = Option<Arrival>> + Send + 'static,
    ) -> AbortHandle {
        let sender = self.sender.clone();
        let task = tokio::spawn(async move {
            tokio::time::sleep(pause).await;
            // The picker may be gone by now.
            let _ = work.await.map(|arrival| sender.send(arrival).is_ok());
        });
        task.abort_handle()
    }

    /// Before anything is typed, the picker shows the most used plugins for the user's agents.
    fn query(&self) -> Query {
        let mut query = self.filters.clone();
        if !self.text.trim().is_empty() {
            query.text = Some(self.text.clone());
        } else if query.agents.is_empty() {
            query.agents = std::mem::take(&mut query.preferred_agents);
        }
        query
    }

    fn keys_of(&mut self, answer: Result<(Page, Vec<Notice>)>) -> Vec<usize> {
        let (page, notices) = match answer {
            Ok(answer) => answer,
            Err(error) => {
                self.notice = Some(error.message);
                return Vec::new();
            }
        };
        self.notice = notices.first().map(ToString::to_string);
        let listings = page.results.iter().filter_map(|hit| hit.listing().ok());
        let key = |listing: PluginListing| {
            *self.keys.entry(listing.reference()).or_insert_with(|| {
                let key = self.seen.len();
                self.seen.insert(key, listing.into());
                key
            })
        };
        listings.map(key).collect()
    }

    /// Begins to read the details of row `key`: first those that are kept, and then its registry's.
    fn describe(&mut self, key: usize) {
        let (catalogue, sender) = (Arc::clone(&self.catalogue), self.sender.clone());
        let id = self.listing(key).reference().to_string();
        let task = self.after(Duration::ZERO, async move {
            if let Ok(found) = catalogue.find(&id, None, None) {
                sender.send(Arrival::Detail(key, catalogue.kept(&found).into())).ok()?;
            }
            tokio::time::sleep(READING_PAUSE).await;
            Some(Arrival::Detail(key, catalogue.info(&id, None, None).await.ok()?.0.into()))
        });
        if let Some((_, earlier)) = self.describing.replace((key, task)) {
            earlier.abort();
        }
    }
}

impl Choices for Live {
    fn find(&mut self, text: &str) -> Option<Vec<usize>> {
        text.clone_into(&mut self.text);
        let (catalogue, text, query) =
            (Arc::clone(&self.catalogue), self.text.clone(), self.query());
        let at_once =
            (!catalogue.asks_server()).then(|| catalogue.marked(catalogue.index().search(&query)?));
        let task = self.after(TYPING_PAUSE, async move {
            Some(Arrival::Results(text, catalogue.search(&query).await))
        });
        if let Some(earlier) = self.searching.replace(task) {
            earlier.abort();
        }
        let notices = self.catalogue.notices();
        at_once.map(|page| self.keys_of(page.map(|page| (page, notices))))
    }

    fn row(&self, key: usize) -> Row {
        let (listing, mut row) = (self.listing(key), row(self.listing(key)));
        if !self.here.is_empty() && !listing.agents.iter().any(|agent| self.here.contains(agent)) {
            row.facts = format!("only for {} · {}", joined(&listing.agents), row.facts);
        }
        Row { installed_for: joined(self.agents_with(listing)), ..row }
    }

    fn preview(&self, key: usize) -> Vec<(&'static str, String)> {
        let mut facts = preview(&self.seen[&key]);
        facts.insert(1, ("Installed for", joined(self.agents_with(self.listing(key)))));
        facts
    }

    fn notice(&self) -> Option<&str> {
        self.notice.as_deref()
    }

    fn poll(&mut self, current: Option<usize>) -> Option<News> {
        let described = self.describing.as_ref().map(|(key, _)| *key);
        if let Some(key) = current.filter(|key| described != Some(*key)) {
            self.describe(key);
        }
        match self.arrivals.try_recv().ok()? {
            Arrival::Results(text, answer) => {
                return (text == self.text).then(|| News::Rows(self.keys_of(answer)));
            }
            Arrival::Detail(key, detail) => {
                let unavailable = detail.listing.unavailable;
                let listing = PluginListing { unavailable, ..self.listing(key).clone() };
                self.seen.insert(key, PluginDetail { listing, ..*detail });
            }
            Arrival::Installed(agent, references) => {
                for reference in references {
                    self.installed.entry(reference).or_default().insert(agent);
                }
            }
        }
        Some(News::Details)
    }
}
