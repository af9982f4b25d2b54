//! Unpacking archives, good and hostile.

use std::io::{Cursor, Write};

use amux_fetch::archive::{MAX_BYTES, check_digest, unpack};
use tar::EntryType::{self, Link, Regular, Symlink};

/// Each entry is a name, a kind, and its content or link target. Names are written unchecked.
fn tar_gz(entries: &[(&str, EntryType, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, kind, text) in entries {
        let (content, link) = if *kind == Regular { (*text, "") } else { ("", *text) };
        let mut header = header(name, *kind, content.len() as u64);
        header.set_link_name_literal(link).unwrap();
        header.set_cksum();
        tar.append(&header, content.as_bytes()).unwrap();
    }
    gzip(&tar.into_inner().unwrap())
}

fn header(name: &str, kind: EntryType, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(0o755);
    header.set_cksum();
    header
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

fn zip(name: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(b"text").unwrap();
    zip.finish().unwrap().into_inner()
}

#[track_caller]
fn assert_refused(bytes: &[u8], cause: &str) {
    let folder = tempfile::tempdir().unwrap();
    let error = unpack(bytes, &folder.path().join("target")).unwrap_err();
    assert!(error.message.contains(cause), "{error}");
    assert_eq!(fs_err::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn both_kinds_unpack_and_lose_their_wrapper() {
    let tar = tar_gz(&[("package/a", Regular, "text"), ("package/b", Symlink, "a")]);
    for (bytes, file) in [(tar, "b"), (zip("package\\a"), "a")] {
        let folder = tempfile::tempdir().unwrap();
        let content = unpack(&bytes, &folder.path().join("target")).unwrap();
        assert_eq!(fs_err::read_to_string(content.join(file)).unwrap(), "text");
    }
}

#[test]
fn paths_that_leave_are_refused() {
    assert_refused(&tar_gz(&[("a", Regular, ""), ("a/../../x", Regular, "")]), "leads outside");
    assert_refused(&tar_gz(&[("/x", Regular, "")]), "absolute");
    assert_refused(&zip("..\\x"), "leads outside");
    assert_refused(&zip("C:/x"), "absolute");
}

#[cfg(unix)]
#[test]
fn links_that_leave_are_refused() {
    assert_refused(&tar_gz(&[("a", Symlink, ".."), ("a/x", Regular, "")]), "leads outside");
    assert_refused(&tar_gz(&[("a", Symlink, "."), ("b", Symlink, "a/..")]), "leads outside");
    assert_refused(&tar_gz(&[("a", Link, "../x")]), "leads outside");
}

#[test]
fn limits_are_kept() {
    assert_refused(&zip(&format!("{}x", "a/".repeat(40))), "folders deep");
    assert_refused(&gzip(header("big", Regular, MAX_BYTES + 1).as_bytes()), "more than 512 MiB");
    let long_name = header("name", EntryType::GNULongName, 1 << 30);
    assert_refused(&gzip(&[&long_name.as_bytes()[..], &vec![0; 2 << 20]].concat()), "too large");
    assert_refused(b"<html>", "neither a zip nor a tar.gz");
}

#[test]
fn digests_are_checked() {
    let hex = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert!(check_digest(b"abc", &format!("sha256:{hex}")).is_ok());
    assert!(check_digest(b"abc", "sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=").is_ok());
    assert!(check_digest(b"abd", hex).is_err());
    assert!(check_digest(b"abc", "md5:900150983cd24fb0d6963f7d28e17f72").is_err());
}
