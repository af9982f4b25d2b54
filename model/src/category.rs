//! The six common categories, and how registries' own labels map onto them.

crate::named_enum! {
    /// What a plugin is for.
    pub enum Category ("category", ValidationError) {
        /// Code generation, refactoring and analysis.
        Coding = "coding",
        /// Chat, messaging and notifications.
        Communication = "communication",
        /// CI, deployment and workflows.
        Automation = "automation",
        /// Databases, APIs and data transformation.
        Data = "data",
        /// Test generation, coverage and assertions.
        Testing = "testing",
        /// Vulnerability scanning and secrets.
        Security = "security",
    }
}

/// The narrow categories come first, so that "security-testing-tools" is not filed under coding.
const WORDS: &[(Category, &str)] = &[
    (Category::Security, "security secrets passwords vulnerability auth authentication"),
    (Category::Testing, "testing test tests qa coverage e2e"),
    (
        Category::Communication,
        "communication channel channels chat messaging email notifications social slack \
         telegram discord",
    ),
    (
        Category::Data,
        "data database databases sql analytics storage search research knowledge memory \
         notebooks visualization",
    ),
    (
        Category::Automation,
        "automation workflow workflows devops deployment ci cloud browser monitoring \
         productivity scheduling",
    ),
    (
        Category::Coding,
        "coding code developer development programming git github linters formatters \
         debuggers snippets lsp refactoring frontend",
    ),
];

impl Category {
    /// The common category that a registry's own label or keyword belongs to.
    pub fn of_label(label: &str) -> Option<Self> {
        if let Some(common) = Self::ALL.iter().find(|common| common.as_str() == label) {
            return Some(*common);
        }
        let label = label.to_ascii_lowercase();
        let mentions = |word| label.split(|c: char| !c.is_alphanumeric()).any(|part| part == word);
        WORDS.iter().find(|(_, words)| words.split(' ').any(mentions)).map(|(found, _)| *found)
    }
}

#[cfg(test)]
mod tests {
    use super::Category;

    #[test]
    fn registry_labels_map_onto_the_six() {
        assert_eq!(Category::of_label("Research&Data"), Some(Category::Data));
        assert_eq!(Category::of_label("developer-tools"), Some(Category::Coding));
        assert_eq!(Category::of_label("Security testing"), Some(Category::Security));
        assert_eq!(Category::of_label("Themes"), None);
    }

    #[test]
    fn each_of_the_six_maps_onto_itself() {
        for category in Category::ALL {
            assert_eq!(Category::of_label(category.as_str()), Some(*category));
        }
    }
}
