//! Splits Markdown from its YAML front matter, and recovers the fields of YAML that is broken.

use serde_json::{Map, Value};

const MAX_BYTES: usize = 64 << 10;
/// Aliases of aliases can make a few lines fill the memory.
const MAX_ALIASED_VALUES: usize = 200;
/// Fields that are text even where YAML would read a number, a truth value or a list.
const TEXT_FIELDS: [&str; 3] = ["name", "description", "version"];

pub(super) struct Read<'a> {
    pub fields: Map<String, Value>,
    pub body: &'a str,
    pub problems: Vec<String>,
}

pub(super) fn read(text: &str) -> Read<'_> {
    let mut problems = Vec::new();
    let (yaml, body) = split(text, &mut problems);
    // The opening fence counts as a line, so that errors give the file's own line numbers.
    let numbered = format!("\n{yaml}");
    let mut fields = parse(&numbered).map_or_else(
        |error| {
            let error = error.without_snippet().to_string();
            let cause = error.lines().next().unwrap_or_default();
            problems.push(format!("its front matter is not valid YAML ({cause})"));
            entries(yaml).into_iter().map(|entry| (entry.key.to_owned(), entry.value())).collect()
        },
        Option::unwrap_or_default,
    );
    for entry in entries(yaml) {
        let key = entry.key.to_ascii_lowercase();
        if !TEXT_FIELDS.contains(&key.as_str()) {
            continue;
        }
        if key != entry.key && !fields.contains_key(&key) {
            problems.push(format!("`{}` should be written `{key}`", entry.key));
            let value = fields.shift_remove(entry.key).unwrap_or_default();
            fields.insert(key.clone(), value);
        }
        if let Some(value) = fields.get_mut(&key).filter(|v| !v.is_string() && !v.is_null()) {
            *value = entry.as_written().into();
        }
    }
    Read { fields, body, problems }
}

fn parse(yaml: &str) -> Result<Option<Map<String, Value>>, serde_saphyr::Error> {
    let limits = serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_VALUES };
    serde_saphyr::from_str_with_options(yaml, serde_saphyr::options! { alias_limits: limits })
}

/// One line of front matter. JSON is YAML, and leaves no doubt about quoting.
pub(super) fn line(key: &str, value: &Value) -> String {
    let key = if is_key(key) { key.to_owned() } else { Value::from(key).to_string() };
    // These few may stand bare in a JSON string, but not in a YAML one.
    let escaped = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    format!("{key}: {value}\n").chars().map(escaped).collect()
}

/// The front matter and the body.
fn split<'a>(text: &'a str, problems: &mut Vec<String>) -> (&'a str, &'a str) {
    let mut end = 0;
    let mut fences = text.split_inclusive('\n').filter_map(|line| {
        end += line.len();
        (line.trim_end() == "---").then_some((end - line.len(), end))
    });
    let starts_with_field =
        |yaml: &str| entries(yaml).iter().any(|entry| TEXT_FIELDS[..2].contains(&entry.key));
    let (yaml, body) = match (fences.next(), fences.next()) {
        (Some((before, start)), close) if text[..before].trim().is_empty() => {
            if let Some((stop, after)) = close {
                (&text[start..stop], &text[after..])
            } else {
                problems.push("its front matter has no closing `---`".to_owned());
                text[start..].split_once("\n\n").unwrap_or((&text[start..], ""))
            }
        }
        (Some((_, start)), Some((stop, after))) if starts_with_field(&text[start..stop]) => {
            problems.push("text comes before its front matter".to_owned());
            (&text[start..stop], &text[after..])
        }
        (first, _) => {
            let (head, body) = match first {
                Some((stop, after)) => (&text[..stop], &text[after..]),
                None => text.split_once("\n\n").unwrap_or((text, "")),
            };
            if starts_with_field(head.lines().next().unwrap_or_default()) {
                problems.push("its front matter has no opening `---`".to_owned());
                (head, body)
            } else {
                problems.push("it has no front matter".to_owned());
                ("", text)
            }
        }
    };
    if yaml.len() > MAX_BYTES {
        problems.push(format!("its front matter is larger than {} KiB", MAX_BYTES >> 10));
        return ("", body);
    }
    (yaml, body)
}

/// A top-level key, with everything up to the next one.
struct Entry<'a> {
    key: &'a str,
    rest: String,
}

fn entries(yaml: &str) -> Vec<Entry<'_>> {
    let mut entries = Vec::<Entry>::new();
    for line in yaml.split_inclusive('\n') {
        match (line.split_once(':'), entries.last_mut()) {
            (Some((key, rest)), _) if is_key(key.trim_end()) && !rest.starts_with("//") => {
                entries.push(Entry { key: key.trim_end(), rest: rest.to_owned() });
            }
            (_, Some(entry)) if !line.starts_with('#') => entry.rest.push_str(line),
            _ => {}
        }
    }
    entries
}

fn is_key(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

impl Entry<'_> {
    /// The value as YAML if it is that by itself, and as written otherwise.
    fn value(&self) -> Value {
        let alone = parse(&format!("key: {}", self.rest));
        let value =
            alone.ok().flatten().filter(|alone| alone.len() == 1).and_then(|mut a| a.remove("key"));
        value.unwrap_or_else(|| self.as_written().into())
    }

    fn as_written(&self) -> String {
        let mut words = self.rest.split_whitespace().peekable();
        words.next_if(|word| matches!(*word, "|" | "|-" | ">" | ">-"));
        let text = words.collect::<Vec<_>>().join(" ");
        let unquoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
        unquoted('"').or(unquoted('\'')).unwrap_or(&text).to_owned()
    }
}
