//! Sources whose service has a way of its own to lead to the files, or to hand them to the agent.

use amux_model::{Error, ErrorKind, GitSource, Result, Source};

use super::{Artefact, Method, Resolver};
use crate::source::{Origin, Staged};
use crate::target::{Installed, Native};

impl Resolver<'_> {
    /// Like [`Self::folder`], but a skill of skills.sh is looked for by its name, if its listing
    /// has no folder or one that is not there.
    pub(super) async fn folder_or_named_skill(&self, origin: &Origin) -> Result<Artefact> {
        if let Some((repository, name)) = origin.content().and_then(Source::named_skill) {
            return self.named_skill(repository, name).await;
        }
        let id = self.provenance.listed.as_ref().map(|it| it.reference.plugin_id.clone());
        let row = Source::HermesSkill { identifier: id.unwrap_or_default() };
        match (self.folder(origin).await, origin.content(), row.named_skill()) {
            (Err(error), Some(Source::Git(source)), Some((_, name)))
                if error.kind == ErrorKind::NotFound =>
            {
                self.named_skill(GitSource { path: None, ..source.clone() }, name).await
            }
            (outcome, ..) => outcome,
        }
    }

    async fn named_skill(&self, repository: GitSource, name: &str) -> Result<Artefact> {
        let files = self.downloader.git().checkout(&repository).await?;
        let path = amux_package::find_named_skill(&files.root, name)
            .map_err(|error| error.reworded(|message| format!("{} {message}", repository.url)))?;
        let path = Some(path).filter(|path| !path.is_empty());
        let source = Source::Git(GitSource { path, ..repository });
        let mut artefact = self.folder(&Origin::Source(source.clone())).await?;
        artefact.resolved.contents.push(source);
        Ok(artefact)
    }

    /// OpenClaw gives its trust only to plugins that it has fetched from ClawHub itself, and its
    /// official channels do not start without that. amux still reads and checks the files first.
    pub(super) async fn clawhub_plugin(&self, site: &str, id: &str) -> Result<Artefact> {
        let mut artefact = self.folder(&self.provenance.origin).await?;
        let agents_site = self.target.facts.installer.clawhub.as_deref();
        let is_agents =
            agents_site.is_some_and(|it| it.trim_end_matches('/') == site.trim_end_matches('/'));
        if let (Method::Copy(staged), true) = (&artefact.method, is_agents) {
            // The agent holds on to any version that it is given, so a plain install names none if
            // reading back can tell that the agent got the release that was checked.
            let can_be_read_back = artefact.resolved.version == staged.version;
            let is_exact = self.wanted().is_some() || self.updates.is_some() || !can_be_read_back;
            let version = staged.version.clone().filter(|_| is_exact);
            artefact.method = Method::Native(Native::Id { id: format!("clawhub:{id}"), version });
            artefact.resolved.digest = None;
        }
        Ok(artefact)
    }

    /// The files of `origin`. A Gemini extension that is built for each release comes from its
    /// latest one, as it does in Gemini.
    pub(super) async fn stage(&self, origin: &Origin, version: Option<&str>) -> Result<Staged> {
        let mut staged = self.downloader.stage(origin, version).await?;
        let Some(Source::Git(source)) = origin.content() else { return Ok(staged) };
        if !staged.is_unbuilt() {
            return Ok(staged);
        }
        // An update must not replace a working release with its unbuilt source.
        let receipt = self.updates.and_then(Installed::receipt);
        let was_release = receipt.is_some_and(|it| it.is_release);
        let is_unknown = self.updates.is_some() && receipt.is_none();
        match self.downloader.built_release(source).await {
            Ok(None) if was_release => Err(Error::plugin(format!(
                "{origin} now has no release for this platform, so the installed release stays"
            ))),
            Ok(release) => Ok(release.unwrap_or(staged)),
            Err(error) if was_release || is_unknown => Err(error),
            Err(error) => {
                staged.skipped.push(format!("its release could not be fetched: {error}"));
                Ok(staged)
            }
        }
    }
}
