//! The standard's `mcp.json`.

use std::collections::{BTreeMap, HashSet};

use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::{MCP_SCHEMA, check_schema};
use crate::root::{Checked, Object, Root, tidy};
use crate::server::{DATA, Endpoint, Program, ROOT, Server, Transport, is_loopback};

const FILE: &str = "mcp.json";

pub(crate) fn read(root: &mut Root) -> Vec<Server> {
    if !root.has(FILE) {
        return Vec::new();
    }
    let entries = root.or_warn(FILE, entries(root), "no MCP server is loaded");
    let server = |(name, written): (String, Value)| {
        let checked = transport(root, &written);
        let transport = root.or_warn(FILE, checked, &format!("the server '{name}' is skipped"))?;
        Some(Server { name, transport, reads_environment: false, written })
    };
    entries.into_iter().flatten().filter_map(server).collect()
}

fn entries(root: &Root) -> Checked<Object> {
    let mut file = root.object(FILE)?;
    check_schema(&file, MCP_SCHEMA)?;
    only(&file, &["$schema", "mcpServers"])?;
    match file.remove("mcpServers") {
        Some(Value::Object(entries)) => Ok(entries),
        Some(_) => Err("`mcpServers` must be an object".to_owned()),
        None => Err("`mcpServers` is missing".to_owned()),
    }
}

fn transport(root: &Root, entry: &Value) -> Checked<Transport> {
    let entry = entry.as_object().ok_or("a server must be an object")?;
    match string(entry, "type")?.ok_or("`type` is missing")?.as_str() {
        "stdio" => program(root, entry).map(Transport::Stdio),
        "streamable-http" => endpoint(entry).map(Transport::StreamableHttp),
        "sse" => endpoint(entry).map(Transport::Sse),
        other => Err(format!("the `type` '{other}' is none of stdio, streamable-http and sse")),
    }
}

fn program(root: &Root, entry: &Object) -> Checked<Program> {
    only(entry, &["type", "command", "args", "env", "cwd"])?;
    let command = string(entry, "command")?.ok_or("`command` is missing")?;
    let is_odd = |c: char| c.is_whitespace() || matches!(c, '/' | '\\');
    if command.starts_with("./") {
        root.contains(&command).map_err(|cause| format!("`command` is '{command}': {cause}"))?;
    } else if command.trim_matches('.').is_empty()
        || command.contains(is_odd)
        || command.contains("${")
    {
        return Err(format!(
            "`command` is '{command}', but must be one bare name or a path that starts with `./`"
        ));
    }
    let env = map(entry, "env")?;
    if let Some(name) = env.keys().find(|name| matches!(&name[..], "PLUGIN_ROOT" | "PLUGIN_DATA")) {
        return Err(format!("`env` may not set {name}"));
    }
    let cwd = string(entry, "cwd")?.unwrap_or_else(|| ROOT.to_owned());
    Ok(Program {
        command,
        args: field(entry, "args", "a list of strings")?.unwrap_or_default(),
        env,
        cwd: Some(folder(root, &cwd).map_err(|cause| format!("`cwd` is '{cwd}': {cause}"))?),
    })
}

/// A working folder, as a path under one of the two placeholders.
pub(crate) fn folder(root: &Root, cwd: &str) -> Checked<String> {
    let under = |base| cwd.strip_prefix(base).filter(|r| r.is_empty() || r.starts_with('/'));
    let (base, rest) = match (cwd.strip_prefix("./"), under(ROOT), under(DATA)) {
        (Some(rest), ..) | (_, Some(rest), _) => (ROOT, rest.trim_start_matches('/')),
        (.., Some(rest)) => (DATA, rest.trim_start_matches('/')),
        _ => return Err(format!("it must start with `./`, {ROOT} or {DATA}")),
    };
    if base == ROOT {
        root.contains(rest)?;
    }
    let rest = tidy(rest).ok_or("it leads outside the data folder")?;
    Ok(if rest.is_empty() { base.to_owned() } else { format!("{base}/{rest}") })
}

fn endpoint(entry: &Object) -> Checked<Endpoint> {
    only(entry, &["type", "url", "headers"])?;
    let url = string(entry, "url")?.ok_or("`url` is missing")?;
    let parsed = Url::parse(&url).ok().filter(|_| !url.contains(char::is_whitespace));
    let (parsed, (_, after_scheme)) =
        parsed.zip(url.split_once("://")).ok_or("`url` is not an absolute address")?;
    if !(parsed.scheme() == "https" || (parsed.scheme() == "http" && is_loopback(&parsed))) {
        return Err("`url` must use https, or http on loopback".to_owned());
    }
    let has_user = after_scheme.split(['/', '?']).next().is_some_and(|host| host.contains('@'));
    if has_user || parsed.fragment().is_some() {
        return Err("`url` may have no user, password or fragment".to_owned());
    }
    let headers = map(entry, "headers")?;
    let mut names = HashSet::new();
    for (name, value) in &headers {
        let header = http::HeaderName::try_from(name).ok();
        let header = header.filter(|_| http::HeaderValue::try_from(value).is_ok());
        if !names.insert(header.ok_or_else(|| format!("the header '{name}' is not valid"))?) {
            return Err(format!("the header '{name}' is there twice"));
        }
    }
    Ok(Endpoint { url, headers })
}

fn only(object: &Object, known: &[&str]) -> Checked<()> {
    match object.keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(format!("`{key}` is not an allowed field")),
        None => Ok(()),
    }
}

/// A `null` is a value of the wrong type, not an absent one.
fn field<T: DeserializeOwned>(entry: &Object, key: &str, expected: &str) -> Checked<Option<T>> {
    let read = entry.get(key).map(T::deserialize).transpose();
    read.map_err(|_| format!("`{key}` must be {expected}"))
}

fn string(entry: &Object, key: &str) -> Checked<Option<String>> {
    field(entry, key, "a string")
}

fn map(entry: &Object, key: &str) -> Checked<BTreeMap<String, String>> {
    Ok(field(entry, key, "an object of strings")?.unwrap_or_default())
}
