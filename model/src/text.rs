//! Makes a stranger's text safe to show in a terminal or a log.

/// Control characters drive terminals, and direction overrides disguise what a line says.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` without control characters, but with its line breaks and tabs.
pub fn plain_text(text: &str) -> String {
    text.chars().filter(|c| matches!(c, '\n' | '\t') || !is_unprintable(*c)).collect()
}

/// `text` on one line, without control characters.
pub fn plain_line(text: &str) -> String {
    plain_text(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_dropped() {
        assert_eq!(plain_text("a\u{1b}[2J\r\nb\u{9b}\u{202e}"), "a[2J\nb");
        assert_eq!(plain_line(" a\u{7}\n\tb "), "a b");
    }
}
