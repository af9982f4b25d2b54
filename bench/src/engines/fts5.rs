//! SQLite's FTS5 with Porter stemming and BM25, where any term may match.

use std::fmt::Write;
use std::process::Command;

use amux_model::PluginListing;
use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::Engine;

pub struct Fts5(TempDir);

impl Fts5 {
    pub fn of(rows: &[PluginListing]) -> Result<Self> {
        let engine = Self(tempfile::tempdir()?);
        fs_err::write(engine.0.path().join("rows.json"), serde_json::to_vec(rows)?)?;
        engine.run(
            "CREATE VIRTUAL TABLE plugins USING fts5(id UNINDEXED, name, description, tags, author,
                tokenize = 'porter unicode61');
            INSERT INTO plugins SELECT value->>'pluginId', value->>'name', value->>'description',
                value->>'tags', value->>'author' FROM json_each(CAST(readfile('rows.json') AS TEXT));",
        )?;
        Ok(engine)
    }

    fn run(&self, script: &str) -> Result<String> {
        fs_err::write(self.0.path().join("script.sql"), script)?;
        let mut sqlite = Command::new("sqlite3");
        let output =
            sqlite.current_dir(&self.0).args(["-bail", "db", ".read script.sql"]).output()?;
        ensure!(output.status.success(), "sqlite3: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }
}

impl Engine for Fts5 {
    fn top_ten(&self, queries: &[&str]) -> Result<Vec<Vec<String>>> {
        let mut script = String::new();
        for query in queries {
            let words = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            let any = words.collect::<Vec<_>>().join("\" OR \"");
            writeln!(
                script,
                "SELECT json_group_array(id) FROM (SELECT id FROM plugins WHERE plugins MATCH \
                 '\"{any}\"' ORDER BY bm25(plugins, 0, 3, 1, 1, 1) LIMIT 10);"
            )?;
        }
        self.run(&script)?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
    }
}
