use std::process::ExitCode;

use amux_manager::portable::Offers;
use amux_manager::{Host, Target};
use amux_model::{Agent, Error, ErrorCode, Result, Scope, plain_line};
use amux_package::Offer;
use futures_util::future::join_all;

use super::{discover, source, summary};
use crate::cli::context::block_on;
use crate::cli::installed::change::{self, Change, Consent};
use crate::cli::{Context, output};

/// Install a plugin from a folder or repository into every agent on this machine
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
    /// The plugin to take from a source that has several, by name or path
    #[arg(long = "plugin", short, value_name = "NAME", value_delimiter = ',')]
    plugins: Vec<String>,
    /// Take all the plugins of the source
    #[arg(long, conflicts_with = "plugins")]
    all: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let host = Host::current(context.settings()?)?;
        block_on(self.add(&host, context))
    }

    async fn add(&self, host: &Host, context: &Context) -> Result<ExitCode> {
        let scope: Scope = self.scope.parse()?;
        let named: Vec<Agent> =
            self.targets.iter().map(|name| name.parse()).collect::<Result<_>>()?;
        let offers = self.source.open(host, context).await?;
        let chosen = self.choose(&offers)?;
        let targets = targets(host, named).await?;
        let (mut changes, mut passed_over) = (Vec::<Change>::new(), Vec::new());
        for offer in &chosen {
            let plugin = offers.fetch(host, offer).await?;
            let (title, holds) = (discover::heading(offer), summary::components(&plugin.package));
            output::note(format_args!(
                "{title}, from {}\n{holds}",
                plain_line(&plugin.origin.to_string())
            ));
            summary::warn(&plugin.package.warnings, context.verbose > 0);
            let plans = targets.iter().map(async |(agent, target)| {
                let plan = async {
                    Ok((target.clone()?, target.clone()?.plan_add(&plugin, scope).await?))
                };
                (*agent, plan.await)
            });
            for change in join_all(plans).await {
                match change {
                    (_, Err(error @ Error { code: ErrorCode::CapabilityError, .. }))
                        if self.targets.is_empty() =>
                    {
                        passed_over.push(error);
                    }
                    change => changes.push(change),
                }
            }
        }
        let failure = if changes.is_empty() { passed_over.pop() } else { None };
        for error in passed_over {
            output::note(format_args!("Skipped: {error}"));
        }
        failure.map_or(Ok(()), Err)?;
        // A script has said what it wants by naming the source.
        let consent = Consent { yes: self.consent.yes || !change::can_ask(), ..self.consent };
        let subject = output::joined(chosen.iter().map(|offer| &offer.name));
        consent.carry_out(&subject, changes, context.json).await
    }

    fn choose<'a>(&self, offers: &'a Offers) -> Result<Vec<&'a Offer>> {
        let mut chosen = if !self.plugins.is_empty() {
            self.plugins.iter().map(|name| offers.named(name)).collect::<Result<_>>()?
        } else if self.all || offers.all.len() == 1 {
            offers.all.iter().collect()
        } else if change::can_ask() {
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
    for (number, offer) in (1..).zip(&offers.all) {
        let about: String =
            plain_line(offer.description().unwrap_or_default()).chars().take(60).collect();
        output::note(format_args!("{number:>3}  {}  {about}", discover::heading(offer)));
    }
    let answer = change::ask("Which ones? Give numbers, names or `all`:", false)?;
    match answer.as_str() {
        "" => return Err(Error::validation("Cancelled; nothing was changed")),
        "all" => return Ok(offers.all.iter().collect()),
        _ => {}
    }
    let numbered = |word: &str| offers.all.get(word.parse::<usize>().ok()?.checked_sub(1)?);
    let words = answer.split([' ', ',']).filter(|word| !word.is_empty());
    words.map(|word| numbered(word).map_or_else(|| offers.named(word), Ok)).collect()
}

/// The `named` agents, or else all that are here, each past its gate or with the reason why not.
async fn targets(host: &Host, mut named: Vec<Agent>) -> Result<Vec<(Agent, Result<Target>)>> {
    if named.is_empty() {
        named.extend(Target::detect(host).iter().map(|target| target.agent));
    }
    if named.is_empty() {
        let message =
            "No agent was found on this machine; `amux targets` shows what amux looks for";
        return Err(Error::new(ErrorCode::AgentNotInstalled, message));
    }
    named.sort();
    named.dedup();
    Ok(join_all(named.into_iter().map(async |agent| (agent, Target::open(host, agent).await)))
        .await)
}
