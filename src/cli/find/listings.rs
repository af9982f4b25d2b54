//! What `search`, `browse` and `info` share: filters, and how listings are shown.

use std::collections::BTreeSet;
use std::io::IsTerminal;

use amux_config::Settings;
use amux_core::Amux;
use amux_indexer::Catalogue;
use amux_model::{Agent, Format, PluginListing, Result, UNVERSIONED};
use amux_search::{DEFAULT_LIMIT, Hit, Query};

use super::cards;
use crate::cli::context::block_on;
use crate::cli::output::{self, count, grouped};
use crate::cli::{Context, table};

/// A table names this many agents, and counts the rest.
const AGENTS_NAMED: usize = 2;

#[derive(clap::Args)]
pub struct Filters {
    /// Only this format: npm-package, skill-file, skill-directory, extension-ts, channel-plugin,
    /// mcp-server or agent-plugin
    #[arg(long)]
    format: Option<String>,
    /// Only this registry; `amux status` lists them
    #[arg(long, value_name = "NAME")]
    registry: Option<String>,
    /// Only coding, communication, automation, data, testing, security, or a registry's own category
    #[arg(long)]
    category: Option<String>,
    /// How many results to show, from 1 to 200 [default: 25, or as many as a terminal holds]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    limit: Option<i64>,
    /// How many results to pass over first
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
}

impl Filters {
    pub fn query(self) -> Result<Query> {
        Ok(Query {
            format: self.format.map(|format| format.parse()).transpose()?,
            registry: self.registry,
            category: self.category,
            limit: self.limit,
            offset: self.offset,
            ..Query::default()
        })
    }
}

/// Answers `query` for the `agents` that were named, and prints the page.
pub fn show(context: &Context, mut query: Query, agents: &[String]) -> Result<()> {
    query.check()?;
    let screen = table::screen().filter(|_| !context.json && !query.explain);
    let fitting = screen.map(|(_, height)| DEFAULT_LIMIT.min(cards::that_fit(height).into()));
    query.limit = query.limit.or(fitting);
    let settings = context.settings()?;
    let query = &query.for_agents(agents, || users_agents(&settings))?;
    let catalogue = Catalogue::open(&settings)?;
    let (page, notices) = if catalogue.asks_server() {
        block_on(catalogue.search(query))?
    } else {
        catalogue.search_here(query)?
    };
    let mut best = None;
    if context.json {
        output::json(&page.results)?;
    } else if page.results.is_empty() {
        output::note(no_match(&catalogue, query));
    } else {
        let listings = page.results.iter().map(Hit::listing).collect::<Result<Vec<_>>>()?;
        if query.explain {
            print_scores(&listings, &page.results)?;
        } else if let Some((width, _)) = screen {
            cards::print(&listings, width)?;
        } else {
            print_table(&listings, &query.agents)?;
        }
        output::note(summary(&listings));
        best = listings
            .into_iter()
            .next()
            .filter(|it| query.text.is_some() && it.unavailable.is_none());
    }
    notices.iter().for_each(output::note);
    if let Some(best) = best {
        suggest_install(&best, &query.agents);
    }
    Ok(())
}

/// A search works without a home or a current folder, and then prefers only `default-agents`.
pub fn users_agents(settings: &Settings) -> Vec<Agent> {
    let named = |_| settings.default_agents.clone().unwrap_or_default();
    Amux::new(settings.clone()).map_or_else(named, |amux| amux.agents())
}

/// On a terminal, ends with the command that installs `listing`.
fn suggest_install(listing: &PluginListing, asked_for: &[Agent]) {
    let agent = asked_for.iter().find(|agent| listing.agents.contains(agent));
    if let Some(command) = listing.install_command(agent.copied())
        && std::io::stdout().is_terminal()
    {
        output::note(format_args!("Install with: {command}"));
    }
}

/// A weekly count, a lifetime count and stars never look alike.
pub fn downloads(listing: &PluginListing) -> String {
    match (listing.weekly_downloads, listing.total_downloads) {
        (Some(weekly), _) => format!("{}/wk", grouped(weekly)),
        (None, Some(total)) => format!("{} total", grouped(total)),
        (None, None) => listing.stars.map_or_default(|it| count(it, "star", "stars")),
    }
}

fn print_table(listings: &[PluginListing], asked_for: &[Agent]) -> Result<()> {
    let row = |listing: &PluginListing| {
        let version = Some(listing.latest_version.clone()).filter(|version| version != UNVERSIONED);
        let about =
            if listing.description.is_empty() { &listing.name } else { &listing.description };
        vec![
            listing.plugin_id.clone(),
            version.unwrap_or_default(),
            agents(listing, asked_for),
            // Apart from the description, where a publisher could write the same.
            match (listing.unavailable, listing.official) {
                (Some(why), _) => format!("{} ({why})", listing.registry),
                (None, true) => format!("{} (official)", listing.registry),
                (None, false) => listing.registry.clone(),
            },
            downloads(listing),
            format!("{}{about}", if listing.deprecated.is_some() { "[deprecated] " } else { "" }),
        ]
    };
    let header = ["Plugin", "Version", "Agents", "Registry", "Downloads", "Description"];
    table::print(&header, listings.iter().map(row))
}

fn agents(listing: &PluginListing, asked_for: &[Agent]) -> String {
    if Agent::taking(Format::SkillFile).iter().all(|agent| listing.agents.contains(agent)) {
        return "all".to_owned();
    }
    let mut names = listing.agents.clone();
    names.sort_by_key(|agent| !asked_for.contains(agent));
    let named: Vec<_> = names.iter().take(AGENTS_NAMED).map(|agent| agent.as_str()).collect();
    match names.len() - named.len() {
        0 => named.join(","),
        others => format!("{} +{others}", named.join(",")),
    }
}

fn print_scores(listings: &[PluginListing], hits: &[Hit]) -> Result<()> {
    for (listing, parts) in listings.iter().zip(hits.iter().map(Hit::explanation)) {
        let score: f32 = parts.iter().map(|part| part.points).sum();
        let lines = parts.iter().map(|part| format!("{:>12.2}  {}", part.points, part.reason));
        let heading = format!("{}  {score:.2}", listing.plugin_id);
        output::print_headed(&heading, &lines.collect::<Vec<_>>().join("\n"))?;
    }
    Ok(())
}

fn summary(listings: &[PluginListing]) -> String {
    let registries: BTreeSet<_> = listings.iter().map(|listing| &listing.registry).collect();
    let from = match registries.first() {
        Some(only) if registries.len() == 1 => (*only).clone(),
        _ => count(registries.len(), "registry", "registries"),
    };
    format!("{} from {from}", count(listings.len(), "result", "results"))
}

fn no_match(catalogue: &Catalogue, query: &Query) -> String {
    if query.offset > 0 {
        return format!("No results after the first {}.", query.offset);
    }
    let Some(built) = catalogue.status().built_at else { return "No match.".to_owned() };
    format!(
        "No match among {} as of {}. `amux refresh` updates them, and `amux info ID` asks the \
         registries for an id.",
        count(catalogue.index().len(), "listing", "listings"),
        built.strftime("%F %R UTC"),
    )
}
