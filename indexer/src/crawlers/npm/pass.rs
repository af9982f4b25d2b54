//! One pass over npm: its plan, and the loop that works through it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use amux_fetch::npmrc::NpmSettings;
use amux_fetch::{Reply, shown};
use amux_model::{Error, Result};
use futures_util::join;
use serde::{Deserialize, Serialize};
use url::Url;

use super::conventions::Conventions;
use super::package::private_registry;
use super::replica::Names;
use super::search::{Purpose, Sample, Search};
use super::services::Services;
use crate::{Crawl, Outcome};

const NO_REPLICA: &str = "replica";

/// One request, or one decision on what to ask next.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Task {
    Search(Search),
    /// Splits the search for a keyword that has more hits than one search reaches.
    Narrow {
        keyword: String,
        asked: Vec<String>,
        progress: (usize, usize),
    },
    Names(Names),
    /// Reads the feed up to that point.
    Changes {
        head: u64,
    },
    /// Asks for the stored rows that nothing has mentioned, since search hides deprecated ones.
    Unseen,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    /// How far the feed has been read.
    pub since: Option<u64>,
    pub tasks: VecDeque<Task>,
    /// The names whose documents are to be read, with the downloads that search gave for them.
    pub unread: BTreeMap<String, Option<u64>>,
    /// Those whose documents could not be had. The next pass tries again.
    pub failed: BTreeMap<String, String>,
    /// Those whose download counts are still to be asked for.
    #[serde(default)]
    pub uncounted: BTreeSet<String>,
    /// Those that are deleted, or no longer plugins.
    pub gone: BTreeSet<String>,
    pub keywords: BTreeMap<String, Coverage>,
    /// What keeps the rows from being whole, by its source.
    pub gaps: BTreeMap<String, String>,
}

/// How many packages have a keyword, and how many of them have been met.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Coverage {
    pub total: usize,
    pub reached: usize,
}

pub(super) struct Pass<'a> {
    pub crawl: &'a Crawl,
    pub services: Services,
    pub conventions: Conventions,
    pub state: State,
    pub sample: Sample,
    /// How many documents in a row could not be had.
    pub failures_in_a_row: usize,
}

impl<'a> Pass<'a> {
    pub fn new(crawl: &'a Crawl) -> Result<Self> {
        Ok(Self {
            crawl,
            services: Services::new(crawl)?,
            conventions: Conventions::new(&crawl.registry.conventions),
            state: crawl.state(),
            sample: Sample::default(),
            failures_in_a_row: 0,
        })
    }

    pub async fn run(mut self) -> Result<Outcome> {
        self.crawl.client.ensure_online(shown(self.services.registry()))?;
        let is_following = self.state.since.is_some() && !self.crawl.is_full();
        match self.head().await {
            // Searching instead would lose the place in the feed, and so cost two whole crawls.
            Err(error) if is_following && error.recoverable => return Err(error),
            head => self.plan(head),
        }
        while !self.state.tasks.is_empty() || !self.state.unread.is_empty() {
            // Searches are slow and documents many, so each goes on while the other waits.
            let is_idle = self.state.unread.is_empty();
            let task =
                self.state.tasks.pop_front_if(|task| is_idle || !matches!(task, Task::Unseen));
            let (reply, documents) = join!(self.ask(task.as_ref()), self.fetch_unread());
            self.take_documents(documents)?;
            if let Some(task) = task {
                self.advance(task, reply)?;
            }
            self.crawl.checkpoint(&self.state)?;
        }
        self.add_counts().await?;
        self.finish()
    }

    fn plan(&mut self, head: Result<u64>) {
        if self.state.tasks.is_empty() && self.state.unread.is_empty() {
            // A cursor past the head means that the feed was reset.
            let can_follow =
                head.as_ref().is_ok_and(|head| self.state.since.is_some_and(|at| at <= *head));
            // Removals that are still waiting were refused as too many, so all is checked anew.
            if self.crawl.is_full() || !can_follow || !self.state.gone.is_empty() {
                self.plan_everything(head.as_ref().copied());
            }
            self.plan_own_scopes();
        }
        let failed = std::mem::take(&mut self.state.failed).into_keys();
        self.state.unread.extend(failed.map(|name| (name, None)));
        if let Some(head) = head.ok().filter(|head| self.state.since.is_some_and(|at| at < *head)) {
            self.state.tasks.push_back(Task::Changes { head });
        }
    }

