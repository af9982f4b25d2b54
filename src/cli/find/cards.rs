//! Results on a terminal: two lines each, and no more than the screen holds.

use amux_model::{PluginListing, Result, plain_line};

use super::listings::downloads;
use crate::cli::{output, table};

/// The lines for the command, the notes under the results, and the next prompt.
const RESERVED_LINES: u16 = 6;
const FEWEST_CARDS: u16 = 3;
const INDENT: &str = "  ";

/// How many cards fit, so that the best one is not scrolled away.
pub fn that_fit(height: u16) -> u16 {
    (height.saturating_sub(RESERVED_LINES) / 2).max(FEWEST_CARDS)
}

pub fn print(listings: &[PluginListing], width: u16) -> Result<()> {
    for listing in listings {
        let (id, room) = (plain_line(&listing.plugin_id), usize::from(width));
        let about =
            if listing.description.is_empty() { &listing.name } else { &listing.description };
        let (what, counts) = (listing.what(), downloads(listing));
        let beside_id = room.saturating_sub(table::width_of(&id) + INDENT.len());
        // An id is never cut. Where it leaves too little room, the facts lead the second line.
        let (beside, below) = if table::width_of(&what) <= beside_id {
            let facts = [what, counts, format!("in {}", listing.registry)];
            let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
            (table::cut(&facts.join(" · "), beside_id), about.clone())
        } else {
            (String::new(), format!("{what} · {about}"))
        };
        let below = table::cut(&below, room.saturating_sub(INDENT.len()));
        output::print_led(&id, &format!("{INDENT}{beside}"), &format!("{INDENT}{below}"))?;
    }
    Ok(())
}
