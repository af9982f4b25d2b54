//! Cuts text into words, the same way for rows and for queries.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

use crate::word_lists::{BRAND_WORDS, OWN_STEMS};

/// Anything longer is a hash or an encoding.
const MAX_WORD_BYTES: usize = 64;
/// Names that agree this far are the same for every practical purpose.
const MAX_KEY_BYTES: usize = 96;

/// How a word stands in its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A word as written, or two neighbouring characters of a script without spaces.
    Whole,
    /// A piece of the last whole word, as `pdf` is of `PDFKit` and `html2pdf`.
    Part,
    /// One character of a longer run in a script without spaces.
    Character,
}

/// Calls `each` with every word of `text`, in lower case and without accents.
pub(crate) fn words(text: &str, mut each: impl FnMut(&str, Role)) {
    let mut lower = String::new();
    for chunk in text.split(|c: char| c.is_ascii() && !is_word_character(c)) {
        let chunk = fold(chunk);
        let mut rest = chunk.as_ref();
        while let Some(start) = rest.find(char::is_alphanumeric) {
            rest = &rest[start..];
            let run;
            if rest.starts_with(is_unspaced) {
                (run, rest) = take_while(rest, is_unspaced);
                pairs(run, &mut each);
            } else {
                (run, rest) = take_word(rest);
                with_parts(run, &mut lower, &mut each);
            }
        }
    }
}

/// The form under which a word is indexed.
pub(crate) fn stem(word: &str) -> Cow<'_, str> {
    if let Some(own) = OWN_STEMS.iter().find(|start| word.starts_with(*start)) {
        return (*own).into();
    }
    let is_english = word.is_ascii() && !word.ends_with(|c: char| c.is_ascii_digit());
    if is_english { Stemmer::create(Algorithm::English).stem(word) } else { word.into() }
}

/// A name without case, accents, spaces or punctuation: `Code-Submit` gives `codesubmit`.
pub(crate) fn key(name: &str) -> String {
    let mut key = String::with_capacity(name.len().min(MAX_KEY_BYTES));
    for c in fold(name).chars().filter(|c| is_word_character(*c)) {
        if key.len() >= MAX_KEY_BYTES {
            break;
        }
        key.extend(c.to_lowercase());
    }
    key
}

/// Whether `c` is of a script that is written without spaces: Chinese, Japanese or Korean.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3005}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{20000}'..='\u{323af}')
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '+' || c == '#'
}

/// Drops accents and turns full-width and other variant forms into the plain ones.
fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || text.chars().all(|c| c.is_ascii() || is_unspaced(c)) {
        return text.into();
    }
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let mut folded = String::with_capacity(text.len());
    // The trade mark sign would turn into letters and join the word before it.
    for c in text.chars().filter(|c| *c != '™').nfkd().filter(|c| !is_accent(c)).nfc() {
        match c {
            'ß' => folded.push_str("ss"),
            'æ' | 'Æ' => folded.push_str("ae"),
            'œ' | 'Œ' => folded.push_str("oe"),
            'ø' | 'Ø' => folded.push('o'),
            'ł' | 'Ł' => folded.push('l'),
            'đ' | 'Đ' => folded.push('d'),
            'ı' => folded.push('i'),
            _ => folded.push(c),
        }
    }
    folded.into()
}

fn take_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}

/// A run of letters and digits, with the signs that end `c++` and `c#`.
fn take_word(text: &str) -> (&str, &str) {
    let (word, rest) = take_while(text, |c| c.is_alphanumeric() && !is_unspaced(c));
    let signs = ["++", "#"].into_iter().find(|signs| rest.starts_with(signs));
    text.split_at(word.len() + signs.map_or(0, str::len))
}

fn pairs(run: &str, each: &mut impl FnMut(&str, Role)) {
    let mut previous = None;
    for (start, c) in run.char_indices() {
        let end = start + c.len_utf8();
        if let Some(previous) = previous.replace(start) {
            each(&run[previous..end], Role::Whole);
        }
        let is_alone = end - start == run.len();
        each(&run[start..end], if is_alone { Role::Whole } else { Role::Character });
    }
}

fn with_parts(word: &str, lower: &mut String, each: &mut impl FnMut(&str, Role)) {
    if word.len() > MAX_WORD_BYTES {
        return;
    }
    lower.clear();
    if !word.is_ascii() {
        lower.extend(word.chars().flat_map(char::to_lowercase));
        return each(lower, Role::Whole);
    }
    lower.push_str(word);
    lower.make_ascii_lowercase();
    each(lower, Role::Whole);
    let bytes = word.as_bytes();
    let mut seams = (1..bytes.len()).filter(|at| is_seam(bytes, *at)).peekable();
    if seams.peek().is_none() || BRAND_WORDS.contains(lower.as_str()) {
        return;
    }
    let mut start = 0;
    for end in seams.chain([bytes.len()]) {
        if end - start > 1 && bytes[start].is_ascii_alphabetic() {
            each(&lower[start..end], Role::Part);
        }
        start = end;
    }
}

/// Whether a new part starts at `at`: `camel|Case`, `PDF|Kit`, `html|2|pdf`, but not `AP|Is`.
fn is_seam(word: &[u8], at: usize) -> bool {
    let (before, here) = (word[at - 1], word[at]);
    let starts_word = || word.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    before.is_ascii_alphabetic() != here.is_ascii_alphabetic()
        || here.is_ascii_uppercase()
            && (before.is_ascii_lowercase() || starts_word() && word[at + 1..] != *b"s")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str) -> String {
        let mut all = Vec::new();
        words(text, |word, role| {
            if role != Role::Character {
                all.push(word.to_owned());
            }
        });
        all.join(" ")
    }

    #[test]
    fn punctuation_separates_words() {
        assert_eq!(cut("@acme/multi-agent a'b \"x\" one+two"), "acme multi agent a b x one two");
        assert_eq!(cut("C++, C# and Notepad++"), "c++ c# and notepad++ notepad");
    }

    #[test]
    fn compounds_are_kept_whole_and_in_parts() {
        assert_eq!(cut("PDFKit html2pdf"), "pdfkit pdf kit html2pdf html pdf");
        assert_eq!(cut("APIs JavaScript k8s"), "apis javascript k8s");
    }

    #[test]
    fn accents_and_widths_are_folded() {
        assert_eq!(cut("Résumé re\u{301}sume\u{301} Straße ＰＤＦ"), "resume resume strasse pdf");
        assert_eq!(key("Café_Crème 2"), "cafecreme2");
    }

    #[test]
    fn scripts_without_spaces_become_pairs() {
        assert_eq!(cut("解析pdf，公众号 图"), "解析 pdf 公众 众号 图");
        assert_eq!(cut("ﾃﾞｰﾀ"), "デー ータ");
    }
}
