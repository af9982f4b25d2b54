//! Does each piece of work once, however many ask for it at the same time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::OnceCell;

/// The answers so far, by key. A failure is an answer too, so it is not tried again.
pub struct Memo<V>(Mutex<HashMap<String, Arc<OnceCell<V>>>>);

impl<V> Default for Memo<V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<V: Clone> Memo<V> {
    /// The answer for `key`. Only the first caller's `work` runs, and the others wait for it.
    pub async fn get(&self, key: String, work: impl Future<Output = V>) -> V {
        let cell = Arc::clone(
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default(),
        );
        cell.get_or_init(|| work).await.clone()
    }
}
