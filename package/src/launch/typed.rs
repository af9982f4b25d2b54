//! The arguments and headers that the user copies from a server's readme.

use std::collections::BTreeMap;

use amux_model::secret::{Text, is_secret};

use super::inputs::variable_name;
use crate::variables::{references, referred_to};

/// The words that come before a credential in a header, and are no part of it.
const SCHEMES: [&str; 3] = ["Bearer", "Basic", "Token"];
/// After these comes a header, as for a local proxy of a remote server.
const HEADER_OPTIONS: [&str; 3] = ["-H", "--header", "--headers"];

/// `words` as a command line. One that looks like a secret, or whose option is called like one, is one.
pub(super) fn arguments(words: &[String]) -> Vec<Text> {
    let before = std::iter::once("").chain(words.iter().map(String::as_str));
    let texts = before.zip(words).map(|(before, word)| match word.split_once('=') {
        Some((option, value)) if is_option(option) => {
            Text::given("", &format!("{option}="), false).join(value_of(option, value))
        }
        _ if is_option(before) && !word.starts_with("--") => value_of(before, word),
        _ => value_of("", word),
    });
    texts.collect()
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn value_of(option: &str, value: &str) -> Text {
    let name = Some(variable_name(option)).filter(|name| name.len() > 1);
    let name = name.unwrap_or_else(|| "ARGUMENT".to_owned());
    let is_header = HEADER_OPTIONS.contains(&option) && value.contains(':');
    match split_reference(value) {
        Some((start, reference)) => Text::from(start).join(Text::given("", reference, false)),
        None => Text::given(&name, value, is_header || is_secret(option, value)),
    }
}

/// `value` as the words before a closing `${NAME}`, and that, if those only say what it is for.
fn split_reference(value: &str) -> Option<(&str, &str)> {
    let (reference, ..) = references(value).next()?;
    let start = value.strip_suffix(reference).filter(|_| referred_to(reference).is_some())?;
    let scheme = start.split_once(':').map_or(start, |(_, rest)| rest).trim();
    let is_label = !start.contains('/') && (scheme.is_empty() || is_scheme(scheme));
    is_label.then_some((start, reference))
}

fn is_scheme(word: &str) -> bool {
    SCHEMES.iter().any(|scheme| scheme.eq_ignore_ascii_case(word))
}

/// The headers for the server on `host`, whose values are all secrets.
///
/// A project gets a variable in the place of each. That is named after the host, so that no two
/// servers are sent one another's.
pub(super) fn headers(typed: &BTreeMap<String, String>, host: &str) -> BTreeMap<String, Text> {
    let header = |(name, value): (&String, &String)| {
        let (scheme, rest) = match value.split_once(' ') {
            Some((scheme, rest)) if is_scheme(scheme) => (format!("{scheme} "), rest.trim_start()),
            _ => (String::new(), value.as_str()),
        };
        let is_token = !scheme.is_empty() && name.eq_ignore_ascii_case("Authorization");
        let what = if is_token { "TOKEN" } else { name };
        let variable = variable_name(&format!("MCP {} {what}", host.trim_start_matches("mcp.")));
        let is_reference = referred_to(rest).is_some();
        let value = Text::given(if is_reference { "" } else { &variable }, rest, !is_reference);
        (name.clone(), Text::from(scheme).join(value))
    };
    typed.iter().map(header).collect()
}

/// Whether the user has given a token alone for a header that nearly always starts with `Bearer`.
pub(super) fn lacks_scheme(name: &str, value: &Text) -> bool {
    let whole = value.expose();
    name.eq_ignore_ascii_case("Authorization")
        && !value.is_published()
        && !(whole.is_empty() || whole.contains(' ') || referred_to(&whole).is_some())
}
