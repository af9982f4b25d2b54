//! What counts as a secret, and text that may hold some.
//!
//! A value that the user gives amux is a [`Secret`] from the start, and [`Text`] remembers where it
//! went. Values that amux only finds in an agent's files have no such history, so [`redact`] judges
//! them by their name and their look. Both err towards secret.

use std::fmt::{self, Debug, Display};

use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

/// What is shown in the place of a secret.
pub const MASK: &str = "***";

/// A name that holds one of these anywhere is a secret's.
const NAME_PARTS: &[&str] = &[
    "ACCESS", "AUTH", "BEARER", "CERT", "CONN", "COOKIE", "CRED", "DSN", "JWT", "KEY", "LICEN",
    "LOGIN", "MNEMONIC", "PASS", "PHRASE", "PRIVATE", "PWD", "SALT", "SECRET", "SEED", "SESSION",
    "SIGN", "TOKEN", "WEBHOOK",
];
/// These are too short to look for inside words: `PAT` is in `PATH`.
const NAME_WORDS: &[&str] = &["CODE", "OTP", "PAT", "PIN", "PSK", "PW", "SAS", "SIG", "SK", "TOK"];
/// How well-known tokens begin.
const VALUE_PREFIXES: &[&str] = &[
    "-----BEGIN",
    "AIza",
    "AKIA",
    "Basic ",
    "Bearer ",
    "eyJ",
    "gho_",
    "ghp_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "hf_",
    "npm_",
    "pypi-",
    "rk_",
    "sk-",
    "sk_",
    "xapp-",
    "xox",
];
/// A run of letters and digits from this length on is taken for a random one.
const RANDOM_RUN: usize = 16;

/// A value that must stay out of output, receipts and shared files.
#[derive(Clone, Debug)]
pub struct Secret {
    /// The variable that it was given as.
    pub name: String,
    value: SecretString,
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.value.expose_secret() == other.value.expose_secret()
    }
}

impl Eq for Secret {}

/// One stretch of a [`Text`].
#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    /// The publisher, or amux, decides this.
    Published(String),
    /// The user gave this, as the variable `name`.
    Given { name: String, value: String },
    /// The user gave this, and it is a secret.
    Secret(Secret),
}

/// A server's argument, variable, header or address. It displays with its secrets masked.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Text(Vec<Part>);

impl Text {
    /// The user's `value` for the variable `name`. It is a secret if `is_marked` or if it seems one.
    pub fn given(name: &str, value: &str, is_marked: bool) -> Self {
        Self(vec![if is_marked || is_secret(name, value) {
            Part::Secret(Secret { name: name.to_owned(), value: value.into() })
        } else {
            Part::Given { name: name.to_owned(), value: value.to_owned() }
        }])
    }

    /// This with `more` at its end.
    #[must_use]
    pub fn join(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    /// The same text, in which all that the user gave is a secret.
    #[must_use]
    pub fn all_secret(self) -> Self {
        let parts = self.0.into_iter().map(|part| match part {
            Part::Given { name, value } => Part::Secret(Secret { name, value: value.into() }),
            other => other,
        });
        Self(parts.collect())
    }

    /// The text with its secrets, for the user's own settings.
    pub fn expose(&self) -> String {
        self.with_secrets_as(|secret| secret.value.expose_secret().to_owned())
    }

    /// The text with something else in the place of each secret.
    pub fn with_secrets_as(&self, stand_in: impl Fn(&Secret) -> String) -> String {
        let parts = self.0.iter().map(|part| match part {
            Part::Published(text) | Part::Given { value: text, .. } => text.clone(),
            Part::Secret(secret) => stand_in(secret),
        });
        parts.collect()
    }

    /// The publisher's parts, with `stand_in` for each of the user's.
    pub fn published(&self, stand_in: &str) -> String {
        let parts = self.0.iter().map(|part| match part {
            Part::Published(text) => text.replace(stand_in, "?"),
            _ => stand_in.to_owned(),
        });
        parts.collect()
    }

    /// Whether the user gave no part of it.
    pub fn is_published(&self) -> bool {
        self.0.iter().all(|part| matches!(part, Part::Published(_)))
    }

    /// The secrets in it.
    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        self.0.iter().filter_map(|part| match part {
            Part::Secret(secret) => Some(secret),
            _ => None,
        })
    }
}

