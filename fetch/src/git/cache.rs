//! Fetches each commit of a repository once for a whole job, however many plugins are in it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use amux_model::secret::without_login;
use amux_model::{GitSource, Result};

use super::{Checkout, Git, expand};

/// The checkouts of one job. Clones share them, and they are deleted with the last clone.
#[derive(Clone, Default)]
pub struct Checkouts(Arc<Mutex<HashMap<Key, Arc<Revision>>>>);

/// A repository, and the commit or branch that is asked for.
type Key = (String, Option<String>);

#[derive(Default)]
struct Revision {
    /// The folders that will be asked for. The empty path is the whole repository.
    expected: Mutex<BTreeSet<String>>,
    /// The outcome of the last fetch, and the folders that it was for.
    fetched: tokio::sync::Mutex<Option<(BTreeSet<String>, Result<Checkout>)>>,
}

impl Checkouts {
    /// Announces a folder, so that the first fetch from its repository brings it too.
    pub fn expect(&self, source: &GitSource) {
        let path = source.path.clone().unwrap_or_default();
        // A bad path must fail its own plugin, and not the others.
        if crate::archive::relative_path(&path).is_ok() {
            let revision = self.revision(source);
            revision.expected.lock().unwrap_or_else(PoisonError::into_inner).insert(path);
        }
    }

    pub(super) async fn get(
        &self,
        git: &Git,
        parent: &Path,
        source: &GitSource,
    ) -> Result<Checkout> {
        let (revision, path) = (self.revision(source), source.path.clone().unwrap_or_default());
        crate::archive::relative_path(&path)?;
        let mut fetched = revision.fetched.lock().await;
        let mut paths = match &*fetched {
            Some((paths, checkout)) if paths.iter().any(|it| Path::new(&path).starts_with(it)) => {
                return checkout.clone();
            }
            // Nobody announced this folder, and more may follow, so take them all.
            Some(_) => BTreeSet::from([String::new()]),
            None => revision.expected.lock().unwrap_or_else(PoisonError::into_inner).clone(),
        };
        paths.insert(path);
        let checkout = git.fetch(parent, source, &paths).await;
        fetched.insert((paths, checkout)).1.clone()
    }

    fn revision(&self, source: &GitSource) -> Arc<Revision> {
        let url = without_login(&expand(&source.url));
        let url = url.trim_end_matches('/').trim_end_matches(".git").to_owned();
        let key = (url, source.commit.clone().or(source.reference.clone()));
        Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default())
    }
}
