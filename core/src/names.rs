//! Turns a name into an id, by the user's choice. Anyone can publish a package whose id is a
//! well-known plugin's name, so such an id stands only if a search for it would put it first.

use amux_fetch::git;
use amux_manager::Origin;
use amux_manager::Target;
use amux_manager::resolve::read_id;
use amux_model::{
    Candidate, Error, ErrorKind, Format, GitSource, Result, Source, check_id, is_name,
};
use amux_search::Query;

use crate::Job;
use crate::identify::{is_npm_package, split_version};

impl Job<'_> {
    /// The id that `typed` means to `targets`. Anything but a name with candidates comes back as it is.
    pub(crate) async fn id_for(
        &self,
        typed: &str,
        targets: &[&Target],
        registry: Option<&str>,
        format: Option<Format>,
    ) -> Result<String> {
        let (name, version) = split_version(typed).map_or((typed, None), |(it, v)| (it, Some(v)));
        let is_path =
            || Origin::explicit(name, format, self.amux.host()).is_ok_and(|it| it.is_some());
        if !is_name(name) || targets.is_empty() || is_path() {
            return Ok(typed.to_owned());
        }
        let akin = Format::ALL.iter().filter(|it| format.is_some_and(|one| one.is_akin_to(**it)));
        let filters = Query {
            agents: targets.iter().map(|target| target.agent).collect(),
            other_formats: akin.copied().collect(),
            registry: registry.map(str::to_owned),
            ..Query::default()
        };
        let catalogue = self.catalogue()?;
        catalogue.check_registry(registry)?;
        let named = catalogue.named(name, filters).await?;
        let owners = named.iter().filter(|listing| listing.has_id(name)).count();
        if named.first().is_none_or(|best| best.has_id(name) && owners == 1) {
            return Ok(typed.to_owned());
        }
        let lists_npm = named.iter().any(|it| it.plugin_id == name && is_npm_package(it, name));
        let mut candidates: Vec<_> = named.into_iter().map(Candidate::from).collect();
        let own_ids = targets.iter().filter_map(|target| read_id(target, name, format).ok());
        for unlisted in own_ids.filter_map(|origin| spelled_out(name, &origin)) {
            let is_listed = lists_npm && unlisted.id.starts_with("npm:");
            if registry.is_none() && !is_listed && !candidates.contains(&unlisted) {
                candidates.push(unlisted);
            }
        }
        let chosen = &candidates[self.choose(name, &candidates).await?].id;
        Ok(version.map_or_else(|| chosen.clone(), |version| format!("{chosen}@{version}")))
    }

    /// What `id` is to the agent itself, where no listing has it.
    pub(crate) fn own_reading(
        &self,
        target: &Target,
        id: &str,
        format: Option<Format>,
    ) -> Result<Origin> {
        let own = read_id(target, id, format);
        let is_guess = match &own {
            Ok(Origin::Source(Source::Npm { .. })) => {
                !id.starts_with('@') && !id.starts_with("npm:")
            }
            Ok(_) => false,
            Err(error) => error.kind == ErrorKind::NotFound && is_name(id),
        };
        if !is_guess || self.names_agents || format.is_some() {
            return own;
        }
        let folder = self.amux.host().project.join(id);
        if folder.is_dir() {
            return Ok(Origin::Path(folder));
        }
        let message = format!(
            "No plugin for your agents is called '{id}'. `amux search` finds near ones, and \
             `npm:{id}` is the npm package of that name"
        );
        Err(Error::plugin(message).with_kind(ErrorKind::NotFound))
    }

    /// The listing's id that `typed` means, unless it means a folder, an archive or a repository.
    pub async fn listed_id(&self, typed: &str) -> Result<Option<String>> {
        check_id(typed)?;
        let host = self.amux.host();
        let format = Some(Format::AgentPlugin);
        if host.project.join(typed).exists()
            || !matches!(Origin::explicit(typed, format, host), Ok(None))
        {
            return Ok(None);
        }
        let catalogue = self.catalogue()?;
        let mut rows = catalogue.index().lookup(typed)?;
        let is_qualified = typed.split_once(':').is_some_and(|(registry, _)| {
            !rows.is_empty() || catalogue.check_registry(Some(registry)).is_ok()
        });
        let repository = git::parse_source(typed).ok().filter(|_| !is_qualified);
        let Some(repository) = repository else { return Ok(Some(typed.to_owned())) };

        // `owner/repo/name` may be a row's id as well. The row must not take the repository's place.
        let top = Source::Git(GitSource { path: None, ..repository });
        let is_there = |source: &Source| {
            let named = source.named_skill().map(|(git, _)| Source::Git(git));
            let aliases = named.as_ref().unwrap_or(source).aliases_with_parents();
            top.aliases().iter().any(|alias| aliases.contains(alias))
        };
        let same: Vec<_> =
            rows.extract_if(.., |row| row.listing.source.as_ref().is_some_and(is_there)).collect();
        if rows.is_empty() || !same.is_empty() {
            // Such a skill's id does not tell its folder.
            let named = same
                .iter()
                .find(|row| row.listing.source.as_ref().and_then(Source::named_skill).is_some());
            return Ok(named.map(|row| row.listing.reference().to_string()));
        }
        let mut candidates = vec![Candidate::unlisted(format!("github:{typed}"), "the repository")];
        candidates.extend(rows.into_iter().map(|row| row.listing.into()));
        let chosen = &candidates[self.choose(typed, &candidates).await?];
        Ok(chosen.detail.is_some().then(|| chosen.id.clone()))
    }

    /// The candidate that the user means. The answer for one agent serves for the next.
    pub(crate) async fn choose(&self, name: &str, candidates: &[Candidate]) -> Result<usize> {
        let ask = async {
            let (catalogue, mut described) = (self.catalogue()?, candidates.to_vec());
            for candidate in described.iter_mut().filter(|it| it.detail.is_some()) {
                if let Ok(found) = catalogue.find(&candidate.id, None, None) {
                    candidate.detail = Some(catalogue.kept(&found));
                }
            }
            self.prompter.choose(name, &described)
        };
        let place = self.choices.get(Candidate::list(candidates), ask).await?;
        let place = place.filter(|place| *place < candidates.len());
        place.ok_or_else(|| Candidate::unchosen(name, candidates))
    }
}

/// What an agent would take `name` for by itself, under an id that is no name.
fn spelled_out(name: &str, origin: &Origin) -> Option<Candidate> {
    match origin {
        Origin::Path(_) => {
            Some(Candidate::unlisted(format!("./{name}"), "the folder of that name"))
        }
        Origin::Source(Source::Npm { .. } | Source::Mcp(_)) => Some(npm_package(name)),
        _ => None,
    }
}

/// The package `name` in the user's npm registry, which no row lists.
pub(crate) fn npm_package(name: &str) -> Candidate {
    Candidate::unlisted(format!("npm:{name}"), "the npm package of that name, if there is one")
}
