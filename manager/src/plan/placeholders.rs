//! Writes out the placeholders in skills' texts, which only Claude Code would fill in.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use amux_model::{Result, Warning, WarningKind};
use amux_package::{MAX_SKILL_BYTES, Package, ROOT, expand, read_text, with_standard_placeholders};
use regex::{Captures, Regex};

use crate::files;
use crate::state::Places;

const SKILL_FOLDER: &str = "${CLAUDE_SKILL_DIR}";
/// The shell's short spelling of a plugin's folders.
static UNBRACED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(CLAUDE_PLUGIN_(?:ROOT|DATA))/").expect("it is valid"));
/// A path in the plugin: the folder of a skill that it may begin with, and the rest.
static IN_PLUGIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{PLUGIN_ROOT\}(/skills/[\w.-]+)?((?:/[\w.-]*\w)*)").expect("it is valid")
});

/// Writes out the folders of `package` in the Markdown files of its skills.
pub(super) fn expand_in_package(package: &Package, places: &Places) -> Result<()> {
    for skill in &package.skills {
        let home = places.root.join(&skill.path);
        rewrite(&package.root.join(&skill.path), |text| {
            let text = text.replace(SKILL_FOLDER, home.to_string_lossy().trim_end_matches('/'));
            expand(&standard_spelling(&text), &places.root, &places.data)
        })?;
    }
    Ok(())
}

/// Does the same for the skill in `folder`, which goes to `home` without its plugin. The warning
/// names the plugin's files that it refers to and does not have.
pub(super) fn expand_in_skill(folder: &Path, home: &Path) -> Result<Option<Warning>> {
    let own = [folder, home].map(|it| format!("/skills/{}", files::name_of(it)));
    let mut missing = BTreeSet::new();
    rewrite(folder, |text| {
        let own_folder = format!("{}/", home.display());
        let standard = standard_spelling(&text.replace(&format!("{SKILL_FOLDER}/"), &own_folder));
        let expanded = IN_PLUGIN.replace_all(&standard, |found: &Captures| {
            let rest = &found[2];
            let is_own = match found.get(1) {
                Some(skill) => own.iter().any(|it| it == skill.as_str()),
                None => !rest.is_empty() && folder.join(&rest[1..]).exists(),
            };
            if is_own {
                return format!("{}{rest}", home.display());
            }
            missing.extend(
                found[0].strip_prefix(ROOT).and_then(|it| it.strip_prefix('/')).map(str::to_owned),
            );
            found[0].replace(ROOT, "${CLAUDE_PLUGIN_ROOT}")
        });
        // A skill that is about placeholders keeps its own spelling of them.
        let is_changed = expanded.contains(&*home.to_string_lossy());
        if is_changed { expanded.into_owned() } else { text.to_owned() }
    })?;
    let names = Vec::from_iter(missing).join(", ");
    Ok((!names.is_empty()).then(|| {
        WarningKind::NotLoaded.says(format!(
            "It refers to files of its plugin, which are missing unless you add that whole: {names}"
        ))
    }))
}

fn standard_spelling(text: &str) -> String {
    with_standard_placeholders(&UNBRACED.replace_all(text, "$${$1}/"))
}

fn rewrite(folder: &Path, mut change: impl FnMut(&str) -> String) -> Result<()> {
    let is_markdown = |file: &&std::path::PathBuf| file.extension().is_some_and(|end| end == "md");
    for file in files::contents(folder).iter().filter(is_markdown).map(|it| folder.join(it)) {
        let text = read_text(&file, MAX_SKILL_BYTES).unwrap_or_default();
        let changed = if text.contains('$') { change(&text) } else { continue };
        if changed != text {
            // The file may be read-only.
            files::clear(&file)?;
            fs_err::write(file, changed)?;
        }
    }
    Ok(())
}
