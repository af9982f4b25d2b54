//! The rows that a local registry holds, and the history that its feeds need.

use std::collections::BTreeMap;
use std::ops::Bound;

use amux_model::{Agent, Format, PluginDetail, PluginListing};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

/// Rows without a date get one a minute apart, from the start of 2025.
const FIRST_SECOND: i64 = 1_735_689_600;

/// One plugin in a registry.
#[derive(Clone, Debug)]
pub struct Row {
    /// What the registry knows of it.
    pub detail: PluginDetail,
    /// The number of its last change, counting from 1 over the whole registry.
    pub sequence: usize,
    /// When that change was.
    pub updated: Timestamp,
    /// Whether that change was its removal.
    pub removed: bool,
    /// Fields that a test lays over its wire form.
    pub patch: Value,
}

impl Row {
    /// What a list shows of it.
    pub fn listing(&self) -> &PluginListing {
        &self.detail.listing
    }

    /// Its id.
    pub fn id(&self) -> &str {
        &self.detail.listing.plugin_id
    }

    /// Its place in time: the millisecond and the number of its last change.
    pub fn moment(&self) -> (i64, usize) {
        (self.updated.as_millisecond(), self.sequence)
    }

    /// Its versions, newest first.
    pub fn versions(&self) -> Vec<&String> {
        let latest = &self.listing().latest_version;
        let older = self.detail.versions.iter().filter(|version| *version != latest);
        [latest].into_iter().chain(older).collect()
    }

    /// `wire` with the fields of [`Self::patch`] in place of its own.
    pub fn patched(&self, mut wire: Value) -> Value {
        for (key, value) in self.patch.as_object().into_iter().flatten() {
            wire[key] = value.clone();
        }
        wire
    }
}

/// All rows, in the order of their first publication.
#[derive(Debug, Default)]
pub struct Stock {
    rows: Vec<Row>,
    places: BTreeMap<String, usize>,
    timeline: BTreeMap<(i64, usize), usize>,
    sequence: usize,
}

impl Stock {
    pub(crate) fn new(details: impl IntoIterator<Item = PluginDetail>) -> Self {
        let mut stock = Self::default();
        for (minute, detail) in (0..).zip(details) {
            let undated =
                Timestamp::UNIX_EPOCH + SignedDuration::from_secs(FIRST_SECOND + minute * 60);
            stock.put(detail.listing.updated_at.unwrap_or(undated), detail);
        }
        stock
    }

    /// The rows that have not been removed.
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| !row.removed)
    }

    /// The row of that id, unless it has been removed.
    pub fn get(&self, id: &str) -> Option<&Row> {
        self.ever(id).filter(|row| !row.removed)
    }

    /// The row of that id, removed or not.
    pub fn ever(&self, id: &str) -> Option<&Row> {
        Some(&self.rows[*self.places.get(id)?])
    }

    /// Every row, removed ones too, in the order of their last changes.
    pub fn changes(&self) -> Vec<&Row> {
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|row| row.sequence);
        rows
    }

    /// Every row from that id on, removed ones too, in the order of their ids.
    pub fn by_id(&self, first: &str) -> impl Iterator<Item = &Row> {
        let places = self.places.range::<str, _>((Bound::Included(first), Bound::Unbounded));
        places.map(|(_, place)| &self.rows[*place])
    }

    /// The rows that last changed before `moment` and have not been removed, newest first.
    pub fn before(&self, moment: (i64, usize)) -> impl Iterator<Item = &Row> {
        let rows = self.timeline.range(..moment).rev().map(|(_, place)| &self.rows[*place]);
        rows.filter(|row| !row.removed)
    }

    /// The number of the newest change.
    pub fn sequence(&self) -> usize {
        self.sequence
    }

    pub(crate) fn put(&mut self, updated: Timestamp, detail: PluginDetail) {
        self.sequence += 1;
        let row =
            Row { detail, sequence: self.sequence, updated, removed: false, patch: Value::Null };
        let place = *self.places.entry(row.id().to_owned()).or_insert(self.rows.len());
        self.timeline.insert(row.moment(), place);
        if let Some(old) = self.rows.get_mut(place) {
            self.timeline.remove(&std::mem::replace(old, row).moment());
        } else {
            self.rows.push(row);
        }
    }

    /// The row of that id, marked as changed just now.
    pub(crate) fn touch(&mut self, id: &str) -> &mut Row {
        let place = *self.places.get(id).expect("the registry has that id");
        let row = &mut self.rows[place];
        self.timeline.remove(&row.moment());
        self.sequence += 1;
        (row.sequence, row.updated) = (self.sequence, Timestamp::now());
        self.timeline.insert(row.moment(), place);
        row
    }
}

/// An invented plugin, which the word `sample` finds.
pub fn sample(id: &str, agents: &[Agent], format: Format) -> PluginDetail {
    PluginDetail {
        listing: PluginListing {
            plugin_id: id.to_owned(),
            name: id.rsplit(['/', '.']).next().unwrap_or(id).to_owned(),
            latest_version: "1.10.0".to_owned(),
            description: "A sample that splits documents".to_owned(),
            author: "ada".to_owned(),
            agents: agents.to_vec(),
            formats: vec![format],
            tags: vec!["documents".to_owned()],
            ..PluginListing::default()
        },
        readme: Some(format!("# {id}\n\nHow to use it.")),
        changelog: Some("Splits faster.".to_owned()),
        versions: ["1.10.0", "1.2.0", "1.9.0"].map(String::from).to_vec(),
        ..PluginDetail::default()
    }
}
