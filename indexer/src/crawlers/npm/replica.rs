//! npm's replication service, which lists names in order and in the order of their changes.

use amux_fetch::{Reply, Request};
use amux_model::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::is_name;
use super::pass::{Pass, Task};
use super::services::Services;

const PAGE_SIZE: usize = 10_000;

/// One page of the names that begin with a prefix.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Names {
    prefix: String,
    start: String,
}

#[derive(Deserialize)]
struct Head {
    update_seq: u64,
}

#[derive(Deserialize)]
struct NamePage {
    rows: Vec<Entry>,
}

#[derive(Deserialize)]
struct ChangePage {
    results: Vec<Entry>,
    last_seq: u64,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    id: String,
    #[serde(default)]
    deleted: bool,
}

impl Names {
    pub fn task(prefix: &str) -> Task {
        Task::Names(Self { prefix: prefix.to_owned(), start: prefix.to_owned() })
    }

    pub fn request(&self, services: &Services) -> Result<Request> {
        let mut end = self.prefix.clone();
        let last = end.pop();
        end.extend(last.and_then(|last| (last..=char::MAX).nth(1)));
        let request = services.replica("_all_docs")?.query("limit", PAGE_SIZE);
        Ok(request.query("startkey", json!(self.start)).query("endkey", json!(end)))
    }
}

impl Pass<'_> {
    /// The number of the newest change.
    pub async fn head(&self) -> Result<u64> {
        Ok(self.services.replica("")?.expect_json::<Head>().await?.update_seq)
    }

    pub fn changes_request(&self) -> Result<Request> {
        let request = self.services.replica("_changes")?;
        Ok(request.query("since", self.state.since.unwrap_or(0)).query("limit", PAGE_SIZE))
    }

    pub fn take_names(&mut self, names: Names, reply: &Reply) -> Result<()> {
        let rows = reply.json::<NamePage>()?.rows;
        // A later page begins with the last name of the page before.
        let is_new = |name: &&String| names.start == names.prefix || **name > names.start;
        for name in rows.iter().map(|row| &row.id).filter(is_new) {
            let is_suggested = self.conventions.iter().any(|it| it.suggests_name(name));
            if is_suggested && self.is_replicated(name) && !self.crawl.has_seen(name)? {
                self.state.unread.entry(name.clone()).or_default();
            }
        }
        let last = rows
            .last()
            .filter(|last| rows.len() >= PAGE_SIZE && last.id.starts_with(&names.prefix));
        if let Some(last) = last {
            if last.id <= names.start {
                return Err(Error::plugin("The replication service's names go round in a loop"));
            }
            self.state.tasks.push_front(Task::Names(Names { start: last.id.clone(), ..names }));
        }
        Ok(())
    }

    pub fn take_changes(&mut self, head: u64, reply: &Reply) -> Result<()> {
        let page: ChangePage = reply.json()?;
        if !page.results.is_empty() && Some(page.last_seq) <= self.state.since {
            return Err(Error::plugin("The replication service's changes go round in a loop"));
        }
        let mut has_strangers = false;
        for Entry { id: name, deleted } in &page.results {
            if !self.is_replicated(name) {
                continue;
            }
            let is_stored = self.crawl.contains(name)?;
            let is_likely = self
                .conventions
                .iter()
                .any(|it| it.suggests_name(name) || it.is_mentioned_in(name));
            if *deleted {
                self.state.gone.extend(is_stored.then(|| name.clone()));
            } else if is_stored || is_likely {
                self.state.unread.entry(name.clone()).or_default();
            } else {
                has_strangers = true;
            }
        }
        if has_strangers && !self.state.tasks.iter().any(|task| matches!(task, Task::Search(_))) {
            self.plan_recounts();
        }
        self.state.since = self.state.since.max(Some(page.last_seq));
        if !page.results.is_empty() && page.last_seq < head {
            self.state.tasks.push_front(Task::Changes { head });
        }
        Ok(())
    }

    /// Whether the package that npm would install by that name is the one in this service.
    fn is_replicated(&self, name: &str) -> bool {
        is_name(name) && self.services.registry_for(name) == self.services.registry()
    }
}
