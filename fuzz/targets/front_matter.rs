//! SKILL.md: line endings change nothing, and a renamed skill keeps all else.
#![no_main]

use amux_package::SkillFile;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let skill = SkillFile::parse(text);
    skill.violations("folder");
    if !text.contains('\r') {
        let windows = SkillFile::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!((&windows.fields, &windows.body), (&skill.fields, &skill.body));
    }

    let renamed = SkillFile::parse(&skill.renamed("other"));
    assert_eq!(renamed.name.as_deref(), Some("other"));
    assert_eq!(renamed.body, skill.body);
    assert!(skill.description.is_none() || renamed.description == skill.description);
    // The fields that are always text may gain quotes, or lose capitals.
    let is_text = |key: &str| ["name", "description", "version"].contains(&&*key.to_lowercase());
    for (key, value) in skill.fields.iter().filter(|(key, _)| !is_text(key)) {
        assert_eq!(renamed.fields.get(key), Some(value));
    }
});
