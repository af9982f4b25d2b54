use std::path::PathBuf;
use std::process::ExitCode;

use amux::{Subject, Validation};
use amux_model::{Error, Result, plain_line};
use serde_json::json;

use super::summary;
use crate::cli::{Context, output};

#[derive(clap::Args)]
pub struct Args {
    /// Its folder, or its manifest or SKILL.md
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let Validation { subject, verdict, warnings } = amux::validate(&self.path)?;
        summary::warn(&warnings, true);
        if self.strict && !warnings.is_empty() {
            let count = output::count(warnings.len(), "warning", "warnings");
            return Err(Error::validation(format!("{count}, and `--strict` allows none")));
        }
        let (name, body, value) = match &subject {
            Subject::Package(package) => {
                (&package.name, summary::lines(summary::components(package)), json!(package))
            }
            Subject::Marketplace { name, plugins } => {
                let value = json!({ "name": name, "plugins": plugins, "warnings": warnings });
                (name, format!("  plugins: {}", output::joined(plugins)), value)
            }
        };
        if context.json {
            output::json(&value)?;
        } else {
            output::print(format_args!("{} {verdict}\n{body}", plain_line(name)))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
