//! A server's whole command line, pasted from its readme after `--`.

use amux_model::{Error, Result};

/// The id of the package that `words` start, and its own arguments. Other words are just arguments.
pub fn package(words: &[String]) -> Result<Option<(String, &[String])>> {
    let Some((runner, rest)) = words.split_first() else { return Ok(None) };
    let prefix = match runner.as_str() {
        "npx" | "bunx" => "npx",
        "uvx" => "pypi",
        "docker" if rest.first().is_some_and(|word| word == "run") => {
            let how = "For an image, write `amux install oci:IMAGE`, with `--env` for each `-e`";
            return Err(Error::validation(how));
        }
        _ => return Ok(None),
    };
    let skipped = rest.iter().take_while(|word| ["-y", "--yes"].contains(&word.as_str())).count();
    match &rest[skipped..] {
        [name, arguments @ ..] if !name.starts_with('-') => {
            Ok(Some((format!("{prefix}:{}", name.replace("==", "@")), arguments)))
        }
        _ => Err(Error::validation(format!(
            "amux passes no options to {runner}. Write `amux install {prefix}:PACKAGE -- ARGUMENTS`"
        ))),
    }
}
