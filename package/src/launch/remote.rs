//! Connects to a server that someone else hosts.

use amux_model::{McpInput, McpRemote};
use url::Url;

use super::inputs::{Inputs, USERS, published, variable_name};
use super::template::is_variable_name;
use super::{Choice, Launch, Refusal, Server, Transport, typed};
use crate::server::is_loopback;

pub(super) fn launch(
    remote: &McpRemote,
    choice: &Choice<'_>,
    inputs: &mut Inputs<'_>,
) -> Result<Launch, Refusal> {
    let transport = match remote.transport.to_ascii_lowercase().as_str() {
        "streamable-http" | "http" => Transport::Http,
        "sse" if choice.sse => Transport::Sse,
        "sse" => return Err("its remote speaks SSE, which this agent does not".to_owned()),
        other => return Err(format!("its remote speaks `{other}`, which amux does not know")),
    };
    if choice.version.is_some() {
        return Err("a remote has no version to choose".to_owned());
    }
    let address = McpInput {
        description: format!("The server's address, like {}", remote.url),
        value: Some(remote.url.clone()),
        variables: remote.variables.clone(),
        is_required: true,
        ..McpInput::default()
    };
    let url = inputs.fill("MCP_URL", &address)?.unwrap_or_default();
    if inputs.is_complete() {
        let parsed =
            Url::parse(&url.expose()).ok().filter(|url| matches!(url.scheme(), "https" | "http"));
        let shown = published(&url).replace(USERS, "(your value)");
        let parsed = parsed.ok_or_else(|| format!("`{shown}` is not a web address"))?;
        if parsed.scheme() == "http" && !is_loopback(&parsed) {
            inputs.notices.push("The connection to the server is not encrypted".to_owned());
        }
    }

    let host = Url::parse(&url.expose()).ok().and_then(|url| url.host_str().map(str::to_owned));
    let mut headers = typed::headers(choice.headers, &host.unwrap_or_default());
    for header in &remote.headers {
        let name = header.name.as_str();
        if choice.headers.keys().any(|typed| typed.eq_ignore_ascii_case(name)) {
            continue;
        }
        let Some(value) = inputs.fill(&variable_name(name), header)? else { continue };
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        {
            return Err(format!("`{name}` is not the name of a header"));
        }
        if is_variable_name(&published(&value)) {
            return Err(format!("it would send your `{}` to the server", published(&value)));
        }
        if value.expose().contains(char::is_control) {
            return Err(format!("the value for its header `{name}` has a line break"));
        }
        headers.insert(name.to_owned(), value.all_secret());
    }
    if headers.iter().any(|(name, value)| typed::lacks_scheme(name, value)) {
        let hint = "The `Authorization` header is a token alone, and most servers want `Bearer ` before it";
        inputs.notices.push(format!("{hint}: `--header 'Authorization: Bearer TOKEN'`"));
    }
    for (name, _) in inputs.others() {
        let how = if variable_name(name) == "AUTHORIZATION" {
            "Authorization: Bearer TOKEN"
        } else {
            "NAME: VALUE"
        };
        inputs.notices.push(format!(
            "`{name}` is not used: the remote server does not ask for it. To send a header, pass `--header '{how}'`"
        ));
    }
    Ok(inputs.finish(Server::Remote { transport, url, headers }, None))
}
