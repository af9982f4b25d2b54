//! How far a listing's addresses are trusted: no further than the registry that wrote them.

use std::path::Path;

use amux_config::{Kind, Overrides, STARTER, Settings};
use url::Url;

use super::{Reach, expand};
use crate::is_private;

impl Reach {
    /// The folder of files on this machine that `address` is, if it may be one.
    pub fn folder_at(self, address: &str) -> Option<&Path> {
        let folder = Path::new(address);
        let is_bare_repository = folder.join("HEAD").exists();
        let names_branch = address.contains('#') && !folder.exists();
        (self == Self::Anywhere && folder.is_absolute() && !is_bare_repository && !names_branch)
            .then_some(folder)
    }

    /// That of the addresses in a row of `registry`, which came from the configured `feed`.
    pub async fn of_listing(settings: &Settings, feed: &str, registry: &str) -> Self {
        let feed = settings.registry(feed).ok().filter(|feed| feed.name != STARTER);
        let Some((feed, address)) = feed.and_then(|feed| Some((feed, feed.url.as_deref()?))) else {
            return Self::Public;
        };
        let url = Url::parse(&expand(address)).ok();
        let is_on_disk =
            Path::new(address).is_absolute() || url.as_ref().is_some_and(|u| u.scheme() == "file");
        let is_here = is_on_disk || url.as_ref().is_some_and(is_loopback);
        // These pass on other registries' rows, so they are trusted no more than the row's own.
        let is_mirror = matches!(feed.kind, Kind::Catalog | Kind::PluginApi);
        if is_mirror && !is_here && is_built_in(registry, settings) {
            return Self::Public;
        }
        match url {
            _ if is_on_disk => Self::Anywhere,
            Some(url) if !is_mirror && !is_private(&url).await => Self::Public,
            _ => Self::Network,
        }
    }
}

fn is_built_in(name: &str, settings: &Settings) -> bool {
    let overrides = Overrides { data_dir: Some(settings.data_dir.clone()), ..Overrides::default() };
    let defaults = Settings::parse("", &settings.config_file, &overrides);
    defaults.is_ok_and(|defaults| defaults.registry(name).is_ok())
}

fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}
