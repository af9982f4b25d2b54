//! The address of a git repository.

use gix_url::Scheme;

/// The address of a remote repository, in any form that git takes: a URL, or `user@host:path`.
#[derive(Clone, PartialEq, Eq)]
pub struct RepoUrl {
    host: String,
    port: Option<u16>,
    path: String,
}

impl RepoUrl {
    /// Reads `address`, unless it is a folder on this machine or no address at all.
    pub fn parse(address: &str) -> Option<Self> {
        let url = gix_url::parse(address.strip_prefix("git+").unwrap_or(address)).ok()?;
        if url.scheme == Scheme::File {
            return None;
        }
        let path = url.path.to_string();
        let path = path.split(['#', '?']).next().unwrap_or_default().trim_matches('/');
        Some(Self {
            host: url.host()?.to_lowercase(),
            port: url
                .port
                .filter(|_| url.scheme != Scheme::Ssh && url.port != url.scheme.default_port()),
            path: path.trim_end_matches(".git").to_owned(),
        })
    }

    /// The host, in lower case.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The path, such as `owner/repository`, without outer slashes or `.git`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// A key that is equal for all addresses of one repository, whatever the transport or login.
    pub fn key(&self) -> String {
        self.place().to_lowercase()
    }

    /// The address of its page on the web.
    pub fn web_page(&self) -> String {
        format!("https://{}", self.place())
    }

    fn place(&self) -> String {
        let port = self.port.map_or_default(|port| format!(":{port}"));
        format!("{}{port}/{}", self.host, self.path)
    }

    /// The [key](Self::key) of `address`. That of a repository on this machine is its path.
    pub fn key_of(address: &str) -> String {
        Self::parse(address).as_ref().map_or_else(
            || {
                let path = address.split('#').next().unwrap_or_default();
                path.trim_start_matches("file://").trim_end_matches('/').to_owned()
            },
            Self::key,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::RepoUrl;

    #[test]
    fn every_address_of_a_repository_has_one_key() {
        for address in [
            "https://github.com/Acme/Tools",
            "https://ada:secret@GitHub.com:443/acme/tools.git/",
            "git+https://github.com/acme/tools.git#main",
            "git@github.com:acme/tools.git",
            "ssh://git@github.com:22/acme/tools",
        ] {
            assert_eq!(RepoUrl::key_of(address), "github.com/acme/tools", "{address}");
        }
        assert_eq!(RepoUrl::key_of("http://host:81/a.git"), "host:81/a");
        assert_eq!(RepoUrl::key_of("file:///srv/tools/"), RepoUrl::key_of("/srv/tools"));
    }
}
