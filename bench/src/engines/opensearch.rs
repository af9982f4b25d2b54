//! OpenSearch on one node, with one merged segment, English stemming and no typo tolerance.

use std::process::Command;
use std::time::Duration;

use amux_model::PluginListing;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Engine, ids};
use crate::load::Server;
use crate::measure;

const ROWS_PER_REQUEST: usize = 5000;

pub struct OpenSearch {
    pub server: Server,
    /// What importing the rows took.
    pub import: Duration,
    _folder: TempDir,
}

impl OpenSearch {
    pub const SEARCH_PATH: &str = "/plugins/_search";

    pub fn of(rows: impl IntoIterator<Item = PluginListing>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let command = |port| {
            let mut command = Command::new("opensearch");
            let path = folder.path().display();
            command.env("OPENSEARCH_JAVA_OPTS", "-Xms2g -Xmx2g").args([
                format!("-Ehttp.port={port}"),
                format!("-Epath.data={path}/data"),
                format!("-Epath.logs={path}/logs"),
                "-Enetwork.host=127.0.0.1".to_owned(),
                "-Ediscovery.type=single-node".to_owned(),
                "-Ecluster.routing.allocation.disk.threshold_enabled=false".to_owned(),
            ]);
            command
        };
        let server = Server::start(command, "/_cluster/health")?;
        let (text, keyword) =
            (json!({"type": "text", "analyzer": "english"}), json!({"type": "keyword"}));
        let index = json!({
            "settings": {"number_of_replicas": 0, "refresh_interval": -1},
            "mappings": {"dynamic": false, "properties": {
                "name": text, "pluginId": text, "tags": text, "description": text, "author": text,
                "agents": keyword, "formats": keyword, "registry": keyword, "category": keyword,
                "weeklyDownloads": {"type": "long"}, "updatedAt": {"type": "date"},
            }},
        });
        let url = |path: &str| format!("{}/plugins{path}", server.root);
        server.client.put(url("")).content_type("application/json").send(index.to_string())?;

        let lines: Vec<_> =
            rows.into_iter().map(|row| format!("{{\"index\":{{}}}}\n{}\n", json!(row))).collect();
        let import = measure::timed(|| {
            for batch in lines.chunks(ROWS_PER_REQUEST) {
                let request = server.client.post(url("/_bulk?filter_path=errors"));
                let mut reply =
                    request.content_type("application/x-ndjson").send(batch.concat())?;
                ensure!(
                    reply.body_mut().read_to_string()?.contains("false"),
                    "OpenSearch refused rows"
                );
            }
            Ok(server.client.post(url("/_refresh")).send_empty().map(drop)?)
        })?;
        for path in ["/_forcemerge?max_num_segments=1", "/_refresh"] {
            server.client.post(url(path)).send_empty()?;
        }
        Ok(Self { server, import, _folder: folder })
    }

    /// The parameters of a search for any of the words.
    pub fn parameters(text: &str, limit: usize) -> Vec<(&'static str, String)> {
        let fields = ["name^3", "pluginId", "tags", "description", "author"];
        let search = json!({"size": limit, "track_total_hits": false,
            "query": {"multi_match": {"query": text, "fields": fields}}});
        vec![("source", search.to_string()), ("source_content_type", "application/json".to_owned())]
    }
}

impl Engine for OpenSearch {
    fn top_ten(&self, queries: &[&str]) -> Result<Vec<Vec<String>>> {
        let search = |text: &&str| {
            let answer = self.server.json(Self::SEARCH_PATH, &Self::parameters(text, 10))?;
            let hits = answer["hits"]["hits"].as_array().into_iter().flatten();
            Ok(ids(&hits.map(|hit| hit["_source"].clone()).collect::<Value>()))
        };
        queries.iter().map(search).collect()
    }
}
