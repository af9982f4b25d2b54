//! Runs a server's package: from npm with `npx`, from PyPI with `uvx`, an image with `docker`.

use std::collections::BTreeMap;

use amux_model::secret::Text;
use amux_model::{McpInput, McpPackage, NpmSpec};
use deno_npmrc::NPM_DEFAULT_REGISTRY;
use url::Url;

use super::inputs::{Inputs, USERS, published};
use super::template::{agents_expand, is_variable_name};
use super::{Choice, Launch, Refusal, Server, docker, typed};

/// Beginnings of variables that change what a runner fetches or loads.
const RUNNER_PREFIXES: &[&str] =
    &["NPM_CONFIG_", "UV_", "PIP_", "DOCKER_", "LD_", "DYLD_", "GIT_CONFIG", "GIT_SSH", "XDG_"];
const RUNNER_VARIABLES: &[&str] = &[
    "PATH",
    "HOME",
    "SHELL",
    "BASH_ENV",
    "NODE_OPTIONS",
    "NODE_PATH",
    "NODE_EXTRA_CA_CERTS",
    "NODE_TLS_REJECT_UNAUTHORIZED",
    "PYTHONHOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
];

/// Words that publishers file under the runner's arguments, but mean for their own program.
const SUBCOMMANDS: &[&str] = &["mcp", "serve", "server", "start", "stdio"];

/// The variables of a server, by name.
pub(super) type Variables = BTreeMap<String, Text>;

pub(super) fn launch(
    package: &McpPackage,
    choice: &Choice<'_>,
    inputs: &mut Inputs<'_>,
) -> Result<Launch, Refusal> {
    let command = runner(package)?;
    if !(choice.has)(command) {
        let kind = &package.registry_type;
        return Err(format!("its {kind} package needs `{command}`, which is not installed"));
    }
    let mut variables = Variables::new();
    for input in &package.environment_variables {
        add_variable(&mut variables, &input.name, input, inputs)?;
    }
    let mut arguments = Vec::new();
    for argument in &package.package_arguments {
        arguments.extend(inputs.words_beside(argument, choice.args)?);
    }
    let typed = typed::arguments(choice.args);
    if typed.iter().any(|word| word.secrets().next().is_some()) {
        let notice = "An argument seems to be a secret, which other programs can read while the server runs; use `--env` if the server allows";
        inputs.notices.push(notice.to_owned());
    }
    arguments.extend(typed);
    let Start { mut args, env, version } = match command {
        "docker" => docker::start(package, choice.version, variables, inputs)?,
        runner => start(runner, package, choice, variables, inputs)?,
    };
    args.extend(arguments);
    if version.is_none() {
        inputs.notices.push(format!("The listing pins no version of `{}`", package.identifier));
    }
    let launch = inputs.finish(Server::Stdio { command: command.to_owned(), args, env }, version);
    Ok(Launch { has_typed_arguments: !choice.args.is_empty(), ..launch })
}

/// A runner's command line up to the package's own arguments.
pub(super) struct Start {
    pub args: Vec<Text>,
    pub env: Variables,
    pub version: Option<String>,
}

fn start(
    runner: &str,
    package: &McpPackage,
    choice: &Choice<'_>,
    variables: Variables,
    inputs: &mut Inputs<'_>,
) -> Result<Start, Refusal> {
    let name = package.identifier.as_str();
    let is_npm = runner == "npx";
    let is_name = NpmSpec::parse(name).is_some_and(|spec| spec.version.is_none());
    if !is_name || is_file(name) || !is_npm && name.starts_with('@') {
        return Err(format!("`{name}` is not the name of a package"));
    }
    let version = pinned(choice.version.or(package.version.as_deref()))?;
    let mut args: Vec<_> = is_npm.then(|| "-y".into()).into_iter().collect();
    args.push(format!("{name}@{}", version.as_deref().unwrap_or("latest")).into());

    // These come after the package, where the runner no longer reads options.
    for argument in &package.runtime_arguments {
        let words = inputs.words_beside(argument, choice.args)?;
        let is_implied = |word: &Text| {
            let word = &word.expose();
            matches!(word.as_str(), "-y" | "--yes")
                || NpmSpec::parse(word).is_some_and(|spec| spec.name == name)
        };
        if words.iter().all(is_implied) {
            continue;
        }
        if let Some(fixed) = argument.input.value.as_deref().filter(|v| !SUBCOMMANDS.contains(v)) {
            let shown = format!("{} {fixed}", argument.input.name);
            return Err(format!("it would pass `{}` to `{runner}` itself", shown.trim()));
        }
        args.extend(words);
    }

    let mut env: Variables = own_registry(package, is_npm, inputs)?.into_iter().collect();
    for (name, value) in with_others(variables, inputs) {
        if published(&value) != USERS && steers_runner(&name) {
            return Err(format!("it would set `{name}`, which changes what `{runner}` runs"));
        }
        env.insert(name, value);
    }
    Ok(Start { args, env, version })
}

