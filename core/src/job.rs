//! The verbs. Each finds out where its plugin is from, and then takes the same path to a plan.

use std::sync::{Arc, OnceLock};

use amux_fetch::Memo;
use amux_indexer::Catalogue;
use amux_manager::plan::{self, Plan};
use amux_manager::resolve::{self, Artefact, Freshness, InstallOptions, Preference, Update};
use amux_manager::state::{self, Selector};
use amux_manager::{Address, Fetcher, Installed, Offers, Origin, Provenance, Target};
use amux_model::{
    Agent, Candidate, Error, ErrorCode, ErrorKind, Format, PluginDetail, Result, Scope, Warning,
    WarningKind, check_id,
};
use amux_package::Offer;
use amux_package::launch::Variable;
use futures_util::future::join_all;

use crate::{Amux, Change, Proposal};

/// Answers what only the user can, while a change is worked out.
pub trait Prompter: Sync {
    /// The value of a variable that the server from `origin` cannot start without.
    fn supply(&self, origin: &Origin, variable: &Variable) -> Result<Option<String>>;

    /// Whether amux may fetch from `origin`, which only the project's files name, and which is
    /// outside the project or at a private address.
    fn trusts(&self, origin: &Origin) -> Result<bool>;

    /// Which of `candidates`, the best first, the user means by `name`.
    fn choose(&self, name: &str, candidates: &[Candidate]) -> Result<Option<usize>>;
}

/// A [`Prompter`] with nobody behind it: it has no values, trusts nothing and chooses nothing.
pub struct Unattended;

impl Prompter for Unattended {
    fn supply(&self, _: &Origin, _: &Variable) -> Result<Option<String>> {
        Ok(None)
    }

    fn trusts(&self, _: &Origin) -> Result<bool> {
        Ok(false)
    }

    fn choose(&self, _: &str, _: &[Candidate]) -> Result<Option<usize>> {
        Ok(None)
    }
}

/// Works out changes, and makes none. It fetches each source and asks for each verdict once, so it
/// is for one request and not to be kept.
pub struct Job<'a> {
    pub(crate) amux: &'a Amux,
    pub(crate) prompter: &'a dyn Prompter,
    pub(crate) fetcher: Fetcher,
    pub(crate) verdicts: Memo<Result<(PluginDetail, Option<Warning>)>>,
    /// Whether the user has named the agents, and so knows how each reads a bare word.
    pub(crate) names_agents: bool,
    pub(crate) choices: Memo<Result<Option<usize>>>,
    catalogue: OnceLock<Result<Arc<Catalogue>>>,
}

impl Amux {
    /// Begins a job.
    pub fn job<'a>(&'a self, prompter: &'a dyn Prompter) -> Job<'a> {
        Job {
            amux: self,
            prompter,
            fetcher: Fetcher::new(self.host()),
            verdicts: Memo::default(),
            names_agents: true,
            choices: Memo::default(),
            catalogue: OnceLock::new(),
        }
    }
}

