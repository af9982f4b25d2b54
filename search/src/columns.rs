//! Flat arrays beside tantivy's files, for what is only known once every row has been seen, or
//! is read too often per query to be unpacked.

use std::io::Write;
use std::marker::PhantomData;
use std::ops::Range;

use amux_model::Result;
use sha2::{Digest, Sha256};
use tantivy::DocId;
use tantivy::directory::OwnedBytes;

use crate::index::damaged;

/// A number of `N` little-endian bytes.
pub(crate) trait Cell<const N: usize>: Copy {
    fn read(bytes: [u8; N]) -> Self;
    fn bytes(self) -> [u8; N];
}

macro_rules! cells {
    ($($number:ty),+) => {$(
        impl Cell<{ size_of::<$number>() }> for $number {
            #[inline]
            fn read(bytes: [u8; size_of::<$number>()]) -> Self {
                Self::from_le_bytes(bytes)
            }

            fn bytes(self) -> [u8; size_of::<$number>()] {
                self.to_le_bytes()
            }
        }
    )+};
}
cells!(u8, u16, u32, u64, f32);

/// An array that is read in place from the mapped file.
pub(crate) struct Column<T, const N: usize> {
    bytes: OwnedBytes,
    cell: PhantomData<T>,
}

impl<T: Cell<N>, const N: usize> Column<T, N> {
    #[inline]
    pub fn cells(&self) -> &[[u8; N]] {
        self.bytes.as_slice().as_chunks().0
    }

    #[inline]
    pub fn at(&self, place: u32) -> T {
        T::read(self.cells()[place as usize])
    }

    pub fn last(&self) -> Option<T> {
        self.cells().last().copied().map(T::read)
    }

    pub fn range(&self, places: Range<u32>) -> impl Iterator<Item = T> {
        self.cells()[places.start as usize..places.end as usize].iter().copied().map(T::read)
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        self.cells().iter().copied().map(T::read)
    }

    #[inline]
    pub fn as_slice(&self) -> &[u8] {
        self.bytes.as_slice()
    }

    pub fn bytes(&self) -> OwnedBytes {
        self.bytes.clone()
    }
}

/// Declares the columns once, for writing as vectors and for reading in place.
macro_rules! columns {
    ($($(#[$meta:meta])* $name:ident: $number:ty,)+) => {
        /// The columns of an index. Those that say nothing else have one value a row.
        pub(crate) struct Columns {
            $($(#[$meta])* pub $name: Column<$number, { size_of::<$number>() }>,)+
        }

        /// The columns while they are being built.
        #[derive(Default)]
        pub(crate) struct NewColumns {
            $(pub $name: Vec<$number>,)+
        }

        impl NewColumns {
            /// Writes the columns end to end, and gives the size of each.
            pub fn write(self, to: &mut impl Write) -> Result<Vec<usize>> {
                Ok(vec![$(write_column(&self.$name, to)?),+])
            }
        }

        impl Columns {
            pub fn open(mut file: OwnedBytes, sizes: &[usize]) -> Result<Self> {
                if file.len() != sizes.iter().sum::<usize>() {
                    return Err(damaged("its columns have the wrong size"));
                }
                let mut sizes = sizes.iter().copied();
                let mut next = || {
                    let column;
                    (column, file) = file.clone().split(sizes.next().unwrap_or(0));
                    column
                };
                Ok(Self { $($name: Column { bytes: next(), cell: PhantomData },)+ })
            }
        }
    };
}

columns! {
    /// Where it ends in [`crate::rows`].
    row_end: u64,
    /// How many words the row has.
    length: u8,
    /// How many words its name has.
    name_length: u8,
    /// The rows' first words end to end, for [`crate::pairs`], and where each row's end.
    stems: u16,
    stems_end: u32,
    /// Its shelf, agents, formats and category, as [`crate::filter::Traits`].
    traits: u64,
    /// What its scores are multiplied by.
    standing: f32,
    /// Its place in `by_downloads`.
    rank: u32,
    /// The rows in each [`crate::Sort`] order.
    by_downloads: u32,
    by_updated: u32,
    by_name: u32,
    /// Where its family starts in `families`, or 0 if it has no duplicates.
    family: u32,
    /// See [`crate::duplicates`].
    families: u32,
    /// The sorted [`fingerprint`]s of all ids, names, aliases and products, and the row of each.
    fingerprints: u64,
    fingerprinted: u32,
    /// Where each [bucket](bucket_of) starts among them, which spares a binary search.
    buckets: u32,
    /// The rows by standing, and each row's place in that order.
    by_standing: u32,
    standing_rank: u32,
    /// The [`crate::meaning::Code`] of each row of `by_standing`.
    vectors: u8,
    /// A lexicon of the words as written, with how often each was seen.
    spellings: u8,
    /// A lexicon of the keys of all names, with the place of each in `named`.
    names: u8,
    /// For each name, how many rows have it, and then those rows.
    named: u32,
}

impl Columns {
    /// The rows that have the id or name with this fingerprint.
    pub fn rows_with(&self, fingerprint: u64) -> impl Iterator<Item = DocId> {
        let all = self.fingerprints.cells();
        let bucket = bucket_of(fingerprint, self.buckets.cells().len());
        let start = self.buckets.at(bucket) as usize;
        let first =
            start + all[start..].iter().take_while(|it| u64::read(**it) < fingerprint).count();
        let rows = all[first..].iter().zip(&self.fingerprinted.cells()[first..]);
        rows.take_while(move |(cell, _)| u64::read(**cell) == fingerprint)
            .map(|(_, row)| u32::read(*row))
    }
}

/// Fingerprints are spread evenly, so each of a number of equal ranges holds only a few.
pub(crate) fn bucket_of(fingerprint: u64, buckets: usize) -> u32 {
    (((fingerprint >> 32) * buckets as u64) >> 32) as u32
}

/// Loads `parts` of the index into the processor's cache. Rows that lie far apart are slow to read one
/// after another, but a loop that does nothing else waits for many of them at once.
pub(crate) fn prefetch<'a>(parts: impl Iterator<Item = &'a [u8]>) {
    const CACHE_LINE: usize = 64;
    let parts: Vec<_> = parts.collect();
    let lines = parts.iter().flat_map(|part| part.iter().step_by(CACHE_LINE).chain(part.last()));
    std::hint::black_box(lines.fold(0, |sum, byte| sum ^ byte));
}

/// What a fingerprint is taken of.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Id,
    Name,
    /// The key of a name without the words for its kind, such as "MCP server".
    BareName,
    /// The same, of an official row.
    Product,
    /// The same, of a private row that is not official.
    Private,
    /// The key of the first word or two of an official row's name, which is often a brand.
    Brand,
    /// The key of a proper noun in an official row's description.
    Mention,
    Source,
    /// See [`amux_model::Source::aliases`].
    Alias,
}

/// A hash that a publisher cannot make collide with another's. Ids and names lose their case.
pub(crate) fn fingerprint(subject: Subject, text: &str) -> u64 {
    let hash = Sha256::new().chain_update([subject as u8]);
    let hash = match subject {
        Subject::Id | Subject::Name => hash.chain_update(text.trim().to_lowercase()),
        _ => hash.chain_update(text),
    };
    u64::read(hash.finalize().as_chunks().0[0])
}

fn write_column<T: Cell<N>, const N: usize>(column: &[T], to: &mut impl Write) -> Result<usize> {
    for batch in column.chunks(16 * 1024) {
        let bytes: Vec<_> = batch.iter().map(|cell| cell.bytes()).collect();
        to.write_all(bytes.as_flattened())?;
    }
    Ok(column.len() * N)
}