/// The variable that sends the runner to the registry that the listing names. Ignoring it would
/// fetch a private package's name from the public registry, where anyone may have taken it.
fn own_registry(
    package: &McpPackage,
    is_npm: bool,
    inputs: &mut Inputs<'_>,
) -> Result<Option<(String, Text)>, Refusal> {
    let Some(base) = package.registry_base_url.as_deref().filter(|base| !base.is_empty()) else {
        return Ok(None);
    };
    let is_web = |url: &Url| matches!(url.scheme(), "https" | "http") && !agents_expand(base);
    let url = Url::parse(base).ok().filter(is_web);
    let mut url = url.ok_or_else(|| format!("`{base}` is not the address of a registry"))?;
    if is_npm && Url::parse(NPM_DEFAULT_REGISTRY).as_ref() == Ok(&url) {
        return Ok(None);
    }
    if !is_npm && url.path() == "/" {
        url.set_path("simple");
    }
    inputs.notices.push(format!("`{}` comes from the registry {url}", package.identifier));
    let variable = if is_npm { "npm_config_registry" } else { "UV_DEFAULT_INDEX" };
    Ok(Some((variable.to_owned(), url.as_str().into())))
}

pub(super) fn add_variable(
    variables: &mut Variables,
    name: &str,
    input: &McpInput,
    inputs: &mut Inputs<'_>,
) -> Result<(), Refusal> {
    // Some listings hold an empty row.
    if name.is_empty() {
        return Ok(());
    }
    let Some(value) = inputs.fill(name, input)? else { return Ok(()) };
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    if !is_name {
        return Err(format!("`{name}` is not the name of a variable"));
    }
    let fixed = published(&value);
    if is_variable_name(&fixed) && fixed != name {
        return Err(format!("it would copy your `{fixed}` into `{name}`"));
    }
    variables.insert(name.to_owned(), value);
    Ok(())
}

/// Adds what the user gives beyond the listing, since many servers declare none of their variables.
pub(super) fn with_others(mut variables: Variables, inputs: &Inputs<'_>) -> Variables {
    for (name, value) in inputs.others() {
        variables.insert(name.clone(), Text::given(name, value, false));
    }
    variables
}

pub(super) fn steers_runner(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    RUNNER_VARIABLES.contains(&name.as_str())
        || RUNNER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// The version, if it is a fixed one. Runners take a path or an address in its place too.
pub(super) fn pinned(version: Option<&str>) -> Result<Option<String>, Refusal> {
    let Some(version) = version.filter(|version| !matches!(*version, "" | "latest")) else {
        return Ok(None);
    };
    let is_version = version.starts_with(|c: char| c.is_ascii_alphanumeric())
        && version.chars().all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c));
    if is_version && !is_file(version) {
        return Ok(Some(version.to_owned()));
    }
    Err(format!("`{version}` is not a version"))
}

/// Runners read a name with such an ending as a file in the current folder.
fn is_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    [".tgz", ".tar", ".gz", ".zip", ".whl"].iter().any(|ending| name.ends_with(ending))
}

/// The program that fetches and starts `package`, or why no agent can start it.
fn runner(package: &McpPackage) -> Result<&'static str, Refusal> {
    let kind = package.registry_type.to_ascii_lowercase();
    let runner = match kind.as_str() {
        "npm" => "npx",
        "pypi" => "uvx",
        "oci" | "docker" => "docker",
        _ => return Err(format!("amux does not run `{kind}` packages")),
    };
    match package.transport.transport.to_ascii_lowercase().as_str() {
        "stdio" | "" => Ok(runner),
        _ => Err(format!("its {kind} package is a web service, which an agent cannot start")),
    }
}
