//! Each kind of request through each interface, at several sizes.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use amux_indexer::Catalogue;
use amux_model::PluginListing;
use amux_search::Query;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::catalog;
use crate::engines::Binary;
use crate::load::{NONE, Server};
use crate::measure::{self, median, milliseconds, timed};
use crate::queries::{self, NAME_KINDS};

const REQUESTS: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// Real listings, as JSON Lines, plain or .gz
    catalog: PathBuf,
    /// The sizes to grow or cut the catalog to
    #[arg(long, value_delimiter = ',', default_value = "2000,200000,2000000")]
    rows: Vec<usize>,
    /// The binary to measure
    #[arg(long, default_value = "target/release/amux")]
    amux: PathBuf,
    /// A ranking model's folder, to time described needs with it too
    #[arg(long, value_name = "FOLDER")]
    model: Option<PathBuf>,
}

/// Requests that differ only in their query or id.
struct Kind {
    title: &'static str,
    verb: &'static str,
    subjects: Vec<String>,
    options: &'static [(&'static str, &'static str)],
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let real = catalog::read(&self.catalog)?;
        for size in &self.rows {
            let amux = Binary::new(&self.amux, catalog::grown(&real, *size))?;
            jobs(&amux, &real, *size)?;
            let sample: Vec<_> = catalog::grown(&real, real.len().min(*size)).collect();
            let title = format!("{size} listings, median ms");
            measure::header(&[&title, "Library", "HTTP", "MCP", "CLI"]);
            requests(&amux, &kinds(&sample))?;
            if let Some(model) = &self.model {
                amux.use_model(Some(model))?;
                let (title, subjects) =
                    ("Search, a need, with the model", queries::needs(&sample, REQUESTS));
                requests(&amux, &[Kind { title, verb: "search", subjects, options: &[] }])?;
            }
        }
        Ok(())
    }
}

fn requests(amux: &Binary, kinds: &[Kind]) -> Result<()> {
    let (library, server, mut mcp) = (amux.library()?, amux.serve()?, Mcp::start(amux)?);
    for kind in kinds {
        // Only the library and HTTP count facets.
        let is_everywhere = !kind.options.contains(&("facets", "true"));
        let mut cells = vec![
            kind.title.to_owned(),
            kind.time(|subject| kind.through_library(&library, subject))?,
            kind.time(|subject| kind.through_http(&server, subject))?,
        ];
        if is_everywhere {
            cells.push(kind.time(|subject| kind.through_mcp(&mut mcp, subject))?);
            cells.push(kind.time(|subject| kind.through_cli(amux, subject))?);
        }
        cells.resize(5, String::new());
        measure::row(&cells);
    }
    Ok(())
}

fn jobs(amux: &Binary, real: &[PluginListing], size: usize) -> Result<()> {
    measure::header(&[&format!("{size} listings"), "Seconds", "Peak MB"]);
    let job = |title: &str, args: &[&str]| -> Result<()> {
        let cost = measure::cost(&amux.command(args))?;
        let seconds = format!("{:.3}", cost.time.as_secs_f64());
        measure::row(&[title, &seconds, &format!("{:.0}", cost.peak_megabytes)]);
        Ok(())
    };
    job("First refresh", &["refresh"])?;
    job("Refresh, nothing changed", &["refresh"])?;
    let changed = catalog::grown(real, size).zip(0..).map(|(row, n)| match n % 100 {
        0 => PluginListing { latest_version: "99.0.0".into(), ..row },
        _ => row,
    });
    catalog::write(&amux.path("catalog.jsonl"), changed)?;
    job("Refresh, 1% changed", &["refresh"])?;
    job("Export", &["export"])
}

