//! One crawler for each protocol.

use amux_config::Kind;
use amux_model::{Error, Result};

use crate::Crawler;

#[rustfmt::skip]
const CRAWLERS: &[(Kind, &dyn Crawler)] = &[
];

pub(crate) fn for_kind(kind: Kind) -> Result<&'static dyn Crawler> {
    let found = CRAWLERS.iter().find(|(known, _)| *known == kind).map(|(_, crawler)| *crawler);
    found.ok_or_else(|| Error::internal(format!("There is no crawler for the kind `{kind}`")))
}
