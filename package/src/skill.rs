//! `SKILL.md`: one lenient reader, and the Agent Skills rules on top of it.

mod front_matter;

use std::path::{Path, PathBuf};

use amux_model::Result;
use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use crate::file::read_text;

/// The largest `SKILL.md` that is read.
pub const MAX_SKILL_BYTES: u64 = 4 << 20;
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;
const MAX_COMPATIBILITY_CHARS: usize = 500;

/// What can be read of a `SKILL.md`, however it was written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SkillFile {
    /// The name that it declares.
    pub name: Option<String>,
    /// The description that it declares.
    pub description: Option<String>,
    /// Its version, from `version` or `metadata.version`.
    pub version: Option<String>,
    /// The whole front matter.
    pub fields: Map<String, Value>,
    /// The Markdown under the front matter.
    pub body: String,
    /// What had to be mended or passed over to read it.
    pub problems: Vec<String>,
}

impl SkillFile {
    /// The `SKILL.md` of `folder`, in any letter case.
    pub fn find(folder: &Path) -> Option<PathBuf> {
        let names = fs_err::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
        // Capitals sort first, so the standard spelling wins.
        Some(folder.join(names.filter(|name| name.eq_ignore_ascii_case("SKILL.md")).min()?))
    }

    /// Reads the file at `path`. It fails only if that is no text file of a sane size.
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::parse(&read_text(path, MAX_SKILL_BYTES)?))
    }

    /// Reads `text`, recovering what it can.
    pub fn parse(text: &str) -> Self {
        let text = amux_model::decode(text.as_bytes()).replace("\r\n", "\n").replace('\r', "\n");
        let front_matter::Read { fields, body, problems } = front_matter::read(&text);
        let words = |value: Option<&Value>| {
            let words = match value? {
                Value::Number(number) => number.to_string(),
                other => other.as_str()?.trim().to_owned(),
            };
            Some(words).filter(|words| !words.is_empty())
        };
        Self {
            name: words(fields.get("name")),
            description: words(fields.get("description")),
            version: words(fields.get("version").or(fields.get("metadata").map(|m| &m["version"]))),
            body: body.to_owned(),
            fields,
            problems,
        }
    }

    /// How it breaks the Agent Skills specification, as the skill in a folder called `folder`.
    ///
    /// Extra keys are allowed: the specification's text does not forbid them, and agents add many.
    pub fn violations(&self, folder: &str) -> Vec<String> {
        let mut found = self.problems.clone();
        match &self.name {
            None => found.push("`name` is missing".to_owned()),
            Some(name) if !is_skill_name(name) => found.push(format!(
                "the name '{name}' is not 1 to {MAX_NAME_CHARS} lower-case letters and digits \
                 joined by single hyphens"
            )),
            Some(name) if !name.nfkc().eq(folder.nfkc()) => {
                found.push(format!("the name '{name}' differs from its folder's, '{folder}'"));
            }
            Some(_) => {}
        }
        if self.description.is_none() {
            found.push("`description` is missing".to_owned());
        }
        let limits =
            [("description", MAX_DESCRIPTION_CHARS), ("compatibility", MAX_COMPATIBILITY_CHARS)];
        for (key, most) in limits {
            let text = self.fields.get(key).and_then(Value::as_str).unwrap_or_default();
            if text.trim().chars().count() > most {
                found.push(format!("`{key}` is longer than {most} characters"));
            }
        }
        found
    }

    /// The text of this skill under another name. The front matter is written anew, as YAML that
    /// every agent can read.
    pub fn renamed(&self, name: &str) -> String {
        let rest = self.fields.iter().filter(|(key, _)| *key != "name");
        let lines = rest.map(|(key, value)| front_matter::line(key, value));
        let name = front_matter::line("name", &name.into());
        format!("---\n{name}{}---\n{}", lines.collect::<String>(), self.body)
    }
}

fn is_skill_name(name: &str) -> bool {
    let name: String = name.nfkc().collect();
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase())
    };
    name.chars().count() <= MAX_NAME_CHARS && name.split('-').all(is_word)
}
