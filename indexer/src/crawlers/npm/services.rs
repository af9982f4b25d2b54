//! npm's services, their rates, and which of them may be told which names.

use std::collections::HashMap;

use amux_fetch::npmrc::NpmSettings;
use amux_fetch::{Client, Request};
use amux_model::{Error, Result};
use serde_json::Value;
use url::Url;

use super::package::Document;
use crate::Origin;
use crate::crawler::under;
use crate::crawlers::fields::Fields;

const PUBLIC_REPLICA: &str = "https://replicate.npmjs.com/";
const PUBLIC_COUNTS: &str = "https://api.npmjs.org/";

/// A document lists every version, and some packages have thousands.
const MAX_DOCUMENT_BYTES: u64 = 64 << 20;

const SEARCHES_PER_SECOND: f64 = 0.5;
const DOCUMENTS_PER_SECOND: f64 = 20.0;
const REPLICA_PAGES_PER_SECOND: f64 = 2.0;
/// Others have been throttled at one a second.
const COUNTS_PER_SECOND: f64 = 0.4;

pub(crate) struct Services {
    client: Client,
    settings: NpmSettings,
    token: Option<String>,
    replica: Option<Url>,
    counts: Option<Url>,
}

impl Services {
    pub fn new(origin: &Origin) -> Result<Self> {
        Self::with_settings(origin, NpmSettings::load()?)
    }

    fn with_settings(origin: &Origin, mut settings: NpmSettings) -> Result<Self> {
        let registry = &origin.registry;
        if let Some(url) = &registry.url {
            settings = settings.with_registry(url)?;
        }
        let is_public = NpmSettings::is_public(settings.registry());
        let service = |named: &Option<Url>, public| {
            named.clone().or_else(|| Url::parse(public).ok().filter(|_| is_public))
        };
        Ok(Self {
            client: origin.client.clone(),
            token: registry.token()?,
            replica: service(&registry.replication_url, PUBLIC_REPLICA),
            counts: service(&registry.downloads_url, PUBLIC_COUNTS),
            settings,
        })
    }

    /// Changes when any name would go to another registry.
    pub fn identity(&self) -> String {
        let scopes = self.own_scopes().map(|(scope, registry)| format!("{scope} {registry}"));
        scopes.chain([self.registry().to_string()]).collect::<Vec<_>>().join(" ")
    }

    pub fn registry(&self) -> &Url {
        self.settings.registry()
    }

    pub fn registry_for(&self, name: &str) -> &Url {
        self.settings.registry_for(name)
    }

    /// The scopes that live in another registry than the main one.
    pub fn own_scopes(&self) -> impl Iterator<Item = (&str, &Url)> {
        self.settings.scopes().filter(|(_, registry)| *registry != self.registry())
    }

    /// Whether the downloads service knows the packages of `registry`.
    pub fn is_counted(&self, registry: &Url) -> bool {
        self.counts.is_some() && registry == self.registry()
    }

    /// A request for `url` with the credentials of `registry`, whose origin it must have.
    pub fn get(&self, registry: &Url, url: &Url) -> Request {
        let request = self.client.trusting(registry).get(url);
        let token = self.token.as_ref().filter(|_| registry == self.registry());
        let from_npmrc = self.settings.authorization(url).or(self.settings.authorization(registry));
        match token.map(|token| format!("Bearer {token}")).or(from_npmrc.map(str::to_owned)) {
            Some(header) => request.authorization(header),
            None => request,
        }
    }

    pub fn search(&self, registry: &Url) -> Result<Request> {
        let url = under(registry, &["-", "v1", "search"])?;
        Ok(self.get(registry, &url).rate("search", SEARCHES_PER_SECOND))
    }

    pub(super) async fn document(&self, registry: &Url, name: &str) -> Result<Option<Document>> {
        let request = self.get(registry, &under(registry, &[name])?);
        request
            .header("accept", "application/json")
            .limit(MAX_DOCUMENT_BYTES)
            .rate("documents", DOCUMENTS_PER_SECOND)
            .json()
            .await
    }

    /// The MCP server that a package's newest version says that it is.
    pub async fn mcp_name(&self, name: &str) -> Result<Option<String>> {
        let request = self.get(self.registry(), &under(self.registry(), &[name, "latest"])?);
        let version: Option<Value> = request.rate("documents", DOCUMENTS_PER_SECOND).json().await?;
        Ok(version.and_then(|version| version.text("/mcpName")))
    }

    /// A request to the replication service, if there is one.
    pub fn replica(&self, route: &str) -> Result<Request> {
        let root =
            self.replica.as_ref().ok_or_else(|| Error::config("no `replication-url` is set"))?;
        Ok(self.client.get(under(root, &[route])?).rate("replica", REPLICA_PAGES_PER_SECOND))
    }

    /// Last week's downloads of one package, or of up to 128 that have no scope.
    pub async fn weekly(&self, names: &[&str]) -> Result<HashMap<String, u64>> {
        let Some(root) = &self.counts else { return Ok(HashMap::new()) };
        let list = names.join(",");
        let route: Vec<_> =
            ["downloads", "point", "last-week"].into_iter().chain(list.split('/')).collect();
        let request = self.client.get(under(root, &route)?).rate("counts", COUNTS_PER_SECOND);
        let answer: Value = request.json().await?.unwrap_or_default();
        let count = |name: &&str| {
            let own = if names.len() == 1 { &answer } else { &answer[*name] };
            Some(((*name).to_owned(), own.count("/downloads")?))
        };
        Ok(names.iter().filter_map(count).collect())
    }
}

#[cfg(test)]
mod tests {
    use amux_config::{Overrides, Settings};

    use super::*;

    /// Sends nothing: it only looks at where requests would go.
    fn services(table: &str, variables: &[(&str, &str)]) -> Services {
        let folder = tempfile::tempdir().unwrap();
        let overrides = Overrides { offline: true, ..Overrides::default() };
        let text = format!("[registries.npm]\n{table}");
        let settings = Settings::parse(&text, &folder.path().join("a.toml"), &overrides).unwrap();
        let client = Client::new(&settings);
        let origin = Origin::new(&settings, settings.registry("npm").unwrap(), &client).unwrap();
        let npm = NpmSettings::read(variables.iter().copied()).unwrap();
        Services::with_settings(&origin, npm).unwrap()
    }

    #[test]
    fn the_public_services_go_only_with_the_public_registry() {
        let has = |services: Services| (services.replica.is_some(), services.counts.is_some());
        let mirror = [("npm_config_registry", "http://127.0.0.1:1")];
        assert_eq!(has(services("", &[])), (true, true));
        assert_eq!(has(services("", &mirror)), (false, false));
        assert_eq!(has(services("url = 'http://127.0.0.1:1'", &[])), (false, false));
        assert_eq!(has(services("replication-url = 'http://127.0.0.1:2'", &mirror)), (true, false));
    }

    #[test]
    fn a_private_scope_is_not_counted() {
        let services = services("", &[("npm_config_@acme:registry", "http://127.0.0.1:1")]);
        assert!(services.is_counted(services.registry_for("@other/tool")));
        assert!(!services.is_counted(services.registry_for("@acme/tool")));
    }
}
