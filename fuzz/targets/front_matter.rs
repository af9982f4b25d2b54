//! SKILL.md: line endings change nothing, and a renamed skill keeps all else.
#![no_main]

use amux_package::SkillFile;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut skill = SkillFile::parse(text);
    skill.violations("folder");
    if !text.contains('\r') {
        let windows = SkillFile::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!((&windows.fields, &windows.body), (&skill.fields, &skill.body));
    }

    let renamed = SkillFile::parse(&skill.renamed("other"));
    skill.fields.insert("name".to_owned(), "other".into());
    assert_eq!((renamed.fields, renamed.body), (skill.fields, skill.body));
});
