//! The names that a source goes by, whoever lists it and however it is typed.
//!
//! A block must follow the package, repository or address, and not the id of one listing. So the
//! index finds rows by their aliases. An alias says less than [`crate::PluginListing::artefact`],
//! which decides whether two rows are one result: sharing one package is enough.

use crate::artefact::package_name;
use crate::{GitSource, RepoUrl, Source};

impl Source {
    /// The packages, folders and addresses that installing this fetches or connects to.
    pub fn aliases(&self) -> Vec<String> {
        match self {
            Self::Npm { package, .. } => vec![format!("npm:{package}")],
            Self::Git(git) => vec![folder_alias(git, "")],
            Self::Marketplace(entry) => {
                let mut aliases = match &*entry.content {
                    // Several entries may each pick other folders of the same files.
                    Self::Git(git) if !entry.components.is_empty() => {
                        entry.components.iter().map(|path| folder_alias(git, path)).collect()
                    }
                    content => content.aliases(),
                };
                aliases.push(format!("{}@{}", entry.plugin, RepoUrl::key_of(&entry.location)));
                aliases
            }
            Self::Clawhub { site, item, id } => {
                vec![format!("clawhub:{item:?}:{id}@{}", address_alias(site))]
            }
            Self::HermesSkill { identifier } => vec![format!("hermes:{identifier}")],
            Self::Extension { id } => vec![format!("extension:{}", id.to_lowercase())],
            Self::Mcp(server) => {
                let packages = server.packages.iter().filter_map(|package| {
                    let name = package_name(package)?;
                    let name = name.trim_start_matches("docker.io/");
                    Some(format!("{}:{name}", package.registry_type))
                });
                packages
                    .chain(server.remotes.iter().map(|remote| address_alias(&remote.url)))
                    .collect()
            }
            Self::Url { url, .. } => vec![address_alias(url)],
        }
    }

    /// Its [aliases](Self::aliases), and those of the folders of its repository that hold it. A
    /// part of a blocked plugin is blocked too.
    pub fn aliases_with_parents(&self) -> Vec<String> {
        let mut aliases = self.aliases();
        for folder in aliases.clone().iter().filter(|alias| alias.starts_with("git:")) {
            aliases.extend(folder.match_indices('/').map(|(end, _)| folder[..end].to_owned()));
        }
        aliases
    }

    /// The npm registry that it names, where that is not the user's own.
    pub fn npm_registry(&self) -> Option<&str> {
        match self {
            Self::Npm { registry, .. } => registry.as_deref(),
            Self::Marketplace(entry) => entry.content.npm_registry(),
            Self::Mcp(server) => {
                let npm = server.packages.iter().find(|package| package.registry_type == "npm")?;
                npm.registry_base_url.as_deref()
            }
            _ => None,
        }
    }
}

fn folder_alias(git: &GitSource, inside: &str) -> String {
    let parts =
        git.path.iter().map(String::as_str).chain([inside]).flat_map(|path| path.split('/'));
    let parts = parts.filter(|part| !matches!(*part, "" | "."));
    parts.fold(format!("git:{}", RepoUrl::key_of(&git.url)), |alias, part| alias + "/" + part)
}

/// The host and path of a web address.
fn address_alias(url: &str) -> String {
    let place = url.split_once("://").map_or(url, |(_, rest)| rest);
    let place = place.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let (authority, path) = place.split_once('/').unwrap_or((place, ""));
    let host = authority.rsplit('@').next().unwrap_or_default();
    format!("url:{}/{path}", host.to_lowercase())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::Source;

    fn is_covered(installed: Value, listed: Value) -> bool {
        let [installed, listed] = [installed, listed].map(serde_json::from_value::<Source>);
        let aliases = installed.unwrap().aliases_with_parents();
        listed.unwrap().aliases().iter().any(|alias| aliases.contains(alias))
    }

    #[test]
    fn a_package_is_the_same_as_a_plugin_and_as_a_server() {
        let server = |name| json!({"type": "mcp", "packages": [{"registryType": "npm", "identifier": name}]});
        let package = |name| json!({"type": "npm", "package": name, "version": "2.0.0"});
        assert!(is_covered(package("notes"), server("notes")));
        assert!(!is_covered(package("notes"), server("notes-2")));
        assert!(!is_covered(server("mcp-remote"), server("mcp-remote")));
    }

    #[test]
    fn a_folder_covers_what_is_inside_it_and_not_its_neighbours() {
        let folder = |url, path| json!({"type": "git", "url": url, "path": path});
        let listed = folder("https://host/a/b.git", "plugins/one");
        assert!(is_covered(folder("git@host:A/b", "./plugins/one/skills/x"), listed.clone()));
        assert!(!is_covered(folder("https://host/a/b.git", "plugins/one-more"), listed));
    }
}
