//! Bounds the memory of parsed JSON, which can be a hundred times that of its text.

use std::io;

const MAX_VALUES: usize = 1_000_000;

/// An upper bound on the values in a JSON text, taken before it is parsed.
#[derive(Clone, Copy, Debug, Default)]
pub struct ValueCount(usize);

impl ValueCount {
    /// Refuses a whole text that has too many.
    pub fn check(json: &[u8]) -> io::Result<()> {
        if json.len() <= MAX_VALUES { Ok(()) } else { Self::default().after(json).map(drop) }
    }

    /// The count after the next `part` of the text, unless that is too many.
    pub fn after(self, part: &[u8]) -> io::Result<Self> {
        let count = self.0 + part.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
        if count > MAX_VALUES {
            return Err(io::Error::other("over a million JSON values"));
        }
        Ok(Self(count))
    }
}
