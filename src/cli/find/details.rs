//! How one plugin's details are shown, by `info` and in the picker's preview.

use std::fmt::Write;

use amux_model::{Deprecation, PluginDetail, Result, UNVERSIONED, Unavailable, plain_line};

use super::listings::downloads;
use crate::cli::output::{self, count, joined};
use crate::cli::table;

/// On a terminal, a long readme would push the facts off the screen.
const LINES_ON_TERMINAL: usize = 20;
const VERSIONS_ON_TERMINAL: usize = 12;
const SCRIPTS_WIDTH_ON_TERMINAL: usize = 240;

pub fn print(detail: &PluginDetail, is_whole: bool) -> Result<()> {
    let listing = &detail.listing;
    let heading = match listing.latest_version.trim_start_matches('v') {
        UNVERSIONED => listing.plugin_id.clone(),
        version => format!("{} v{}", listing.plugin_id, plain_line(version)),
    };
    let mut body = String::new();
    for (label, value) in facts(detail, is_whole).iter().filter(|(_, value)| !value.is_empty()) {
        let colon = if label.is_empty() { "" } else { ":" };
        let _ = writeln!(body, "  {:<14}{}", format!("{label}{colon}"), plain_line(value));
    }
    output::print_headed(&heading, &body)?;

    let texts = [
        ("Description:", Some(&listing.description)),
        ("Readme:", detail.readme.as_ref()),
        ("Changelog:", detail.changelog.as_ref()),
    ];
    for (heading, text) in texts {
        let lines: Vec<_> = text.map_or("", |text| text.trim()).lines().collect();
        let shown = if is_whole { lines.len() } else { lines.len().min(LINES_ON_TERMINAL) };
        // The indent keeps a stranger's text from passing for one of the facts above.
        let mut body: Vec<_> = lines[..shown].iter().map(|line| format!("    {line}")).collect();
        if shown < lines.len() {
            let rest = count(lines.len() - shown, "more line", "more lines");
            body.push(format!("  ({rest} with --full)"));
        }
        if !lines.is_empty() {
            output::print("")?;
            output::print_headed(heading, &body.join("\n"))?;
        }
    }
    Ok(())
}

/// Each fact after its label. One that is not known is empty, and an empty label continues the one
/// above.
pub fn facts(detail: &PluginDetail, is_whole: bool) -> Vec<(&'static str, String)> {
    let listing = &detail.listing;
    let text = |value: &Option<String>| value.clone().unwrap_or_default();
    let deprecated = match &listing.deprecated {
        Some(Deprecation::Reason(reason)) => reason,
        Some(Deprecation::Flag(_)) => "yes",
        None => "",
    };
    let verdict = |blocked| {
        let verdict = detail.verdict.as_ref().filter(|verdict| verdict.blocked == blocked);
        verdict.map_or_default(|verdict| format!("by its registry: {}", verdict.reason))
    };
    let badge = match (listing.official, listing.verified) {
        (true, Some(true)) => " (official, verified)",
        (true, _) => " (official)",
        (false, Some(true)) => " (verified)",
        (false, _) => "",
    };
    let is_counted = listing.weekly_downloads.or(listing.total_downloads).is_some();
    let shown = if is_whole { usize::MAX } else { VERSIONS_ON_TERMINAL };
    let more = (detail.versions.len() > shown).then_some("…");
    let versions = detail.versions.iter().map(String::as_str).take(shown).chain(more);
    let is_withdrawn = listing.unavailable == Some(Unavailable::Withdrawn);
    let mut facts = vec![
        ("Blocked", verdict(true)),
        ("Withdrawn", if is_withdrawn { "it can no longer be installed" } else { "" }.to_owned()),
        ("Suspected", verdict(false)),
        ("Deprecated", deprecated.to_owned()),
        (
            "Name",
            if listing.name == listing.plugin_id { String::new() } else { listing.name.clone() },
        ),
        ("Author", listing.author.clone()),
    ];
    facts.extend(detail.facts().into_iter().map(|(label, text)| match label {
        "Scripts" if !is_whole => (label, table::cut(&text, SCRIPTS_WIDTH_ON_TERMINAL)),
        _ => (label, text),
    }));
    facts.extend([
        ("Install", text(&detail.install)),
        ("Format", joined(&listing.formats)),
        ("Agents", joined(&listing.agents)),
        ("Registry", format!("{}{badge}", listing.registry)),
        ("Also in", joined(&listing.also_in)),
        ("Downloads", if is_counted { downloads(listing) } else { String::new() }),
        ("Stars", listing.stars.map_or_default(output::grouped)),
        ("Updated", listing.updated_at.map_or_default(|at| at.strftime("%F").to_string())),
        ("Category", text(&listing.category)),
        ("Tags", joined(&listing.tags)),
        ("Provides", joined(&listing.provides)),
        ("License", text(&listing.license)),
        ("URL", listing.url.clone()),
        ("Versions", joined(versions)),
        ("Dependencies", joined(detail.dependencies.iter().flatten())),
    ]);
    facts
}
