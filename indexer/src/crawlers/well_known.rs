//! The skills that a site publishes under `/.well-known/`, in either version of that index.

use amux_fetch::archive::{check_digest, relative_path};
use amux_fetch::shown;
use amux_model::secret::without_login;
use amux_model::{Agent, Error, Format, PluginDetail, PluginListing, Result, Source, Verdict};
use amux_package::{MAX_SKILL_BYTES, SkillFile};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::whole_file::{MAX_JSON_BYTES, envelope};
use crate::{Crawl, Crawler, Origin, Outcome, WholeFile};

/// Version 0.2.0 names its schema. Version 0.1.0 names none.
const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

pub(crate) struct WellKnown;

#[derive(Deserialize)]
struct Index {
    #[serde(rename = "$schema")]
    schema: Option<Value>,
    skills: Vec<Value>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    description: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    url: Option<String>,
    digest: Option<String>,
    files: Option<Vec<String>>,
}

#[async_trait]
impl Crawler for WellKnown {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        for url in addresses(crawl)? {
            let mut file = match crawl.whole_file(&url, MAX_JSON_BYTES).await? {
                WholeFile::NotFound => continue,
                WholeFile::Unchanged => return Ok(Outcome::Unchanged),
                WholeFile::Changed(file) => file,
            };
            let has_digests =
                has_digests(envelope(&url, &mut file, "skills")?.get("$schema"), &url)?;
            return crawl.take_rows(&url, file, Some("skills"), |entry: Entry| {
                crawl.put_or_skip(&entry.name, entry.listing(&url, has_digests))
            });
        }
        Err(no_index(crawl)?)
    }

    fn owns(&self, id: &str) -> bool {
        is_skill_name(id)
    }

    async fn lookup(&self, origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
        for url in addresses(origin)? {
            let Some(index) = origin.client.get(&url).json::<Index>().await? else { continue };
            let has_digests = has_digests(index.schema.as_ref(), &url)?;
            let own = index.skills.into_iter().find(|entry| entry["name"] == id);
            let own = own.and_then(|entry| Entry::deserialize(entry).ok());
            return match own.and_then(|entry| entry.listing(&url, has_digests).ok()) {
                Some(listing) => with_skill_file(origin, listing.into()).await.map(Some),
                None => Ok(None),
            };
        }
        Err(no_index(origin)?)
    }

    async fn detail(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        self.lookup(origin, &row.listing.plugin_id).await
    }
}

/// The newer path first.
fn addresses(origin: &Origin) -> Result<[Url; 2]> {
    let address = |folder| origin.endpoint(&[".well-known", folder, "index.json"]);
    Ok([address("agent-skills")?, address("skills")?])
}

fn no_index(origin: &Origin) -> Result<Error> {
    let [newer, older] = addresses(origin)?.map(|url| shown(&url));
    Ok(Error::plugin(format!("{newer} and {older}: 404, not found")))
}

fn has_digests(schema: Option<&Value>, index: &Url) -> Result<bool> {
    match schema {
        Some(unknown) if unknown != SCHEMA => {
            Err(Error::plugin(format!("{}: its `$schema` {unknown} is unknown", shown(index))))
        }
        known => Ok(known.is_some()),
    }
}

/// Adds the skill's instructions as its readme. An archive is only fetched to be installed.
async fn with_skill_file(origin: &Origin, mut detail: PluginDetail) -> Result<PluginDetail> {
    let Some(Source::Url { url, digest, .. }) = &detail.listing.source else { return Ok(detail) };
    if digest.is_some() && detail.listing.formats != [Format::SkillFile] {
        return Ok(detail);
    }
    let file = origin.client.get(url).listed().limit(MAX_SKILL_BYTES).send().await?.required()?;
    if let Some(Err(error)) = digest.as_ref().map(|digest| check_digest(&file.body, digest)) {
        detail.verdict = Some(Verdict { blocked: true, reason: error.message });
    } else {
        detail.readme = Some(SkillFile::parse(&amux_model::decode(&file.body)).body);
    }
    Ok(detail)
}

impl Entry {
    /// The error is the reason to skip it.
    fn listing(&self, index: &Url, has_digests: bool) -> Result<PluginListing, String> {
        if !is_skill_name(&self.name) {
            return Err("its name is not made of letters, digits and hyphens".to_owned());
        }
        let (format, url, files) =
            if has_digests { self.download()? } else { self.listed_files()? };
        let url = index.join(&url).ok().filter(|url| matches!(url.scheme(), "https" | "http"));
        let url = without_login(url.ok_or("its `url` is not a web address")?.as_str());
        let digest = self.digest.as_deref().filter(|_| has_digests).map(str::to_ascii_lowercase);
        Ok(PluginListing {
            plugin_id: self.name.clone(),
            description: self.description.clone().unwrap_or_default(),
            author: index.host_str().unwrap_or_default().to_owned(),
            agents: Agent::taking(format),
            formats: vec![format],
            url: url.clone(),
            source: Some(Source::Url { url, digest, files }),
            ..PluginListing::default()
        })
    }

    /// Version 0.2.0: one download with a digest.
    fn download(&self) -> Result<(Format, String, Vec<String>), String> {
        let format = match self.kind.as_deref().unwrap_or_default() {
            "skill-md" => Format::SkillFile,
            "archive" => Format::SkillDirectory,
            other => return Err(format!("it is of the unknown type `{other}`")),
        };
        let hex = self.digest.as_deref().and_then(|digest| digest.strip_prefix("sha256:"));
        if !hex.is_some_and(|hex| hex.len() == 64 && hex.chars().all(|c| c.is_ascii_hexdigit())) {
            return Err("it has no SHA-256 digest".to_owned());
        }
        Ok((format, self.url.clone().ok_or("it has no `url`")?, Vec::new()))
    }

    /// Version 0.1.0: files in a folder of the skill's name.
    fn listed_files(&self) -> Result<(Format, String, Vec<String>), String> {
        let mut files = self.files.clone().unwrap_or_default();
        let main = files.iter().position(|file| file.eq_ignore_ascii_case("SKILL.md"));
        let main = files.remove(main.ok_or("its `files` lack SKILL.md")?);
        for file in &files {
            relative_path(file).map_err(|error| error.message)?;
        }
        let format = if files.is_empty() { Format::SkillFile } else { Format::SkillDirectory };
        Ok((format, format!("{}/{main}", self.name), files))
    }
}

fn is_skill_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}
