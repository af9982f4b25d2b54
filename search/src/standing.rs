//! A row's prior: who vouches for it and how many use it, whatever the query.

use amux_model::PluginListing;

use crate::weights::{
    DEPRECATED, FAMOUS_FROM, OFFICIAL, OWN_NAMESPACE, POPULARITY, UNDESCRIBED, UNKNOWN_UP_TO,
};

/// What a row's score is multiplied by, with the reason for each factor.
pub(crate) fn factors(listing: &PluginListing) -> [(&'static str, f32); 5] {
    let official = match listing.official {
        false => 0.0,
        true if listing.own_namespace().is_some() => OWN_NAMESPACE,
        true => OFFICIAL,
    };
    // A star is taken to be worth a download a week.
    let users = listing.popularity().max(listing.stars.unwrap_or(0)) as f32;
    let fame = (1.0 + users / UNKNOWN_UP_TO).ln() / (1.0 + FAMOUS_FROM / UNKNOWN_UP_TO).ln();
    let popularity = POPULARITY * fame.min(1.0);
    let only_if = |applies: bool, factor: f32| if applies { factor } else { 1.0 };
    [
        ("official", 1.0 + official),
        ("downloads or stars", 1.0 + popularity / (1.0 + official)),
        ("from a registry of your own", only_if(listing.private, 1.0 + OFFICIAL + POPULARITY)),
        ("no description", only_if(listing.description.is_empty(), UNDESCRIBED)),
        ("deprecated", only_if(listing.deprecated.is_some(), DEPRECATED)),
    ]
}

pub(crate) fn of(listing: &PluginListing) -> f32 {
    factors(listing).iter().map(|(_, factor)| factor).product()
}