fn kinds(rows: &[PluginListing]) -> Vec<Kind> {
    let phrases = || queries::phrases(rows, REQUESTS);
    let names = |kind: usize| NAME_KINDS[kind].queries(rows, REQUESTS);
    let garbled = |kind| names(kind).into_iter().map(|(query, _)| query).collect();
    let search = |title, subjects, options| Kind { title, verb: "search", subjects, options };
    let browse = |title, options| Kind {
        title,
        verb: "browse",
        subjects: vec![String::new(); REQUESTS],
        options,
    };
    let ids = names(0).into_iter().map(|(_, id)| id.to_owned()).collect();
    vec![
        search("Search, 1 to 3 words", phrases(), &[]),
        search("Search, a need in 6 words", queries::needs(rows, REQUESTS), &[]),
        search("Search, 3,000 characters", queries::tasks(rows, REQUESTS), &[]),
        search("Search, misspelt", garbled(1), &[]),
        search("Search, one letter", ('a'..='z').map(String::from).collect(), &[]),
        search("Search, Chinese", garbled(4), &[]),
        search("Search, filtered", phrases(), &[("agent", "claude"), ("category", "data")]),
        search("Search, with facets", phrases(), &[("facets", "true")]),
        search("Search, from result 1,000", phrases(), &[("offset", "1000")]),
        browse("Browse by downloads", &[]),
        browse("Browse by update", &[("sort", "updated")]),
        browse("Browse by name", &[("sort", "name")]),
        browse("Browse, filtered", &[("agent", "claude"), ("category", "security")]),
        browse("Browse, with facets", &[("facets", "true")]),
        browse("Browse, from result 100,000", &[("offset", "100000")]),
        Kind { title: "Info", verb: "info", subjects: ids, options: &[] },
    ]
}

impl Kind {
    fn time(&self, mut request: impl FnMut(&str) -> Result<()>) -> Result<String> {
        let times = self.subjects.iter().map(|subject| timed(|| request(subject)));
        let time: Duration = median(times).context(self.title)?;
        Ok(milliseconds(time))
    }

    fn through_library(&self, catalogue: &Catalogue, subject: &str) -> Result<()> {
        if self.verb == "info" {
            ensure!(!catalogue.index().lookup(subject)?.is_empty(), "{subject} is missing");
            return Ok(());
        }
        let option =
            |name| self.options.iter().find(|(key, _)| *key == name).map(|(_, value)| *value);
        catalogue.search_here(&Query {
            text: (self.verb == "search").then(|| subject.to_owned()),
            agents: option("agent").map(str::parse).transpose()?.into_iter().collect(),
            category: option("category").map(str::to_owned),
            sort: option("sort").map(str::parse).transpose()?,
            offset: option("offset").unwrap_or("0").parse()?,
            facets: option("facets").is_some(),
            ..Query::default()
        })?;
        Ok(())
    }

    fn through_http(&self, server: &Server, subject: &str) -> Result<()> {
        match self.verb {
            "info" => {
                let id: String = subject
                    .bytes()
                    .flat_map(|byte| format!("%{byte:02X}").into_bytes())
                    .map(char::from)
                    .collect();
                server.get(&format!("/api/v1/plugins/{id}"), NONE)
            }
            "search" => server.get("/api/v1/search", &[self.options, &[("q", subject)]].concat()),
            _ => server.get("/api/v1/browse", self.options),
        }
        .map(drop)
    }

    fn through_mcp(&self, mcp: &mut Mcp, subject: &str) -> Result<()> {
        let mut arguments = match self.verb {
            "info" => json!({"id": subject}),
            "search" => json!({"query": subject, "limit": 25}),
            _ => json!({"limit": 25}),
        };
        for (name, value) in self.options {
            arguments[name] = value.parse::<u64>().map_or_else(|_| json!(value), Value::from);
        }
        mcp.call("tools/call", &json!({"name": self.verb, "arguments": arguments}))
    }

    fn through_cli(&self, amux: &Binary, subject: &str) -> Result<()> {
        let mut command = amux.command(&[self.verb]);
        for (name, value) in self.options {
            match (self.verb, *name) {
                ("browse", "agent") => command.arg(value),
                _ => command.arg(format!("--{name}={value}")),
            };
        }
        if self.verb != "browse" {
            command.args(["--", subject]);
        }
        measure::process(&mut command).map(drop)
    }
}

/// `amux mcp`, spoken to over its standard input and output.
struct Mcp {
    process: Child,
    answers: BufReader<ChildStdout>,
    calls: u64,
}

impl Mcp {
    fn start(amux: &Binary) -> Result<Self> {
        let mut command = amux.command(&["mcp"]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(process.stdout.take().context("no output")?);
        let mut mcp = Self { process, answers, calls: 0 };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {},
            "clientInfo": {"name": "amux-bench", "version": "0"}});
        mcp.call("initialize", &hello)?;
        mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(mcp)
    }

    fn call(&mut self, method: &str, params: &Value) -> Result<()> {
        self.calls += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params}),
        )?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        ensure!(answer.contains("\"result\":") && !answer.contains("\"isError\":true"), "{answer}");
        Ok(())
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        let input = self.process.stdin.as_mut().context("no input")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
