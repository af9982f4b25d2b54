//! What to call a server in an agent's settings.

/// Words that tell one server from no other.
const FILLERS: &[&str] = &["mcp", "server", "www"];

/// A short name for the listing `id`, of lower-case letters, digits and hyphens.
///
/// Agents put it in front of each tool's name, where room is scarce. It keeps the publisher, so
/// that two people's `weather` servers do not take each other's place.
pub fn config_name(id: &str) -> String {
    let name = match id.split_once('/') {
        None => words(id).join("-"),
        Some((namespace, name)) => {
            let publisher = namespace.strip_prefix("io.github.");
            let publisher = publisher.or_else(|| Some(namespace.split_once('.')?.1));
            let (mut publisher, mut name) = (words(publisher.unwrap_or(namespace)), words(name));
            name.retain(|word| !FILLERS.contains(&word.as_str()));
            publisher.retain(|word| !FILLERS.contains(&word.as_str()));
            if (1..=name.len()).any(|count| name[..count].concat() == publisher.concat()) {
                publisher.clear();
            }
            [publisher, name].concat().join("-")
        }
    };
    if name.is_empty() { "server".to_owned() } else { name }
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_ascii_lowercase).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_keeps_the_publisher_once_and_drops_fillers() {
        for (id, name) in [
            ("io.github.upstash/context7", "upstash-context7"),
            ("io.github.ChromeDevTools/chrome-devtools-mcp", "chrome-devtools"),
            ("com.figma.mcp/mcp", "figma"),
            ("@acme/notes", "acme-notes"),
            ("our-server", "our-server"),
            ("--/..", "server"),
        ] {
            assert_eq!(super::config_name(id), name);
        }
    }
}
