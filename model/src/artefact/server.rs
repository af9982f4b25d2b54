//! When two listings describe the same MCP server.
//!
//! Every way to run it must agree, with every value that the publisher fixes. Otherwise a listing
//! could pass for a well-known server by naming its package beside a remote of its own.

use std::collections::BTreeSet;

use crate::{McpArgument, McpInput, McpPackage, McpRemote, McpServer};

/// Packages that run whatever they are told to, so that sharing one proves nothing.
const RUNNERS: &[&str] = &[
    "mcp",
    "mcp-remote",
    "mcp-proxy",
    "supergateway",
    "fastmcp",
    "@smithery/cli",
    "npx",
    "node",
    "tsx",
    "bun",
    "deno",
    "uv",
    "uvx",
    "python",
    "alpine",
    "ubuntu",
];
/// Words in the name of a package that may stand in front of many servers.
const GO_BETWEENS: &[&str] = &["proxy", "remote", "gateway", "bridge", "runner", "openapi"];
/// Words that a template leaves in the place of a package or a host.
const PLACEHOLDERS: &[&str] =
    &["example", "your", "yourname", "placeholder", "changeme", "localhost"];
/// Words of an id that tell one server from no other.
const FILLERS: &[&str] = &["mcp", "server", "io", "com", "github"];

pub(super) fn key(server: &McpServer, id: &str) -> Option<String> {
    let packages = server.packages.iter().map(package_key);
    let ways = packages.chain(server.remotes.iter().map(remote_key));
    let ways: BTreeSet<_> = ways.collect::<Option<_>>()?;
    if ways.is_empty() {
        return None;
    }
    // One address may be a gateway to many servers, so the ids must not tell them apart either.
    let is_shared = server.packages.iter().all(may_serve_others);
    let rest = is_shared.then(|| unexplained_words(id, server));
    Some(format!("mcp {ways:?} {rest:?}"))
}

/// The one spelling of a package's name, unless sharing that package proves nothing.
pub(crate) fn package_name(package: &McpPackage) -> Option<String> {
    let name = match package.registry_type.as_str() {
        "oci" => image_name(&package.identifier).to_lowercase(),
        "pypi" => package.identifier.to_lowercase().replace(['_', '.'], "-"),
        _ => package.identifier.clone(),
    };
    let bare = name.rsplit_once("library/").map_or(name.as_str(), |(_, official)| official);
    (!RUNNERS.contains(&bare) && !is_placeholder(&name)).then_some(name)
}

fn package_key(package: &McpPackage) -> Option<String> {
    let name = package_name(package)?;
    let arguments = |all: &[McpArgument]| fixed(all.iter().map(|argument| &argument.input));
    let mut variables = fixed(&package.environment_variables);
    variables.sort();
    Some(format!(
        "{:?} {name:?} {:?} {:?} {:?} {variables:?}",
        package.registry_type,
        package.registry_base_url,
        arguments(&package.runtime_arguments),
        arguments(&package.package_arguments),
    ))
}

fn remote_key(remote: &McpRemote) -> Option<String> {
    let host = remote.url.split('/').nth(2)?;
    let is_numeric = host.starts_with('[') || !host.contains(char::is_alphabetic);
    if is_numeric || is_placeholder(host) || remote.url.contains(['{', '<']) {
        return None;
    }
    let mut headers = fixed(&remote.headers);
    headers.sort();
    Some(format!("{:?} {headers:?}", remote.url.trim_end_matches('/')))
}

/// The values that the publisher decides.
fn fixed<'a>(inputs: impl IntoIterator<Item = &'a McpInput>) -> Vec<String> {
    let describe = |input: &McpInput| {
        let default = input.default.as_ref().filter(|_| input.is_required);
        let value = input.value.as_ref().or(default)?;
        let presets: Vec<_> = input.variables.values().map(|v| (&v.value, &v.default)).collect();
        Some(format!("{}={value} {presets:?}", input.name))
    };
    inputs.into_iter().filter_map(describe).collect()
}

/// Whether what the user gives it may decide which server it is.
fn may_serve_others(package: &McpPackage) -> bool {
    let is_open = |input: &McpInput| input.is_required && input.value.is_none();
    package.package_arguments.iter().any(|argument| is_open(&argument.input))
        || words(&package.identifier).any(|word| GO_BETWEENS.contains(&word.as_str()))
}

/// The words of a server's own name that its addresses and packages do not hold.
fn unexplained_words(id: &str, server: &McpServer) -> BTreeSet<String> {
    let telling = |text| words(text).filter(|word| !FILLERS.contains(&word.as_str()));
    let mut own: BTreeSet<_> = telling(id.rsplit('/').next().unwrap_or(id)).collect();
    if own.is_empty() {
        own.extend(telling(id));
    }
    let packages = server.packages.iter().map(|package| &package.identifier);
    for way in packages.chain(server.remotes.iter().map(|remote| &remote.url)) {
        words(way).for_each(|word| _ = own.remove(&word));
    }
    own
}

fn image_name(image: &str) -> &str {
    let tagged = image.split('@').next().unwrap_or(image);
    tagged.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(tagged, |(name, _)| name)
}

fn is_placeholder(text: &str) -> bool {
    text.is_empty()
        || text.contains(['{', '<'])
        || words(text).any(|word| PLACEHOLDERS.contains(&word.as_str()))
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(str::to_lowercase)
}