impl From<String> for Text {
    fn from(published: String) -> Self {
        Self(vec![Part::Published(published)])
    }
}

impl From<&str> for Text {
    fn from(published: &str) -> Self {
        published.to_owned().into()
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_secrets_as(|_| MASK.to_owned()))
    }
}

impl Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Debug::fmt(&self.to_string(), f)
    }
}

/// Whether `value`, of the variable or option `name`, should be treated as a secret.
pub fn is_secret(name: &str, value: &str) -> bool {
    !is_harmless(value) && (is_secret_name(name) || looks_secret(value))
}

/// Whether a variable or an option of this name is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    NAME_PARTS.iter().any(|part| name.contains(part))
        || words.any(|word| NAME_WORDS.contains(&word))
}

/// Whether `value` looks like a token, or like an address or a connection string with one in it.
pub fn looks_secret(value: &str) -> bool {
    if value.contains("://") {
        return redact_address(value) != value || value.split('/').skip(3).any(looks_secret);
    }
    let is_random = |run: &str| {
        run.len() >= RANDOM_RUN
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_alphabetic())
    };
    let is_uuid = value.len() == 36 && value.chars().all(|c| c == '-' || c.is_ascii_hexdigit());
    let is_path = value.starts_with(['/', '~', '.']) || value.get(1..3) == Some(":\\");
    let has_secret_field = value.split([';', ',', '&', ' ']).any(|field| {
        field.split_once(['=', ':']).is_some_and(|(name, value)| {
            !name.contains(['/', '@']) && is_secret_name(name) && !is_harmless(value)
        })
    });
    is_uuid
        || has_secret_field
        || VALUE_PREFIXES.iter().any(|prefix| value.starts_with(prefix))
        || (!is_path && value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random))
}

/// A switch holds no secret whatever its name, and neither does a reference to a variable.
pub fn is_harmless(value: &str) -> bool {
    let value = value.strip_prefix("Bearer ").unwrap_or(value);
    let is_reference = ["${", "{"].iter().any(|start| {
        let name = value.strip_prefix(start).and_then(|rest| rest.strip_suffix('}'));
        let name = name.map(|name| name.trim_start_matches("env:"));
        name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
    });
    let switches = ["", "0", "1", "true", "false", "yes", "no", "on", "off"];
    is_reference || switches.iter().any(|switch| value.eq_ignore_ascii_case(switch))
}

/// What an address has before its `@`. On the web a token is as often the user as the password. In
/// any other address, a user alone is no secret.
pub fn login(address: &str) -> Option<&str> {
    let (scheme, rest) = address.split_once("://")?;
    let login = rest.split('/').next()?.rsplit_once('@')?.0;
    (scheme.to_ascii_lowercase().contains("http") || login.contains(':')).then_some(login)
}

/// `address` without its [`login`].
pub fn without_login(address: &str) -> String {
    match login(address) {
        Some(login) => address.replacen(&format!("://{login}@"), "://", 1),
        None => address.to_owned(),
    }
}

/// `address` with what `replace` makes of each name and value of its query that may be a secret.
pub fn map_query(address: &str, mut replace: impl FnMut(&str, &str) -> String) -> String {
    let (address, fragment) = address.split_at(address.find('#').unwrap_or(address.len()));
    let Some((start, query)) = address.split_once('?').filter(|_| address.contains("://")) else {
        return format!("{address}{fragment}");
    };
    let pairs = query.split('&').map(|pair| match pair.split_once('=') {
        Some((_, value)) if is_harmless(value) => pair.to_owned(),
        Some((name, value)) => format!("{name}={}", replace(name, value)),
        None if is_harmless(pair) => pair.to_owned(),
        None => replace("", pair),
    });
    format!("{start}?{}{fragment}", pairs.collect::<Vec<_>>().join("&"))
}

/// `address` as it may be shown or written down: without its login, and with its query masked.
/// Any other text comes back as it is.
pub fn redact_address(address: &str) -> String {
    map_query(&without_login(address), |_, _| MASK.to_owned())
}

