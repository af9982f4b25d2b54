//! Plugins that the agent's own installer fetches from a registry, by their name.

use amux_model::{Error, Format, NpmSpec, Result, WarningKind, check_id};
use nodejs_semver::Version;

use super::{Action, Artefact, Method, Resolver, actions};
use crate::source::{Origin, Staged};
use crate::target::Native;

impl Resolver<'_> {
    pub(super) async fn npm(
        &self,
        package: &str,
        listed: Option<&str>,
        registry: Option<&str>,
    ) -> Result<Artefact> {
        self.downloader.client.ensure_online(package)?;
        let wanted = self.wanted().or(listed);
        let npm = self.downloader.npm(package, registry)?;
        let names_by_manifest = self.target.facts.installer.names_by_manifest;
        let (version, warning) = match npm.release(wanted).await {
            Ok(release) => {
                let reason = release.manifest["deprecated"].as_str().filter(|it| !it.is_empty());
                let warning = reason.map(|it| {
                    WarningKind::Deprecated.says(format!("{package} is deprecated: {it}"))
                });
                (Some(release.version), warning)
            }
            // The agent may have a way to the registry that amux lacks.
            Err(error) if error.recoverable && !names_by_manifest && self.updates.is_none() => {
                let warning = format!("Could not check {package} with its registry: {error}");
                (None, Some(WarningKind::Unchecked.says(warning)))
            }
            Err(error) => return Err(error),
        };
        let (name, format) = match self.updates {
            Some(old) => (old.plugin.plugin_id.clone(), old.plugin.format),
            None if names_by_manifest => {
                let Staged { folder, temporary: _files, .. } =
                    self.downloader.stage(&self.provenance.origin, version.as_deref()).await?;
                let foreign =
                    || self.target.wrong_format(format!("{package}, which is not made for it"));
                let manifest = self.target.adapter.recognise(&folder).ok_or_else(foreign)?;
                (manifest.name, manifest.format)
            }
            None => (package.to_owned(), Format::NpmPackage),
        };
        let native = Native::Npm {
            package: package.to_owned(),
            version: version.clone().or(wanted.map(str::to_owned)),
            is_pinned: wanted.is_some_and(|wanted| wanted != "latest"),
            registry: npm.unusual_registry(),
        };
        let mut artefact = self.code(&name, format, version, Method::Native(native));
        artefact.warnings.extend(warning);
        Ok(artefact)
    }

    pub(super) async fn extension(&self, id: &str) -> Result<Artefact> {
        let spec = NpmSpec::parse(id).filter(|_| self.target.agent.takes(Format::ExtensionTs));
        let spec = spec.ok_or_else(|| self.target.wrong_format(format!("the extension {id}")))?;
        self.downloader.client.ensure_online(id)?;
        let mut version =
            self.wanted().or(spec.version).filter(|it| *it != "latest").map(str::to_owned);
        if let Some(range) = version.take_if(|wanted| Version::parse(&*wanted).is_err()) {
            version = Some(self.downloader.extension_version(spec.name, Some(&range)).await?);
        }
        let native = Native::Id { id: spec.name.to_owned(), version: version.clone() };
        Ok(self.code(spec.name, Format::ExtensionTs, version, Method::Native(native)))
    }

    pub(super) fn hub_skill(&self, identifier: &str) -> Result<Artefact> {
        if !self.target.facts.installer.has_hub {
            return Err(self
                .target
                .wrong_format(format!("{identifier}, which only Hermes can fetch")));
        }
        check_id(identifier)?;
        self.downloader.client.ensure_online(identifier)?;
        // Hermes would search for a bare name, and install whatever it found.
        let (_, name) = identifier.rsplit_once('/').ok_or_else(|| {
            Error::plugin(format!("'{identifier}' is not a whole identifier of Hermes's hub"))
        })?;
        let native = Native::Id { id: identifier.to_owned(), version: None };
        let mut artefact =
            self.artefact(name, Format::SkillDirectory, None, Method::Native(native));
        artefact.resolved.actions.push(actions::unread(&Origin::Id(identifier.to_owned())));
        Ok(artefact)
    }

    /// An artefact that is code, which runs inside the agent.
    pub(super) fn code(
        &self,
        name: &str,
        format: Format,
        version: Option<String>,
        method: Method,
    ) -> Artefact {
        let mut artefact = self.artefact(name, format, version, method);
        artefact.resolved.actions.push(Action::Code(self.target.agent));
        if self.options.skip_verify && format.is_akin_to(Format::NpmPackage) {
            artefact.resolved.actions.push(Action::InstallScripts);
        }
        artefact
    }
}
