//! What an aggregation knows of the values under one key.

use std::collections::BTreeMap;

use jscript_plan::{Buckets, Function, Number, Stats};

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    pub stats: Stats,
    /// A histogram's counts; empty for other functions.
    cells: BTreeMap<Cell, u64>,
}

/// The values in one logarithmic bin and one linear bucket. Cells are ordered as their values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    bin: i32,
    /// 0 in a `hist`.
    bucket: i32,
}

impl Cell {
    fn of(scale: Buckets, value: Number) -> Self {
        let (bin, bucket) = match value {
            Number::Float(value) => scale.place_float(value),
            Number::Int(value) => {
                let value = value.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
                // A float holds this bound exactly, but might round the value into the next bin.
                let (low, high) = LOG.bounds(LOG.bucket_of(value));
                let nearest_zero = if value < 0 { high } else { low };
                (Buckets::bin_of(nearest_zero as f64), scale.linear_bucket_of(value))
            }
        };
        Cell { bin, bucket }
    }

    fn integers(self, scale: Buckets) -> (i64, i64) {
        let (low, high) = Buckets::bin_bounds(self.bin);
        let nearest_zero = if self.bin < 0 { high } else { low };
        let (low, high) = LOG.bounds(LOG.bucket_of(nearest_zero as i64));
        let (least, greatest) = if scale == LOG { (low, high) } else { scale.bounds(self.bucket) };
        (low.max(least), high.min(greatest))
    }

    fn floats(self, scale: Buckets) -> (f64, f64) {
        let (low, high) = Buckets::bin_bounds(self.bin);
        match scale.bounds(self.bucket) {
            _ if scale == LOG || !low.is_finite() => (low, high),
            (least, greatest) => (
                if least == i64::MIN { low } else { low.max(least as f64) },
                if greatest == i64::MAX { high } else { high.min(greatest as f64 + 1.0) },
            ),
        }
    }
}

const LOG: Buckets = Buckets::Logarithmic;

impl Measure {
    /// The quantiles that a histogram reports, by name.
    pub const QUANTILES: [(&str, f64); 3] = [("p50", 0.5), ("p90", 0.9), ("p99", 0.99)];

    pub(crate) fn new(stats: Stats) -> Self {
        Measure { stats, cells: BTreeMap::new() }
    }

    pub(crate) fn count_in_histogram(&mut self, scale: Buckets, value: Number, count: u64) {
        self.count_in(Cell::of(scale, value), count);
    }

    fn count_in(&mut self, cell: Cell, count: u64) {
        let total = self.cells.entry(cell).or_default();
        *total = total.saturating_add(count);
    }

    /// Adds another row of the same aggregation.
    pub fn add(&mut self, other: &Measure) {
        self.stats.merge(&other.stats);
        other.cells.iter().for_each(|(&cell, &count)| self.count_in(cell, count));
    }

    pub(crate) fn has_floats(&self) -> bool {
        matches!(self.stats.sum, Number::Float(_))
    }

    /// The one number that stands for the row, and by which rows are ordered. For `stats` and
    /// histograms that is the sum.
    pub fn value(&self, function: Function) -> Number {
        match function {
            Function::Count => Number::Int(self.stats.count.into()),
            Function::Min => self.stats.min,
            Function::Max => self.stats.max,
            Function::Avg => Number::Float(self.stats.avg()),
            Function::Sum | Function::Stats | Function::Histogram(_) => self.stats.sum,
        }
    }

    /// `(low, high, count)` of each bucket that is not empty, both bounds included. A linear bucket's
    /// bounds are integers, and it holds the floats whose floor is between them.
    pub fn filled_buckets(&self, scale: Buckets) -> Vec<(Number, Number, u64)> {
        let ints = |(low, high): (i64, i64)| (Number::Int(low.into()), Number::Int(high.into()));
        let mut buckets: Vec<(Number, Number, u64)> = Vec::new();
        for (cell, &count) in &self.cells {
            let (low, high) = match cell.floats(scale) {
                _ if scale != LOG => ints(scale.bounds(cell.bucket)),
                (low, high) if self.has_floats() => (Number::Float(low), Number::Float(high)),
                _ => ints(cell.integers(scale)),
            };
            match buckets.last_mut().filter(|last| last.0 == low) {
                Some((.., total)) => *total = total.saturating_add(count),
                None => buckets.push((low, high, count)),
            }
        }
        buckets
    }

    /// How many values are at most each of the bounds, which must rise. Each must be the greatest
    /// integer of a bucket. A float that exceeds one by less than 2% may count too.
    pub fn counts_up_to(&self, scale: Buckets, bounds: &[i64]) -> Vec<u64> {
        let (mut cells, mut so_far) = (self.cells.iter().peekable(), 0u64);
        let up_to = |&bound: &i64| {
            let is_within = |(cell, _): &(&Cell, &u64)| match self.has_floats() {
                true => cell.floats(scale).0 <= bound as f64,
                false => cell.integers(scale).1 <= bound,
            };
            while let Some((_, &count)) = cells.next_if(is_within) {
                so_far = so_far.saturating_add(count);
            }
            so_far
        };
        bounds.iter().map(up_to).collect()
    }

    /// Within 1% of the least value that `share` (0 to 1) of all do not exceed.
    pub fn quantile(&self, scale: Buckets, share: f64) -> Number {
        let rank = (self.stats.count as f64 * share).ceil().max(1.0) as u64;
        let mut seen = 0u64;
        let found = self.cells.iter().find(|&(_, &count)| {
            seen = seen.saturating_add(count);
            seen >= rank
        });
        match (found, self.stats.min, self.stats.max) {
            (None, _, max) => max,
            (Some((cell, _)), Number::Int(min), Number::Int(max)) => {
                let (low, high) = cell.integers(scale);
                Number::Int(min.max(low.into()).midpoint(max.min(high.into())))
            }
            (Some((cell, _)), min, max) => Number::Float(match cell.floats(scale) {
                (low, _) if low.is_nan() => low,
                (low, high) => shortest_between(low.max(min.as_f64()), high.min(max.as_f64())),
            }),
        }
    }
}

/// Their middle, with no more digits than it takes to be within 1% of both.
fn shortest_between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    let rounded = (0..4).filter_map(|digits| format!("{middle:.digits$e}").parse::<f64>().ok());
    let is_near = |it: f64, end: f64| (it - end).abs() <= end.abs() / 100.0;
    rounded
        .filter(|it| (low..=high).contains(it))
        .find(|&it| is_near(it, low) && is_near(it, high))
        .unwrap_or(middle)
}
