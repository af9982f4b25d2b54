//! Rows that are one result: those that install the same thing, and those of one kind that have
//! one id and whose sources do not disagree.
//!
//! Rows that are linked in either way form a *family*, which is stored in order of precedence.
//! Which of them is shown depends on the query, since only matching rows take part. A row gives
//! way only to one that is itself shown, so a chain of links never hides an unrelated plugin.
//!
//! In the `families` column, a family is its size and then three numbers a member: its row, and
//! the places in the family of the first members with its id and with its artefact.

use std::hash::Hash;

use amux_model::Format;
use rustc_hash::FxHashMap;
use tantivy::DocId;

use crate::Index;

/// What makes a row the same as another.
pub(crate) struct Identity<'a> {
    pub id: &'a str,
    pub kind: Option<Format>,
    /// Its artefact, or its whole source where that proves no artefact.
    pub source: Option<u64>,
    pub artefact: Option<u64>,
    /// Whether it is official or private.
    pub is_vouched: bool,
}

/// The `family` and `families` columns. `precedence` is the key by which members are sorted.
pub(crate) fn families<'a, K: Ord>(
    rows: u32,
    identity: impl Fn(DocId) -> Identity<'a>,
    precedence: impl Fn(DocId) -> K,
) -> (Vec<u32>, Vec<u32>) {
    let same_id = firsts(0..rows, |row| Some((identity(row).id, identity(row).kind)));
    let same_artefact = firsts(0..rows, |row| identity(row).artefact);
    let mut parents: Vec<_> = (0..rows).collect();
    for (row, first) in (0..).zip(same_id).chain((0..).zip(same_artefact)) {
        let (ours, theirs) = (root(&mut parents, row), root(&mut parents, first));
        parents[ours.max(theirs) as usize] = ours.min(theirs);
    }
    let mut linked: Vec<_> = (0..rows).map(|row| (root(&mut parents, row), row)).collect();
    linked.sort_unstable();

    let (mut family, mut families) = (vec![0; rows as usize], vec![0]);
    for members in linked.chunk_by_mut(|a, b| a.0 == b.0).filter(|members| members.len() > 1) {
        members.sort_by_key(|(_, row)| precedence(*row));
        let members = || members.iter().map(|(_, row)| *row);
        // A row without a source is taken for the first of its id that has one.
        let mut sources = FxHashMap::default();
        for it in members().map(&identity).filter(|it| it.source.is_some()) {
            sources.entry((it.id, it.kind)).or_insert(it.source);
        }
        let ids = firsts(members(), |row| {
            let Identity { id, kind, source, .. } = identity(row);
            Some((id, kind, source.or_else(|| *sources.get(&(id, kind))?)))
        });
        let artefacts = firsts(members(), |row| identity(row).artefact);
        let start = crate::build::place(families.len());
        families.push(crate::build::place(ids.len()));
        for ((row, id), artefact) in members().zip(ids).zip(artefacts) {
            family[row as usize] = start;
            families.extend([row, id, artefact, identity(row).is_vouched.into()]);
        }
    }
    (family, families)
}

/// For each row, the place of the first one with its key; its own place if it has none.
fn firsts<K: Hash + Eq>(
    rows: impl Iterator<Item = DocId>,
    key: impl Fn(DocId) -> Option<K>,
) -> Vec<u32> {
    let mut seen = FxHashMap::default();
    let first = |(place, row)| key(row).map_or(place, |key| *seen.entry(key).or_insert(place));
    (0..).zip(rows).map(first).collect()
}

fn root(parents: &mut [u32], mut row: u32) -> u32 {
    while parents[row as usize] != row {
        parents[row as usize] = parents[parents[row as usize] as usize];
        row = parents[row as usize];
    }
    row
}

#[derive(Clone, Copy)]
struct Member {
    row: DocId,
    id: usize,
    artefact: usize,
    is_vouched: bool,
}

impl Index {
    fn family(&self, row: DocId) -> Vec<Member> {
        let (start, column) = (self.columns.family.at(row), &self.columns.families);
        let member = |at| Member {
            row: column.at(at),
            id: column.at(at + 1) as usize,
            artefact: column.at(at + 2) as usize,
            is_vouched: column.at(at + 3) != 0,
        };
        (0..column.at(start)).map(|place| member(start + 1 + 4 * place)).collect()
    }

    #[inline]
    pub(crate) fn has_duplicates(&self, row: DocId) -> bool {
        self.columns.family.at(row) != 0
    }

    /// Whether nobody vouches for this row, and someone does for one that installs the same thing.
    pub(crate) fn is_copy_of_vouched(&self, row: DocId) -> bool {
        let family = self.family(row);
        let ours = family.iter().find(|member| member.row == row && !member.is_vouched);
        ours.is_some_and(|ours| {
            family.iter().any(|it| it.is_vouched && it.artefact == ours.artefact)
        })
    }

    /// The other rows with this one's id or artefact, in order of precedence.
    pub(crate) fn duplicates(&self, row: DocId) -> impl Iterator<Item = DocId> {
        let family = self.family(row);
        let ours = family.iter().copied().find(|member| member.row == row);
        let is_same = move |other: &Member| {
            ours.is_some_and(|ours| ours.id == other.id || ours.artefact == other.artefact)
        };
        let is_other =
            move |other: &DocId| *other != row && self.is_shown[self.traits(*other).shelf()];
        family.into_iter().filter(is_same).map(|member| member.row).filter(is_other)
    }
}

/// Decides, for one query, which row is shown for each matching one.
pub(crate) struct Merger<'a, F> {
    index: &'a Index,
    matches: F,
    named: &'a [DocId],
    shown_as: FxHashMap<DocId, DocId>,
}

impl<'a, F: Fn(DocId) -> bool> Merger<'a, F> {
    /// `named` are the sorted rows that the query names exactly.
    pub fn new(index: &'a Index, matches: F, named: &'a [DocId]) -> Self {
        Self { index, matches, named, shown_as: FxHashMap::default() }
    }

    #[inline]
    pub fn shown_as(&mut self, row: DocId) -> DocId {
        if !self.index.has_duplicates(row) {
            return row;
        }
        if !self.shown_as.contains_key(&row) {
            self.settle(self.index.family(row));
        }
        self.shown_as.get(&row).copied().unwrap_or(row)
    }

    fn settle(&mut self, mut family: Vec<Member>) {
        let (mut by_id, mut by_artefact) = (vec![None; family.len()], vec![None; family.len()]);
        family.retain(|member| (self.matches)(member.row));
        // Whoever asks for a plugin by name sees it under that id, not under another one.
        let is_named = |member: &&Member| self.named.binary_search(&member.row).is_ok();
        let named_ids: Vec<_> = family.iter().filter(is_named).map(|member| member.id).collect();
        family.sort_by_key(|member| !named_ids.contains(&member.id));
        for member in family {
            let shown = by_id[member.id].or(by_artefact[member.artefact]).unwrap_or_else(|| {
                by_id[member.id] = Some(member.row);
                by_artefact[member.artefact] = Some(member.row);
                member.row
            });
            self.shown_as.insert(member.row, shown);
        }
    }
}
