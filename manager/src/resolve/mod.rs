//! Works out what a source is to one agent: its name, format and version, what it will run, and
//! how it gets in. This fetches, but changes nothing.

pub(crate) mod actions;
mod folder;
mod id;
mod installed;
mod marketplace;
mod moved;
mod options;
mod registry;
mod screen;
mod server;
mod services;
mod update;

pub use amux_model::Action;
use amux_model::{ClawhubItem, Error, Format, Result, Scope, Source, Warning};
use amux_package::launch::Launch;
use nodejs_semver::{Range, Version};

pub use self::id::read_id;
pub use self::installed::installed;
pub use self::options::InstallOptions;
pub use self::server::{missing_variables, not_a_server};
pub use self::update::{Freshness, Update, update};
use crate::source::{Downloader, Fetcher, Origin, Provenance, Receipt, Staged};
use crate::target::{Installed, Native, Target};

/// What exactly is to be installed. It travels with the plan.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// Where it comes from, and the listing that names it.
    pub provenance: Provenance,
    /// What the agent will call it.
    pub name: String,
    /// Its structure.
    pub format: Format,
    /// Its version, where that is known beforehand.
    pub version: Option<String>,
    /// The commit that its files are from.
    pub commit: Option<String>,
    /// Whether its files are from a repository's release, and not from a commit.
    pub is_release: bool,
    /// A digest of its files, if amux installs them itself.
    pub digest: Option<String>,
    /// What it will run, connect to or need.
    pub actions: Vec<Action>,
    /// What it turned out to hold or to run that has a source of its own.
    pub contents: Vec<Source>,
}

impl Resolved {
    /// Whether `copy` is of the same files, at the same version, and with the same picks of them.
    pub(crate) fn is_content_of(&self, copy: &Receipt) -> bool {
        let [ours, theirs] =
            [&self.provenance.origin, &copy.origin].map(|it| it.entry().map(|entry| &entry.fields));
        self.digest.as_ref().is_some_and(|digest| copy.has_digest(digest))
            && self.version == copy.version
            && ours.zip(theirs).is_none_or(|(ours, theirs)| ours == theirs)
    }
}

/// A plugin that is resolved, with its files at hand, ready to be checked and planned for.
pub struct Artefact {
    /// What it is.
    pub resolved: Resolved,
    /// What the user should know of it. Later stages add theirs.
    pub warnings: Vec<Warning>,
    pub(crate) method: Method,
    /// Whom it is for.
    pub(crate) scope: Scope,
    /// The parts of it that the agent will not get.
    pub(crate) missed: Vec<String>,
    /// The plugin that this is the update of.
    pub(crate) updates: Option<Installed>,
    /// Why amux cannot be sure that this update is the same plugin as before.
    pub(crate) doubt: Option<String>,
    /// Whether npm's lifecycle scripts may run.
    pub(crate) runs_scripts: bool,
}

impl Artefact {
    /// Whom it is for.
    pub fn scope(&self) -> Scope {
        self.scope
    }
}

/// How a plugin gets into the agent.
pub(crate) enum Method {
    /// As a folder among its skills.
    Skill(Staged),
    /// As an entry among its servers.
    Server(Launch),
    /// By moving the version in the entry that it has.
    Repin,
    /// Through its own installer.
    Native(Native),
    /// Through its own installer, from a copy that stays.
    Copy(Staged),
    /// Translated into what it takes.
    Package(Staged),
    /// By its own update command.
    AgentsUpdate,
}

impl Method {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Skill(_) => "Skill",
            Self::Server(_) => "Server",
            Self::Repin => "Repin",
            Self::Native(_) => "Native",
            Self::Copy(_) => "Copy",
            Self::Package(_) => "Package",
            Self::AgentsUpdate => "AgentsUpdate",
        }
    }
}

/// What becomes of a folder that the agent could take as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preference {
    /// The agent's installer gets it, so that the agent's own update command works too.
    Native,
    /// It is translated, unless it is code that only the agent's installer can load.
    Translated,
}

/// One resolution in progress.
struct Resolver<'a> {
    target: &'a Target,
    downloader: Downloader<'a>,
    provenance: &'a Provenance,
    options: &'a InstallOptions,
    preference: Preference,
    updates: Option<&'a Installed>,
}

/// Resolves an install.
pub async fn install(
    target: &Target,
    fetcher: &Fetcher,
    provenance: &Provenance,
    options: &InstallOptions,
    preference: Preference,
) -> Result<Artefact> {
    options.validate()?;
    let mut downloader = fetcher.downloader(provenance).await?;
    downloader.verifies = !options.skip_verify;
    let resolver = Resolver { target, downloader, provenance, options, preference, updates: None };
    let artefact = resolver.resolve().await?;
    resolver.check_options(&artefact)?;
    resolver.check_version(&artefact)?;
    Ok(artefact)
}

