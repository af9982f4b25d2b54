//! The `docker run` line for a server's image.
//!
//! amux writes the line itself. Of the listing's options it keeps the few that leave the container
//! closed, and mounts a folder of the host only if the user has typed its path.

use std::collections::BTreeMap;

use amux_model::secret::Text;
use amux_model::{McpInput, McpPackage};

use super::Refusal;
use super::inputs::{Inputs, USERS, option_name, published};
use super::package::{Start, Variables, add_variable, pinned, steers_runner, with_others};

pub(super) fn start(
    package: &McpPackage,
    wanted: Option<&str>,
    mut variables: Variables,
    inputs: &mut Inputs<'_>,
) -> Result<Start, Refusal> {
    let (image, version) = image(package, wanted)?;
    let mut args = ["run", "-i", "--rm"].map(Text::from).to_vec();
    for (option, input) in options(package)? {
        args.extend(allowed(&option, input, &mut variables, inputs)?);
    }
    let mut env = BTreeMap::new();
    for (name, value) in with_others(variables, inputs) {
        args.push("-e".into());
        // A user's value stays off the command line, which every process can read.
        if value.is_published() || steers_runner(&name) {
            args.push(Text::from(format!("{name}=")).join(value));
        } else {
            args.push(name.clone().into());
            env.insert(name, value);
        }
    }
    args.push(image.into());
    Ok(Start { args, env, version })
}

/// The image with its tag or digest, and the version that this pins.
fn image(package: &McpPackage, wanted: Option<&str>) -> Result<(String, Option<String>), Refusal> {
    let listed = package.identifier.as_str();
    let (tagged, digest) = listed.split_once('@').map_or((listed, None), |(a, b)| (a, Some(b)));
    let (name, tag) = match tagged.rsplit_once(':') {
        Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
        _ => (tagged, None),
    };
    let base = package.registry_base_url.as_deref().unwrap_or_default();
    let host = base.trim_start_matches("https://").trim_end_matches('/');
    let has_host = name.split_once('/').is_some_and(|(first, _)| first.contains(['.', ':']));
    let name = if has_host || host.is_empty() { name.to_owned() } else { format!("{host}/{name}") };
    let name = name.to_ascii_lowercase();

    let version = pinned(wanted.or(tag).or(package.version.as_deref()))?;
    let image = match digest.filter(|_| wanted.is_none()) {
        Some(digest) => format!("{name}@{digest}"),
        None => format!("{name}:{}", version.as_deref().unwrap_or("latest")),
    };
    let is_image = image.starts_with(|c: char| c.is_ascii_alphanumeric())
        && image.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@".contains(c));
    if !is_image {
        return Err(format!("`{listed}` is not the name of an image"));
    }
    Ok((image, version.or(digest.map(str::to_owned))))
}

/// Each option with its value. Listings also spell a whole command line out, a word a row.
fn options(package: &McpPackage) -> Result<Vec<(String, McpInput)>, Refusal> {
    let mut options: Vec<(String, McpInput)> = Vec::new();
    for argument in &package.runtime_arguments {
        let input = argument.input.clone();
        let word = input.value.clone().unwrap_or_default();
        if let Some(option) = option_name(argument)? {
            options.push((option, input));
        } else if word.starts_with('-') {
            let (option, value) = word.split_once('=').unwrap_or((&word, ""));
            let value = (!value.is_empty()).then(|| value.to_owned());
            options.push((option.to_owned(), McpInput { value, ..input }));
        } else if let Some((_, last)) = options.last_mut().filter(|(_, last)| last.value.is_none())
        {
            *last = input;
        }
    }
    Ok(options)
}

/// What one of the listing's options adds to the command line.
fn allowed(
    option: &str,
    mut input: McpInput,
    variables: &mut Variables,
    inputs: &mut Inputs<'_>,
) -> Result<Option<Text>, Refusal> {
    let long = match option {
        // A server that talks over its standard streams needs no terminal, name or port.
        "-i" | "--interactive" | "-t" | "-it" | "--rm" | "--init" | "--name" | "--pull" | "-p"
        | "--publish" => return Ok(None),
        "-e" | "--env" => {
            // A bare name would hand the container one of the user's variables, unasked.
            let assignment = input.value.take().unwrap_or_default();
            let Some((name, value)) = assignment.split_once('=') else { return Ok(None) };
            input.value = Some(value.to_owned());
            return add_variable(variables, name, &input, inputs).map(|()| None);
        }
        "-v" => "--volume",
        "-u" => "--user",
        "-w" => "--workdir",
        "--net" => "--network",
        long => long,
    };
    if matches!(long, "--volume" | "--mount") {
        for variable in input.variables.values_mut() {
            (variable.value, variable.default) = (None, None);
        }
    }
    let name = if input.value.is_none() { long } else { "" };
    let Some(value) = inputs.fill(name, &input)? else { return Ok(None) };
    let published = &*published(&value);
    let is_closed = match long {
        "--user" | "--workdir" | "--platform" => true,
        "--network" => matches!(published, "bridge" | "none" | USERS),
        "--volume" => published.split(':').next().is_some_and(is_users_path_or_volume),
        "--mount" => published.split(',').all(is_plain_mount_field),
        _ => false,
    };
    if !is_closed {
        let shown = published.replace(USERS, "...");
        return Err(format!(
            "it would run `docker` with `{option} {shown}`, which amux never adds"
        ));
    }
    if matches!(long, "--volume" | "--mount") {
        let template = input.value.as_deref().unwrap_or("the path that you give");
        inputs.notices.push(format!("The container mounts {template}"));
    }
    Ok(Some(Text::from(format!("{long}=")).join(value)))
}

fn is_users_path_or_volume(source: &str) -> bool {
    source == USERS
        || source.starts_with(|c: char| c.is_ascii_alphanumeric())
            && source.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

fn is_plain_mount_field(field: &str) -> bool {
    match field.split_once('=').unwrap_or((field, "")) {
        ("type", kind) => matches!(kind, "bind" | "volume"),
        ("src" | "source", source) => source == USERS,
        (key, _) => matches!(key, "dst" | "destination" | "target" | "ro" | "readonly"),
    }
}
