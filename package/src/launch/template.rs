//! The `{variables}` in a publisher's text, and text that must not be taken at its word.

/// A stretch of a template.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Variable(&'a str),
}

/// Publishers write `${NAME}` as well as `{name}`. Other braces, as in JSON, are text.
pub(super) fn pieces(template: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut done = 0;
    for (open, _) in template.match_indices('{') {
        let rest = &template[open + 1..];
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
        let Some((name, after)) = length.map(|length| rest.split_at(length)) else { break };
        if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && after.starts_with('}')
        {
            let text = &template[done..open];
            pieces.push(Piece::Text(text.strip_suffix('$').unwrap_or(text)));
            pieces.push(Piece::Variable(name));
            done = open + name.len() + 2;
        }
    }
    pieces.push(Piece::Text(&template[done..]));
    pieces
}

/// Whether some agent would put a variable, a file or a command's output in the place of `text`.
pub(super) fn agents_expand(text: &str) -> bool {
    let starts_name = |c: char| c.is_ascii_alphabetic() || "{(_".contains(c);
    text.trim_start().starts_with('!')
        || text.contains("{env:")
        || text.contains("{file:")
        || text.split('$').skip(1).any(|after| after.starts_with(starts_name))
}

/// Whether a "fixed" value only shows where the user's own belongs.
pub(super) fn is_example(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let bracketed = lower.split_once('<').is_some_and(|(_, rest)| rest.ends_with('>'));
    bracketed
        || ["your_", "your-", "yourname", "/path/to/"].iter().any(|sign| lower.contains(sign))
        || lower.starts_with("${input:")
}

/// Whether `text` reads as `SOME_VARIABLE`. Pi and omp look such a value up in the environment.
pub(super) fn is_variable_name(text: &str) -> bool {
    text.contains('_')
        && text.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}
