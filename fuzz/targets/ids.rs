//! Ids and npm names: one that is accepted is safe to print, and to use as a path or an argument.
#![no_main]

use amux_fuzz::is_contained;
use amux_model::{NpmSpec, check_id, plain_line, plain_text, sort_newest_first};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if check_id(text).is_ok() {
        assert_eq!(plain_text(text), text);
        assert!(!text.starts_with('-') && !text.contains('\n'));
    }
    if let Some(spec @ NpmSpec { name, version }) = NpmSpec::parse(text) {
        assert_eq!(version.map_or(name.to_owned(), |version| format!("{name}@{version}")), text);
        assert!(check_id(name).is_ok() && is_contained(name));
        assert!(!spec.bare_name().contains('/'));
    }
    assert_eq!(plain_line(&plain_line(text)), plain_line(text));

    let mut versions: Vec<_> = text.split(' ').map(str::to_owned).collect();
    sort_newest_first(&mut versions);
    let sorted = versions.clone();
    sort_newest_first(&mut versions);
    assert_eq!(versions, sorted);
});
