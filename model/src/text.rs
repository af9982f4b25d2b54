//! Turns bytes into text, and makes a stranger's text safe to show in a terminal or a log.

use std::borrow::Cow;

/// `bytes` as text: UTF-8, or what their byte-order mark says. Malformed bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    try_decode(bytes).unwrap_or_else(|lossy| lossy)
}

/// Like [`decode`], but the text is the error if any bytes were malformed.
pub fn try_decode(bytes: &[u8]) -> Result<Cow<'_, str>, Cow<'_, str>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed { Err(text) } else { Ok(text) }
}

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

/// `word` as a POSIX shell needs it written.
pub fn quoted(word: &str) -> String {
    // No program can be given a NUL, so such a word is only ever shown.
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_picks_the_encoding_and_is_dropped() {
        for bytes in [&b"h\xc3\xa9"[..], b"\xef\xbb\xbfh\xc3\xa9", b"\xff\xfeh\0\xe9\0"] {
            assert_eq!(try_decode(bytes), Ok("hé".into()));
        }
        assert_eq!(try_decode(b"h\xe9"), Err("h\u{fffd}".into()));
    }

    #[test]
    fn control_characters_are_dropped() {
        assert_eq!(plain_text("a\u{1b}[2J\r\nb\u{9b}\u{202e}"), "a[2J\nb");
        assert_eq!(plain_line(" a\u{7}\n\tb "), "a b");
    }
}
