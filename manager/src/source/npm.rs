//! Asks the user's npm registry about a package.

use std::collections::BTreeMap;
use std::sync::Arc;

use amux_fetch::npmrc::NpmSettings;
use amux_fetch::{Client, Memo, Request};
use amux_model::{Error, ErrorKind, NpmSpec, Result};
use nodejs_semver::{Range, Version};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::host::Host;

/// The documents that have been fetched, by their address.
pub(super) type Documents = Memo<Result<Option<Arc<Document>>>>;

/// One package in one registry, with the user's credentials for that.
pub(crate) struct Npm<'a> {
    settings: NpmSettings,
    client: Client,
    documents: &'a Documents,
    root: Url,
    is_usual: bool,
    package: String,
}

/// One version of a package.
pub(crate) struct Release {
    pub version: String,
    /// Its `package.json`, and `dist`.
    pub manifest: Value,
}

#[derive(Deserialize)]
pub(super) struct Document {
    #[serde(default, rename = "dist-tags")]
    tags: BTreeMap<String, String>,
    #[serde(default)]
    versions: BTreeMap<String, Value>,
}

impl<'a> Npm<'a> {
    /// The registry that has `package`. `client` decides whether a listed one may be private.
    pub(super) fn new(
        host: &Host,
        client: &Client,
        documents: &'a Documents,
        package: &str,
        listed: Option<&str>,
    ) -> Result<Self> {
        if NpmSpec::parse(package).is_none_or(|spec| spec.version.is_some()) {
            return Err(Error::validation(format!(
                "'{package}' is not the name of an npm package"
            )));
        }
        let own = NpmSettings::read(&host.variables)?;
        let client = client.trusting(own.registry_for(package));
        let usual = own.registry_for(package).clone();
        let settings = match listed {
            Some(address) => own.with_registry(address)?,
            None => own,
        };
        let root = settings.registry_for(package).clone();
        Ok(Self {
            settings,
            client,
            documents,
            is_usual: root == usual,
            root,
            package: package.to_owned(),
        })
    }

    /// The registry's address, if the agent would not find it in the user's npm settings.
    pub(crate) fn unusual_registry(&self) -> Option<String> {
        (!self.is_usual).then(|| self.root.to_string())
    }

    /// The newest version that fits `wanted`: a version, a range or a tag.
    pub(crate) async fn release(&self, wanted: Option<&str>) -> Result<Release> {
        let Document { tags, versions } = &*self.document().await?;
        let wanted = wanted.unwrap_or("latest");
        let version = tags.get(wanted).cloned().or_else(|| {
            let range = Range::parse(wanted).ok()?;
            let fits = |text: &&String| Version::parse(text).is_ok_and(|v| range.satisfies(&v));
            // npm prefers the latest to a higher version that also fits.
            let highest = || versions.keys().filter(fits).max_by_key(|v| Version::parse(v).ok());
            tags.get("latest").filter(fits).or_else(highest).cloned()
        });
        let release = version.filter(|version| Version::parse(version).is_ok());
        let release = release.and_then(|version| {
            Some(Release { manifest: versions.get(&version)?.clone(), version })
        });
        release.ok_or_else(|| {
            let (package, root) = (&self.package, amux_fetch::shown(&self.root));
            Error::plugin(format!("'{package}' has no version '{wanted}' at {root}"))
                .with_kind(ErrorKind::NotFound)
        })
    }

    pub(crate) async fn has_version(&self, version: &str) -> Result<bool> {
        Ok(self.document().await?.versions.contains_key(version))
    }

    async fn document(&self) -> Result<Arc<Document>> {
        let (package, root) = (&self.package, amux_fetch::shown(&self.root));
        let address = self.root.join(&format!("./{}", package.replace('/', "%2f")));
        let address = address.map_err(Error::plugin)?;
        let accepted = "application/vnd.npm.install-v1+json, */*;q=0.8";
        let request = self.get(&address).header("accept", accepted);
        let fetch = async { Ok(request.json().await?.map(Arc::new)) };
        self.documents.get(address.into(), fetch).await?.ok_or_else(|| {
            Error::plugin(format!("{root} has no package '{package}'"))
                .with_kind(ErrorKind::NotFound)
        })
    }

    /// The archive of `release`, checked against its digest.
    pub(crate) async fn tarball(&self, release: &Release) -> Result<Vec<u8>> {
        let dist = &release.manifest["dist"];
        let address = dist["tarball"].as_str().and_then(|address| Url::parse(address).ok());
        let missing =
            || Error::plugin(format!("{}@{} has no archive", self.package, release.version));
        let bytes = self.get(&address.ok_or_else(missing)?).bytes().await?.ok_or_else(missing)?;
        let offered = dist["integrity"].as_str().unwrap_or_default().split_whitespace();
        for digest in offered.filter(|digest| digest.starts_with("sha512-")) {
            amux_fetch::archive::check_digest(&bytes, digest)?;
        }
        Ok(bytes)
    }

    fn get(&self, url: &Url) -> Request {
        let request = self.client.get(url).limit(super::fetcher::MAX_BYTES);
        match self.settings.authorization(url) {
            Some(credentials) => request.authorization(credentials),
            None => request,
        }
    }
}
