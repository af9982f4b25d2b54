//! Meilisearch with its default ranking, and the fields, filters and orders that amux has.

use std::process::Command;
use std::time::Duration;

use amux_model::PluginListing;
use anyhow::{Result, bail};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Engine, ids};
use crate::load::{NONE, Server, listening};
use crate::measure::{self, Cost};

pub struct Meilisearch {
    pub server: Server,
    pub folder: TempDir,
    /// What importing the rows took.
    pub import: Cost,
}

impl Meilisearch {
    pub const SEARCH_PATH: &str = "/indexes/plugins/search";

    pub fn of(rows: impl IntoIterator<Item = PluginListing>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut command = Command::new("meilisearch");
        command.current_dir(&folder).args(["--no-analytics", "--log-level", "OFF"]);
        command.args(["--http-payload-size-limit", "4GB", "--http-addr"]);
        let server = Server::start(listening(command), "/health")?;
        let settings = json!({
            "searchableAttributes": ["name", "pluginId", "tags", "description", "author"],
            "filterableAttributes": ["agents", "formats", "registry", "category"],
            "sortableAttributes": ["weeklyDownloads", "updatedAt", "name"],
        });
        let request = server.client.patch(format!("{}/indexes/plugins/settings", server.root));
        let accepted = request.content_type("application/json").send(settings.to_string())?;
        finish(&server, accepted.into_body())?;

        // Its primary keys cannot hold the slashes and at signs of plugin ids.
        let mut lines = Vec::new();
        for (key, row) in rows.into_iter().enumerate() {
            let mut row = json!(row);
            row["key"] = key.into();
            serde_json::to_writer(&mut lines, &row)?;
            lines.push(b'\n');
        }
        let time = measure::timed(|| {
            let url = format!("{}/indexes/plugins/documents?primaryKey=key", server.root);
            let accepted =
                server.client.post(url).content_type("application/x-ndjson").send(&lines)?;
            finish(&server, accepted.into_body())
        })?;
        let import = Cost { time, peak_megabytes: measure::peak_megabytes(server.process.id())? };
        Ok(Self { server, folder, import })
    }
}

/// Waits for the task that a request was accepted as.
fn finish(server: &Server, accepted: ureq::Body) -> Result<()> {
    let accepted: Value = serde_json::from_reader(accepted.into_reader())?;
    loop {
        let task = server.json(&format!("/tasks/{}", accepted["taskUid"]), NONE)?;
        match task["status"].as_str() {
            Some("succeeded") => return Ok(()),
            Some("enqueued" | "processing") => std::thread::sleep(Duration::from_millis(50)),
            _ => bail!("Meilisearch failed: {task}"),
        }
    }
}

impl Engine for Meilisearch {
    fn top_ten(&self, queries: &[&str]) -> Result<Vec<Vec<String>>> {
        let search =
            |text: &&str| self.server.json(Self::SEARCH_PATH, &[("q", *text), ("limit", "10")]);
        queries.iter().map(|text| Ok(ids(&search(text)?["hits"]))).collect()
    }
}
