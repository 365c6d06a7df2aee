//! The script's aggregations, each bounded in memory.

use jscript_plan::{HandOffs, Key, Number, RowPart, Stats};
use jscript_view::Aggregation;

const MAX_BYTES: usize = 512 << 20;
/// About what a row costs beside its text: a slot of the map, which is never full, and its keys.
const BYTES_PER_ROW: usize = 384;
const BYTES_PER_FRAME: usize = 96;

pub struct Tables {
    all: Vec<Aggregation>,
    /// For each aggregation.
    bytes: Vec<usize>,
    overflowed: u64,
    has_had_rows: bool,
    /// The wait of the current event's call, if that was handed off.
    pub queued: Option<u64>,
}

impl Tables {
    pub fn new(planned: &[jscript_plan::Aggregation]) -> Self {
        let all = planned.iter().map(Aggregation::from).collect();
        Tables {
            all,
            bytes: vec![0; planned.len()],
            overflowed: 0,
            has_had_rows: false,
            queued: None,
        }
    }

    pub fn all(&self) -> &[Aggregation] {
        &self.all
    }

    pub fn has_had_rows(&self) -> bool {
        self.has_had_rows
    }

    /// How many updates went to an overflow row.
    pub fn overflowed(&self) -> u64 {
        self.overflowed
    }

    /// Adds one event. `own_frames` counts the names in its paths that no other path shares.
    #[inline]
    pub fn record(
        &mut self,
        index: usize,
        key: Vec<Key>,
        value: Option<Number>,
        own_frames: usize,
    ) {
        if let Some(queued) = self.queued {
            let value = value.map_or(0, |value| value.as_f64().round() as u64);
            self.hand_off(index, key.clone(), HandOffs { count: 1, value, queued });
        }
        self.update(index, key, 1, own_frames, |table, key| table.record(key, value));
    }

    /// Returns false if the row does not fit the aggregation's shape.
    pub fn merge(&mut self, number: usize, key: Vec<Key>, stats: &Stats) -> bool {
        let ((part, index), sum) = (RowPart::split(number), stats.sum.as_f64() as u64);
        let fits = self.all.get(index).is_some_and(|table| table.keys.len() == key.len());
        match part {
            _ if !fits => {}
            RowPart::Whole => {
                self.update(index, key, stats.count, 0, |table, key| table.merge(key, stats))
            }
            RowPart::HandedOff => {
                self.hand_off(index, key, HandOffs { count: stats.count, value: sum, queued: 0 })
            }
            RowPart::Queued => {
                self.hand_off(index, key, HandOffs { queued: sum, ..HandOffs::default() })
            }
        }
        fits
    }

    fn hand_off(&mut self, index: usize, key: Vec<Key>, more: HandOffs) {
        let has_row = self.bytes[index] < MAX_BYTES || self.all[index].contains(&key);
        if has_row && key.iter().any(|key| matches!(key, Key::Path(_))) {
            self.all[index].add_hand_offs(key, more);
        }
    }

    /// See [`Aggregation::prune`].
    pub fn prune(&mut self, index: usize, depth: usize) -> u64 {
        let (rows, table) = (self.all[index].len(), &mut self.all[index]);
        let events = table.prune(depth);
        self.bytes[index] -= BYTES_PER_ROW * (rows - table.len());
        events
    }

    pub fn clear(&mut self, index: usize) {
        self.all[index].clear();
        self.bytes[index] = 0;
    }

    #[inline]
    fn update(
        &mut self,
        index: usize,
        mut key: Vec<Key>,
        count: u64,
        own_frames: usize,
        add: impl FnOnce(&mut Aggregation, Vec<Key>),
    ) {
        let table = &mut self.all[index];
        if self.bytes[index] >= MAX_BYTES && !table.contains(&key) {
            key.fill(Key::Overflow);
        }
        if key.contains(&Key::Overflow) {
            self.overflowed = self.overflowed.saturating_add(count);
        }
        let text = key.iter().map(|key| if let Key::Text(text) = key { text.len() } else { 0 });
        let bytes = BYTES_PER_ROW + BYTES_PER_FRAME * own_frames + text.sum::<usize>();
        let rows = table.len();
        add(table, key);
        self.has_had_rows |= count > 0;
        self.bytes[index] += bytes * (table.len() - rows);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_table_counts_new_keys_under_the_overflow_row() {
        let keys = vec!["k".into()];
        let planned = jscript_plan::Aggregation {
            name: "a".into(),
            function: jscript_plan::Function::Count,
            unit: None,
            keys,
            inclusive: false,
        };
        let mut tables = Tables::new(&[planned]);
        for key in [1, 2, 3, 4, 1] {
            tables.record(0, vec![Key::Int(key)], None, MAX_BYTES / BYTES_PER_FRAME / 2);
        }
        let rows = tables.all()[0].rows();
        let rows: Vec<_> = rows.iter().map(|row| (&row.key[0], row.measure.stats.count)).collect();
        assert_eq!(rows, [(&Key::Int(1), 2), (&Key::Overflow, 2), (&Key::Int(2), 1)]);
        assert_eq!(tables.overflowed(), 2);
    }
}
