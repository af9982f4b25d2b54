//! The flags that say how to start an MCP server.

use std::collections::BTreeMap;

use amux::InstallOptions;
use amux_model::secret::{is_secret_name, looks_secret};
use amux_model::{Error, Result, Scope};
use amux_package::launch::variable_name;

#[derive(clap::Args)]
pub struct ServerFlags {
    /// A value for an MCP server; a bare NAME takes it from the environment
    #[arg(long, short, value_name = "NAME=VALUE")]
    env: Vec<String>,
}

impl ServerFlags {
    /// `options` with what these flags say.
    pub fn added_to(&self, options: InstallOptions) -> Result<InstallOptions> {
        Ok(InstallOptions { env: variables(&self.env, options.scope)?, ..options })
    }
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
