//! Reads and edits agents' settings files, in JSON with comments, JSON5, TOML or YAML.

mod edit;
mod json;
mod toml;
mod write;
mod yaml;

use std::io::{ErrorKind, Read};
use std::path::Path;

use amux_model::{Error, Result};
use serde_json::Value;

pub use self::edit::Edit;
pub(crate) use self::write::Written;

/// Claude Code keeps its history beside its servers, so such a file can be very large.
const MAX_BYTES: u64 = 256 << 20;
const BOM: &str = "\u{feff}";

/// What each syntax can do.
trait Syntax {
    fn parse(&self, text: &str) -> Result<Value, String>;
    fn has_comments(&self, text: &str) -> bool;
    /// Changes `key` in the table that `parents` lead to, which exists.
    fn splice(&self, text: &str, parents: &[String], key: &str, how: &Splice) -> Option<String>;
}

enum Splice {
    Set(Value),
    Remove,
    Push(Value),
    Pull(usize),
    Swap(usize, Value),
}

fn syntax(file: &Path) -> &'static dyn Syntax {
    match file.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => &toml::Toml,
        Some("yaml" | "yml") => &yaml::Yaml,
        _ => &json::Json,
    }
}

/// The content of a settings file, or null if there is none.
pub(crate) fn read(file: &Path) -> Result<Value> {
    let text = read_text(file)?.unwrap_or_default();
    parse(file, text.trim_start_matches(BOM))
}

/// The content of a file that only adds detail, so that a broken one is as good as none.
pub(crate) fn peek(file: &Path) -> Value {
    read(file).unwrap_or_default()
}

pub(crate) fn has_comments(file: &Path) -> bool {
    let text = read_text(file).ok().flatten().unwrap_or_default();
    syntax(file).has_comments(text.trim_start_matches(BOM))
}

/// The members of an object; none for any other value.
pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The items of an array; none for any other value.
pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The value that `keys` lead to, or null.
pub(crate) fn at<'a>(value: &'a Value, keys: &[String]) -> &'a Value {
    keys.iter().fold(value, |value, key| &value[key])
}

fn read_text(file: &Path) -> Result<Option<String>> {
    let size = match fs_err::metadata(file) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Ok(metadata) if metadata.is_file() && metadata.len() <= MAX_BYTES => metadata.len(),
        Ok(_) => {
            let (file, most) = (file.display(), MAX_BYTES >> 20);
            return Err(Error::plugin(format!("{file} is not a file of at most {most} MiB")));
        }
        Err(error) => return Err(Error::plugin(error)),
    };
    let mut text = String::with_capacity(usize::try_from(size).unwrap_or_default());
    let read = fs_err::File::open(file).and_then(|mut file| file.read_to_string(&mut text));
    read.map(|_| Some(text)).map_err(Error::plugin)
}

fn parse(file: &Path, text: &str) -> Result<Value> {
    let unreadable = |cause| Error::plugin(format!("{} does not parse: {cause}", file.display()));
    syntax(file).parse(text).map_err(unreadable)
}
