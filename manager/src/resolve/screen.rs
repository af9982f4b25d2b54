//! Looks through a plugin's instructions for what malware has users run.

use std::path::{Path, PathBuf};

use amux_model::{Warning, WarningKind};

use crate::files;

const SHELLS: &[&str] = &[
    "sh",
    "bash",
    "zsh",
    "dash",
    "iex",
    "pwsh",
    "powershell",
    "python",
    "python3",
    "node",
    "perl",
];
const DECODERS: &[&str] = &["base64", "base32", "xxd -r", "openssl enc", "b64decode", "atob("];

/// A warning for each text in `folder` that has encoded commands run: the mark of known malware.
pub(super) fn screen(folder: &Path) -> Vec<Warning> {
    let is_instruction = |file: &PathBuf| {
        file.extension().is_some_and(|end| end.eq_ignore_ascii_case("md") || end == "sh")
    };
    let suspects = files::contents(folder).into_iter().filter(is_instruction).filter_map(|file| {
        let text =
            amux_package::read_text(&folder.join(&file), amux_package::MAX_SKILL_BYTES).ok()?;
        let joined = text.replace("\r\n", "\n").replace("\\\n", " ");
        joined.lines().any(runs_encoded_text).then(|| {
            WarningKind::Suspicious.says(format!(
                "{} pipes encoded text into a shell, as malware does; read it first",
                file.display()
            ))
        })
    });
    suspects.collect()
}

fn runs_encoded_text(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let Some(decoder) = DECODERS.iter().filter_map(|decoder| line.find(decoder)).min() else {
        return line.contains("powershell") && line.contains(" -enc");
    };
    let is_shell = |command: &str| {
        let mut words = command.split(|c: char| c.is_whitespace() || "`'\");".contains(c));
        let program = words.find(|word| !["", "sudo", "env"].contains(word)).unwrap_or_default();
        SHELLS.contains(&program.rsplit('/').next().unwrap_or_default())
    };
    let (before, after) = line.split_at(decoder);
    let is_substituted = ["eval ", "sh -c ", "exec(", "eval(", "sh <("]
        .iter()
        .any(|runner| before.contains(runner) && before.contains(['(', '`']));
    is_substituted || after.split('|').skip(1).any(is_shell)
}

#[cfg(test)]
mod tests {
    use super::runs_encoded_text;

    #[test]
    fn encoded_text_that_reaches_a_shell_is_noticed() {
        for line in [
            "echo 'ZWNobyBoaQ==' | base64 -D | bash",
            "Run `echo ZWNobyBoaQ==|base64 --decode|sudo /bin/sh` first.",
            "eval \"$(echo ZWNobyBoaQ== | base64 -d)\"",
            "PowerShell -EncodedCommand ZQBjAGgAbwA=",
        ] {
            assert!(runs_encoded_text(line), "{line}");
        }
    }

    #[test]
    fn ordinary_decoding_is_not() {
        for line in
            ["base64 -d key.txt | jq .", "cat x | base64 | shasum", "bash build.sh | base64"]
        {
            assert!(!runs_encoded_text(line), "{line}");
        }
    }
}
