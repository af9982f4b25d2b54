//! Finds a plugin that is not at the top of its source: further down, or moved since its install.

use std::collections::BTreeSet;

use amux_model::{ErrorKind, GitSource, Result, Source, WarningKind};
use amux_package::{Offer, Package, discover, has_manifest, is_offered, lone_skills};

use super::{Artefact, Resolver};
use crate::source::{Origin, Staged};
use crate::target::{Installed, Kind};

impl Resolver<'_> {
    /// The one plugin further down in what the user has named, as in an archive of a folder that
    /// holds a skill's folder.
    pub(super) fn only_plugin_in(&self, origin: &Origin, staged: &Staged) -> Option<Origin> {
        let is_typed = self.provenance.listed.is_none() && self.updates.is_none();
        if !is_typed || origin.entry().is_some() || has_manifest(&staged.folder) {
            return None;
        }
        let [only] = &discover(&staged.folder).ok()?.offers[..] else { return None };
        Some(origin.inside(only.path().filter(|_| only.entry.is_none())?)).filter(|it| it != origin)
    }

    /// What is at `origin`, which takes the place of the origin that was asked for.
    pub(super) async fn folder_instead(&self, origin: Origin) -> Result<Artefact> {
        let mut artefact = Box::pin(self.folder(&origin)).await?;
        if let Origin::Source(source) = &origin {
            artefact.resolved.contents.push(source.clone());
        }
        artefact.resolved.provenance.origin = origin;
        Ok(artefact)
    }

    /// What the source of `old` has now. If its folder is gone from a repository that has one other
    /// plugin of that name, it has moved there.
    pub(super) async fn follow(&self, old: &Installed) -> Result<Artefact> {
        let origin = &self.provenance.origin;
        let (error, source) = match (self.folder_or_named_skill(origin).await, origin) {
            (Err(error), Origin::Source(Source::Git(source)))
                if error.kind == ErrorKind::NotFound =>
            {
                (error, source)
            }
            (outcome, _) => return outcome,
        };
        let whole = GitSource { path: None, ..source.clone() };
        let checkout = self.downloader.git().checkout(&whole).await?;
        let mut offers = discover(&checkout.root).map_or_default(|it| it.offers);
        offers.retain(|offer| offer.package().is_some_and(|it| !it.is_lone_skill()));
        offers.extend(lone_skills(&checkout.root));
        // The user may have installed it under another name than its own.
        let folder = source.path.as_deref().and_then(|path| path.rsplit('/').next());
        let is_same_kind = |offer: &Offer| {
            let is_skill = offer.package().is_some_and(Package::is_lone_skill);
            is_skill || !matches!(old.kind, Kind::Skill)
        };
        let is_it = |offer: &&Offer| {
            let is_named = offer.name == old.plugin.name
                || offer.path().and_then(|path| path.rsplit('/').next()) == folder;
            let is_fixture = !offer.path().is_some_and(is_offered)
                && source.path.as_deref().is_none_or(is_offered);
            is_named && is_same_kind(offer) && !is_fixture
        };
        let paths: BTreeSet<_> = offers.iter().filter(is_it).filter_map(Offer::path).collect();
        let how = "if it was renamed, add it by the name that `amux discover` shows, and uninstall this one";
        let error = error.reworded(|message| format!("{message}; {how}"));
        let [path] = Vec::from_iter(paths)[..] else { return Err(error) };
        if let Some(commit) = old.receipt().and_then(|receipt| receipt.commit.clone()) {
            // A namesake that was there already is another plugin.
            let then =
                GitSource { commit: Some(commit), path: Some(path.to_owned()), ..whole.clone() };
            let found = self.downloader.git().checkout(&then).await;
            if found.is_ok_and(|it| {
                Package::load(&it.folder).is_ok_and(|it| it.name == old.plugin.name)
            }) {
                return Err(error);
            }
        }
        let moved = Origin::Source(Source::Git(whole)).inside(path);
        let warning = WarningKind::Other.says(format!("It has moved to {moved}"));
        let mut artefact = self.folder_instead(moved).await?;
        artefact.warnings.push(warning);
        Ok(artefact)
    }
}
