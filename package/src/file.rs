//! Reads a stranger's files, within limits.

use std::io::Read;
use std::path::Path;

use amux_model::{Error, Result, try_decode};

/// The text of the regular file at `path`, without a byte-order mark. The errors do not name it.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let unreadable = |cause: std::io::Error| Error::validation(format!("{}", cause.kind()));
    // Opening a named pipe would wait for good.
    if !fs_err::metadata(path).map_err(unreadable)?.is_file() {
        return Err(Error::validation("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    let file = fs_err::File::open(path).map_err(unreadable)?;
    file.take(max_bytes + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > max_bytes {
        return Err(Error::validation(format!("it is larger than {} KiB", max_bytes >> 10)));
    }
    Ok(try_decode(&bytes).map_err(|_| Error::validation("it is not UTF-8 text"))?.into_owned())
}

/// Whether its owner may run `file`.
pub fn is_executable(file: &Path) -> bool {
    #[cfg(unix)]
    return fs_err::metadata(file)
        .is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o100 != 0);
    #[cfg(not(unix))]
    return file.extension().is_some_and(|end| end == "exe");
}
