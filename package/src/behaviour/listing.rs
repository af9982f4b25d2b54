//! What a listing shows by itself, with nothing fetched.

use std::collections::BTreeMap;

use amux_model::{Action, Behaviour, ClawhubItem, Format, McpServer, Need, PluginListing, Source};

use super::{of_package, of_server};
use crate::launch::{self, Choice, Launch};
use crate::{Listed, Package};

/// The formats that are code, which the agent imports.
const CODE: [Format; 3] = [Format::NpmPackage, Format::ChannelPlugin, Format::ExtensionTs];
/// Stands for a value that the user gives.
const GIVEN: &str = "\u{fffc}";

/// Whether only its files can tell all that it does.
pub fn depends_on_files(listing: &PluginListing) -> bool {
    match &listing.source {
        Some(Source::Mcp(_) | Source::Extension { .. }) => false,
        None | Some(Source::Npm { .. } | Source::Clawhub { item: ClawhubItem::Plugin, .. }) => {
            !listing.formats.iter().all(|format| CODE.contains(format))
        }
        Some(_) => true,
    }
}

/// What `listing` does for certain. That is all, unless it [`depends_on_files`].
pub fn of_listing(listing: &PluginListing) -> Behaviour {
    let code = || listing.agents.iter().copied().map(Action::Code).collect::<Vec<_>>().into();
    match &listing.source {
        Some(Source::Mcp(server)) => of_ways(&launch::config_name(&listing.plugin_id), server),
        Some(Source::Marketplace(entry)) => {
            of_package(&Package::declared(Listed { name: &entry.plugin, fields: &entry.fields }))
        }
        Some(Source::Extension { .. }) => code(),
        _ if listing.formats.iter().any(|format| CODE.contains(format)) => code(),
        _ => Behaviour::default(),
    }
}

/// Every way to run `server`, since an install takes the one that suits its machine and its values.
/// The usual way is first, and only its values are required.
fn of_ways(name: &str, server: &McpServer) -> Behaviour {
    let values = &BTreeMap::new();
    let choose =
        |server: &McpServer| launch::choose(server, &Choice { values, ..Choice::default() });
    let usual = match choose(server) {
        Ok(usual) => usual,
        Err(error) => return Behaviour::unknown(error.message),
    };
    let described = |launch: Launch, required| {
        let server = launch.server.map(|text| text.published(GIVEN).replace(GIVEN, "..."));
        let needs = launch.missing.into_iter().map(|it| Need {
            name: it.name,
            description: it.description,
            secret: it.secret,
            required,
        });
        Behaviour { runs: vec![of_server(name, &server)], needs: needs.collect() }
    };
    let none = McpServer::default;
    let packages =
        server.packages.iter().map(|it| McpServer { packages: vec![it.clone()], ..none() });
    let remotes = server.remotes.iter().map(|it| McpServer { remotes: vec![it.clone()], ..none() });
    let mut all = described(usual, true);
    for launch in packages.chain(remotes).flat_map(|way| choose(&way)) {
        all.add(described(launch, false));
    }
    all
}
