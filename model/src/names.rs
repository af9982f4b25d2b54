//! Names that people type: any letter case is accepted, and a near miss gets a suggestion.

/// The candidate that `typed` was most likely meant to be, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.chars().take(64).flat_map(char::to_lowercase).collect();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, candidate), candidate))
        // In a name as short as `npm`, one slip leaves little likeness.
        .filter(|(likeness, it)| *likeness > 0.8 || strsim::osa_distance(&typed, it) == 1)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// The message for a `what` called `typed` that is none of `known`.
pub fn unknown_name(what: &str, typed: &str, known: &[&str]) -> String {
    match nearest(typed, known.iter().copied()) {
        Some(meant) => format!("Unknown {what} '{typed}'; did you mean '{meant}'?"),
        None if known.is_empty() => format!("Unknown {what} '{typed}'"),
        None => format!("Unknown {what} '{typed}'; expected one of: {}", known.join(", ")),
    }
}

/// Declares an enum of public names, with its parsing, printing, JSON and OpenAPI schema.
///
/// The calling crate depends on `serde` and `utoipa`.
#[macro_export]
macro_rules! named_enum {
    (
        $(#[$meta:meta])*
        pub enum $type:ident ($what:literal, $code:ident) {
            $($(#[$variant_meta:meta])* $variant:ident = $name:tt,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, utoipa::ToSchema,
        )]
        pub enum $type {
            $($(#[$variant_meta])* #[serde(rename = $name)] $variant,)+
        }

        impl $type {
            /// Every value, in its documented order.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];
            /// Every value's name, in the same order.
            pub const NAMES: &'static [&'static str] = &[$($name),+];

            /// The public name.
            pub fn as_str(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(typed: &str) -> $crate::Result<Self> {
                let is_typed = |value: &Self| value.as_str().eq_ignore_ascii_case(typed.trim());
                Self::ALL.iter().copied().find(is_typed).ok_or_else(|| {
                    let message = $crate::unknown_name($what, typed, Self::NAMES);
                    $crate::Error::new($crate::ErrorCode::$code, message)
                })
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(
                from: D,
            ) -> std::result::Result<Self, D::Error> {
                struct Name;

                impl serde::de::Visitor<'_> for Name {
                    type Value = $type;

                    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                        write!(f, "the name of the {}", $what)
                    }

                    fn visit_str<E: serde::de::Error>(
                        self,
                        typed: &str,
                    ) -> std::result::Result<$type, E> {
                        typed.parse().map_err(E::custom)
                    }
                }

                from.deserialize_str(Name)
            }
        }
    };
}

#[cfg(test)]
mod tests {
    use crate::{Agent, ErrorCode, Format};

    #[test]
    fn names_parse_in_any_letter_case() {
        assert_eq!("OpenClaw".parse(), Ok(Agent::OpenClaw));
        assert_eq!(" MCP-Server".parse(), Ok(Format::McpServer));
    }

    #[test]
    fn a_near_miss_suggests_the_right_name() {
        let error = "claud".parse::<Agent>().unwrap_err();
        assert_eq!(error.code, ErrorCode::AgentNotFound);
        assert_eq!(error.message, "Unknown agent 'claud'; did you mean 'claude'?");
        assert_eq!(super::nearest("nmp", ["mcp-registry", "npm"]), Some("npm"));
    }

    #[test]
    fn a_far_miss_lists_the_names() {
        let error = "zzz".parse::<Format>().unwrap_err();
        assert_eq!(error.code, ErrorCode::ValidationError);
        assert!(error.message.contains("npm-package, skill-file"), "{error}");
    }
}
