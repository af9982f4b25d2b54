//! Works out what an origin is to one agent: its name, format and version, and how it gets in.

use amux_model::{Error, Format, GitSource, NpmSpec, Result, Source, check_id};
use amux_package::SkillFile;
use amux_package::launch::{self, Choice, Launch, Variable};
use nodejs_semver::{Range, Version};

use crate::adapter::Native;
use crate::download::{Downloader, Staged};
use crate::installed::text;
use crate::{InstallOptions, Listed, Origin, Target, files};

/// What makes a folder a bundle, even with a `SKILL.md` at its top.
const BUNDLE_MARKS: &[&str] =
    &["plugin.json", ".plugin", ".claude-plugin", ".codex-plugin", ".cursor-plugin"];

/// A plugin that is ready to be planned for.
pub(crate) struct Artefact {
    /// What the agent will call it.
    pub name: String,
    pub format: Format,
    pub version: Option<String>,
    pub how: How,
    pub warnings: Vec<String>,
}

/// How a plugin gets into the agent.
pub(crate) enum How {
    /// As a folder among its skills.
    Skill(Staged),
    /// As an entry among its servers.
    Server(Launch),
    /// Through its own installer.
    Native(Native),
    /// Through its own installer, from a copy that stays.
    Copy(Staged),
    /// Translated into what it takes.
    Package(Staged),
}

impl Artefact {
    pub(crate) fn new(name: &str, format: Format, version: Option<String>, how: How) -> Self {
        Self { name: name.to_owned(), format, version, how, warnings: Vec::new() }
    }
}

/// One resolution in progress.
pub(crate) struct Resolver<'a> {
    pub at: &'a Target,
    pub from: Downloader<'a>,
    pub listed: Option<&'a Listed>,
    pub options: &'a InstallOptions,
    /// Whether a package is translated even if the agent could be given it as it is.
    pub translates: bool,
}

impl Target {
    /// The values that a server cannot start without, and that `options` do not give.
    pub fn missing_variables(&self, origin: &Origin, options: &InstallOptions) -> Vec<Variable> {
        let Origin::Source(Source::Mcp(server)) = origin else { return Vec::new() };
        self.launch(server, options).map(|launch| launch.missing).unwrap_or_default()
    }

    fn launch(&self, server: &amux_model::McpServer, options: &InstallOptions) -> Result<Launch> {
        let choice = Choice {
            values: &options.env,
            version: options.version.as_deref(),
            has: &|program| self.host.find(program).is_some(),
            sse: self.facts.dialect.sse.is_some(),
        };
        launch::choose(server, &choice)
    }
}

