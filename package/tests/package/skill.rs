use amux_package::SkillFile;
use proptest::prelude::*;

const CLEAN: &str = "---\nname: tidy\ndescription: Cleans up.\n---\n# Tidy\n";

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean = SkillFile::parse(CLEAN);
    assert_eq!((clean.name.as_deref(), clean.body.as_str()), (Some("tidy"), "# Tidy\n"));
    assert_eq!(clean.violations("tidy"), [""; 0]);
    for saved in [format!("\u{feff}{CLEAN}"), CLEAN.replace('\n', "\r\n"), format!("\n{CLEAN}")] {
        assert_eq!(SkillFile::parse(&saved), clean);
    }
}

#[test]
fn broken_front_matter_is_recovered_with_a_warning() {
    for (text, description) in [
        ("---\nname: a\ndescription: Clean up. Flags: --all\n---\n", "Clean up. Flags: --all"),
        ("---\nname: a\ndescription: \"Say \"hi\" twice\"\n---\n", "Say \"hi\" twice"),
        ("---\nname: a\ndescription: |\n  Kept\nhint: [x] [y]\n---\n", "Kept"),
        ("<!-- licence -->\n---\nname: a\ndescription: Late\n---\n", "Late"),
        ("---\nname: a\ndescription: Open\n\n# Body", "Open"),
        ("name: a\ndescription: Bare\n---\n", "Bare"),
        ("---\nName: a\nDescription: Loud\n---\n", "Loud"),
    ] {
        let skill = SkillFile::parse(text);
        assert_eq!(skill.name.as_deref(), Some("a"), "{text}");
        assert_eq!(skill.description.as_deref(), Some(description));
        assert!(!skill.problems.is_empty(), "{text}");
    }
}

#[test]
fn fences_are_whole_lines_and_text_stays_text() {
    let skill = SkillFile::parse("---\nname: 2048\nversion: 1.10\ndescription: a --- b\n---\n");
    assert_eq!(skill.name.as_deref(), Some("2048"));
    assert_eq!(skill.version.as_deref(), Some("1.10"));
    assert_eq!(skill.description.as_deref(), Some("a --- b"));
}

#[test]
fn the_strict_rules_count_characters_and_allow_any_script() {
    let violations = |name: &str, description: &str| {
        SkillFile::parse(&format!("---\nname: {name}\ndescription: {description}\nmodel: x\n---\n"))
            .violations(name)
    };
    assert_eq!(violations("公众号", &"字".repeat(1024)), [""; 0]);
    assert_eq!(violations("a", &"x".repeat(1025)).len(), 1);
    for name in ["Tidy", "a--b", "a-", "a.b", &"a".repeat(65)] {
        assert_eq!(violations(name, "x").len(), 1, "{name}");
    }
    assert!(SkillFile::parse(CLEAN).violations("other")[0].contains("differs"));
}

proptest! {
    #![proptest_config(crate::seeded(1))]

    #[test]
    fn renaming_keeps_all_else(description in "[a-z字\u{7f}\u{85}:#'\"\\[{&*|> -]{1,30}") {
        let text = format!("---\nname: a\ndescription: {description}\n---\nBody");
        let skill = SkillFile::parse(&text);
        let renamed = SkillFile::parse(&skill.renamed("b"));
        prop_assert_eq!(renamed.name.as_deref(), Some("b"));
        prop_assert_eq!(renamed.description, skill.description);
        prop_assert_eq!(renamed.body, "Body");
        prop_assert!(renamed.problems.is_empty());
    }
}
