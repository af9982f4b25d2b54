use std::process::ExitCode;

use amux::{Amux, InstallOptions, Offer, Offers};
use amux_model::{Error, Result, Scope};

use super::{discover, source};
use crate::cli::chooser::{self, Fixed, Row, Take};
use crate::cli::context::block_on;
use crate::cli::installed::ScopeFlags;
use crate::cli::installed::change::Flags;
use crate::cli::installed::whom::Whom;
use crate::cli::{Context, output, prompt};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: source::Args,
    /// Only into this agent; repeat it, or put commas between several
    #[arg(long = "target", short, value_name = "AGENT", value_delimiter = ',')]
    targets: Vec<String>,
    #[command(flatten)]
    whose: ScopeFlags,
    /// Whom it is for: user, which is the default, or project
    #[arg(long, conflicts_with_all = ["global", "project"])]
    scope: Option<String>,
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
        let scope = self.scope.as_deref().map(str::parse).transpose()?;
        let scope = scope.or(self.whose.scope()).unwrap_or(Scope::User);
        let names = (!self.targets.is_empty()).then(|| self.targets.join(","));
        let whom = Whom::parse(amux, names.as_deref())?;
        let user = self.flags.user();
        // To `add`, a bare word is never an npm package.
        let job = amux.job(&user).for_unnamed_agents();
        let typed = self.source.alone().filter(|_| self.plugins.is_empty() && !self.all);
        let (subject, changes) = if let Some(typed) = typed
            && let Some(id) = job.listed_id(typed).await?
        {
            let options = InstallOptions { scope: Some(scope), ..InstallOptions::default() };
            (typed.to_owned(), job.install(&whom.agents, &id, None, &options).await?)
        } else {
            let offers = self.source.open(&job, context).await?;
            let chosen = self.choose(&offers)?;
            for offer in &chosen {
                output::note(format_args!(
                    "{}\n{}",
                    discover::heading(offer),
                    discover::body(offer)
                ));
            }
            let changes = job.add(&whom.agents, &offers, &chosen, scope).await?;
            (output::joined(chosen.iter().map(|offer| &offer.name)), changes)
        };
        let changes = whom.able(changes)?;
        let is_alone = changes.len() == 1;
        self.flags.carry_out(&subject, changes, is_alone, context.json).await
    }

    fn choose<'a>(&self, offers: &'a Offers) -> Result<Vec<&'a Offer>> {
        let mut chosen = if !self.plugins.is_empty() {
            self.plugins.iter().map(|name| offers.named(name)).collect::<Result<_>>()?
        } else if self.all || offers.all.len() == 1 {
            offers.all.iter().collect()
        } else if chooser::is_available() {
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
    let row = |offer: &Offer| {
        let about = offer.description().unwrap_or_default().to_owned();
        let mut preview = vec![("Plugin", discover::heading(offer)), ("About", about.clone())];
        preview.extend(discover::contents(offer));
        (Row { id: offer.name.clone(), facts: about, ..Row::default() }, preview)
    };
    let mut rows = Fixed(offers.all.iter().map(row).collect());
    let keys = prompt::choose("Add", &mut rows, Take::Several)?;
    Ok(keys.into_iter().map(|key| &offers.all[key]).collect())
}
