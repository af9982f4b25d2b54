//! The skills index that Hermes searches: one file that gathers several hubs.

use amux_config::Kind;
use amux_fetch::git::expand;
use amux_model::{Agent, Format, GitSource, PluginDetail, PluginListing, Result, Source};
use amux_package::{MAX_SKILL_BYTES, SkillFile, find_named_skill, read_text};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::fields::{Fields, classify};
use super::repository;
use crate::whole_file::MAX_JSON_BYTES;
use crate::{Crawl, Crawler, Origin, Outcome, rows};

const GITHUB_FILES: &str = "https://raw.githubusercontent.com";

pub(crate) struct SkillsIndex;

#[derive(Deserialize)]
struct Skill {
    identifier: String,
    source: String,
    #[serde(flatten)]
    fields: Value,
}

#[async_trait]
impl Crawler for SkillsIndex {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        let has_clawhub = has_clawhub(crawl);
        let take = |skill: Skill| match skill.source.as_str() {
            "clawhub" if has_clawhub => Ok(()),
            _ => crawl.put(skill.listing()),
        };
        crawl.read_rows(&crawl.url()?, Some("skills"), take).await
    }

    fn depends_on(&self, origin: &Origin) -> String {
        has_clawhub(origin).to_string()
    }

    fn owns(&self, id: &str) -> bool {
        let is_nested = id.matches('/').count() >= 2 && !id.starts_with(['@', '.', '/']);
        (is_nested || id.starts_with("lobehub/")) && !id.contains("//")
    }

    async fn lookup(&self, origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
        let file = origin.client.get(origin.url()?).limit(MAX_JSON_BYTES);
        let file = file.download(&std::env::temp_dir()).await?;
        let mut found = None;
        rows::each_row(file.required()?.body, Some("skills"), |row| {
            let skill = serde_json::from_str::<Skill>(row.get()).ok();
            found = found.take().or(skill.filter(|skill| skill.identifier == id));
            Ok(())
        })?;
        let Some(row) = found.map(|skill| PluginDetail::from(skill.listing())) else {
            return Ok(None);
        };
        Ok(self.detail(origin, &row).await.unwrap_or(Some(row)))
    }

    async fn detail(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        let mut detail = row.clone();
        if let Some(address) = skill_file_address(&row.listing) {
            let request = origin.client.get(address).listed().limit(MAX_SKILL_BYTES);
            if let Some(text) = request.text().await? {
                fill_in(&mut detail, &text);
            }
        } else if let Some(text) = named_skill_file(origin, &row.listing).await {
            fill_in(&mut detail, &text);
        }
        Ok(Some(detail))
    }

    /// The index has no verdicts, and a skill's file is on a host that an install does not need.
    async fn check(&self, _origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        Ok(Some(row.clone()))
    }
}

/// The index's copies of ClawHub's skills mostly name no owner, so the originals are better.
fn has_clawhub(origin: &Origin) -> bool {
    origin.settings.registries.iter().any(|registry| registry.kind == Kind::Clawhub)
}

impl Skill {
    fn listing(&self) -> PluginListing {
        let (fields, source) = (&self.fields, self.source());
        let repo = fields.text("/repo").filter(|repo| is_repo(repo));
        let repository = repo.as_deref().map(web_page);
        let owner = repo.as_deref().and_then(|repo| Some(repo.split_once('/')?.0.to_owned()));
        let shelf = self.identifier.strip_prefix("official/").and_then(|rest| rest.split_once('/'));
        let own = Vec::from_iter(shelf.map(|(category, _)| category.to_owned()));
        let (category, tags) = classify(&own, &fields.texts("/tags"));
        let is_real = |description: &String| !description.starts_with("Indexed by skills.sh");
        let is_trusted = matches!(fields["trust_level"].as_str(), Some("builtin" | "trusted"));
        PluginListing {
            plugin_id: self.identifier.clone(),
            name: fields.text("/name").unwrap_or_default(),
            description: fields.text("/description").filter(is_real).unwrap_or_default(),
            author: owner.or(fields.text("/extra/owner")).unwrap_or_default(),
            total_downloads: fields.count("/extra/installs"),
            agents: if matches!(source, Source::Git(_)) || source.named_skill().is_some() {
                Agent::taking(Format::SkillDirectory)
            } else {
                vec![Agent::Hermes]
            },
            formats: vec![Format::SkillFile, Format::SkillDirectory],
            url: fields.text("/extra/detail_url").or(repository.clone()).unwrap_or_default(),
            verified: is_trusted.then_some(true),
            source: Some(source),
            tags,
            category,
            repository,
            ..PluginListing::default()
        }
    }

