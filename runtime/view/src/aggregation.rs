//! The rows of one `@name`, as the host keeps them and as views read them.

use std::cmp::Ordering;

use jscript_plan::{CallNode, Function, HandOffs, Key, Number, Path, Stats, Unit};
use rustc_hash::FxHashMap;

use crate::measure::Measure;

#[derive(Clone, Debug)]
pub struct Aggregation {
    /// Without the `@`; empty for the unnamed one.
    pub name: String,
    pub function: Function,
    pub unit: Option<Unit>,
    /// Each key as the script wrote it, for column headings.
    pub keys: Vec<String>,
    /// Whether the value under a path includes those under longer paths, as a call's duration
    /// includes its callees'. Otherwise trees add the longer paths to it.
    pub inclusive: bool,
    /// Made for one showing, so showing another adds to it rather than brings it up to date.
    pub(crate) one_off: bool,
    rows: FxHashMap<Vec<Key>, Measure>,
    /// For the rows that have any.
    hand_offs: FxHashMap<Vec<Key>, HandOffs>,
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub key: &'a [Key],
    pub measure: &'a Measure,
}

impl From<&jscript_plan::Aggregation> for Aggregation {
    fn from(planned: &jscript_plan::Aggregation) -> Self {
        let empty =
            Aggregation::new(&planned.name, planned.function, planned.unit, planned.keys.clone());
        Aggregation { inclusive: planned.inclusive, ..empty }
    }
}

impl Aggregation {
    pub fn new(name: &str, function: Function, unit: Option<Unit>, keys: Vec<String>) -> Self {
        let (inclusive, one_off, rows, hand_offs) = Default::default();
        Aggregation { name: name.into(), function, unit, keys, inclusive, one_off, rows, hand_offs }
    }

    /// What `calls()` gave, as if it were `@calls[path()] = stats(duration)`.
    pub fn from_calls(nodes: &[CallNode]) -> Self {
        let keys = vec!["path()".into()];
        let mut calls = Aggregation::new("calls", Function::Stats, Some(Unit::Nanoseconds), keys);
        calls.inclusive = true;
        calls.one_off = true;
        let mut paths: Vec<Path> = Vec::with_capacity(nodes.len());
        for node in nodes {
            let parent = node.parent.and_then(|parent| paths.get(parent));
            let path = parent.cloned().unwrap_or_default().child(node.name.as_str());
            calls.merge(vec![Key::Path(path.clone())], &node.stats);
            if node.hand_offs.count > 0 {
                calls.add_hand_offs(vec![Key::Path(path.clone())], node.hand_offs);
            }
            paths.push(path);
        }
        calls
    }

    /// Adds one event. `count()` has no value.
    pub fn record(&mut self, key: Vec<Key>, value: Option<Number>) {
        self.merge(key, &value.map_or(Stats::counted(1), Stats::of));
    }

    /// Adds events that were counted elsewhere. A histogram's must share a [`jscript_plan::Buckets::index_of`].
    pub fn merge(&mut self, key: Vec<Key>, stats: &Stats) {
        if stats.count == 0 {
            return;
        }
        let measure = self
            .rows
            .entry(key)
            .and_modify(|measure| measure.stats.merge(stats))
            .or_insert_with(|| Measure::new(*stats));
        if let Function::Histogram(scale) = self.function {
            measure.count_in_histogram(scale, stats.min, stats.count);
        }
    }

    /// Notes that some of a row's events were calls that had been handed off.
    pub fn add_hand_offs(&mut self, key: Vec<Key>, more: HandOffs) {
        *self.hand_offs.entry(key).or_default() += more;
    }

    pub fn hand_offs(&self, key: &[Key]) -> Option<HandOffs> {
        self.hand_offs.get(key).copied().filter(|it| it.count > 0)
    }

    /// Removes the rows that have a path of more than `depth` names, and counts their events.
    pub fn prune(&mut self, depth: usize) -> u64 {
        let is_deep = |key: &Key| matches!(key, Key::Path(path) if path.len() > depth);
        self.hand_offs.retain(|key, _| !key.iter().any(is_deep));
        let deep = self.rows.extract_if(|key, _| key.iter().any(is_deep));
        deep.fold(0, |events, (_, measure)| measure.stats.count.saturating_add(events))
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.hand_offs.clear();
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn contains(&self, key: &[Key]) -> bool {
        self.rows.contains_key(key)
    }

    /// Largest first, ties by key.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut rows: Vec<Row> = self.unordered_rows().collect();
        rows.sort_unstable_by(|a, b| {
            compare(b.measure.value(self.function), a.measure.value(self.function))
                .then_with(|| a.key.cmp(b.key))
        });
        rows
    }

    pub fn unordered_rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows.iter().map(|(key, measure)| Row { key, measure })
    }
}

fn compare(a: Number, b: Number) -> Ordering {
    match (a, b) {
        (Number::Int(a), Number::Int(b)) => a.cmp(&b),
        // An integer sorts after a float that it rounds to, which keeps the order total.
        _ => {
            let is_int = |number| matches!(number, Number::Int(_));
            a.as_f64().total_cmp(&b.as_f64()).then(is_int(a).cmp(&is_int(b)))
        }
    }
}

pub(crate) const OVERFLOW: &str = "(overflow)";

/// A key as plain, unescaped text.
pub fn key_text(key: &Key) -> String {
    match key {
        Key::Unit => "null".into(),
        Key::Bool(flag) => flag.to_string(),
        Key::Int(number) => number.to_string(),
        Key::Float(number) => format!("{:?}", number.0),
        Key::Text(text) => text.to_string(),
        Key::Path(path) => path.names().join(";"),
        Key::Overflow => OVERFLOW.into(),
    }
}
