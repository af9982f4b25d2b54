//! Reads and edits agents' settings files, in JSON with comments, JSON5, TOML or YAML.

mod edit;
mod json;
mod toml;
mod write;
mod yaml;

use std::io::ErrorKind;
use std::path::Path;

use amux_model::{Error, Result, try_decode};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::edit::Edit;
pub(crate) use self::write::Written;

/// Claude Code keeps its history beside its servers, so such a file can be very large.
const MAX_BYTES: u64 = 256 << 20;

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

/// The content of a settings file, or the default if there is none. A key whose value is null,
/// as an empty one is in YAML, counts as absent.
pub(crate) fn read<T: DeserializeOwned + Default>(file: &Path) -> Result<T> {
    typed(read_value(file)?).map_err(|error| error.context(file.display()))
}

/// `value` as a `T`. The error names the key, but not its value, which may be a secret.
pub(crate) fn typed<T: DeserializeOwned + Default>(mut value: Value) -> Result<T> {
    if value.is_null() {
        return Ok(T::default());
    }
    drop_nulls(&mut value);
    serde_path_to_error::deserialize(value).map_err(|cause| {
        let report = cause.inner().to_string();
        let expected = report.rsplit_once(", expected ").map_or("what amux expects", |(_, it)| it);
        Error::plugin(format!("`{}` is not {expected}", cause.path()))
    })
}

/// The content of a plugin's own manifest. One broken plugin must not hide the others, so a broken
/// manifest is as good as none.
pub(crate) fn read_manifest<T: DeserializeOwned>(file: &Path) -> Option<T> {
    read(file).ok().flatten()
}

/// The content of a settings file as it is written, or null if there is none.
pub(crate) fn read_value(file: &Path) -> Result<Value> {
    parse(file, split_bom(&read_text(file)?.unwrap_or_default()).1)
}

pub(crate) fn has_comments(file: &Path) -> bool {
    let text = read_text(file).ok().flatten().unwrap_or_default();
    syntax(file).has_comments(split_bom(&text).1)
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

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// The text of `file` with any byte-order mark, since an edit must write every other byte back.
fn read_text(file: &Path) -> Result<Option<String>> {
    match fs_err::metadata(file) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Ok(metadata) if !metadata.is_file() || metadata.len() > MAX_BYTES => {
            let (file, most) = (file.display(), MAX_BYTES >> 20);
            Err(Error::plugin(format!("{file} is not a file of at most {most} MiB")))
        }
        _ => fs_err::read_to_string(file).map(Some).map_err(|cause| match cause.kind() {
            ErrorKind::InvalidData => {
                Error::plugin(format!("{} is not UTF-8 text", file.display()))
            }
            _ => Error::plugin(&cause).with_source(cause),
        }),
    }
}

/// The byte-order mark that `text` may start with, and the rest.
fn split_bom(text: &str) -> (&str, &str) {
    let body = try_decode(text.as_bytes()).map_or(text.len(), |body| body.len());
    text.split_at(text.len() - body)
}

fn parse(file: &Path, text: &str) -> Result<Value> {
    let unreadable = |cause| Error::plugin(format!("{} does not parse: {cause}", file.display()));
    syntax(file).parse(text).map_err(unreadable)
}