    /// A folder on GitHub where the row says which; otherwise the skill's id on Hermes's hub.
    fn source(&self) -> Source {
        // The index guesses these folders, and one of another name often holds another skill.
        let last_part = |id: &str| id.rsplit('/').next().unwrap_or(id).to_lowercase();
        let is_namesake = |folder: &String| last_part(folder) == last_part(&self.identifier);
        let folder = match self.source.as_str() {
            "github" => Some(self.identifier.clone()),
            "skills.sh" => self.fields.text("/resolved_github_id").filter(is_namesake),
            _ => None,
        };
        if let Some(git) = folder.as_deref().and_then(github_folder) {
            return Source::Git(git);
        }
        // Hermes takes a bare slug for a name to search by, which fails for ClawHub's.
        let slug = &self.identifier;
        let identifier = match self.fields.text("/extra/owner") {
            _ if self.source != "clawhub" || slug.starts_with("clawhub/") => slug.clone(),
            Some(owner) if !slug.contains('/') => format!("clawhub/@{owner}/{slug}"),
            _ => format!("clawhub/{slug}"),
        };
        Source::HermesSkill { identifier }
    }
}

fn is_repo(repo: &str) -> bool {
    let is_name = |name: &str| {
        !name.trim_matches('.').is_empty()
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    repo.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name))
}

fn web_page(repo: &str) -> String {
    format!("https://github.com/{repo}")
}

/// Reads `owner/repo/path`.
fn github_folder(id: &str) -> Option<GitSource> {
    let parts: Vec<_> = id.split('/').filter(|part| !part.is_empty()).collect();
    let (repo, path) = parts.split_at_checked(2)?;
    let repo = repo.join("/");
    (is_repo(&repo) && !path.contains(&"..")).then(|| GitSource {
        url: expand(&repo),
        path: (!path.is_empty()).then(|| path.join("/")),
        ..GitSource::default()
    })
}

fn skill_file_address(listing: &PluginListing) -> Option<url::Url> {
    let Some(Source::Git(git)) = &listing.source else { return None };
    let repo = git.url.strip_prefix(&web_page(""))?.trim_end_matches(".git");
    let mut address = url::Url::parse(&format!("{GITHUB_FILES}/{repo}/HEAD")).ok()?;
    let folders = git.path.iter().flat_map(|path| path.split('/'));
    address.path_segments_mut().ok()?.extend(folders).push("SKILL.md");
    Some(address)
}

async fn named_skill_file(origin: &Origin, listing: &PluginListing) -> Option<String> {
    let (source, name) = listing.source.as_ref()?.named_skill()?;
    let files = repository::files(origin, &std::env::temp_dir(), &source).await?;
    let folder = files.root.join(find_named_skill(&files.root, name).ok()?);
    read_text(&SkillFile::find(&folder)?, MAX_SKILL_BYTES).ok()
}

fn fill_in(detail: &mut PluginDetail, skill_file: &str) {
    let (skill, listing) = (SkillFile::parse(skill_file), &mut detail.listing);
    if listing.description.is_empty() {
        listing.description = skill.description.unwrap_or_default();
    }
    if let Some(version) = skill.version {
        listing.latest_version.clone_from(&version);
        detail.versions = vec![version];
    }
    detail.readme = Some(skill.body);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_resolved_skill_takes_its_readme_from_its_own_folder() {
        let row = json!({"identifier": "skills-sh/ada/kit/A#b", "source": "skills.sh",
            "description": "Indexed by skills.sh from ada/kit",
            "resolved_github_id": "ada/kit/skills/a#b"});
        let mut detail = PluginDetail::from(Skill::deserialize(row).unwrap().listing());
        let address = skill_file_address(&detail.listing).unwrap();
        assert_eq!(address.path(), "/ada/kit/HEAD/skills/a%23b/SKILL.md");

        fill_in(&mut detail, "---\nname: lint\ndescription: Lints\nversion: 1.2.0\n---\n# Lint");
        assert_eq!(detail.listing.description, "Lints");
        assert_eq!(detail.versions, ["1.2.0"]);
        assert_eq!(detail.readme.unwrap().trim(), "# Lint");
    }

    #[test]
    fn a_folder_of_another_name_is_not_taken_for_the_skill() {
        let row = json!({"identifier": "skills-sh/ada/kit/go-database", "source": "skills.sh",
            "resolved_github_id": "ada/kit/skills/database"});
        let identifier = "skills-sh/ada/kit/go-database".to_owned();
        assert_eq!(Skill::deserialize(row).unwrap().source(), Source::HermesSkill { identifier });
    }

    #[test]
    fn a_folder_outside_its_repository_is_no_git_source() {
        for id in ["ada/kit/../../x", "../kit/x", "ada", "a b/kit/x"] {
            assert_eq!(github_folder(id), None, "{id}");
        }
    }
}
