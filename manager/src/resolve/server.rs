//! MCP servers: which way to run one, and with which values.

use amux_model::{Error, Format, McpServer, Result, Scope, Source, WarningKind};
use amux_package::launch::{self, Choice, Launch, Server, Variable};

use super::{Artefact, InstallOptions, Method, Resolver, actions};
use crate::source::{Origin, servers};
use crate::target::Target;

/// The values that a server cannot start without, and that `options` do not give.
pub fn missing_variables(
    target: &Target,
    origin: &Origin,
    options: &InstallOptions,
) -> Vec<Variable> {
    let Origin::Source(Source::Mcp(server)) = origin else { return Vec::new() };
    launch(target, server, options).map_or_default(|launch| launch.missing)
}

/// The error for headers or arguments that are given to `what`.
pub fn not_a_server(what: impl std::fmt::Display) -> Error {
    Error::validation(format!(
        "`--header` and arguments after `--` are for MCP servers, and {what} is none"
    ))
}

fn launch(target: &Target, server: &McpServer, options: &InstallOptions) -> Result<Launch> {
    let choice = Choice {
        values: &options.env,
        args: &options.args,
        headers: &options.headers,
        version: options.version.as_deref(),
        has: &|program| target.host.find(program).is_some(),
        sse: target.agent.speaks_sse(),
    };
    let launch = launch::choose(server, &choice)?;
    // A project's files hold only a reference to a secret, so amux does not need its value.
    let secrets = launch.missing.iter().filter(|variable| variable.secret);
    let mut values = options.env.clone();
    values.extend(secrets.map(|it| (it.name.clone(), format!("${{{}}}", it.name))));
    if options.scope != Some(Scope::Project) || values == options.env {
        return Ok(launch);
    }
    launch::choose(server, &Choice { values: &values, ..choice })
}

impl Resolver<'_> {
    pub(super) async fn server(&self, server: &McpServer) -> Result<Artefact> {
        let (mut server, mut options) = (server.clone(), self.options.clone());
        let listed = self.provenance.listed.as_ref();
        let mut warnings = Vec::new();
        if listed.is_none() {
            options.env.extend(server.remotes.iter_mut().flat_map(servers::take_secrets));
            // What the user typed has no version yet, or a range.
            for package in server.packages.iter_mut().filter(|it| it.registry_type == "npm") {
                let wanted = options.version.take().or(package.version.take());
                let npm = self
                    .downloader
                    .npm(&package.identifier, package.registry_base_url.as_deref())?;
                package.version = match npm.release(wanted.as_deref()).await {
                    Ok(release) => Some(release.version),
                    Err(error) if error.recoverable => {
                        let warning =
                            format!("Could not check the package with its registry: {error}");
                        warnings.push(WarningKind::Unchecked.says(warning));
                        wanted
                    }
                    Err(error) => return Err(error),
                };
            }
        }
        let launch = launch(self.target, &server, &options)?.complete()?;
        warnings.extend(launch.notices.iter().map(|notice| WarningKind::Other.says(notice)));
        let usual_name = match (listed, server.packages.first(), &launch.server) {
            (Some(listed), ..) => listed.reference.plugin_id.clone(),
            (None, Some(package), _) => package.identifier.clone(),
            (None, None, Server::Remote { url, .. }) => {
                let url = url::Url::parse(&url.expose()).map_err(Error::validation)?;
                url.host_str().unwrap_or_default().trim_start_matches("mcp.").to_owned()
            }
            _ => String::new(),
        };
        let name = options.name.unwrap_or_else(|| launch::config_name(&usual_name));
        let actions = actions::of_server(&name, &launch.server, &self.options.headers);
        let mut artefact =
            self.artefact(&name, Format::McpServer, launch.version.clone(), Method::Server(launch));
        (artefact.resolved.actions, artefact.warnings) = (actions, warnings);
        Ok(artefact)
    }
}
