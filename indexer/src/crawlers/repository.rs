//! Looks into the git repository that a listing names.

use std::path::Path;
use std::time::Duration;

use amux_fetch::git::{Checkout, Reach, expand};
use amux_fetch::is_private;
use amux_model::{Error, ErrorCode, GitSource, PluginDetail, Source};
use url::Url;

use crate::Origin;

const MAX_README_BYTES: u64 = 1 << 20;
const LONGEST_VISIT: Duration = Duration::from_secs(30);

/// The files of `source`, if they can be had. A listing stands without them.
pub(super) async fn files(origin: &Origin, scratch: &Path, source: &GitSource) -> Option<Checkout> {
    let git = origin.git(reach(origin).await);
    let checkout = tokio::time::timeout(LONGEST_VISIT, git.checkout_in(scratch, source)).await;
    let late = |_| Err(Error::new(ErrorCode::Timeout, "its repository did not answer in time"));
    origin.optional(checkout.unwrap_or_else(late).map(Some))
}

/// Adds the readme of a plugin that is a folder in a repository.
pub(super) async fn with_readme(origin: &Origin, mut detail: PluginDetail) -> PluginDetail {
    if let Some(Source::Git(source)) = &detail.listing.source {
        let files = files(origin, &std::env::temp_dir(), source).await;
        add_readme(&mut detail, files.as_ref());
    }
    detail
}

/// Puts the readme among `files` after whatever the registry itself says.
pub(super) fn add_readme(detail: &mut PluginDetail, files: Option<&Checkout>) {
    let parts = detail.readme.take().into_iter().chain(files.and_then(|it| readme(&it.folder)));
    detail.readme = parts.reduce(|first, second| format!("{first}\n{second}"));
}

/// The readme in `folder`. A link is not followed, since it may lead to any file of this machine.
pub(super) fn readme(folder: &Path) -> Option<String> {
    let file = fs_err::read_dir(folder).ok()?.flatten().find(|entry| {
        entry.file_name().eq_ignore_ascii_case("README.md")
            && entry.file_type().is_ok_and(|kind| kind.is_file())
    });
    amux_package::read_text(&file?.path(), MAX_README_BYTES).ok()
}

/// Only a registry that is private itself may name private hosts.
async fn reach(origin: &Origin) -> Reach {
    let address = expand(origin.registry.url.as_deref().unwrap_or_default());
    let url = Url::parse(&address)
        .or_else(|_| Url::parse(&format!("ssh://{}", address.replace(':', "/"))));
    match url {
        _ if !origin.is_remote() => Reach::Network,
        Ok(url) if is_private(&url).await => Reach::Network,
        _ => Reach::Public,
    }
}