impl Resolver<'_> {
    async fn resolve(&self) -> Result<Artefact> {
        let origin = &self.provenance.origin;
        match origin {
            Origin::Id(id) => self.known_entry(id).await,
            // No agent reads a marketplace from an archive.
            Origin::Source(Source::Marketplace(entry))
                if Origin::archive_at(&entry.location).is_some() =>
            {
                self.folder(origin).await
            }
            Origin::Source(Source::Marketplace(entry)) => match self.listed_entry(entry).await? {
                Some(native) => Ok(native),
                None => self.folder(origin).await,
            },
            Origin::Source(Source::Mcp(server)) => self.server(server).await,
            Origin::Source(Source::Npm { package, version, registry }) if self.is_for_npm() => {
                self.npm(package, version.as_deref(), registry.as_deref()).await
            }
            Origin::Source(Source::Extension { id }) => self.extension(id).await,
            Origin::Source(source) if source.named_skill().is_some() => {
                self.folder_or_named_skill(origin).await
            }
            Origin::Source(Source::HermesSkill { identifier }) => self.hub_skill(identifier),
            Origin::Source(Source::Clawhub { site, item: ClawhubItem::Plugin, id }) => {
                self.clawhub_plugin(site, id).await
            }
            Origin::Source(Source::Git(source)) => {
                let tagged = Source::Git(self.at_tag(source).await);
                self.folder_or_named_skill(&Origin::Source(tagged)).await
            }
            Origin::Source(_) | Origin::Path(_) => self.folder(origin).await,
        }
    }

    /// An artefact that runs nothing and has no warnings yet.
    fn artefact(
        &self,
        name: &str,
        format: Format,
        version: Option<String>,
        method: Method,
    ) -> Artefact {
        let scope = self.updates.map(|old| old.plugin.scope).or(self.options.scope);
        Artefact {
            resolved: Resolved {
                provenance: self.provenance.clone(),
                name: name.to_owned(),
                format,
                version,
                commit: None,
                is_release: false,
                digest: None,
                actions: Vec::new(),
                contents: Vec::new(),
            },
            warnings: Vec::new(),
            method,
            scope: scope.unwrap_or_else(|| self.target.default_scope(format)),
            missed: Vec::new(),
            updates: self.updates.cloned(),
            doubt: None,
            runs_scripts: self.options.skip_verify,
        }
    }

    fn check_options(&self, artefact: &Artefact) -> Result<()> {
        let (origin, format) = (&self.provenance.origin, artefact.resolved.format);
        let InstallOptions { format: asked, name, env, .. } = self.options;
        if self.options.are_for_server() && format != Format::McpServer {
            return Err(not_a_server(format_args!("{origin} ({format})")));
        }
        if !self.target.agent.takes(format) || asked.is_some_and(|it| !it.is_akin_to(format)) {
            let wanted = asked.map_or_default(|format| format!(" as {format}"));
            return Err(self.target.wrong_format(format!("{origin} ({format}){wanted}")));
        }
        let fault = match artefact.method {
            _ if artefact.scope == Scope::Project && !self.target.host.has_project() => {
                "The home folder is no project; leave out `--project`, or go to a project's folder"
                    .to_owned()
            }
            Method::Server(_) => return Ok(()),
            _ if !env.is_empty() => format!("`--env` is for MCP servers, and {origin} is none"),
            Method::Skill(_) => return Ok(()),
            _ if name.is_some() => "`--name` is for skills and MCP servers".to_owned(),
            _ => return Ok(()),
        };
        Err(Error::validation(fault))
    }

    /// Most installers ignore a version that they cannot give, so amux refuses beforehand.
    fn check_version(&self, artefact: &Artefact) -> Result<()> {
        let Some(Ok(range)) = self.wanted().map(Range::parse) else { return Ok(()) };
        let passes_it_on = matches!(
            &artefact.method,
            Method::Native(Native::Npm { .. } | Native::Id { version: Some(_), .. })
                | Method::Server(_)
        );
        let offered = artefact.resolved.version.as_deref();
        let fits =
            offered.and_then(|it| Version::parse(it).ok()).is_some_and(|it| range.satisfies(&it));
        if fits || passes_it_on {
            return Ok(());
        }
        let offered = offered.map_or("no versions".to_owned(), |only| format!("only {only}"));
        let (name, wanted) = (&artefact.resolved.name, self.wanted().unwrap_or_default());
        Err(Error::plugin(format!(
            "{name} cannot be pinned to {wanted}: its source offers {offered}"
        )))
    }

    fn wanted(&self) -> Option<&str> {
        self.options.version.as_deref()
    }

    /// The format that the user or the listing states, if one is stated.
    fn stated_format(&self) -> Option<Format> {
        let listed = self.provenance.listed.iter().flat_map(|listed| &listed.formats).copied();
        self.options.format.or(listed.filter(|format| self.target.agent.takes(*format)).min())
    }

    fn is_for_npm(&self) -> bool {
        self.target.agent.takes(Format::NpmPackage)
            && self.preference == Preference::Native
            && self.stated_format().is_none_or(|format| format.is_akin_to(Format::NpmPackage))
    }
}
