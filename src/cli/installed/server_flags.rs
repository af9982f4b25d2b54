//! The flags that say how to start an MCP server.

use std::collections::BTreeMap;

use amux::InstallOptions;
use amux_model::secret::{is_secret_name, looks_secret};
use amux_model::{Error, Format, Result, Scope};
use amux_package::launch::variable_name;

#[derive(clap::Args)]
pub struct ServerFlags {
    /// A value for an MCP server; a bare NAME takes it from the environment
    #[arg(long, short, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// A header for a remote MCP server; `${NAME}` in its value stays a reference to that variable
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// Arguments for an MCP server from npm, PyPI or Docker
    #[arg(last = true)]
    args: Vec<String>,
}

impl ServerFlags {
    /// `options` with what these flags say.
    pub fn added_to(&self, options: InstallOptions) -> Result<InstallOptions> {
        // clap does not tell of a `--` with nothing after it.
        let is_server = std::env::args_os().last().is_some_and(|word| word == "--");
        let options = InstallOptions {
            env: variables(&self.env, options.scope)?,
            headers: headers(&self.header)?,
            args: self.args.clone(),
            format: options.format.or(is_server.then_some(Format::McpServer)),
            ..options
        };
        // The rest of a header without quotes would be taken for the id, and then be repeated.
        options.validate().map(|()| options)
    }
}

/// A flag that is not understood may be a secret, so it is not repeated.
fn headers(flags: &[String]) -> Result<BTreeMap<String, String>> {
    let mut headers = BTreeMap::new();
    for flag in flags {
        let unusable = || Error::validation("`--header` takes 'NAME: VALUE', in quotes");
        let (name, value) = flag.split_once(':').ok_or_else(unusable)?;
        let [name, value] = [name, value].map(|it| it.trim_matches([' ', '\t']).to_owned());
        if headers.insert(name, value).is_some() {
            return Err(Error::validation("A header is given twice"));
        }
    }
    Ok(headers)
}

fn variables(flags: &[String], scope: Option<Scope>) -> Result<BTreeMap<String, String>> {
    let variable = |flag: &String| {
        // A project gets only a reference to a secret, so that need not be set yet.
        let is_reference = scope == Some(Scope::Project)
            && *flag == variable_name(flag)
            && is_secret_name(flag)
            && !looks_secret(flag);
        let reference = is_reference.then(|| format!("${{{flag}}}"));
        let inherited = || Some((flag.clone(), std::env::var(flag).ok().or(reference)?));
        let given = flag.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
        // A flag that is not understood may be a secret without its name, so it is not repeated.
        let unusable = "`--env` takes NAME=VALUE, or the NAME of a variable that is set";
        given
            .or_else(inherited)
            .filter(|(name, _)| !name.is_empty())
            .ok_or_else(|| Error::validation(unusable))
    };
    flags.iter().map(variable).collect()
}
