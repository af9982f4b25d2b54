//! When two listings install the same thing.
//!
//! Only what gets installed counts. A shared display name, folder or repository link proves
//! nothing, since that is how impostors shadow real plugins.

use crate::{Format, McpServer, PluginListing, Source};

impl PluginListing {
    /// A key that is equal for rows with the same artefact, format and choice of components.
    pub fn artefact(&self) -> Option<String> {
        let format = match self.formats.iter().min()? {
            // A registry may not know whether a skill has more files than one.
            Format::SkillFile => Format::SkillDirectory,
            format => *format,
        };
        Some(format!("{format} {}", self.source.as_ref()?.artefact()?))
    }
}

impl Source {
    fn artefact(&self) -> Option<String> {
        Some(match self {
            Self::Npm { package, registry, .. } => format!("npm {package:?} {registry:?}"),
            Self::Git(git) => {
                let repository = git.url.trim_end_matches('/').trim_end_matches(".git");
                let folder = git.path.as_deref().unwrap_or("").trim_start_matches("./");
                format!("git {repository:?} {:?}", folder.trim_end_matches('/'))
            }
            Self::Marketplace(entry) if entry.components.is_empty() => entry.content.artefact()?,
            Self::Marketplace(entry) => {
                let mut components: Vec<_> = entry.components.iter().collect();
                components.sort();
                format!("{} {components:?}", entry.content.artefact()?)
            }
            Self::Clawhub { site, item, id } => format!("clawhub {site:?} {item:?} {id:?}"),
            Self::HermesSkill { identifier } => format!("hermes {identifier:?}"),
            Self::Extension { id } => format!("extension {:?}", id.to_lowercase()),
            Self::Mcp(server) => server.artefact()?,
            Self::Url { url, .. } => format!("url {url:?}"),
        })
    }
}

impl McpServer {
    fn artefact(&self) -> Option<String> {
        let packages = self.packages.iter().map(|package| {
            let arguments = package.package_arguments.iter().map(|argument| &argument.input);
            let fixed: Vec<_> = arguments.filter_map(|input| input.value.as_ref()).collect();
            format!("{} {:?} {fixed:?}", package.registry_type, package.identifier)
        });
        let remotes = self.remotes.iter().map(|remote| format!("{:?}", remote.url));
        let mut ways: Vec<_> = packages.chain(remotes).collect();
        ways.sort();
        ways.dedup();
        (!ways.is_empty()).then(|| format!("mcp {}", ways.join(" ")))
    }
}
