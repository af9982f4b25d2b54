//! The index through its public interface. All rows and judgements here are model-labelled.

mod browsing;
mod duplicates;
mod meaning;
mod properties;
mod ranking;
mod standing;

use amux_model::{Agent, Format, PluginListing, Source};
use amux_search::{Builder, Index, Query, Shelf};

const REGISTRIES: [&str; 3] = ["first", "second", "third"];

fn row(id: &str, description: &str) -> PluginListing {
    let mut row = PluginListing {
        plugin_id: id.into(),
        description: description.into(),
        agents: vec![Agent::Pi],
        formats: vec![Format::NpmPackage],
        registry: "first".into(),
        ..PluginListing::default()
    };
    row.name = row.slug().into();
    row
}

fn popular(row: PluginListing, weekly: u64) -> PluginListing {
    PluginListing { weekly_downloads: Some(weekly), ..row }
}

fn listed_in(registry: &str, row: PluginListing) -> PluginListing {
    PluginListing { registry: registry.into(), ..row }
}

fn installing(package: &str, row: PluginListing) -> PluginListing {
    let source = Source::Npm { package: package.into(), version: None, registry: None };
    PluginListing { source: Some(source), ..row }
}

fn shelves() -> Vec<Shelf> {
    REGISTRIES.map(|name| Shelf { feed: name.into(), registry: name.into() }).into()
}

fn index(rows: impl IntoIterator<Item = PluginListing>) -> Index {
    let mut builder = Builder::in_memory(shelves()).unwrap();
    for row in rows {
        let shelf = REGISTRIES.iter().position(|name| *name == row.registry).unwrap();
        builder.add(shelf, row).unwrap();
    }
    builder.finish().unwrap()
}

fn text(text: &str) -> Query {
    Query { text: Some(text.into()), ..Query::default() }
}

fn listings(index: &Index, query: &Query) -> Vec<PluginListing> {
    index.search(query).unwrap().results.iter().map(|hit| hit.listing().unwrap()).collect()
}

fn ids(index: &Index, query: &Query) -> Vec<String> {
    listings(index, query).into_iter().map(|listing| listing.plugin_id).collect()
}
