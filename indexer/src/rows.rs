//! Reads the rows of a JSON file one at a time, so that its size does not matter.

use std::cell::Cell;
use std::io::{BufRead, BufReader, Read};

use amux_fetch::ValueCount;
use amux_model::{Error, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// The most that is held in memory for one row, or for what stands between rows.
pub(crate) const MAX_ROW_BYTES: u64 = 16 << 20;

/// Gives each element of the array under `key`, or of the bare array if there is no key.
///
/// Returns the object's other fields.
pub fn each_row(
    file: impl Read,
    key: Option<&str>,
    mut take: impl FnMut(&RawValue) -> Result<()>,
) -> Result<Map<String, Value>> {
    let mut file = BufReader::new(decoded(file));
    first_byte(&mut file)?.ok_or_else(|| Error::plugin("The file is empty"))?;
    let used = Cell::default();
    let mut json =
        serde_json::Deserializer::from_reader(BufReader::new(Rationed { file, used: &used }));
    let mut rows = Rows { take: &mut take, used: &used, failure: None };
    let others = match key {
        Some(key) => json.deserialize_map(Envelope { key, rows: &mut rows }),
        None => json.deserialize_seq(&mut rows).map(|()| Map::new()),
    };
    others.and_then(|others| json.end().map(|()| others)).map_err(|error| {
        rows.failure.unwrap_or_else(|| match error.classify() {
            serde_json::error::Category::Data => {
                Error::plugin(format!("The file has another shape: {}", reason(&error)))
            }
            _ => corrupt(error),
        })
    })
}

/// Drops a byte-order mark, and reads UTF-16 if that is what the mark says.
pub(crate) fn decoded(file: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file)
}

/// Skips white space, and refuses a web page.
pub(crate) fn first_byte(file: &mut impl BufRead) -> Result<Option<u8>> {
    let mut file = file.take(MAX_ROW_BYTES);
    loop {
        let buffer = file.fill_buf().map_err(corrupt)?;
        let (first, is_end) = (buffer.trim_ascii_start().first().copied(), buffer.is_empty());
        let blank = buffer.len() - buffer.trim_ascii_start().len();
        file.consume(blank);
        match first {
            Some(b'<') => return Err(Error::plugin("Got an HTML page instead of JSON")),
            None if file.limit() == 0 => return Err(corrupt("it begins with 16 MB of blanks")),
            None if !is_end => {}
            first => return Ok(first),
        }
    }
}

pub(crate) fn corrupt(cause: impl std::fmt::Display) -> Error {
    Error::plugin(format!("The file is truncated or corrupt: {cause}"))
}

/// The id of a row that does not parse, or else its beginning.
pub(crate) fn label(row: &str) -> String {
    let fields: Value = serde_json::from_str(row).unwrap_or_default();
    let keys =
        ["/pluginId", "/identifier", "/slug", "/name", "/id", "/server/name", "/package/name"];
    let id = keys.iter().find_map(|key| fields.pointer(key)?.as_str());
    id.map_or_else(|| format!("{:.80}", row.trim()), str::to_owned)
}

/// A parser's message without its position, which within one row says little.
pub(crate) fn reason(error: &serde_json::Error) -> String {
    let message = error.to_string();
    format!("{:.300}", message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause))
}

/// The bytes and the values since the last row.
type Used = Cell<(u64, ValueCount)>;

struct Rationed<'a, File> {
    file: File,
    used: &'a Used,
}

impl<File: Read> Read for Rationed<'_, File> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let read = self.file.read(buffer)?;
        let (bytes, values) = self.used.get();
        if bytes > MAX_ROW_BYTES {
            return Err(std::io::Error::other("a row is larger than 16 MB"));
        }
        self.used.set((bytes + read as u64, values.after(&buffer[..read])?));
        Ok(read)
    }
}

struct Rows<'a> {
    take: &'a mut dyn FnMut(&RawValue) -> Result<()>,
    used: &'a Used,
    failure: Option<Error>,
}

impl<'de> Visitor<'de> for &mut Rows<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an array of rows")
    }

    fn visit_seq<Array: SeqAccess<'de>>(self, mut array: Array) -> Result<(), Array::Error> {
        while let Some(row) = array.next_element::<Box<RawValue>>()? {
            self.used.take();
            if let Err(failure) = (self.take)(&row) {
                return Err(de::Error::custom(self.failure.insert(failure)));
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Rows<'_> {
    type Value = ();

    fn deserialize<Json: Deserializer<'de>>(self, json: Json) -> Result<(), Json::Error> {
        json.deserialize_seq(self)
    }
}

struct Envelope<'a, 'b> {
    key: &'a str,
    rows: &'a mut Rows<'b>,
}

impl<'de> Visitor<'de> for Envelope<'_, '_> {
    type Value = Map<String, Value>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "an object with `{}`", self.key)
    }

    fn visit_map<Object: MapAccess<'de>>(
        self,
        mut object: Object,
    ) -> Result<Self::Value, Object::Error> {
        let (mut others, mut has_rows) = (Map::new(), false);
        while let Some(name) = object.next_key::<String>()? {
            if name == self.key && !std::mem::replace(&mut has_rows, true) {
                object.next_value_seed(&mut *self.rows)?;
            } else {
                others.insert(name, object.next_value()?);
            }
        }
        has_rows.then_some(others).ok_or_else(|| de::Error::custom(format!("no `{}`", self.key)))
    }
}
