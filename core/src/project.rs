//! A project is a stranger: what its `.npmrc` and its receipts may and may not decide.

use amux_fetch::npmrc::NpmSettings;
use amux_manager::{Origin, Provenance};
use amux_model::{Error, ErrorKind, Result, Scope, Source};

use crate::Job;

impl Job<'_> {
    /// Asks before fetching what only the project names, unless that is public or in the project.
    pub(crate) async fn distrust_project(&self, provenance: &mut Provenance) -> Result<()> {
        if !provenance.is_projects_word || !provenance.leaves_project(self.amux.host()).await? {
            return Ok(());
        }
        if !self.prompter.trusts(&provenance.origin)? {
            let message = format!(
                "Only this project's files say that it is from {}, so amux needs your consent to look there, which `install` and `update` take as `--yes`",
                provenance.origin
            );
            return Err(Error::validation(message).with_kind(ErrorKind::NeedsConsent));
        }
        provenance.is_projects_word = false;
        Ok(())
    }

    /// Pins an npm package of the project to the registry that the project's `.npmrc` gives it.
    ///
    /// That file has no say over the user's scope. But it does show that the name may be a private
    /// one, which must then not be looked up in public.
    pub(crate) fn follow_npmrc(&self, provenance: &mut Provenance, scope: Scope) -> Result<()> {
        let host = self.amux.host();
        let (Origin::Source(source), None) = (&mut provenance.origin, &provenance.listed) else {
            return Ok(());
        };
        let Some(package) = npm_package(source).filter(|_| source.npm_registry().is_none()) else {
            return Ok(());
        };
        let Some(routed) = NpmSettings::project_registry(&host.variables, &host.project, package)?
        else {
            return Ok(());
        };
        if scope == Scope::User {
            if !NpmSettings::is_public(NpmSettings::read(&host.variables)?.registry_for(package)) {
                return Ok(());
            }
            let routed = amux_fetch::shown(&routed);
            return Err(Error::validation(format!(
                "This project's .npmrc takes {package} from {routed}, and your own from the public registry. Pass `--project`, put that line in ~/.npmrc, or for the public package go to another folder"
            ))
            .with_kind(ErrorKind::Ambiguous));
        }
        match source {
            Source::Npm { registry, .. } => *registry = Some(routed.into()),
            Source::Mcp(server) => server.packages[0].registry_base_url = Some(routed.into()),
            _ => {}
        }
        provenance.is_projects_word = true;
        Ok(())
    }
}

/// The name of the npm package that `source` is, or runs.
pub(crate) fn npm_package(source: &Source) -> Option<&str> {
    match source {
        Source::Npm { package, .. } => Some(package),
        Source::Mcp(server) => {
            let first = server.packages.first().filter(|it| it.registry_type == "npm");
            first.map(|package| package.identifier.as_str())
        }
        _ => None,
    }
}