    fn plan_everything(&mut self, head: Result<u64, &Error>) {
        self.crawl.start_over();
        self.state = State { since: head.ok(), ..State::default() };
        let (registry, tasks) = (self.services.registry(), &mut self.state.tasks);
        for convention in self.conventions.iter() {
            for keyword in &convention.keywords {
                tasks.push_back(Search::task(
                    registry,
                    &format!("keywords:{keyword}"),
                    Purpose::Keyword,
                ));
            }
            for keyword in &convention.related_keywords {
                tasks.push_back(Search::task(
                    registry,
                    &format!("keywords:{keyword}"),
                    Purpose::Related,
                ));
            }
            // The main registry must not learn of a scope that lives elsewhere.
            let is_here = |prefix: &&String| {
                self.services
                    .registry_for(&format!("{}/x", prefix.split('/').next().unwrap_or_default()))
                    == registry
            };
            for prefix in convention.prefixes.iter().filter(is_here) {
                if head.is_err() || !prefix.starts_with('@') {
                    let word = prefix.trim_end_matches(['-', '/']);
                    tasks.push_back(Search::task(registry, word, Purpose::Word));
                }
                if head.is_ok() && !prefix.starts_with('@') {
                    tasks.push_back(Names::task(prefix));
                }
            }
        }
        if let Err(error) = head {
            if !NpmSettings::is_public(registry) {
                tasks.push_back(Search::task(registry, "  ", Purpose::Everything));
            }
            let gap = format!("only search was used, so plugins may be missing: {error}");
            self.state.gaps.insert(NO_REPLICA.to_owned(), gap);
        } else {
            // A plugin's name may be in any scope, so all scoped names are listed.
            tasks.push_back(Names::task("@"));
        }
        tasks.push_back(Task::Unseen);
    }

    /// The registries of private scopes have no feed, so every pass searches them.
    fn plan_own_scopes(&mut self) {
        let mut registries: Vec<&Url> = Vec::new();
        for (scope, registry) in self.services.own_scopes() {
            self.state.gaps.remove(registry.as_str());
            self.state.tasks.push_front(Search::task(
                registry,
                &format!("@{scope}"),
                Purpose::Word,
            ));
            if !registries.contains(&registry) && !NpmSettings::is_public(registry) {
                registries.push(registry);
                for keyword in self.conventions.iter().flat_map(|it| &it.keywords) {
                    let text = format!("keywords:{keyword}");
                    self.state.tasks.push_front(Search::task(registry, &text, Purpose::Related));
                }
            }
        }
    }

    async fn ask(&self, task: Option<&Task>) -> Result<Option<Reply>> {
        let request = match task {
            Some(Task::Search(search)) => search.request(&self.services)?,
            Some(Task::Names(names)) => names.request(&self.services)?,
            Some(Task::Changes { .. }) => self.changes_request()?,
            _ => return Ok(None),
        };
        request.send().await?.required().map(Some)
    }

    fn advance(&mut self, task: Task, reply: Result<Option<Reply>>) -> Result<()> {
        let reply =
            reply.and_then(|reply| reply.ok_or_else(|| Error::internal("nothing was asked")));
        match task {
            Task::Search(search) => self.take_hits(search, reply),
            Task::Names(names) => self.take_names(names, &reply?),
            Task::Changes { head } => self.take_changes(head, &reply?),
            Task::Narrow { keyword, asked, progress } => {
                self.narrow(keyword, asked, progress);
                Ok(())
            }
            Task::Unseen => self.queue_unseen(),
        }
    }

    fn queue_unseen(&mut self) -> Result<()> {
        for name in self.crawl.ids()? {
            if self.crawl.has_seen(&name)? || self.state.gone.contains(&name) {
                continue;
            }
            let home = self.crawl.get(&name)?.and_then(|row| private_registry(&row.listing));
            // Its name must not go to the registry that now has its scope.
            if home.is_some_and(|home| home != *self.services.registry_for(&name)) {
                self.state.gone.insert(name);
            } else {
                self.state.unread.insert(name, None);
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Outcome> {
        let gone = std::mem::take(&mut self.state.gone);
        if !gone.is_empty() {
            let stored = self.crawl.ids()?.len() as u64;
            self.crawl.check_shrink(stored, stored.saturating_sub(gone.len() as u64))?;
            gone.iter().try_for_each(|name| self.crawl.remove(name))?;
        }
        for (keyword, coverage) in &self.state.keywords {
            if self.crawl.is_full() && coverage.is_short() {
                let Coverage { total, reached } = coverage;
                let gap =
                    format!("{reached} of the {total} packages with `{keyword}` could be reached");
                self.state.gaps.insert(keyword.clone(), gap);
            }
        }
        self.crawl.checkpoint(&self.state)?;
        let mut gaps: Vec<_> = self.state.gaps.into_values().collect();
        if let Some(error) = self.state.failed.values().next() {
            gaps.push(format!("{} packages could not be read: {error}", self.state.failed.len()));
        }
        Ok(if gaps.is_empty() { Outcome::Complete } else { Outcome::Partial(gaps.join("; ")) })
    }
}
