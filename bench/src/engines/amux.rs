//! amux with default settings, as a library and as a binary.

use std::path::{Path, PathBuf};
use std::process::Command;

use amux_model::PluginListing;
use amux_search::{Builder, Index, Query, Shelf};
use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use super::{Engine, ids};
use crate::load::Server;

pub const SEARCH_PATH: &str = "/api/v1/search";

pub struct Library(pub Index);

impl Library {
    pub fn of(rows: impl IntoIterator<Item = PluginListing>) -> Result<Self> {
        let mut builder =
            Builder::in_memory(vec![Shelf { feed: "bench".into(), registry: "bench".into() }])?;
        rows.into_iter().try_for_each(|row| builder.add(0, row))?;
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
        let settings = "default-registries = false\n\
            [registries.bench]\nkind = 'catalog'\nurl = 'catalog.jsonl'\n";
        fs_err::write(binary.path("config.toml"), settings)?;
        crate::catalog::write(&binary.path("catalog.jsonl"), rows)?;
        Ok(binary)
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
        Server::start(self.command(&["serve", "--no-refresh", "--listen"]), "/readyz")
    }
}

impl Engine for Binary {
    fn top_ten(&self, queries: &[&str]) -> Result<Vec<Vec<String>>> {
        let server = self.serve()?;
        let search = |text: &&str| server.json(SEARCH_PATH, &[("q", text), ("limit", "10")]);
        queries.iter().map(|text| Ok(ids(&search(text)?["results"]))).collect()
    }
}
