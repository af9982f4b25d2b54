use std::process::ExitCode;

use amux::{Amux, Change, Offer, Offers};
use amux_model::{Agent, Error, ErrorCode, Result, Scope, plain_line};

use super::{discover, source};
use crate::cli::context::block_on;
use crate::cli::installed::NO_AGENT;
use crate::cli::installed::change::Flags;
use crate::cli::{Context, output, prompt};

/// With more plugins than this, a list is of no use until it is narrowed down.
const MAX_SHOWN: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: source::Args,
    /// Only into this agent; repeat it, or put commas between several
    #[arg(long = "target", short, value_name = "AGENT", value_delimiter = ',')]
    targets: Vec<String>,
    /// Whom it is for: user, or the project in the current folder
    #[arg(long, default_value = "user")]
    scope: String,
    /// The plugin or the single skill to take, by name or path
    #[arg(long = "plugin", short, value_name = "NAME", value_delimiter = ',')]
    plugins: Vec<String>,
    /// Take all the plugins of the source
    #[arg(long, conflicts_with = "plugins")]
    all: bool,
    #[command(flatten)]
    flags: Flags,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        block_on(self.add(&Amux::new(context.settings()?)?, context))
    }

    async fn add(&self, amux: &Amux, context: &Context) -> Result<ExitCode> {
        let scope: Scope = self.scope.parse()?;
        let named = self.targets.iter().map(|name| name.parse()).collect::<Result<_>>()?;
        let user = self.flags.user();
        let job = amux.job(&user);
        let offers = self.source.open(&job, context).await?;
        let chosen = self.choose(&offers)?;
        for offer in &chosen {
            output::note(format_args!("{}\n{}", discover::heading(offer), discover::body(offer)));
        }
        let mut changes = job.add(&agents(amux, named)?, &offers, &chosen, scope).await?;
        if self.targets.is_empty() {
            pass_over_incapable(&mut changes)?;
        }
        let subject = output::joined(chosen.iter().map(|offer| &offer.name));
        let is_alone = changes.len() == 1;
        self.flags.carry_out(&subject, changes, is_alone, context.json).await
    }

    fn choose<'a>(&self, offers: &'a Offers) -> Result<Vec<&'a Offer>> {
        let mut chosen = if !self.plugins.is_empty() {
            self.plugins.iter().map(|name| offers.named(name)).collect::<Result<_>>()?
        } else if self.all || offers.all.len() == 1 {
            offers.all.iter().collect()
        } else if prompt::can_ask() {
            ask(offers)?
        } else {
            let (count, names) = (offers.all.len(), offers.names());
            let how = "choose with `--plugin NAME`, or take them all with `--all`";
            return Err(Error::validation(format!("There are {count} plugins: {names}; {how}")));
        };
        chosen.sort_by_key(|offer| (&offer.name, offer.path()));
        chosen.dedup_by_key(|offer| (offer.name.clone(), offer.path().map(str::to_owned)));
        match chosen.windows(2).find(|pair| pair[0].name == pair[1].name) {
            Some(pair) => offers.named(&pair[0].name).map(|only| vec![only]),
            None => Ok(chosen),
        }
    }
}

fn ask(offers: &Offers) -> Result<Vec<&Offer>> {
    let mut shown: Vec<_> = offers.all.iter().collect();
    if shown.len() > MAX_SHOWN {
        let question =
            format!("There are {} plugins. Words to look for, or none to see all:", shown.len());
        let words = prompt::line(&question)?.to_lowercase();
        shown.retain(|offer| {
            let text = format!("{} {}", offer.name, discover::body(offer)).to_lowercase();
            words.split_whitespace().all(|word| text.contains(word))
        });
        if shown.is_empty() {
            return Err(Error::validation(format!("No plugin mentions '{words}'")));
        }
    }
    for (number, offer) in (1..).zip(&shown) {
        let about: String =
            plain_line(offer.description().unwrap_or_default()).chars().take(60).collect();
        output::note(format_args!("{number:>3}  {}  {about}", discover::heading(offer)));
    }
    let answer = prompt::line("Which ones? Give numbers, names or `all`:")?;
    match answer.as_str() {
        "" => return Err(prompt::declined()),
        "all" => return Ok(shown),
        _ => {}
    }
    let numbered = |word: &str| shown.get(word.parse::<usize>().ok()?.checked_sub(1)?).copied();
    let words = answer.split([' ', ',']).filter(|word| !word.is_empty());
    words.map(|word| numbered(word).map_or_else(|| offers.named(word), Ok)).collect()
}

/// The `named` agents, or else all that are here.
fn agents(amux: &Amux, named: Vec<Agent>) -> Result<Vec<Agent>> {
    let mut agents = if named.is_empty() { amux.host().agents() } else { named };
    agents.sort();
    agents.dedup();
    if agents.is_empty() {
        return Err(Error::new(ErrorCode::AgentNotInstalled, NO_AGENT));
    }
    Ok(agents)
}

/// An agent that was not named, and cannot use the plugin, is no failure unless none can.
fn pass_over_incapable(changes: &mut Vec<Change>) -> Result<()> {
    let is_incapable = |change: &mut Change| {
        matches!(change.proposal, Err(Error { code: ErrorCode::CapabilityError, .. }))
    };
    let mut errors: Vec<_> =
        changes.extract_if(.., is_incapable).filter_map(|it| it.proposal.err()).collect();
    let failure = if changes.is_empty() { errors.pop() } else { None };
    for error in errors {
        output::note(format_args!("Skipped: {error}"));
    }
    failure.map_or(Ok(()), Err)
}
