//! The settings file as people write it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use amux_model::{Agent, Error, Result, unknown_name};
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use crate::ranking_model::Choice;
use crate::{AgentSettings, Kind, NpmConvention, Registry, SERVER, STARTER, ServeSettings};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct File {
    pub default_registries: Option<bool>,
    pub default_agents: Option<Vec<Agent>>,
    pub ranking_model: Option<Choice>,
    pub server: Option<String>,
    pub server_token_env: Option<String>,
    #[serde(with = "humantime_serde")]
    pub server_refresh_every: Option<Duration>,
    pub ca_bundle: Option<String>,
    pub timeout_factor: Option<f64>,
    pub registries: BTreeMap<Spanned<String>, Entry>,
    pub agents: BTreeMap<Agent, AgentSettings>,
    pub serve: ServeSettings,
}

/// One `[registries.NAME]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Entry {
    kind: Option<Kind>,
    pub url: Option<String>,
    replication_url: Option<Url>,
    downloads_url: Option<Url>,
    stars_url: Option<Url>,
    public_counts: Option<bool>,
    pub enabled: Option<bool>,
    requests_per_second: Option<f64>,
    #[serde(with = "humantime_serde")]
    refresh_every: Option<Duration>,
    token_env: Option<String>,
    conventions: Vec<NpmConvention>,
}

impl File {
    pub fn parse(text: &str) -> Result<Self> {
        toml::from_str(text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            let line = before.split(|byte| *byte == b'\n').count();
            Error::config(format!("line {line}: {}", explain(error.message())))
        })
    }

    /// The registry tables in file order, by lower-case name.
    pub fn take_entries(&mut self) -> Vec<(String, Entry)> {
        let mut entries: Vec<_> = std::mem::take(&mut self.registries).into_iter().collect();
        entries.sort_by_key(|(name, _)| name.span().start);
        entries.into_iter().map(|(name, entry)| (name.get_ref().to_lowercase(), entry)).collect()
    }
}

/// serde lists every valid key in backticks; people want the one that they meant.
fn explain(message: &str) -> String {
    let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    match quoted.split_first() {
        Some((typed, valid)) if message.starts_with("unknown field") => {
            unknown_name("key", typed, valid)
        }
        _ => message.to_owned(),
    }
}

impl Entry {
    /// The registry that this table describes, on top of the built-in one of its name.
    pub fn resolve(self, name: &str, built_in: Option<&Registry>, base: &Path) -> Result<Registry> {
        let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        if !is_word || !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Err(Error::config("a name takes only letters, digits, '-', '_' and '.'"));
        }
        if name == SERVER {
            return Err(Error::config("that name is kept for the `server` setting"));
        }
        let kind = self.kind.or(built_in.map(|registry| registry.kind)).ok_or_else(|| {
            Error::config(format!("`kind` is missing; it is one of: {}", Kind::NAMES.join(", ")))
        })?;
        let (url, branch) = match (self.url, built_in.filter(|registry| registry.kind == kind)) {
            (Some(url), _) => {
                let (url, branch) = split_branch(kind, url.trim(), base)?;
                (Some(locate(kind, url, base)?), branch.map(str::to_owned))
            }
            (None, Some(built_in)) => (built_in.url.clone(), built_in.branch.clone()),
            (None, None) => (None, None),
        };
        if url.is_none() && kind != Kind::Npm && (name, kind) != (STARTER, Kind::Catalog) {
            return Err(Error::config("`url` is missing"));
        }
        if self.requests_per_second.is_some_and(|rate| !(0.001..=1e6).contains(&rate)) {
            return Err(Error::config("`requests-per-second` must be from 0.001 to 1000000"));
        }
        if self.refresh_every.is_some_and(|every| every > Duration::from_hours(24 * 3650)) {
            return Err(Error::config("`refresh-every` must be at most ten years"));
        }
        let defaults = Registry::new(name, kind, None);
        // The public sources of counts go only with the public registry.
        let public = built_in.filter(|it| it.url == url && self.public_counts != Some(false));
        Ok(Registry {
            url,
            branch,
            replication_url: self.replication_url,
            downloads_url: self.downloads_url.or_else(|| public?.downloads_url.clone()),
            stars_url: self.stars_url.or_else(|| public?.stars_url.clone()),
            requests_per_second: self.requests_per_second,
            refresh_every: self.refresh_every.unwrap_or(defaults.refresh_every),
            token_env: self.token_env,
            conventions: self.conventions,
            ..defaults
        })
    }
}

/// A marketplace's `URL#BRANCH` or `owner/repo@BRANCH` in its two parts. A folder may have a `#` in its own name.
fn split_branch<'a>(kind: Kind, url: &'a str, base: &Path) -> Result<(&'a str, Option<&'a str>)> {
    let may_have_one = kind == Kind::Marketplace && !absolute(url, base).exists();
    let is_shorthand = !url.contains(':') && !url.starts_with(['.', '~', '/']);
    let parts = url.rsplit_once('#').or(url.split_once('@').filter(|_| is_shorthand));
    match parts.filter(|_| may_have_one) {
        None => Ok((url, None)),
        Some((_, branch)) if branch.is_empty() || branch.contains(':') => {
            Err(Error::config("`url` takes a branch or a tag after its `#`, and no folder"))
        }
        Some((url, branch)) => Ok((url, Some(branch))),
    }
}

/// Checks an address, or makes a path absolute, for the kinds that may be a path.
fn locate(kind: Kind, url: &str, base: &Path) -> Result<String> {
    let path = absolute(url, base);
    let is_path = match kind {
        Kind::Catalog => !url.contains("://"),
        // `owner/repo` and `git@host:repo` look like relative paths too.
        Kind::Marketplace => url.starts_with(['.', '~']) || path.exists(),
        _ => return web_address(url).map(|_| url.to_owned()),
    };
    Ok(if is_path { path.to_string_lossy().into_owned() } else { url.to_owned() })
}

pub(crate) fn web_address(text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    match url {
        Some(url) if url.password().is_some() => {
            Err(Error::config("an address may not hold a password; name a token variable instead"))
        }
        Some(url) => Ok(url),
        None => Err(Error::config(format!("'{text}' is not an http:// or https:// address"))),
    }
}

/// A path in the settings file is relative to that file, so that it means the same to a scheduler.
pub(crate) fn absolute(path: &str, base: &Path) -> PathBuf {
    match path.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => base.join(path).components().collect(),
    }
}