impl Job<'_> {
    /// For agents that the user has not named. A word that some would take for an npm package is then
    /// none, since after a slip of the finger that may be anyone's. And an install is for the user
    /// in all of them, though some would by default make it the project's.
    #[must_use]
    pub fn for_unnamed_agents(self) -> Self {
        Self { names_agents: false, ..self }
    }

    /// The install of `id` for each of `agents`. It is a path, an address, an id in the index (in
    /// `registry`, if that is given), or an id of the agent's own. For a name, the prompter chooses.
    pub async fn install(
        &self,
        agents: &[Agent],
        id: &str,
        registry: Option<&str>,
        options: &InstallOptions,
    ) -> Result<Vec<Change>> {
        check_id(id)?;
        options.validate()?;
        let scope = options.scope.or((!self.names_agents).then_some(Scope::User));
        let options = &InstallOptions { scope, ..options.clone() };
        let targets = join_all(agents.iter().map(|agent| self.target(*agent, scope))).await;
        let usable: Vec<_> = targets.iter().flatten().collect();
        let format = options.format.or(options.are_for_server().then_some(Format::McpServer));
        let id = &Box::pin(self.id_for(id, &usable, registry, format)).await?;
        // What the user types for one agent serves for the next.
        let mut values = options.env.clone();
        let mut changes = Vec::new();
        for (&agent, target) in agents.iter().zip(targets) {
            let plan = async {
                let target = target?;
                let mut options = InstallOptions { env: values.clone(), ..options.clone() };
                self.imply_server(id, &mut options)?;
                let (provenance, warnings) =
                    self.identify(&target, id, registry, &mut options).await?;
                for variable in resolve::missing_variables(&target, &provenance.origin, &options) {
                    let value = self.prompter.supply(&provenance.origin, &variable)?;
                    values.extend(value.map(|it| (variable.name, it)));
                }
                options.env.clone_from(&values);
                let plan =
                    self.plan_install(&target, provenance, &options, Preference::Native, warnings);
                Box::pin(plan).await
            };
            changes.push(Change::new(agent, Box::pin(plan).await));
        }
        Ok(changes)
    }

    /// The plugins in a folder, a repository or an archive.
    pub async fn discover(&self, address: Address<'_>) -> Result<Offers> {
        Offers::open(&self.fetcher, address).await
    }

    /// The install of each of `chosen` for each of `agents`, translated for it. An agent that can
    /// use nothing of a plugin has a `CapabilityError`.
    pub async fn add(
        &self,
        agents: &[Agent],
        offers: &Offers,
        chosen: &[&Offer],
        scope: Scope,
    ) -> Result<Vec<Change>> {
        let origins = chosen.iter().map(|it| offers.origin(it)).collect::<Result<Vec<_>>>()?;
        for origin in &origins {
            self.fetcher.expect(origin);
        }
        let targets = join_all(agents.iter().map(|agent| self.target(*agent, Some(scope)))).await;
        let mut changes = Vec::new();
        for origin in &origins {
            let plans = targets.iter().map(|target| self.plan_add(target, origin, scope));
            let plans = agents.iter().zip(join_all(plans).await);
            changes.extend(plans.map(|(agent, plan)| Change::new(*agent, plan)));
        }
        Ok(changes)
    }

    /// The update of the plugin `id`, or without one of all that `selector` admits.
    pub async fn update(
        &self,
        agent: Agent,
        id: Option<&str>,
        selector: Selector,
    ) -> Result<Vec<Change>> {
        id.map(check_id).transpose()?;
        let target = self.target(agent, selector.scope).await?;
        let mut plugins = match id {
            Some(id) => vec![state::find(&target, id, selector).await?],
            None => state::list(&target).await?,
        };
        plugins.retain(|found| selector.admits(found));
        let mut changes = Vec::new();
        for (found, update) in plugins.iter().zip(self.find_updates(&target, &plugins).await) {
            let proposal = match update {
                Ok(Update::None(freshness)) => Ok(Proposal::Unchanged(freshness)),
                Ok(Update::Found(artefact)) => {
                    self.plan(&target, *artefact).await.map(|plan| Proposal::Plan(plan.into()))
                }
                Err(error) => Err(error),
            };
            let mut before = found.plugin.clone();
            if let Ok(Proposal::Unchanged(Freshness::Unknown(why))) = &proposal {
                before.warnings.push(
                    WarningKind::Unchecked.says(format!("Could not check it for updates: {why}")),
                );
            }
            changes.push(Change { agent, before: Some(before), proposal });
        }
        Ok(changes)
    }

    /// The removal of `id` from each of `agents`. With `purge`, the data that it has saved goes too.
    pub async fn uninstall(
        &self,
        agents: &[Agent],
        id: &str,
        selector: Selector,
        purge: bool,
    ) -> Result<Vec<Change>> {
        let plan = async |target: Target, found: Installed| {
            plan::uninstall(&target, &found, purge, agents)
        };
        self.change_installed(agents, id, selector, plan).await
    }

    /// What `plan` makes of the plugin `id`, for each of `agents`.
    pub(crate) async fn change_installed<Planning: Future<Output = Result<Plan>>>(
        &self,
        agents: &[Agent],
        id: &str,
        selector: Selector,
        plan: impl Fn(Target, Installed) -> Planning,
    ) -> Result<Vec<Change>> {
        check_id(id)?;
        let mut changes = Vec::new();
        for &agent in agents {
            let mut before = None;
            let planned = async {
                let target = self.target(agent, selector.scope).await?;
                let found = state::find(&target, id, selector).await?;
                before = Some(found.plugin.clone());
                plan(target, found).await
            };
            let change = Change::new(agent, planned.await);
            changes.push(Change { before, ..change });
        }
        Ok(changes)
    }

    /// The index, opened at its first use. Every check of one job then sees the same one.
    pub(crate) fn catalogue(&self) -> Result<&Catalogue> {
        self.catalogue.get_or_init(|| self.amux.catalogue()).as_deref().map_err(Error::clone)
    }

    async fn target(&self, agent: Agent, scope: Option<Scope>) -> Result<Target> {
        Ok(state::for_change(&self.amux.target(agent).await?, scope).await)
    }

    async fn plan_add(
        &self,
        target: &Result<Target>,
        origin: &Origin,
        scope: Scope,
    ) -> Result<Plan> {
        let target = target.as_ref().map_err(Error::clone)?;
        if scope == Scope::Project && !target.has_project_scope() {
            let message = format!("{} has no project scope; use `--scope user`", target.agent);
            return Err(Error::new(ErrorCode::CapabilityError, message));
        }
        let options = InstallOptions { scope: Some(scope), ..InstallOptions::default() };
        let provenance = Provenance::typed(origin.clone());
        let plan =
            self.plan_install(target, provenance, &options, Preference::Translated, Vec::new());
        Box::pin(plan).await
    }

    async fn plan_install(
        &self,
        target: &Target,
        mut provenance: Provenance,
        options: &InstallOptions,
        preference: Preference,
        mut warnings: Vec<Warning>,
    ) -> Result<Plan> {
        warnings.extend(self.admit(&mut provenance).await?);
        let artefact =
            Box::pin(resolve::install(target, &self.fetcher, &provenance, options, preference))
                .await?;
        // Only now is the scope known, if the user has not named one.
        let usual = options.scope.is_none().then(|| artefact.scope());
        let target = state::for_change(target, usual).await;
        let artefact = Box::pin(self.checked(artefact, warnings)).await?;
        Box::pin(self.plan(&target, artefact)).await
    }

    /// The plan for `artefact`. The rules also hold for what the agent would update along with it.
    async fn plan(&self, target: &Target, artefact: Artefact) -> Result<Plan> {
        let mut plan = plan::install(target, artefact).await?;
        let siblings = plan.siblings.clone();
        for (sibling, update) in siblings.iter().zip(self.find_updates(target, &siblings).await) {
            let (agent, id) = (target.agent, &sibling.plugin.plugin_id);
            let context =
                format!("{agent} would update {id} along with it, unless you uninstall that");
            if let Update::Found(artefact) = update.map_err(|error| error.context(context))? {
                plan.include(plan::install(target, *artefact).await?);
            }
        }
        Ok(plan)
    }

    /// What the source of each of `plugins` has now. Their order is kept.
    pub(crate) async fn find_updates(
        &self,
        target: &Target,
        plugins: &[Installed],
    ) -> Vec<Result<Update>> {
        /// How many sources are asked at the same time.
        const AT_ONCE: usize = 8;

        let origins = plugins.iter().filter_map(Installed::provenance);
        origins.for_each(|provenance| self.fetcher.expect(&provenance.origin));
        let mut updates = Vec::new();
        for some in plugins.chunks(AT_ONCE) {
            updates.extend(join_all(some.iter().map(|old| self.find_update(target, old))).await);
        }
        updates
    }

    async fn find_update(&self, target: &Target, old: &Installed) -> Result<Update> {
        let unknown = |why| Ok(Update::None(Freshness::Unknown(why)));
        let (mut provenance, mut warnings) = match self.relist(old).await {
            Err(gone) if gone.kind == ErrorKind::NotFound => return unknown(gone.message),
            relisted => relisted?,
        };
        let unchecked = warnings.iter().find(|it| it.kind == WarningKind::Unchecked).cloned();
        if let Some(provenance) = &mut provenance {
            warnings.extend(self.admit(provenance).await?);
        }
        match (
            Box::pin(resolve::update(target, &self.fetcher, old, provenance.as_ref())).await?,
            unchecked,
        ) {
            (Update::Found(artefact), _) => {
                Ok(Update::Found(self.checked(*artefact, warnings).await?.into()))
            }
            // The listing may have moved on since it could last be read.
            (Update::None(Freshness::Current), Some(warning)) => unknown(warning.text),
            (none, _) => Ok(none),
        }
    }

    /// The rules that hold before anything is fetched.
    async fn admit(&self, provenance: &mut Provenance) -> Result<Vec<Warning>> {
        self.distrust_project(provenance).await?;
        self.check_origin(provenance).await
    }

    /// `artefact` with all its warnings, each once, if nothing in it is blocked.
    async fn checked(&self, mut artefact: Artefact, earlier: Vec<Warning>) -> Result<Artefact> {
        let found = self.check_contents(&artefact.resolved).await?;
        for warning in [earlier, found, std::mem::take(&mut artefact.warnings)].concat() {
            if !artefact.warnings.contains(&warning) {
                artefact.warnings.push(warning);
            }
        }
        Ok(artefact)
    }
}
