//! Sources that are files: decides, in one place for every verb, what a folder is.

use std::path::Path;

use amux_model::secret::login;
use amux_model::{
    Error, ErrorKind, Format, GitSource, RepoUrl, Result, Source, WarningKind, check_id,
};
use amux_package::{Marketplace, Package, SkillFile, Support};
use nodejs_semver::Version;

use super::{Artefact, Method, Preference, Resolver, actions, screen};
use crate::files;
use crate::source::{Origin, Staged};
use crate::target::{FolderRule, Kind, Manifest, Native};

impl Resolver<'_> {
    /// Fetches the files of `origin`, and sees what they are.
    pub(super) async fn folder(&self, origin: &Origin) -> Result<Artefact> {
        let staged = self.stage(origin, self.wanted()).await?;
        let mut warnings: Vec<_> =
            staged.skipped.iter().map(|it| WarningKind::Content.says(it)).collect();
        warnings.extend(screen::screen(&staged.folder));
        let (commit, is_release) = (staged.commit.clone(), staged.is_release);
        let package = actions::load(&staged.folder, origin.entry(), &[]);
        let contents = actions::contents(package.as_ref().ok(), &staged, origin);

        let wants_skill = self.stated_format().is_some_and(|it| it.is_akin_to(Format::SkillFile));
        let own = self.target.adapter.recognise(&staged.folder);
        if let Some(inner) = own.is_none().then(|| self.only_plugin_in(origin, &staged)).flatten() {
            return self.folder_instead(inner).await;
        }
        let own = own.filter(|own| !wants_skill && self.hands_over(own, package.as_ref().ok()));
        let skill = SkillFile::find(&staged.folder)
            .filter(|_| wants_skill || self.is_lone_skill(&staged.folder, origin));
        let mut artefact = match (own, skill) {
            (Some(manifest), _) => {
                warnings.extend(package.iter().flat_map(actions::missing_programs));
                self.native(origin, &manifest, staged)?
            }
            (_, Some(file)) => self.skill(&file, staged, package.ok())?,
            _ if wants_skill => {
                return Err(Error::plugin(format!("{origin} has no SKILL.md at its top"))
                    .with_kind(ErrorKind::NotFound));
            }
            _ if package.is_err() && matches!(Marketplace::read(&staged.folder), Ok(Some(_))) => {
                let how = "choose its plugins with `amux add`, or name one as PLUGIN@SOURCE";
                return Err(Error::plugin(format!("{origin} is a marketplace; {how}")));
            }
            _ => {
                let package = package.map_err(|error| no_package(error, origin, &staged))?;
                let version = package.version.or(staged.version.clone());
                self.artefact(&package.name, Format::AgentPlugin, version, Method::Package(staged))
            }
        };
        if let Method::Skill(staged) | Method::Copy(staged) | Method::Package(staged) =
            &artefact.method
        {
            artefact.resolved.digest = Some(files::digest(&staged.folder)?);
        }
        (artefact.resolved.commit, artefact.resolved.contents) = (commit, contents);
        artefact.resolved.is_release = is_release;
        artefact.warnings.splice(0..0, warnings);
        Ok(artefact)
    }

    /// `source` at the tag of the version that the user wants, if there is such a tag.
    pub(super) async fn at_tag(&self, source: &GitSource) -> GitSource {
        let version = self.wanted().filter(|wanted| Version::parse(wanted).is_ok());
        let tags =
            version.filter(|_| source.commit.is_none()).map(|it| [format!("v{it}"), it.to_owned()]);
        for tag in tags.into_iter().flatten() {
            let tagged = GitSource { reference: Some(tag), ..source.clone() };
            if self.downloader.git().head(&tagged).await.is_ok() {
                return tagged;
            }
        }
        source.clone()
    }

    /// Whether a folder of the agent's own kind goes to its installer. An update keeps the way of
    /// the install.
    fn hands_over(&self, own: &Manifest, package: Option<&Package>) -> bool {
        let fits = self.options.format.is_none_or(|asked| asked.is_akin_to(own.format));
        fits && match (self.updates, self.preference, self.target.facts.installer.takes_from_add) {
            (Some(old), ..) => !matches!(old.kind, Kind::Package(_)),
            (_, Preference::Native, _) | (_, _, FolderRule::All) => true,
            (_, _, FolderRule::ThoseWithoutServers) => {
                package.is_none_or(|it| it.servers.is_empty())
            }
            (_, _, FolderRule::None) => false,
        }
    }

    /// Whether a folder with a `SKILL.md` at its top is that skill and no more.
    fn is_lone_skill(&self, folder: &Path, origin: &Origin) -> bool {
        self.target.agent.takes(Format::SkillDirectory)
            && self.stated_format() != Some(Format::AgentPlugin)
            && origin.entry().is_none_or(|entry| entry.fields.is_empty())
            && !amux_package::has_manifest(folder)
    }

    /// An agent fetches for itself where it can, so that its own update command works too.
    fn native(&self, origin: &Origin, manifest: &Manifest, staged: Staged) -> Result<Artefact> {
        check_id(&manifest.name)?;
        let (target, installer) = (self.target, &self.target.facts.installer);
        let actions = actions::of_folder(target, &staged.folder, origin.entry());
        // An agent that has no bundles loads no servers from one of its packages.
        let unloaded =
            Package::load(&staged.folder).ok().filter(|_| Support::of(target.agent).is_none());
        let missed = unloaded.into_iter().flat_map(|package| package.servers);
        let missed = missed
            .map(|it| format!("the server {}; `amux add` translates that", it.name))
            .collect();
        let method = match origin {
            Origin::Path(file) if manifest.format == Format::ExtensionTs && file.is_file() => {
                Method::Native(Native::Folder(file.clone()))
            }
            _ if manifest.format == Format::ExtensionTs => {
                return Err(Error::plugin("An extension installs by its id or from a .vsix file"));
            }
            _ if self.updates.is_some_and(|old| old.copy.is_some()) => Method::Copy(staged),
            Origin::Path(folder) if folder.is_dir() && installer.copies_to.is_none() => {
                Method::Native(Native::Folder(folder.clone()))
            }
            Origin::Source(Source::Git(source))
                if installer.clones && can_be_handed_over(source) =>
            {
                Method::Native(Native::Git(source.clone()))
            }
            _ => Method::Copy(staged),
        };
        let mut artefact =
            self.artefact(&manifest.name, manifest.format, manifest.version.clone(), method);
        let runs_scripts = self.options.skip_verify && manifest.is_code;
        artefact.resolved.actions = actions;
        artefact.resolved.actions.extend(runs_scripts.then_some(super::Action::InstallScripts));
        artefact.missed = missed;
        artefact.warnings.extend(manifest.caveats.iter().map(|it| WarningKind::NotLoaded.says(it)));
        Ok(artefact)
    }

    fn skill(&self, file: &Path, staged: Staged, package: Option<Package>) -> Result<Artefact> {
        let skill = SkillFile::read(file).map_err(|error| error.context(files::name_of(file)))?;
        let declared = self.options.name.clone().or(skill.name.clone());
        let name = files::plain_name(&declared.unwrap_or_else(|| files::name_of(&staged.folder)))?;
        let mut warnings = Vec::new();
        if skill.description.is_none() {
            let warning = format!("{name} has no description, so most agents will pass it over");
            warnings.push(WarningKind::NotLoaded.says(warning));
        }
        // Agents read only this spelling, know a skill by the name inside it, mend no YAML, and miss
        // front matter behind a byte-order mark.
        let standard = staged.folder.join("SKILL.md");
        fs_err::rename(file, &standard)?;
        let is_amiss = skill.name.as_ref() != Some(&name)
            || !skill.problems.is_empty()
            || !fs_err::read(&standard)?.starts_with(b"---");
        if skill.description.is_some() && is_amiss {
            warnings.extend(
                skill
                    .problems
                    .iter()
                    .map(|it| WarningKind::Content.says(format!("SKILL.md: {it}"))),
            );
            files::clear(&standard)?;
            fs_err::write(&standard, skill.renamed(&name))?;
        }
        let own = if staged.is_one_file { Format::SkillFile } else { Format::SkillDirectory };
        let format = self.options.format.filter(|asked| asked.is_akin_to(own)).unwrap_or(own);
        let (version, actions) =
            (staged.version.clone().or(skill.version), actions::of_skill(&staged.folder, ""));
        let mut artefact = self.artefact(&name, format, version, Method::Skill(staged));
        (artefact.resolved.actions, artefact.warnings) = (actions, warnings);
        let servers = package.into_iter().flat_map(|package| package.servers);
        artefact.missed = servers
            .map(|it| format!("the server {}, since it is installed as a skill", it.name))
            .collect();
        Ok(artefact)
    }
}

/// The error for a folder that is no package, with what the user can do or should know.
fn no_package(cause: Error, origin: &Origin, staged: &Staged) -> Error {
    let count = amux_package::discover(&staged.folder).map_or(0, |found| found.offers.len());
    if count > 1 {
        let how = "choose with `amux add`, or name one as PLUGIN@SOURCE";
        return Error::plugin(format!("{origin} has {count} plugins; {how}"));
    }
    staged.explain(Error::plugin(cause).context(origin))
}

/// Agents take the root of a hosted repository, whose address names an owner. A login would show
/// in their arguments, and they would store it.
fn can_be_handed_over(source: &GitSource) -> bool {
    RepoUrl::parse(&source.url).is_some_and(|url| url.path().contains('/'))
        && source.path.is_none()
        && login(&source.url).is_none()
}
