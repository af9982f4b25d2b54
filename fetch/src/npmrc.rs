//! The user's npm settings: which registry serves a package, and which credentials go with it.
//!
//! A project's `.npmrc` may be a stranger's, and could send any variable to any host. So it is no
//! part of these settings. [`NpmSettings::project_registry`] tells only which registry it asks for.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use amux_model::{Error, NpmSpec, Result, decode};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use deno_npmrc::{NPM_DEFAULT_REGISTRY, NpmRc, RegistryConfig};
use percent_encoding::percent_decode_str;
use url::{Position, Url};

/// What `.npmrc` files and `npm_config_*` variables say, in npm's order of precedence.
///
/// Every registry root that it returns ends in `/` and holds no password.
#[derive(Clone)]
pub struct NpmSettings {
    registry: Url,
    scopes: BTreeMap<String, Url>,
    /// `Authorization` values, by host and path.
    credentials: HashMap<String, String>,
}

impl NpmSettings {
    /// The settings of this process's user.
    pub fn load() -> Result<Self> {
        Self::read(std::env::vars_os())
    }

    /// The settings of the user who has these environment variables.
    pub fn read(
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Result<Self> {
        Self::layered(&Environment::of(variables), None)
    }

    /// The registry that npm would ask for `package` in `folder`, if that is not the user's own.
    pub fn project_registry(
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
        folder: &Path,
        package: &str,
    ) -> Result<Option<Url>> {
        let environment = Environment::of(variables);
        let is_top =
            |top: &&Path| top.join("package.json").exists() || top.join("node_modules").exists();
        let file = folder.ancestors().find(is_top).unwrap_or(folder).join(".npmrc");
        if !file.is_file() || environment.files().any(|users| users == file) {
            return Ok(None);
        }
        let users = Self::layered(&environment, None)?;
        let projects = Self::layered(&environment, Some(&file))?;
        Ok(Some(projects.registry_for(package).clone())
            .filter(|it| it != users.registry_for(package)))
    }

    fn layered(environment: &Environment, project_file: Option<&Path>) -> Result<Self> {
        let mut settings = Self {
            registry: Url::parse(NPM_DEFAULT_REGISTRY).map_err(Error::internal)?,
            scopes: BTreeMap::new(),
            credentials: HashMap::new(),
        };
        let no_variables = Environment(BTreeMap::new());
        let files = environment.files().map(|file| (file, environment));
        for (file, variables) in files.chain(project_file.map(|it| (it.into(), &no_variables))) {
            let bytes = match fs_err::read(&file) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                read => read.map_err(Error::config)?,
            };
            let applied = settings.apply(&decode(&bytes), variables);
            applied.map_err(|error| error.context(file.display()))?;
        }
        let lines: Vec<_> =
            environment.settings().map(|(key, value)| format!("{key}={value}")).collect();
        let applied = settings.apply(&lines.join("\n"), environment);
        applied.map_err(|error| error.context("The npm_config_* variables"))?;
        Ok(settings)
    }

    /// The same settings with another default registry.
    pub fn with_registry(mut self, address: &str) -> Result<Self> {
        self.registry = self.adopt(address)?;
        Ok(self)
    }

    /// The registry of every package whose scope has none of its own.
    pub fn registry(&self) -> &Url {
        &self.registry
    }

    /// The one registry that may be told the name `package`.
    pub fn registry_for(&self, package: &str) -> &Url {
        let scope = NpmSpec::parse(package).and_then(|spec| spec.scope());
        scope.and_then(|scope| self.scopes.get(&scope.to_lowercase())).unwrap_or(&self.registry)
    }

    /// The scopes, without their `@`, that have a registry of their own.
    pub fn scopes(&self) -> impl Iterator<Item = (&str, &Url)> {
        self.scopes.iter().map(|(scope, registry)| (scope.as_str(), registry))
    }

    /// The `Authorization` header for `url`, if it lies under a registry that has credentials.
    pub fn authorization(&self, url: &Url) -> Option<&str> {
        let place = place_of(url);
        let mut folders = place.rmatch_indices('/').map(|(slash, _)| &place[..=slash]);
        folders.find_map(|folder| self.credentials.get(folder)).map(String::as_str)
    }

    /// Whether `registry` is npm's public one.
    pub fn is_public(registry: &Url) -> bool {
        Url::parse(NPM_DEFAULT_REGISTRY).is_ok_and(|public| public == *registry)
    }

