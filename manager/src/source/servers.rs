//! MCP servers that the user names by an address or a package, in the form that listings have.

use std::collections::BTreeMap;

use amux_model::secret::{self, login, looks_secret, map_query};
use amux_model::{McpInput, McpPackage, McpRemote, McpServer, NpmSpec};
use amux_package::launch::variable_name;

/// The id prefixes that say "this package is a server", with the kind of package that each means.
const PREFIXES: &[(&str, &str)] =
    &[("npx", "npm"), ("pypi", "pypi"), ("uvx", "pypi"), ("oci", "oci")];

/// The server at an address.
pub(crate) fn remote(url: &str) -> McpServer {
    let is_sse =
        url.split('?').next().is_some_and(|path| path.trim_end_matches('/').ends_with("/sse"));
    let transport = if is_sse { "sse" } else { "streamable-http" }.to_owned();
    let remotes = vec![McpRemote { transport, url: url.to_owned(), ..McpRemote::default() }];
    McpServer { remotes, ..McpServer::default() }
}

/// Whether `typed` names a server's package by its prefix.
pub(crate) fn has_prefix(typed: &str) -> bool {
    typed.split_once(':').is_some_and(|(first, _)| PREFIXES.iter().any(|(it, _)| *it == first))
}

/// The server in a package: `NAME`, `npm:NAME`, `npx:NAME`, `pypi:NAME` or `oci:IMAGE`.
pub(crate) fn package(typed: &str) -> McpServer {
    let prefixed = typed.split_once(':').and_then(|(first, name)| {
        let is_it = |(prefix, kind): &&(&str, &str)| [*prefix, *kind].contains(&first);
        Some((PREFIXES.iter().find(is_it)?.1, name))
    });
    let (kind, name) = prefixed.unwrap_or(("npm", typed));
    let spec = NpmSpec::parse(name).filter(|_| kind != "oci");
    let spec = spec.unwrap_or(NpmSpec { name, version: None });
    let package = McpPackage {
        registry_type: kind.to_owned(),
        identifier: spec.name.to_owned(),
        version: spec.version.map(str::to_owned),
        ..McpPackage::default()
    };
    McpServer { packages: vec![package], ..McpServer::default() }
}

/// The id that [`package`] or [`remote`] would make `server` of.
pub(super) fn id(server: &McpServer) -> Option<String> {
    let Some(package) = server.packages.first() else {
        let url = &server.remotes.first()?.url;
        return Some(if is_server_address(url) { url.clone() } else { format!("mcp+{url}") });
    };
    let (prefix, _) = PREFIXES.iter().find(|(_, kind)| *kind == package.registry_type)?;
    Some(format!("{prefix}:{}", package.identifier))
}

/// Whether an address is a server's, by how its path ends.
pub(super) fn is_server_address(url: &str) -> bool {
    let path = url.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    path.ends_with("/mcp") || path.ends_with("/sse")
}

/// Puts a `{variable}` in the place of each secret in a typed address, and gives their values. From
/// here on they are treated like the secrets that a listing asks for.
pub(crate) fn take_secrets(remote: &mut McpRemote) -> BTreeMap<String, String> {
    let mut values = BTreeMap::new();
    let mut take = |name: &str, value: &str| {
        let name = Some(variable_name(name))
            .filter(|it| it.starts_with(|c: char| c.is_ascii_alphabetic()));
        let mut name = name.unwrap_or_else(|| "TOKEN".to_owned());
        while values.contains_key(&name) {
            name.push('2');
        }
        values.insert(name.clone(), value.to_owned());
        format!("{{{name}}}")
    };
    let mut url = map_query(&remote.url, &mut take);
    if let Some(login) = login(&url).filter(|login| !secret::is_harmless(login)) {
        url = url.replacen(&format!("://{login}@"), &format!("://{}@", take("LOGIN", login)), 1);
    }
    let (place, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    // The first three parts are the scheme and the host.
    let parts = place.split('/').enumerate().map(|(number, part)| {
        if number > 2 && looks_secret(part) { take("TOKEN", part) } else { part.to_owned() }
    });
    remote.url = parts.collect::<Vec<_>>().join("/") + query;
    let secret = McpInput { is_secret: true, is_required: true, ..McpInput::default() };
    remote.variables.extend(values.keys().map(|name| (name.clone(), secret.clone())));
    values
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_secret_of_an_address_becomes_a_variable() {
        let typed = "https://ada:pw@host/4f9c2b7e1d0a48c3b5/mcp?api-key=a&readonly=true&token=b";
        let mut remote = super::remote(typed).remotes.remove(0);
        let values = super::take_secrets(&mut remote);
        let template =
            "https://{LOGIN}@host/{TOKEN2}/mcp?api-key={API_KEY}&readonly=true&token={TOKEN}";
        assert_eq!(remote.url, template);
        assert_eq!(values.values().collect::<Vec<_>>(), ["a", "ada:pw", "b", "4f9c2b7e1d0a48c3b5"]);
        assert!(super::take_secrets(&mut remote).is_empty() && remote.url == template);
    }
}
