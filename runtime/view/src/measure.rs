//! What an aggregation knows of the values under one key.

use std::collections::BTreeMap;

use jscript_plan::{Buckets, Function, Number, Stats};

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    pub stats: Stats,
    /// A histogram's counts by bucket number; empty for other functions.
    pub buckets: BTreeMap<i32, u64>,
}

impl Measure {
    /// The quantiles that a histogram reports, by name.
    pub const QUANTILES: [(&str, f64); 3] = [("p50", 0.5), ("p90", 0.9), ("p99", 0.99)];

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

    /// `(low, high, count)` of each bucket that is not empty, both bounds included.
    pub fn filled_buckets(&self, scale: Buckets) -> impl Iterator<Item = (i64, i64, u64)> {
        self.buckets.iter().map(move |(&index, &count)| {
            let (low, high) = scale.bounds(index);
            (low, high, count)
        })
    }

    /// The middle of the bucket that holds the value below which `share` (0 to 1) of all lie.
    pub fn quantile(&self, scale: Buckets, share: f64) -> i64 {
        let rank = (self.stats.count as f64 * share).ceil().max(1.0) as u64;
        let (min, max) = (floor(self.stats.min), floor(self.stats.max));
        let mut seen = 0u64;
        for (low, high, count) in self.filled_buckets(scale) {
            seen = seen.saturating_add(count);
            if seen >= rank {
                return low.max(min).midpoint(high.min(max));
            }
        }
        max
    }
}

pub(crate) fn floor(number: Number) -> i64 {
    match number {
        Number::Int(number) => number.clamp(i64::MIN.into(), i64::MAX.into()) as i64,
        Number::Float(number) => number.floor() as i64,
    }
}