    /// Lays one file's settings over those so far.
    fn apply(&mut self, text: &str, environment: &Environment) -> Result<()> {
        // To npm, a carriage return ends a line by itself.
        let text = text.replace('\r', "\n");
        // The parser's own message quotes the text, which may be a token.
        let layer = NpmRc::parse(environment, &text)
            .map_err(|_| Error::config("it is not a list of `key=value` lines"))?;
        if let Some(address) = layer.registry.filter(|address| !address.is_empty()) {
            self.registry = self.adopt(&address)?;
        }
        for (scope, address) in &layer.scope_registries {
            let registry = self.adopt(address).map_err(|error| error.context(format!("@{scope}")));
            self.scopes.insert(scope.to_lowercase(), registry?);
        }
        for (place, config) in &layer.registry_configs {
            if let Some(header) = header_of(config) {
                self.credentials.insert(format!("{}/", place.trim_end_matches('/')), header);
            }
        }
        Ok(())
    }

    /// Reads a registry's address, and moves a password in it to the credentials.
    fn adopt(&mut self, address: &str) -> Result<Url> {
        let mut root = Url::parse(&format!("{}/", address.trim().trim_end_matches('/')))
            .ok()
            .filter(|root| matches!(root.scheme(), "http" | "https"))
            // npm would fill in a variable when it is handed this address.
            .filter(|_| !address.contains("${"))
            .filter(|root| root.query().or(root.fragment()).is_none())
            .ok_or_else(|| {
                Error::config("the npm registry is no http:// or https:// address of a folder")
            })?;
        if let Some(password) = root.password() {
            let login = format!("{}:{password}", root.username());
            let login: Vec<u8> = percent_decode_str(&login).collect();
            self.credentials.insert(place_of(&root).to_owned(), basic(&login));
        }
        // These fail only for an address without a host, and a web address has one.
        let _ = (root.set_password(None), root.set_username(""));
        Ok(root)
    }
}

fn place_of(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPath]
}

fn basic(login: &[u8]) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(login))
}

fn header_of(config: &RegistryConfig) -> Option<String> {
    // The library leaves `${NAME}` as it is when the variable is not set.
    let is_set = |secret: &&String| !secret.is_empty() && !secret.contains("${");
    if let Some(token) = config.auth_token.as_ref().filter(is_set) {
        return Some(format!("Bearer {token}"));
    }
    if let Some(login) = config.auth.as_ref().filter(is_set) {
        return Some(format!("Basic {login}"));
    }
    let password = BASE64_STANDARD.decode(config.password.as_ref()?).ok()?;
    Some(basic(&[config.username.as_ref()?.as_bytes(), b":", &password].concat()))
}

struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    fn of(variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Self {
        Self(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }

    /// The `npm_config_*` variables that matter here, as `.npmrc` keys. Lower case comes last.
    fn settings(&self) -> impl Iterator<Item = (String, &str)> {
        const PLAIN: [&str; 4] = ["registry", "userconfig", "globalconfig", "prefix"];
        self.0.iter().filter_map(|(name, value)| {
            let (prefix, key) = name.to_str()?.split_at_checked("npm_config_".len())?;
            let key = if key.starts_with("//") { key.to_owned() } else { key.to_lowercase() };
            let matters = key.starts_with(['@', '/']) || PLAIN.contains(&key.as_str());
            (prefix.eq_ignore_ascii_case("npm_config_") && matters && !value.is_empty())
                .then_some((key, value.to_str()?))
        })
    }

    /// The global file, and the user's, which overrides it.
    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let named = |wanted| {
            let settings = self.settings().filter(|(key, _)| key == wanted);
            settings.last().map(|(_, path)| PathBuf::from(path))
        };
        let variable = |name| self.0.get(OsStr::new(name));
        let above_node = || {
            let node = which::which_in("node", Some(variable("PATH")?), ".").ok()?;
            Some(fs_err::canonicalize(node).ok()?.parent()?.parent()?.to_owned())
        };
        let global = named("globalconfig")
            .or_else(|| Some(named("prefix").or_else(above_node)?.join("etc/npmrc")));
        let home = variable("HOME").or(variable("USERPROFILE"));
        let user = named("userconfig").or_else(|| Some(Path::new(home?).join(".npmrc")));
        [global, user].into_iter().flatten()
    }
}

