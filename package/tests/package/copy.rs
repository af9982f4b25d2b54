#![cfg(unix)]

use amux_package::copy_contained;

use crate::Folder;

#[test]
fn inner_links_are_copied_and_the_rest_left_out() {
    let folder = Folder::with(&[("a/file", "ours"), ("../secret", "theirs"), (".git/config", "")]);
    for (link, to) in
        [("inner", "a"), ("out", "../secret"), ("a/loop", ".."), ("git", ".git/config")]
    {
        folder.link(link, to);
    }
    let copy = folder.root().join("copy");
    let warnings = copy_contained(&folder.root(), &folder.root(), &copy).unwrap();

    let mut names: Vec<_> = copy.read_dir().unwrap().map(|e| e.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["a", "inner"]);
    assert!(!copy.join("inner").is_symlink());
    assert_eq!(fs_err::read_to_string(copy.join("inner/file")).unwrap(), "ours");
    assert!(warnings.contains(&"out: left out, because the link leads outside the package".into()));
    assert!(warnings.iter().any(|warning| warning.contains("circle")));
}
