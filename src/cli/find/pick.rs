//! `amux search` with no query: search as you type, then choose the agents, then install.

use std::process::ExitCode;
use std::sync::Arc;

use amux::{Amux, InstallOptions};
use amux_model::{Agent, PluginListing, Result};
use amux_search::Query;

use super::live::Live;
use crate::cli::chooser::{self, Fixed, Row, Take};
use crate::cli::installed::change::Flags;
use crate::cli::installed::whom::Whom;
use crate::cli::output::{self, joined};
use crate::cli::prompt;

/// How many results the picker has, unless the user says. Many more would mean scoring every match.
const LIMIT: i64 = 50;

/// `filters` is a search but for its text.
pub async fn run(amux: Amux, filters: Query) -> Result<ExitCode> {
    let (amux, wanted) = (Arc::new(amux), filters.agents.clone());
    amux.catalogue()?.check_registry(filters.registry.as_deref())?;
    let mut live = Live::new(&amux, Query { limit: filters.limit.or(Some(LIMIT)), ..filters })?;
    let keys = chooser::choose("Search", &mut live, Take::Several)?;
    let listings: Vec<_> = keys.iter().map(|key| live.listing(*key)).collect();
    if listings.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    // These stay on the screen, whatever comes of the install.
    output::note(format_args!("Chosen:   {}", joined(listings.iter().map(|it| it.reference()))));
    let whom = Whom::ticked(agents(&amux, &live, &listings, &wanted)?);
    let (flags, options) = (Flags::default(), InstallOptions::default());
    let (user, mut changes) = (flags.user(), Vec::new());
    let (job, mut failure) = (whom.job(&amux, &user), None);
    for listing in &listings {
        let id = listing.reference().to_string();
        match job.install(&whom.agents, &id, None, &options).await.and_then(|it| whom.able(it)) {
            Ok(able) => changes.extend(able),
            Err(error) => failure = Some(output::failure(&error.context(&id), false)),
        }
    }
    let subject = joined(listings.iter().map(|listing| &listing.plugin_id));
    let code = flags.carry_out(&subject, changes, false, false).await?;
    Ok(failure.unwrap_or(code))
}

/// The agents that the user ticks, of those here that can take any of `listings`.
fn agents(
    amux: &Amux,
    live: &Live,
    listings: &[&PluginListing],
    wanted: &[Agent],
) -> Result<Vec<Agent>> {
    let here = Whom::parse(amux, Some("all"))?.agents;
    let taken_by = |agent: &Agent| {
        let taken = listings.iter().filter(|listing| listing.agents.contains(agent));
        joined(taken.map(|listing| &listing.name))
    };
    let able: Vec<_> = here.iter().copied().filter(|agent| !taken_by(agent).is_empty()).collect();
    match able.len() {
        // The install says why none can take it.
        0 => return Ok(here),
        1 => return Ok(able),
        _ => {}
    }
    let usual = if wanted.is_empty() { amux.agents() } else { wanted.to_vec() };
    let ticked = (0..able.len()).filter(|place| usual.contains(&able[*place])).collect();
    let row = |agent: &Agent| {
        let had = listings.iter().filter(|listing| live.agents_with(listing).contains(agent));
        let facts = match joined(had.map(|listing| &listing.name)).as_str() {
            "" => taken_by(agent),
            had => format!("{} (already has {had})", taken_by(agent)),
        };
        (Row { id: agent.to_string(), facts, ..Row::default() }, Vec::new())
    };
    let mut rows = Fixed(able.iter().map(row).collect());
    let mut keys = prompt::choose("Install for", &mut rows, Take::Ticked(ticked))?;
    keys.sort_unstable();
    Ok(keys.into_iter().map(|key| able[key]).collect())
}