/// A part of an agent's settings, found under the key `name`, as it may be shown.
pub fn redact(name: &str, value: &Value) -> Value {
    match value {
        Value::String(text) if text.contains("://") && !is_secret_name(name) => {
            let address = redact_address(text);
            let parts = address.split('/').enumerate();
            let parts = parts.map(|(n, part)| {
                if n > 2 && !part.contains('?') && looks_secret(part) { MASK } else { part }
            });
            parts.collect::<Vec<_>>().join("/").into()
        }
        Value::String(text) if is_secret(name, text) => MASK.into(),
        // In a command line, an option names the word that follows it.
        Value::Array(words) => {
            let options = std::iter::once(&Value::Null).chain(words);
            let options = options.map(|word| word.as_str().filter(|word| word.starts_with('-')));
            let redacted = options.zip(words).map(|(option, word)| {
                let is_option = word.as_str().is_some_and(|word| word.starts_with('-'));
                redact(option.filter(|_| !is_option).unwrap_or_default(), word)
            });
            redacted.collect()
        }
        Value::Object(members) => {
            let is_headers = name.to_ascii_lowercase().ends_with("headers");
            let name_of = |key| if is_headers { "AUTHORIZATION" } else { key };
            members.iter().map(|(key, value)| (key, redact(name_of(key), value))).collect()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_is_known_by_any_part_of_its_name_or_by_its_look() {
        for (name, value) in [
            ("OPENAIAPIKEYVALUE", "x"),
            ("db_pw", "x"),
            ("sessionId", "x"),
            ("GITHUB_PAT", "x"),
            ("A", "ghp_abc"),
            ("A", "4f9c2b7e1d0a48c3b5"),
            ("A", "123e4567-e89b-12d3-a456-426614174000"),
            ("A", "postgres://ada:x@host/db"),
            ("A", "https://host/path?k=x"),
            ("A", "https://hooks.host/services/4f9c2b7e1d0a48c3b5"),
            ("A", "Server=db;Password=x"),
        ] {
            assert!(is_secret(name, value), "{name}={value}");
        }
        for (name, value) in [
            ("PATH", "/home/ada/4f9c2b7e1d0a48c3b5"),
            ("USE_AUTH", "true"),
            ("REGION", "eu-west-1"),
            ("TOKEN", "${TOKEN}"),
            ("URL", "https://host/mcp?readonly=true"),
            ("", "@acme/keyboard@1.0.0"),
        ] {
            assert!(!is_secret(name, value), "{name}={value}");
        }
    }

    #[test]
    fn equal_values_of_other_variables_are_left_alone() {
        let text =
            Text::given("NAME", "ada", false).join(":").join(Text::given("PIN", "ada", false));
        assert_eq!(text.expose(), "ada:ada");
        assert_eq!(text.with_secrets_as(|secret| format!("${}", secret.name)), "ada:$PIN");
        assert_eq!(format!("{text} {text:?}"), "ada:*** \"ada:***\"");
    }

    #[test]
    fn an_address_loses_its_login_and_its_querys_values() {
        for (address, shown) in [
            ("git+HTTPS://ada:x@host/r#main", "git+HTTPS://host/r#main"),
            ("https://x@host/a?raw=true&t=x&x#b", "https://host/a?raw=true&t=***&***#b"),
            ("ssh://git@host/r", "ssh://git@host/r"),
            ("what? a@b", "what? a@b"),
        ] {
            assert_eq!(redact_address(address), shown);
        }
    }

    #[test]
    fn an_entry_is_redacted_by_position() {
        let entry = json!({
            "args": ["-y", "notes@1.0.0", "--token", "x", "--api-key=x", "--auth", "--dir", "x"],
            "env": {"REGION": "x", "APIKEY": "x"},
            "headers": {"X-Team": "x", "Authorization": "Bearer ${TOKEN}"},
            "url": "https://ada:x@host/4f9c2b7e1d0a48c3b5/mcp?k=x",
        });
        let shown = json!({
            "args": ["-y", "notes@1.0.0", "--token", "***", "***", "--auth", "--dir", "x"],
            "env": {"REGION": "x", "APIKEY": "***"},
            "headers": {"X-Team": "***", "Authorization": "Bearer ${TOKEN}"},
            "url": "https://host/***/mcp?k=***",
        });
        assert_eq!(redact("", &entry), shown);
    }
}
