//! The user's environment variables in a package's servers, and how each agent passes them on.

use amux_model::Agent;
use serde_json::{Value, json};

use crate::support::VariableFields;
use crate::{Endpoint, Program, Server, Transport, launch};

/// The variables that are the package's, and not the user's.
pub const OURS: [&str; 2] = ["PLUGIN_ROOT", "PLUGIN_DATA"];

/// Rewrites `server` for an agent that refers to the variable `NAME` by `spelling`, if at all, and
/// gives the fields to add to its entry. The error is why the agent cannot have it.
pub fn pass(
    server: &mut launch::Server,
    agent: Agent,
    spelling: Option<&str>,
) -> Result<Value, String> {
    let fields = variable_fields(server, agent);
    respell_variables(server, spelling).map(|()| fields)
}

/// Whether `agent` can give `server` each variable that it needs.
pub(crate) fn can_pass(server: &Server, agent: Agent) -> bool {
    if !server.reads_environment || VariableFields::of(agent).is_none() {
        return true;
    }
    let mut server = match server.transport.clone() {
        Transport::Stdio(Program { command, args, env, .. }) => {
            launch::Server::Stdio { command, args, env }
        }
        Transport::StreamableHttp(Endpoint { url, headers })
        | Transport::Sse(Endpoint { url, headers }) => {
            launch::Server::Remote { transport: launch::Transport::Http, url, headers }
        }
    };
    pass(&mut server, agent, None).is_ok()
}

/// Each `${NAME}` in `text`: all of it, the name, and the default that it may have.
pub fn references(text: &str) -> impl Iterator<Item = (&str, &str, Option<&str>)> {
    text.match_indices("${").filter_map(|(start, _)| {
        let whole =
            &text[start..=start + text[start..].bytes().take(256).position(|b| b == b'}')?];
        let inner = whole[2..whole.len() - 1].trim_start_matches("env:");
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(n, d)| (n, Some(d)));
        let is_name =
            !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        (is_name && !OURS.contains(&name)).then_some((whole, name, default))
    })
}

/// The variable that `value` consists of, as `${NAME}` or `Bearer ${NAME}`.
pub fn referred_to(value: &str) -> Option<&str> {
    let value = value.strip_prefix("Bearer ").unwrap_or(value);
    // A default is a value, and may be the secret itself.
    match references(value).next()? {
        (whole, name, None | Some("")) if whole == value => Some(name),
        _ => None,
    }
}

/// Some agents have no spelling for the user's variables, but fields for the usual cases.
/// This takes those cases out of `server`, and gives the fields.
fn variable_fields(server: &mut launch::Server, agent: Agent) -> Value {
    let mut fields = json!({});
    let only = |text: &str| match references(text).next() {
        Some((whole, name, None | Some(""))) if whole == text => Some(name.to_owned()),
        _ => None,
    };
    let Some(names) = VariableFields::of(agent) else { return fields };
    match server {
        launch::Server::Stdio { env, .. } => {
            let passed = env.extract_if(.., |name, value| only(value).as_ref() == Some(name));
            let passed: Vec<_> = passed.map(|(name, _)| name).collect();
            if let Some(field) = names.program.filter(|_| !passed.is_empty()) {
                fields[field] = passed.into();
            }
        }
        launch::Server::Remote { headers, .. } => headers.retain(|header, value| {
            let token = value.strip_prefix("Bearer ").and_then(only);
            match (token.filter(|_| header.eq_ignore_ascii_case("Authorization")), only(value)) {
                (Some(name), _) => fields[names.bearer] = name.into(),
                (_, Some(name)) if let Some(field) = names.headers => {
                    fields[field][header] = name.into();
                }
                _ => return true,
            }
            false
        }),
    }
    fields
}

/// Puts references to the user's variables in the agent's spelling.
fn respell_variables(server: &mut launch::Server, spelling: Option<&str>) -> Result<(), String> {
    let texts: Vec<_> = match server {
        launch::Server::Stdio { command, args, env } => {
            args.iter_mut().chain([command]).chain(env.values_mut()).collect()
        }
        launch::Server::Remote { url, headers, .. } => headers.values_mut().chain([url]).collect(),
    };
    for text in texts {
        for (whole, name, default) in references(&text.clone()) {
            let spelled = match (spelling, default) {
                (Some("${NAME}"), Some(_)) => continue,
                (Some(spelling), None | Some("")) => spelling.replace("NAME", name),
                (_, Some(default)) => default.to_owned(),
                (None, None) => return Err(format!("the agent cannot pass it your ${name}")),
            };
            *text = text.replace(whole, &spelled);
        }
    }
    Ok(())
}
