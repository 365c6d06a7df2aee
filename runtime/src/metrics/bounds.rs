//! A histogram's `le` bounds. They depend only on the script, so that histograms sum across hosts.

use jscript_plan::{Buckets, Unit};

const MOST_LINEAR_BOUNDS: u64 = 100;

/// In order. Each is the greatest value of one of the scale's own buckets, so no bucket is split.
pub fn upper_bounds(scale: Buckets, unit: Option<Unit>) -> Vec<i64> {
    match scale {
        Buckets::Logarithmic => {
            // 64 ns to 3.4 minutes; otherwise 1 to 6.4 billion.
            let powers = if unit == Some(Unit::Nanoseconds) { 6..38 } else { 1..33 };
            powers
                .flat_map(|power| [2i64 << (power - 1), 3 << (power - 1)])
                .map(|next| next - 1)
                .collect()
        }
        Buckets::Linear { low, high, step } => {
            let step = step.unsigned_abs();
            let stride =
                high.abs_diff(low).div_ceil(step).div_ceil(MOST_LINEAR_BOUNDS).saturating_mul(step);
            let starts =
                std::iter::successors(Some(low), |start| start.checked_add_unsigned(stride));
            starts
                .take_while(|&start| start < high)
                .chain([high])
                .filter_map(|start| start.checked_sub(1))
                .collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_are_few_and_ordered_and_split_no_bucket() {
        let linear = |low, high, step| Buckets::Linear { low, high, step };
        assert_eq!(upper_bounds(linear(0, 25, 10), None), [-1, 9, 19, 24]);
        for scale in
            [Buckets::Logarithmic, linear(-5, 1000, 1), linear(i64::MIN, i64::MAX, 1 << 50)]
        {
            for unit in [None, Some(Unit::Nanoseconds)] {
                let bounds = upper_bounds(scale, unit);
                assert!(
                    (50..=101).contains(&bounds.len()) && bounds.is_sorted_by(|a, b| a < b),
                    "{bounds:?}"
                );
                assert!(
                    bounds.iter().all(|&bound| scale.bounds(scale.bucket_of(bound)).1 == bound),
                    "{scale:?}"
                );
            }
        }
    }
}