impl Resolver<'_> {
    pub(crate) async fn resolve(&self, origin: &Origin) -> Result<Artefact> {
        let artefact = match origin {
            Origin::Id(id) => self.registered_entry(id).await?,
            Origin::Source(Source::Marketplace(entry)) => match self.listed_entry(entry).await? {
                Some(native) => native,
                None => self.files(origin).await?,
            },
            Origin::Source(Source::Mcp(server)) => self.server(server).await?,
            Origin::Source(Source::Npm { package, version, registry }) if self.is_for_npm() => {
                self.npm(package, version.as_deref(), registry.as_deref()).await?
            }
            Origin::Source(Source::Extension { id }) => self.extension(id).await?,
            Origin::Source(Source::HermesSkill { identifier }) => self.hub_skill(identifier)?,
            Origin::Source(Source::Git(source)) => {
                self.files(&Origin::Source(Source::Git(self.at_version(source).await))).await?
            }
            _ => self.files(origin).await?,
        };
        let asked = self.options.format;
        if !self.at.agent.takes(artefact.format)
            || asked.is_some_and(|f| !f.is_akin_to(artefact.format))
        {
            let wanted = asked.map(|format| format!(" as {format}")).unwrap_or_default();
            return Err(self.at.wrong_format(format!("{origin} ({}){wanted}", artefact.format)));
        }
        self.check_version(&artefact).map(|()| artefact)
    }

    /// Most installers ignore a version that they cannot give, so amux refuses beforehand.
    fn check_version(&self, artefact: &Artefact) -> Result<()> {
        let Some(Ok(range)) = self.wanted().map(Range::parse) else { return Ok(()) };
        let passes_it_on = matches!(
            &artefact.how,
            How::Native(Native::Npm { .. } | Native::Id { version: Some(_), .. }) | How::Server(_)
        );
        let offered = artefact.version.as_deref();
        let fits =
            offered.and_then(|v| Version::parse(v).ok()).is_some_and(|v| range.satisfies(&v));
        if fits || passes_it_on {
            return Ok(());
        }
        let offered = offered.map_or("no versions".to_owned(), |only| format!("only {only}"));
        let (name, wanted) = (&artefact.name, self.wanted().unwrap_or_default());
        Err(Error::plugin(format!(
            "{name} cannot be pinned to {wanted}: its source offers {offered}"
        )))
    }

    fn wanted(&self) -> Option<&str> {
        self.options.version.as_deref()
    }

    /// The format that the user or the listing states, if one is stated.
    fn stated(&self) -> Option<Format> {
        let listed = self.listed.into_iter().flat_map(|listed| &listed.formats).copied();
        self.options.format.or(listed.filter(|format| self.at.agent.takes(*format)).min())
    }

    fn is_for_npm(&self) -> bool {
        self.at.agent.takes(Format::NpmPackage)
            && self.stated().is_none_or(|format| format.is_akin_to(Format::NpmPackage))
    }

    async fn npm(
        &self,
        package: &str,
        listed: Option<&str>,
        registry: Option<&str>,
    ) -> Result<Artefact> {
        self.from.client.ensure_online(package)?;
        let wanted = self.wanted().or(listed);
        let npm = self.from.npm(package, registry)?;
        let (mut name, mut format, mut warnings) =
            (package.to_owned(), Format::NpmPackage, Vec::new());
        let version = match npm.release(wanted).await {
            Ok(release) => {
                let notice = text(&release.manifest["deprecated"]);
                warnings.extend(notice.map(|reason| format!("{package} is deprecated: {reason}")));
                if self.at.facts.names_by_manifest {
                    let staged = Staged::of_bytes(&npm.tarball(&release).await?, package)?;
                    let foreign =
                        || self.at.wrong_format(format!("{package}, which is not made for it"));
                    let manifest = self.at.adapter.recognise(&staged.folder).ok_or_else(foreign)?;
                    (name, format) = (manifest.name, manifest.format);
                }
                Some(release.version)
            }
            // The agent may have a way to the registry that amux lacks.
            Err(error) if error.recoverable && !self.at.facts.names_by_manifest => {
                warnings.push(format!("Could not check {package} with its registry: {error}"));
                None
            }
            Err(error) => return Err(error),
        };
        let native = Native::Npm {
            package: package.to_owned(),
            version: version.clone().or(wanted.map(str::to_owned)),
            is_pinned: wanted.is_some_and(|wanted| wanted != "latest"),
            registry: npm.unusual_registry(),
        };
        Ok(Artefact { warnings, ..Artefact::new(&name, format, version, How::Native(native)) })
    }

    async fn server(&self, server: &amux_model::McpServer) -> Result<Artefact> {
        let mut options = self.options.clone();
        let mut server = server.clone();
        let mut warnings = Vec::new();
        // What the user typed has no version yet, or a range.
        if let ([package], None) = (server.packages.as_mut_slice(), self.listed)
            && package.registry_type == "npm"
        {
            let wanted = options.version.take().or(package.version.take());
            let npm = self.from.npm(&package.identifier, None)?;
            package.version = match npm.release(wanted.as_deref()).await {
                Ok(release) => Some(release.version),
                Err(error) if error.recoverable => {
                    warnings
                        .push(format!("Could not check the package with its registry: {error}"));
                    wanted
                }
                Err(error) => return Err(error),
            };
        }
        let mut launch = self.at.launch(&server, &options)?.complete()?;
        warnings.append(&mut launch.notices);
        let name = match (self.listed, server.packages.first(), &launch.server) {
            (Some(listed), ..) => launch::config_name(&listed.reference.plugin_id),
            (None, Some(package), _) => launch::config_name(&package.identifier),
            (None, None, launch::Server::Remote { url, .. }) => {
                let url = url::Url::parse(&url.expose()).map_err(Error::validation)?;
                launch::config_name(url.host_str().unwrap_or_default().trim_start_matches("mcp."))
            }
            _ => launch::config_name(""),
        };
        let (name, version) = (options.name.unwrap_or(name), launch.version.clone());
        Ok(Artefact {
            warnings,
            ..Artefact::new(&name, Format::McpServer, version, How::Server(launch))
        })
    }

    async fn extension(&self, id: &str) -> Result<Artefact> {
        let spec = NpmSpec::parse(id).filter(|_| self.at.agent.takes(Format::ExtensionTs));
        let spec = spec.ok_or_else(|| self.at.wrong_format(format!("the extension {id}")))?;
        self.from.client.ensure_online(id)?;
        let mut version =
            self.wanted().or(spec.version).filter(|v| *v != "latest").map(str::to_owned);
        if let Some(range) = version.take_if(|wanted| Version::parse(&*wanted).is_err()) {
            version = Some(self.at.extension_version(spec.name, Some(&range)).await?);
        }
        let native = Native::Id { id: spec.name.to_owned(), version: version.clone() };
        Ok(Artefact::new(spec.name, Format::ExtensionTs, version, How::Native(native)))
    }

    fn hub_skill(&self, identifier: &str) -> Result<Artefact> {
        if !self.at.facts.has_hub {
            return Err(self.at.wrong_format(format!("{identifier}, which only Hermes can fetch")));
        }
        check_id(identifier)?;
        self.from.client.ensure_online(identifier)?;
        // Hermes would search for a bare name, and install whatever it found.
        let (_, name) = identifier.rsplit_once('/').ok_or_else(|| {
            Error::plugin(format!("'{identifier}' is not a whole identifier of Hermes's hub"))
        })?;
        let native = Native::Id { id: identifier.to_owned(), version: None };
        Ok(Artefact::new(name, Format::SkillDirectory, None, How::Native(native)))
    }

    /// `source` at the tag of the version that the user wants, if there is such a tag.
    async fn at_version(&self, source: &GitSource) -> GitSource {
        let version = self.wanted().filter(|wanted| Version::parse(wanted).is_ok());
        let tags =
            version.filter(|_| source.commit.is_none()).map(|v| [format!("v{v}"), v.to_owned()]);
        for tag in tags.into_iter().flatten() {
            let tagged = GitSource { reference: Some(tag), ..source.clone() };
            if self.from.git().head(&tagged).await.is_ok() {
                return tagged;
            }
        }
        source.clone()
    }

    /// Fetches the files of `origin`, and sees what they are.
    pub(crate) async fn files(&self, origin: &Origin) -> Result<Artefact> {
        let mut staged = self.from.stage(origin, self.wanted()).await?;
        let mut warnings = std::mem::take(&mut staged.warnings);
        warnings.extend(crate::screen::screen(&staged.folder));
        let stated = self.stated();
        let wants_skill = stated.is_some_and(|format| format.is_akin_to(Format::SkillFile));
        let own = self.at.adapter.recognise(&staged.folder).filter(|manifest| {
            !wants_skill
                && !self.translates
                && self.options.format.is_none_or(|asked| asked.is_akin_to(manifest.format))
        });
        let is_bundle = stated == Some(Format::AgentPlugin)
            || BUNDLE_MARKS.iter().any(|mark| staged.folder.join(mark).exists());
        let skill = SkillFile::find(&staged.folder).filter(|_| wants_skill || !is_bundle);
        let artefact = if let Some(manifest) = own {
            check_id(&manifest.name)?;
            let how = self.native_route(origin, manifest.format, staged)?;
            Artefact::new(&manifest.name, manifest.format, manifest.version, how)
        } else if let Some(file) = skill {
            self.skill(&file, staged, &mut warnings)?
        } else if wants_skill {
            return Err(Error::plugin(format!("{origin} has no SKILL.md at its top")));
        } else {
            let package = amux_package::Package::load(&staged.folder).ok();
            let version = package.and_then(|package| package.version).or(staged.version.clone());
            let name = files::name_of(&staged.folder);
            Artefact::new(&name, Format::AgentPlugin, version, How::Package(staged))
        };
        Ok(Artefact { warnings, ..artefact })
    }

    /// An agent fetches for itself where it can, so that its own update command works too.
    fn native_route(&self, origin: &Origin, format: Format, staged: Staged) -> Result<How> {
        let facts = &self.at.facts;
        Ok(match origin {
            Origin::Path(file) if format == Format::ExtensionTs && file.is_file() => {
                How::Native(Native::Folder(file.clone()))
            }
            _ if format == Format::ExtensionTs => {
                return Err(Error::plugin("An extension installs by its id or from a .vsix file"));
            }
            Origin::Path(folder) if folder.is_dir() && facts.copies_to.is_none() => {
                How::Native(Native::Folder(folder.clone()))
            }
            Origin::Source(Source::Git(source)) if facts.clones && can_be_cloned(source) => {
                How::Native(Native::Git(source.clone()))
            }
            _ => How::Copy(staged),
        })
    }

    fn skill(
        &self,
        file: &std::path::Path,
        staged: Staged,
        warnings: &mut Vec<String>,
    ) -> Result<Artefact> {
        let skill = SkillFile::read(file)?;
        let declared = self.options.name.clone().or(skill.name.clone());
        let name = files::plain_name(&declared.unwrap_or_else(|| files::name_of(&staged.folder)))?;
        if skill.description.is_none() {
            warnings.push(format!("{name} has no description, so most agents will pass it over"));
        }
        // Agents read only this spelling, know a skill by the name inside it, mend no YAML, and miss
        // front matter behind a byte-order mark.
        let standard = staged.folder.join("SKILL.md");
        fs_err::rename(file, &standard)?;
        let is_amiss = skill.name.as_ref() != Some(&name)
            || !skill.problems.is_empty()
            || !fs_err::read(&standard)?.starts_with(b"---");
        if skill.description.is_some() && is_amiss {
            warnings.extend(skill.problems.iter().map(|problem| format!("SKILL.md: {problem}")));
            files::clear(&standard)?;
            fs_err::write(&standard, skill.renamed(&name))?;
        }
        let own = if staged.is_one_file { Format::SkillFile } else { Format::SkillDirectory };
        let format = self.options.format.filter(|asked| asked.is_akin_to(own)).unwrap_or(own);
        let version = staged.version.clone().or(skill.version);
        Ok(Artefact::new(&name, format, version, How::Skill(staged)))
    }
}

/// Agents take the root of a hosted repository, whose address names an owner.
fn can_be_cloned(source: &GitSource) -> bool {
    let url = url::Url::parse(&source.url).ok().filter(|url| url.scheme() != "file");
    let has_owner = url.is_some_and(|url| url.path().trim_matches('/').contains('/'));
    (has_owner || source.url.starts_with("git@")) && source.path.is_none()
}
