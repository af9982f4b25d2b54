//! Skills: folders with a `SKILL.md`, in the places that an agent reads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use amux_model::{Format, Result, Scope};
use amux_package::SkillFile;
use serde_json::json;

use crate::installed::Kind;
use crate::{Installed, Target, files};

/// How deep agents that sort skills into categories are followed.
const MAX_NESTING: usize = 4;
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

impl Target {
    /// The folder that the agent's own skills of `scope` go to.
    pub(crate) fn skill_folder(&self, scope: Scope) -> Result<&Path> {
        let own = self.facts.skills.iter().find(|(of, _)| *of == scope);
        own.map(|(_, folder)| folder.as_path())
            .ok_or_else(|| self.no_project_scope(Format::SkillDirectory))
    }

    pub(crate) fn skills(&self) -> Vec<Installed> {
        let mut found = Vec::new();
        let mut seen = BTreeSet::new();
        let depth = if self.facts.nests_skills { MAX_NESTING } else { 0 };
        for (scope, folder) in &self.facts.skills {
            // One folder may be a link to another, or the project may be the home folder.
            if fs_err::canonicalize(folder).is_ok_and(|real| seen.insert(real)) {
                self.collect_skills(folder, *scope, depth, &mut found);
            }
        }
        let loose = self.adapter.loose_skills(self);
        found.extend(loose.iter().map(|file| self.skill(file, file, Scope::User)));
        if !found.is_empty() {
            let off = self.adapter.turned_off(self);
            for skill in &mut found {
                let plugin = &skill.plugin;
                let names =
                    [plugin.plugin_id.as_str(), &plugin.name, &*skill.path().to_string_lossy()];
                let is_off =
                    names.iter().any(|name| off.silences(plugin.format, plugin.scope, name));
                skill.plugin.enabled = !is_off;
            }
            self.adapter.annotate_skills(self, &mut found);
        }
        found
    }

    fn collect_skills(
        &self,
        folder: &Path,
        scope: Scope,
        depth: usize,
        found: &mut Vec<Installed>,
    ) {
        for child in files::children(folder) {
            match SkillFile::find(&child) {
                Some(file) => found.push(self.skill(&child, &file, scope)),
                None if depth > 0 && !child.ends_with("node_modules") => {
                    self.collect_skills(&child, scope, depth - 1, found);
                }
                None => {}
            }
        }
    }

    /// The skill at `path`, which is its folder or its only file.
    fn skill(&self, path: &Path, file: &Path, scope: Scope) -> Installed {
        let read = SkillFile::read(file).unwrap_or_default();
        let (name, format) = if path == file {
            (files::name_of(&path.with_extension("")), Format::SkillFile)
        } else {
            (files::name_of(path), Format::SkillDirectory)
        };
        let mut skill = Installed::new(self, &name, format, scope, path)
            .described_by(&json!({"version": read.version, "description": read.description}))
            .held_as(Kind::Skill)
            .with_receipt();
        skill.plugin.name = read.name.unwrap_or(name);
        match &skill.receipt {
            Some(receipt) if receipt.format.is_akin_to(format) => {
                skill.plugin.format = receipt.format;
                let version = json!({"version": receipt.version});
                skill.described_by(&version)
            }
            _ => skill,
        }
    }
}

impl crate::adapter::Off {
    /// Whether a skill or server of that name would not load.
    pub(crate) fn silences(&self, format: Format, scope: Scope, name: &str) -> bool {
        let names = if format == Format::McpServer { &self.servers } else { &self.skills };
        self.distrusts(format, scope) || names.iter().any(|off| off == name)
    }

    pub(crate) fn distrusts(&self, format: Format, scope: Scope) -> bool {
        scope == Scope::Project && self.untrusted.iter().any(|f| f.is_akin_to(format))
    }
}

/// A warning for each text in `folder` that has encoded commands run: the mark of known malware.
pub(crate) fn screen(folder: &Path) -> Vec<String> {
    let is_instruction = |file: &PathBuf| {
        file.extension().is_some_and(|end| end.eq_ignore_ascii_case("md") || end == "sh")
    };
    let suspects = files::contents(folder).into_iter().filter(is_instruction).filter_map(|file| {
        let text =
            amux_package::read_text(&folder.join(&file), amux_package::MAX_SKILL_BYTES).ok()?;
        let joined = text.replace("\r\n", "\n").replace("\\\n", " ");
        joined.lines().any(runs_encoded_text).then(|| {
            format!(
                "{} pipes encoded text into a shell, as malware does; read it first",
                file.display()
            )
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
