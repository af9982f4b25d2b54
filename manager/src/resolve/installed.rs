//! What a plugin is that the agent has already.

use amux_model::{Result, Source};

use super::{Resolved, actions};
use crate::source::{Origin, Provenance, Staged};
use crate::target::{Installed, Upstream};

/// `plugin` as its files and entries are now, for the checks that an install gets. It fetches nothing.
pub fn installed(plugin: &Installed) -> Result<Resolved> {
    let provenance = plugin.provenance();
    let provenance =
        provenance.unwrap_or_else(|| Provenance::typed(Origin::Path(plugin.path().to_owned())));
    let origin = &provenance.origin;
    let package = plugin.path().is_dir().then(|| actions::load(plugin.path(), origin.entry(), &[]));
    let package = package.and_then(Result::ok);
    let mut contents = actions::contents(package.as_ref(), &Staged::named("")?, origin);
    contents.extend(plugin.parts().iter().filter_map(|part| match &part.upstream {
        Upstream::Known(Origin::Source(server @ Source::Mcp(_))) => Some(server.clone()),
        _ => None,
    }));
    Ok(Resolved {
        name: plugin.plugin.name.clone(),
        format: plugin.plugin.format,
        version: Some(plugin.plugin.version.clone()),
        commit: None,
        is_release: false,
        digest: None,
        actions: Vec::new(),
        contents,
        provenance,
    })
}
