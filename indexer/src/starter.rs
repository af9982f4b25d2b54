//! The catalogue that is compiled in, so that the first search needs no network.

use std::hash::{DefaultHasher, Hash, Hasher};

use amux_config::{Kind, Registry, SERVER};
use amux_model::PluginListing;

use crate::manifest::Feed;
use crate::store::ShelfCount;

const ROWS: &str = include_str!("starter.jsonl");

pub(crate) fn is_starter(registry: &Registry) -> bool {
    registry.kind == Kind::Catalog && registry.url.is_none()
}

pub(crate) fn listings() -> impl Iterator<Item = PluginListing> {
    ROWS.lines().map(|row| {
        let mut listing: PluginListing = serde_json::from_str(row).expect("a tested row");
        listing.normalise(amux_config::STARTER).expect("a tested row");
        listing
    })
}

/// The starter's rows of the registries for which `others` have no real data yet.
pub(crate) fn feed(name: &str, others: &[Feed]) -> Feed {
    let is_covered = |registry: &str| {
        others.iter().filter(|feed| feed.health.last_success.is_some()).any(|feed| {
            [registry, SERVER].contains(&&*feed.name)
                || feed.shelves.iter().any(|shelf| shelf.name == registry)
        })
    };
    let mut shelves = Vec::<ShelfCount>::new();
    for listing in listings().filter(|listing| !is_covered(&listing.registry)) {
        match shelves.iter_mut().find(|shelf| shelf.name == listing.registry) {
            Some(shelf) => shelf.rows += 1,
            None => shelves.push(ShelfCount { name: listing.registry, rows: 1 }),
        }
    }
    let mut hasher = DefaultHasher::new();
    ROWS.hash(&mut hasher);
    Feed { name: name.to_owned(), digest: hasher.finish(), shelves, ..Feed::default() }
}
