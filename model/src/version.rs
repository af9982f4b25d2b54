//! The order of versions.

use std::cmp::Reverse;

use nodejs_semver::Version;

/// Sorts by semantic version, newest first. Those that are no such version come last, as given.
pub fn sort_newest_first(versions: &mut [String]) {
    versions.sort_by_cached_key(|version| Reverse(Version::parse(version).ok()));
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_sort_by_meaning() {
        let mut versions = ["1.9.0", "next", "1.10.0-rc.1", "1.10.0"].map(String::from);
        super::sort_newest_first(&mut versions);
        assert_eq!(versions, ["1.10.0", "1.10.0-rc.1", "1.9.0", "next"]);
    }
}