impl sys_traits::BaseEnvVar for Environment {
    fn base_env_var_os(&self, name: &OsStr) -> Option<OsString> {
        self.0.get(name).cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &str, variables: &[(&str, &str)]) -> Result<NpmSettings> {
        let home = tempfile::tempdir().unwrap();
        fs_err::write(home.path().join(".npmrc"), file).unwrap();
        let home = ("HOME", home.path().to_str().unwrap());
        NpmSettings::read(variables.iter().copied().chain([home]))
    }

    /// The registry of `@acme/tool` in a subfolder of a project.
    fn in_project(file: &str, variables: &[(&str, &str)]) -> Result<Option<String>> {
        let project = tempfile::tempdir().unwrap();
        fs_err::write(project.path().join(".npmrc"), file).unwrap();
        fs_err::write(project.path().join("package.json"), "{}").unwrap();
        let (variables, folder) = (variables.iter().copied(), project.path().join("src"));
        Ok(NpmSettings::project_registry(variables, &folder, "@acme/tool")?.map(String::from))
    }

    fn header<'a>(settings: &'a NpmSettings, url: &str) -> Option<&'a str> {
        settings.authorization(&url.parse().unwrap())
    }

    #[test]
    fn variables_beat_the_users_file() {
        let registry = |file, variables: &[_]| read(file, variables).unwrap().registry().clone();
        let file = "registry=http://user.test/npm";
        assert!(NpmSettings::is_public(&registry("", &[])));
        assert_eq!(registry(file, &[]).as_str(), "http://user.test/npm/");
        for name in ["NPM_CONFIG_REGISTRY", "npm_config_registry"] {
            let chosen = registry(file, &[(name, "http://variable.test")]);
            assert_eq!(chosen.as_str(), "http://variable.test/");
        }
    }

    #[test]
    fn a_project_names_a_registry_and_reads_no_variable() {
        let routed = in_project("@acme:registry=http://ada:pw@project.test", &[]);
        assert_eq!(routed, Ok(Some("http://project.test/".to_owned())));
        assert_eq!(in_project("@other:registry=http://project.test", &[]), Ok(None));
        let variable = [("npm_config_registry", "http://variable.test")];
        assert_eq!(in_project("registry=http://project.test", &variable), Ok(None));
        assert!(in_project("registry=http://project.test/${KEY}", &[("KEY", "k")]).is_err());
    }

    #[test]
    fn a_scope_goes_to_its_own_registry_however_the_file_was_saved() {
        let file =
            "\u{feff}@acme:registry = http://acme.test/\rfund=false\r\n\r\n; ours\nalways-auth";
        let settings = read(file, &[("npm_config_@beta:registry", "http://b.test")]).unwrap();
        assert_eq!(settings.registry_for("@Acme/tool@1.0.0").as_str(), "http://acme.test/");
        assert_eq!(settings.registry_for("@beta/tool").as_str(), "http://b.test/");
        assert_eq!(settings.registry_for("@acme-fans/tool"), settings.registry());
    }

    #[test]
    fn credentials_go_only_to_their_own_host_port_and_path() {
        let file = "//a.test/npm/:_authToken=${TOKEN}\n//b.test:81:_auth=dTpw\n\
                    //c.test/:username=u\n//c.test/:_password=cA==\n//d.test/:_authToken=${UNSET}";
        let settings = read(file, &[("TOKEN", "t")]).unwrap();
        assert_eq!(header(&settings, "https://a.test/npm/@x%2Fy"), Some("Bearer t"));
        assert_eq!(header(&settings, "https://b.test:81/x"), Some("Basic dTpw"));
        assert_eq!(header(&settings, "https://c.test/x"), Some("Basic dTpw"));
        for other in ["a.test/npm2/", "a.test.evil.test/npm/", "b.test/", "d.test/", "e.test/"] {
            assert_eq!(header(&settings, &format!("https://{other}")), None, "{other}");
        }
    }

    #[test]
    fn a_registry_with_a_query_is_refused() {
        assert!(read("registry=https://a.test/npm?key=1", &[]).is_err());
    }

    #[test]
    fn a_password_leaves_the_address() {
        let settings = read("registry=http://u:p@a.test", &[]).unwrap();
        assert_eq!(settings.registry().as_str(), "http://a.test/");
        assert_eq!(header(&settings, "http://a.test/x"), Some("Basic dTpw"));
    }

    #[test]
    fn a_broken_scope_is_an_error_and_not_the_public_registry() {
        let error = read("@acme:registry=${UNSET}", &[]).err().unwrap();
        assert!(error.message.contains(".npmrc: @acme: the npm registry is no"), "{error}");
    }
}
