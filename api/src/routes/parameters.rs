//! Reads a query string, with errors that name the parameter and suggest the right one.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::num::IntErrorKind;
use std::str::FromStr;

use amux_model::{Error, Result, unknown_name};
use axum::http::Uri;

/// The parameters of one request. One with an empty value counts as absent, as forms send them.
pub(super) struct Parameters<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Parameters<'a> {
    /// Refuses a name outside `known`: a misspelt filter must not pass for no filter.
    pub fn of(uri: &'a Uri, known: &[&str]) -> Result<Self> {
        let pairs = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        let pairs: Vec<_> = pairs.filter(|(_, value)| !value.is_empty()).collect();
        match pairs.iter().find(|(name, _)| !known.contains(&name.as_ref())) {
            Some((name, _)) => Err(Error::validation(unknown_name("parameter", name, known))),
            None => Ok(Self(pairs)),
        }
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        Ok(self.single(name)?.map(str::to_owned))
    }

    /// An agent, a format or the like.
    pub fn named<T: FromStr<Err = Error>>(&self, name: &str) -> Result<Option<T>> {
        self.single(name)?.map(str::parse).transpose()
    }

    /// Names that may repeat, or be separated by commas.
    pub fn list(&self, name: &str) -> BTreeSet<&str> {
        let names = self.values(name).flat_map(|names| names.split(',')).map(str::trim);
        names.filter(|name| !name.is_empty()).collect()
    }

    /// A number too large to hold becomes the largest that can be.
    pub fn integer(&self, name: &str) -> Result<Option<i64>> {
        let parse = |text: &str| match text.parse::<i64>() {
            Ok(number) => Ok(number),
            Err(cause) if *cause.kind() == IntErrorKind::PosOverflow => Ok(i64::MAX),
            Err(cause) if *cause.kind() == IntErrorKind::NegOverflow => Ok(i64::MIN),
            Err(_) => Err(expected(name, "a whole number", text)),
        };
        self.single(name)?.map(parse).transpose()
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        match self.single(name)?.map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "1") => Ok(true),
            Some("false" | "0") | None => Ok(false),
            Some(other) => Err(expected(name, "`true` or `false`", other)),
        }
    }

    fn single(&self, name: &str) -> Result<Option<&str>> {
        let mut values = self.values(name);
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(Error::validation(format!("`{name}` may be given only once"))),
        }
    }

    fn values(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(name, _)| name == wanted).map(|(_, value)| value.as_ref())
    }
}

pub(super) fn expected(name: &str, kind: &str, found: &str) -> Error {
    Error::validation(format!("`{name}` must be {kind}, not '{found}'"))
}
