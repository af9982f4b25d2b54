//! amux with default settings, as a library and as a binary.

use std::path::{Path, PathBuf};
use std::process::Command;

use amux_config::{Overrides, Settings};
use amux_indexer::Catalogue;
use amux_model::PluginListing;
use amux_search::{Builder, Index, Query, Shelf};
use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use super::{Engine, ids};
use crate::load::{Server, listening};

pub const SEARCH_PATH: &str = "/api/v1/search";

pub struct Library(pub Index);

impl Library {
    pub fn of(rows: impl IntoIterator<Item = PluginListing>) -> Result<Self> {
        let (mut shelves, mut placed) = (Vec::<Shelf>::new(), Vec::new());
        for row in rows {
            let place = shelves.iter().position(|shelf| shelf.registry == row.registry);
            let place = place.unwrap_or_else(|| {
                shelves.push(Shelf { feed: "bench".into(), registry: row.registry.clone() });
                shelves.len() - 1
            });
            placed.push((place, row));
        }
        let mut builder = Builder::in_memory(shelves)?;
        placed.into_iter().try_for_each(|(place, row)| builder.add(place, row))?;
        Ok(Self(builder.finish()?))
    }
}

impl Engine for Library {
    fn top_ten(&self, queries: &[&str]) -> Result<Vec<Vec<String>>> {
        let search = |text: &&str| {
            let query = Query { text: Some((*text).into()), limit: Some(10), ..Query::default() };
            Ok(ids(&json!(self.0.search(&query)?.results)))
        };
        queries.iter().map(search).collect()
    }
}

/// The `amux` binary, with a data folder of its own and one catalog file as its only registry.
pub struct Binary {
    program: PathBuf,
    folder: TempDir,
}

impl Binary {
    pub fn new(program: &Path, rows: impl IntoIterator<Item = PluginListing>) -> Result<Self> {
        let binary = Self { program: program.to_owned(), folder: tempfile::tempdir()? };
        binary.use_model(None)?;
        crate::catalog::write(&binary.path("catalog.jsonl"), rows)?;
        Ok(binary)
    }

    /// Sets the ranking model's folder, for the processes that start from now on.
    pub fn use_model(&self, folder: Option<&Path>) -> Result<()> {
        let model =
            folder.map(std::path::absolute).transpose()?.map_or(json!(false), |it| json!(it));
        let settings = format!(
            "default-registries = false\nranking-model = {model}\n\
             [registries.bench]\nkind = 'catalog'\nurl = 'catalog.jsonl'\n"
        );
        Ok(fs_err::write(self.path("config.toml"), settings)?)
    }

    /// The index that the binary has built, opened as a program would.
    pub fn library(&self) -> Result<Catalogue> {
        let (config, data_dir) = (Some(self.path("config.toml")), Some(self.path("data")));
        Ok(Catalogue::open(&Settings::load(&Overrides {
            config,
            data_dir,
            ..Overrides::default()
        })?)?)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.arg("--config").arg(self.path("config.toml"));
        command.arg("--data-dir").arg(self.path("data")).args(args);
        command
    }

    pub fn serve(&self) -> Result<Server> {
        Server::start(listening(self.command(&["serve", "--no-refresh", "--listen"])), "/readyz")
    }
}

impl Engine for Binary {
    fn top_ten(&self, queries: &[&str]) -> Result<Vec<Vec<String>>> {
        let server = self.serve()?;
        let search = |text: &&str| server.json(SEARCH_PATH, &[("q", *text), ("limit", "10")]);
        queries.iter().map(|text| Ok(ids(&search(text)?["results"]))).collect()
    }
}
