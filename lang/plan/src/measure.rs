//! The arithmetic of aggregations, which the probe site and the host must do alike.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Function {
    Count,
    Sum,
    Min,
    Max,
    Avg,
    Stats,
    /// `hist` or `lhist`.
    Histogram(Buckets),
}

impl Function {
    pub fn name(self) -> &'static str {
        match self {
            Function::Count => "count",
            Function::Sum => "sum",
            Function::Min => "min",
            Function::Max => "max",
            Function::Avg => "avg",
            Function::Stats => "stats",
            Function::Histogram(Buckets::Logarithmic) => "hist",
            Function::Histogram(Buckets::Linear { .. }) => "lhist",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    Nanoseconds,
    Bytes,
}

/// How a histogram divides its values. A bucket's number grows with the values in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Buckets {
    /// 64 buckets for each power of two, so a bucket's middle is within 1% of any value in it.
    Logarithmic,
    /// `low < high` and `step > 0`. One bucket lies below `low`, and one from `high` up.
    Linear { low: i64, high: i64, step: i64 },
}

const SUB_BUCKET_BITS: u32 = 6;
const BIN_SHIFT: u32 = f64::MANTISSA_DIGITS - 1 - SUB_BUCKET_BITS;
/// The linear bucket from `high` up. A script cannot ask for so many.
const ABOVE: i32 = 1 << 20;

impl Buckets {
    /// Values with the same index may share a row: they lie in one bucket, and within 1% of each
    /// other's middle. A linear bucket alone would be too wide for the quantiles.
    #[inline]
    pub fn index_of(self, value: i64) -> i32 {
        // Both terms grow with the value, so their sum changes wherever either does.
        Buckets::Logarithmic.bucket_of(value) + self.linear_bucket_of(value)
    }

    /// As [`Self::index_of`]. Floats have rows of their own.
    pub fn index_of_float(self, value: f64) -> i32 {
        let (bin, bucket) = self.place_float(value);
        bin + bucket
    }

    /// A float's bin, and its linear bucket or 0.
    pub fn place_float(self, value: f64) -> (i32, i32) {
        let floor = if value.is_nan() { i64::MAX } else { value.floor() as i64 };
        (Self::bin_of(value), self.linear_bucket_of(floor))
    }

    #[inline]
    pub fn linear_bucket_of(self, value: i64) -> i32 {
        if self == Buckets::Logarithmic { 0 } else { self.bucket_of(value) }
    }

    /// The logarithmic buckets, carried on to fractions: a float's sign, its exponent and the first
    /// bits of its mantissa.
    pub fn bin_of(value: f64) -> i32 {
        let bits = if value.is_nan() { f64::NAN } else { value }.abs().to_bits();
        let bin = (bits >> BIN_SHIFT) as i32;
        if value < 0.0 { -bin } else { bin }
    }

    /// The least and the greatest float in a bin.
    pub fn bin_bounds(bin: i32) -> (f64, f64) {
        let near = f64::from_bits(u64::from(bin.unsigned_abs()) << BIN_SHIFT);
        let is_range = near != 0.0 && near.is_finite();
        let far = f64::from_bits(near.to_bits() + if is_range { (1 << BIN_SHIFT) - 1 } else { 0 });
        if bin < 0 { (-far, -near) } else { (near, far) }
    }

    #[inline]
    pub fn bucket_of(self, value: i64) -> i32 {
        match self {
            Buckets::Logarithmic => {
                let magnitude = value.unsigned_abs();
                let shift = (magnitude | 1 << SUB_BUCKET_BITS).ilog2() - SUB_BUCKET_BITS;
                let index = ((shift << SUB_BUCKET_BITS) + (magnitude >> shift) as u32) as i32;
                if value < 0 { -index } else { index }
            }
            Buckets::Linear { low, .. } if value < low => -1,
            Buckets::Linear { high, .. } if value >= high => ABOVE,
            Buckets::Linear { low, step, .. } => (value.abs_diff(low) / step as u64) as i32,
        }
    }

    /// The least and the greatest integer in a bucket.
    pub fn bounds(self, index: i32) -> (i64, i64) {
        let (least, greatest) = match self {
            Buckets::Logarithmic => {
                let magnitude = index.unsigned_abs();
                let shift = (magnitude >> SUB_BUCKET_BITS).saturating_sub(1).min(64);
                let least = i128::from(magnitude - (shift << SUB_BUCKET_BITS)) << shift;
                let greatest = least + (1 << shift) - 1;
                if index < 0 { (-greatest, -least) } else { (least, greatest) }
            }
            Buckets::Linear { low, .. } if index < 0 => (i128::MIN, i128::from(low) - 1),
            Buckets::Linear { high, .. } if index == ABOVE => (high.into(), i128::MAX),
            Buckets::Linear { low, high, step } => {
                let least = i128::from(low) + i128::from(index) * i128::from(step);
                (least, (least + i128::from(step)).min(high.into()) - 1)
            }
        };
        let narrow = |bound: i128| bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        (narrow(least), narrow(greatest))
    }
}

/// Integers stay exact, however large their sum, until a float joins them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    pub fn as_f64(self) -> f64 {
        match self {
            Number::Int(number) => number as f64,
            Number::Float(number) => number,
        }
    }

    fn combine(
        self,
        other: Self,
        ints: fn(i128, i128) -> i128,
        floats: fn(f64, f64) -> f64,
    ) -> Self {
        match (self, other) {
            (Number::Int(a), Number::Int(b)) => Number::Int(ints(a, b)),
            (a, b) => Number::Float(floats(a.as_f64(), b.as_f64())),
        }
    }
}

/// All that any aggregation function needs to know of one or more values. A histogram keeps one
/// count for each bucket beside it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub count: u64,
    pub sum: Number,
    pub min: Number,
    pub max: Number,
}

impl Stats {
    pub fn of(value: Number) -> Self {
        Stats { count: 1, sum: value, min: value, max: value }
    }

    /// What `count()` keeps: so many events without a value.
    pub fn counted(count: u64) -> Self {
        Stats { count, ..Stats::of(Number::Int(0)) }
    }

    pub fn merge(&mut self, other: &Stats) {
        self.count = self.count.saturating_add(other.count);
        self.sum = self.sum.combine(other.sum, i128::saturating_add, |a, b| a + b);
        self.min = self.min.combine(other.min, i128::min, f64::min);
        self.max = self.max.combine(other.max, i128::max, f64::max);
    }

    pub fn avg(&self) -> f64 {
        self.sum.as_f64() / self.count as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples() -> impl Iterator<Item = i64> {
        let near_powers = (0..63).flat_map(|power| (-2..3).map(move |off| (1i64 << power) + off));
        (0..5000).chain(near_powers).flat_map(|n| [n, -n]).chain([i64::MIN, i64::MAX])
    }

    #[test]
    fn a_value_lies_within_its_bucket() {
        for buckets in [Buckets::Logarithmic, Buckets::Linear { low: -10, high: 95, step: 10 }] {
            for value in samples() {
                let (least, greatest) = buckets.bounds(buckets.bucket_of(value));
                assert!((least..=greatest).contains(&value), "{value} in {buckets:?}");
            }
        }
    }

    #[test]
    fn a_logarithmic_bucket_is_within_one_percent_of_its_middle() {
        for value in samples() {
            let (least, greatest) =
                Buckets::Logarithmic.bounds(Buckets::Logarithmic.bucket_of(value));
            let middle = (least as f64 + greatest as f64) / 2.0;
            assert!((middle - value as f64).abs() <= (value as f64).abs() / 100.0, "{value}");
        }
    }
}
