//! Installs one plugin package into any agent.
//!
//! Each agent gets a copy of its own. An agent that loads whole folders gets the copy as a
//! *bundle*, with a manifest and servers in a layout that it reads. Any other gets *pieces*: a link
//! for each skill and an entry for each server. Either way the names and links lead back to the
//! copy, so listing folds them into one plugin again without any record.

mod bundle;
mod gather;
mod install;
mod offers;
mod pieces;
mod places;
mod precedence;
mod preview;
mod route;
mod servers;
mod skills;

use amux_package::{Layout, Package};
use serde_json::Value;

pub(crate) use self::gather::read_folder;
pub use self::offers::{Address, Fetched, Offers};
use self::places::Places;
use crate::Target;
use crate::servers::Dialect;

/// A package's private copy, on its way to one agent.
struct Translation<'a> {
    at: &'a Target,
    /// What the agent will call it.
    name: String,
    /// The copy. Components that the agent will not get are taken out of this.
    package: Package,
    /// Where the copy will be.
    places: Places,
    /// The servers that were taken out, each with the reason.
    refusals: Vec<(String, String)>,
}

impl Translation<'_> {
    /// An entry for each server that the agent can have. The others are taken out.
    fn server_entries(&mut self, dialect: &Dialect, layout: Option<Layout>) -> Vec<Value> {
        let (copy, mut entries) = (self.package.root.clone(), Vec::new());
        self.package.servers.retain(|server| {
            let entry = server.check_program(&copy).and_then(|()| {
                servers::entry(server, self.at.agent, &self.places, dialect, layout)
            });
            entry
                .map(|entry| entries.push(entry))
                .map_err(|why| self.refusals.push((server.name.clone(), why)))
                .is_ok()
        });
        entries
    }
}
