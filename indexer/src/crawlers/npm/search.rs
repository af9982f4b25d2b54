//! Reads npm's search, and gets past the end of its window.
//!
//! A search reaches only its first 5,250 hits. For a keyword with more, narrower searches add a
//! second keyword or a maintainer, chosen by how common it is among the hits so far. Each is read
//! from its end, where the unreached hits are, back to where the first search left off.

use std::collections::{BTreeMap, HashMap};

use amux_fetch::{Reply, Request};
use amux_model::{Agent, PluginListing, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use url::Url;

use super::is_name;
use super::package::Package;
use super::pass::{Coverage, Pass, Task};
use super::services::Services;
use crate::crawlers::fields::Fields;

const PAGE_SIZE: usize = 250;
/// A larger `from` gives the first page again.
const MAX_FROM: usize = 5000;
const WINDOW: usize = MAX_FROM + PAGE_SIZE;
const MAX_TEXT_BYTES: usize = 64;
/// With names listed by replication, a word's search only adds the popular ones' counts.
const MAX_FROM_FOR_WORDS: usize = 1750;
const MAX_NARROW_SEARCHES: usize = 60;
const MAX_FRUITLESS_SEARCHES: usize = 8;

/// One page of one search.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Search {
    registry: Url,
    text: String,
    purpose: Purpose,
    from: usize,
    /// The first name on the page before, which gives away a registry that ignores `from`.
    previous: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Purpose {
    /// Every hit of a keyword that marks plugins.
    Keyword,
    /// The same, but only if the number of hits has changed.
    Recount,
    /// Every hit of another keyword.
    Related,
    /// The hits of a keyword that its own search does not reach.
    Narrow,
    /// Names that hold a word, for as long as pages have any.
    Word,
    /// A blank search, which a private registry without `keywords:` may answer with all it has.
    Everything,
}

#[derive(Deserialize)]
struct Page {
    objects: Vec<Box<RawValue>>,
    #[serde(default)]
    total: usize,
}

#[derive(Deserialize)]
struct Hit {
    package: Named,
    #[serde(default)]
    downloads: Value,
}

#[derive(Deserialize)]
struct Named {
    name: String,
    #[serde(flatten)]
    fields: Value,
}

/// The hits inside one keyword's window, each with the terms that would also find it.
#[derive(Default)]
pub(super) struct Sample(HashMap<String, Vec<String>>);

impl Coverage {
    pub fn is_short(&self) -> bool {
        self.total > WINDOW && self.reached < self.total
    }
}

impl Search {
    pub fn task(registry: &Url, text: &str, purpose: Purpose) -> Task {
        let (registry, text) = (registry.clone(), format!("{text:2.MAX_TEXT_BYTES$}"));
        Task::Search(Self { registry, text, purpose, from: 0, previous: None })
    }

    pub fn request(&self, services: &Services) -> Result<Request> {
        let request = services.search(&self.registry)?.query("text", &self.text);
        Ok(request.query("size", PAGE_SIZE).query("from", self.from))
    }

    fn keyword(&self) -> &str {
        self.text.trim_start_matches("keywords:")
    }
}

impl Pass<'_> {
    pub fn take_hits(&mut self, search: Search, reply: Result<Reply>) -> Result<()> {
        let page: Page = match reply.and_then(|reply| reply.json()) {
            Ok(page) => page,
            Err(_) if search.purpose == Purpose::Everything => return Ok(()),
            // Many private registries have no search, and the main one's rows do not depend on them.
            Err(error) if search.registry != *self.services.registry() => {
                let is_same = |task: &Task| matches!(task, Task::Search(it) if it.registry == search.registry);
                self.state.tasks.retain(|task| !is_same(task));
                let gap = format!("a scope's registry could not be searched: {error}");
                self.state.gaps.insert(search.registry.into(), gap);
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        let hits = page.objects.iter().filter_map(|row| self.crawl.parse::<Hit>(row));
        let hits: Vec<_> = hits
            .map(|hit| (Package::new(&hit.package.name, hit.package.fields), hit.downloads))
            .collect();
        let first = hits.first().map(|(package, _)| package.name.clone());
        if first.is_some() && first == search.previous {
            let gap = "the registry's search gives the same page again and again".to_owned();
            self.state.gaps.insert(search.registry.into(), gap);
            return Ok(());
        }
        let next = self.next_page(&search, &page, &hits);
        for (package, downloads) in &hits {
            if search.purpose == Purpose::Keyword {
                self.sample.0.insert(package.name.clone(), terms(package, search.keyword()));
            }
            self.take_hit(&search.registry, package, downloads.count("/weekly"))?;
        }
        if matches!(search.purpose, Purpose::Keyword | Purpose::Recount) {
            self.state.keywords.entry(search.keyword().to_owned()).or_default().total = page.total;
        }
        if let Some(from) = next {
            self.state.tasks.push_front(Task::Search(Search { from, previous: first, ..search }));
        } else if search.purpose == Purpose::Keyword {
            let keyword = search.keyword().to_owned();
            self.state.tasks.push_front(Task::Narrow {
                keyword,
                asked: Vec::new(),
                progress: (0, 0),
            });
        }
        Ok(())
    }

    fn next_page(&self, search: &Search, page: &Page, hits: &[(Package, Value)]) -> Option<usize> {
        let (count, mut packages) = (page.objects.len(), hits.iter().map(|(package, _)| package));
        // Verdaccio gives the page's length as the total.
        let has_more =
            search.from + count < page.total || count == PAGE_SIZE && page.total == count;
        let onward =
            Some(search.from + count).filter(|from| count > 0 && has_more && *from <= MAX_FROM);
        match search.purpose {
            Purpose::Narrow if search.from == 0 => {
                Some(page.total.min(WINDOW).saturating_sub(1) / PAGE_SIZE * PAGE_SIZE)
                    .filter(|last| *last > 0)
            }
            Purpose::Narrow => {
                let has_new = packages.any(|package| !self.sample.0.contains_key(&package.name));
                Some(search.from - PAGE_SIZE).filter(|from| has_new && *from > 0)
            }
            Purpose::Recount if search.from == 0 => {
                let known = self.state.keywords.get(search.keyword()).map(|it| it.total);
                onward.filter(|_| known != Some(page.total))
            }
            Purpose::Word => {
                let is_listed =
                    self.state.since.is_some() && search.registry == *self.services.registry();
                let has_any = packages.any(|package| package.name.contains(search.text.trim()));
                onward.filter(|from| has_any && (!is_listed || *from <= MAX_FROM_FOR_WORDS))
            }
            _ => onward,
        }
    }

    fn take_hit(&mut self, registry: &Url, package: &Package, weekly: Option<u64>) -> Result<()> {
        let name = &package.name;
        let marked = self.conventions.marked(package);
        let possible = &self.conventions.suggested(package) | &marked;
        if possible.is_empty() {
            return Ok(());
        }
        if !is_name(name) {
            self.crawl.skip(name, "it is no npm package name");
            return Ok(());
        }
        let is_met = self.state.unread.contains_key(name) || self.crawl.has_seen(name)?;
        if !is_met && registry == self.services.registry() {
            self.count_keywords(package);
        }
        // With a feed, the main registry's stored rows are newer than anything its search says.
        let is_settled = is_met && (self.crawl.is_full() || registry == self.services.registry());
        // A namesake of a private package is not what npm would install.
        if is_settled || registry != self.services.registry_for(name) {
            return Ok(());
        }
        let mut listing =
            PluginListing { weekly_downloads: weekly, ..package.listing(&marked, registry) };
        // Only a document tells OpenClaw's channels from its other plugins.
        let mut needs_document = possible != marked || marked.contains(&Agent::OpenClaw);
        if let Some(known) = self.crawl.get(name)?.map(|row| row.listing) {
            let is_current = known.latest_version == listing.latest_version;
            if is_current && known.source == listing.source {
                needs_document &= !possible.iter().all(|agent| known.agents.contains(agent));
                listing.agents = Vec::from_iter(&marked | &known.agents.into_iter().collect());
                (listing.formats, listing.provides) = (known.formats, known.provides);
            } else {
                // Search can lag behind by days.
                needs_document |= known.updated_at > listing.updated_at;
            }
        }
        if needs_document {
            self.state.unread.insert(name.clone(), weekly);
            return Ok(());
        }
        self.crawl.put(listing)
    }

    pub fn count_keywords(&mut self, package: &Package) {
        for keyword in self.conventions.iter().flat_map(|it| &it.keywords) {
            if package.has_any(std::slice::from_ref(keyword)) {
                self.state.keywords.entry(keyword.clone()).or_default().reached += 1;
            }
        }
    }

    /// The feed gives only names, so a new plugin with a name like any other shows only in search.
    pub fn plan_recounts(&mut self) {
        for (keyword, coverage) in &self.state.keywords {
            let text = format!("keywords:{keyword}");
            if coverage.total <= WINDOW
                && self.conventions.iter().any(|it| it.keywords.contains(keyword))
            {
                self.state.tasks.push_back(Search::task(
                    self.services.registry(),
                    &text,
                    Purpose::Recount,
                ));
            }
        }
    }

    /// `progress` is the hits reached before the last search, and the searches since any was new.
    pub fn narrow(&mut self, keyword: String, mut asked: Vec<String>, progress: (usize, usize)) {
        let coverage = self.state.keywords.get(&keyword).copied().unwrap_or_default();
        let fruitless = if coverage.reached > progress.0 { 0 } else { progress.1 + 1 };
        let is_worth_more = asked.len() < MAX_NARROW_SEARCHES && fruitless < MAX_FRUITLESS_SEARCHES;
        let (registry, text) = (self.services.registry(), format!("keywords:{keyword}"));
        if !coverage.is_short() || !is_worth_more {
            self.sample = Sample::default();
        } else if self.sample.0.is_empty() {
            // An interruption has lost the sample.
            self.state.tasks.push_front(Search::task(registry, &text, Purpose::Keyword));
        } else if let Some(term) = self.sample.best_term(&asked) {
            let search = Search::task(registry, &format!("{text}{term}"), Purpose::Narrow);
            asked.push(term);
            let progress = (coverage.reached, fruitless);
            self.state.tasks.push_front(Task::Narrow { keyword, asked, progress });
            self.state.tasks.push_front(search);
        } else {
            self.sample = Sample::default();
        }
    }
}

/// What can be added to the search for `keyword` and still find `package`.
fn terms(package: &Package, keyword: &str) -> Vec<String> {
    let is_plain =
        |word: &&String| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let others = package.keywords.iter().filter(is_plain).filter(|other| *other != keyword);
    let maintainer = package.maintainer();
    let maintainer = maintainer.iter().filter(is_plain).map(|name| format!(" maintainer:{name}"));
    let fits = |term: &String| "keywords:".len() + keyword.len() + term.len() <= MAX_TEXT_BYTES;
    others.map(|other| format!(",{other}")).chain(maintainer).filter(fits).collect()
}

impl Sample {
    /// The term that finds the most hits which those asked so far do not.
    fn best_term(&self, asked: &[String]) -> Option<String> {
        // A term that most hits have gives a search that is itself too long, and so settles none.
        let holders = |term: &&String| self.0.values().filter(|terms| terms.contains(term)).count();
        let settled: Vec<_> =
            asked.iter().filter(|term| holders(term) * 2 <= self.0.len()).collect();
        let open =
            self.0.values().filter(|terms| !terms.iter().any(|term| settled.contains(&term)));
        let mut counts = BTreeMap::<&String, usize>::new();
        for term in open.flatten() {
            *counts.entry(term).or_default() += 1;
        }
        counts.retain(|term, _| !asked.contains(term));
        counts.into_iter().max_by_key(|(_, count)| *count).map(|(term, _)| term.clone())
    }
}
