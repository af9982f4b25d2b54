//! A row that is fit to be stored.

use std::path::Path;

use amux_model::{Error, PluginDetail, Result, Source};
use sha2::{Digest, Sha256};

use super::ledger::Key;

/// The longest readme or changelog that is kept. The rest is cut.
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_ROW_BYTES: usize = 4 << 20;
/// Every search that shows a listing reads all of it. The largest real one has 47 KB.
const MAX_LISTING_BYTES: usize = 256 << 10;

pub(crate) struct Row {
    pub id: String,
    /// The registry that it names.
    pub registry: String,
    pub key: Key,
    pub(super) hash: u64,
    pub(super) has_details: bool,
    pub(super) json: Vec<u8>,
}

impl Row {
    pub fn new(detail: PluginDetail) -> Result<Self> {
        let mut json = Vec::with_capacity(768);
        serde_json::to_writer(&mut json, &detail).map_err(Error::internal)?;
        if json.len() > MAX_ROW_BYTES {
            return Err(Error::validation("it is larger than 4 MB"));
        }
        let PluginDetail { listing, .. } = detail;
        if json.len() > MAX_LISTING_BYTES
            && serde_json::to_vec(&listing).map_err(Error::internal)?.len() > MAX_LISTING_BYTES
        {
            return Err(Error::validation("its listing is larger than 256 KB"));
        }
        Ok(Self {
            key: Self::key(&listing.registry, &listing.plugin_id),
            hash: u64::from_le_bytes(*Sha256::digest(&json).first_chunk().unwrap()),
            has_details: detail.readme.is_some()
                || detail.changelog.is_some()
                || !detail.versions.is_empty()
                || detail.dependencies.is_some()
                || detail.agent_min_versions.is_some()
                || detail.verdict.is_some(),
            id: listing.plugin_id,
            registry: listing.registry,
            json,
        })
    }

    pub fn key(registry: &str, id: &str) -> Key {
        let hash =
            Sha256::new().chain_update(registry).chain_update(":").chain_update(id).finalize();
        *hash.first_chunk().unwrap()
    }

    /// Checks what `registry` says of a plugin, and gives it the form in which it is kept.
    pub fn vet(detail: &mut PluginDetail, registry: &str, is_remote: bool) -> Result<()> {
        // amux works these out from the source and the verdict, whatever a registry says of them.
        detail.take_behaviour();
        detail.listing.unavailable = None;
        let listing = &mut detail.listing;
        listing.normalise(registry)?;
        // Merging works this out, from the rows that are really here.
        listing.also_in.clear();
        listing.registry.make_ascii_lowercase();
        let fits = |c: char| c != ':' && !amux_model::is_unprintable(c);
        if listing.registry.len() > 100 || !listing.registry.chars().all(fits) {
            return Err(Error::validation("its `registry` is no usable name"));
        }
        let is_local =
            listing.source.as_ref().map_or_else(|| is_path(&listing.plugin_id), is_local);
        if is_remote && is_local {
            return Err(Error::validation("a remote registry may not point at a local path"));
        }
        for text in [&mut detail.readme, &mut detail.changelog].into_iter().flatten() {
            text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        }
        amux_model::sort_newest_first(&mut detail.versions);
        Ok(())
    }
}

fn is_local(source: &Source) -> bool {
    match source {
        Source::Npm { package, version, registry } => {
            is_path(package)
                || version.as_deref().is_some_and(|version| version.contains(['/', '\\', ':']))
                || registry.as_deref().is_some_and(|root| !is_on_network(root))
        }
        Source::Git(git) => !is_on_network(&git.url),
        Source::Marketplace(entry) => !is_on_network(&entry.location) || is_local(&entry.content),
        Source::Clawhub { site: url, .. } | Source::Url { url, .. } => !is_on_network(url),
        Source::HermesSkill { identifier: id } | Source::Extension { id } => is_path(id),
        Source::Mcp(server) => server.packages.iter().any(|it| is_path(&it.identifier)),
    }
}

fn is_path(name: &str) -> bool {
    name.starts_with(['/', '\\', '.', '~'])
        || Path::new(name).is_absolute()
        || ["file:", "git+file:", "link:"].iter().any(|scheme| {
            name.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
        })
}

fn is_on_network(address: &str) -> bool {
    match address.split_once(':') {
        Some(("http" | "https" | "ssh" | "git", rest)) => rest.starts_with("//"),
        // The short form of SSH: `git@host:repository`.
        Some((host, _)) => host.contains('@') && !host.contains(['/', '\\']) && !is_path(host),
        None => false,
    }
}
