//! A histogram as bars.

use std::collections::BTreeMap;
use std::io::{self, Write};

use jscript_plan::{Buckets, Number, Unit};

use super::grid::Grid;
use crate::Measure;
use crate::units::fmt_number;

const LONGEST_BAR: f64 = 40.0;
/// A longer run of empty bars is shown as one line of dots.
const LONGEST_GAP: i64 = 4;
const GAP: &str = "…";

pub fn write(
    out: &mut dyn Write,
    measure: &Measure,
    scale: Buckets,
    unit: Option<Unit>,
) -> io::Result<()> {
    let bars = list(measure, scale, unit);
    let most = bars.iter().map(|(_, count)| *count).max().unwrap_or(1) as f64;
    let mut grid = Grid::new(2);
    for (label, count) in bars {
        match (count as f64 / most * LONGEST_BAR).round() as usize {
            _ if label == GAP => grid.push([label]),
            _ if count == 0 => grid.push([label, "0".into()]),
            0 => grid.push([label, count.to_string(), "▏".into()]),
            length => grid.push([label, count.to_string(), "█".repeat(length)]),
        }
    }
    grid.write(out)
}

/// Each bar's label and count.
pub fn list(measure: &Measure, scale: Buckets, unit: Option<Unit>) -> Vec<(String, u64)> {
    let mut counts: BTreeMap<i64, u64> = BTreeMap::new();
    for (low, _, count) in measure.filled_buckets(scale) {
        let bar = match low {
            Number::Int(low) => bar_of(scale, low as i64),
            Number::Float(low) => bar_of_float(low),
        };
        let total = counts.entry(bar).or_default();
        *total = total.saturating_add(count);
    }
    let label = |bar: i64| match scale {
        Buckets::Logarithmic if measure.has_floats() => label_of_floats(bar, unit),
        _ => label(scale, bar, unit),
    };
    let mut bars = Vec::new();
    let mut next = None;
    for (&bar, &count) in &counts {
        match next {
            Some(next) if bar - next > LONGEST_GAP => bars.push((GAP.into(), 0)),
            Some(next) => bars.extend((next..bar).map(|it| (label(it), 0))),
            None => {}
        }
        bars.push((label(bar), count));
        next = Some(bar + 1);
    }
    bars
}

/// Numbers the bars without gaps. A logarithmic bar joins the buckets of one power of two.
fn bar_of(scale: Buckets, value: i64) -> i64 {
    match scale {
        Buckets::Logarithmic if value == 0 => 0,
        Buckets::Logarithmic => value.signum() * (i64::from(value.unsigned_abs().ilog2()) + 1),
        Buckets::Linear { high, .. } if value >= high => i64::from(scale.bucket_of(high - 1)) + 1,
        Buckets::Linear { .. } => scale.bucket_of(value).into(),
    }
}

fn label(scale: Buckets, bar: i64, unit: Option<Unit>) -> String {
    let show = |bound: i128| fmt_number(Number::Int(bound), unit);
    let (low, end) = match scale {
        Buckets::Logarithmic => match bar {
            0 => (0, 1),
            1.. => (1 << (bar - 1), 1 << bar),
            _ => (1 - (1 << -bar), 1 - (1 << (-bar - 1))),
        },
        Buckets::Linear { low, .. } if bar < 0 => return format!("< {}", show(low.into())),
        Buckets::Linear { high, .. } if bar == bar_of(scale, high) => {
            return format!(">= {}", show(high.into()));
        }
        Buckets::Linear { .. } => {
            let (least, greatest) = scale.bounds(bar as i32);
            (least.into(), i128::from(greatest) + 1)
        }
    };
    if end - low == 1 { show(low) } else { format!("[{}, {})", show(low), show(end)) }
}

const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const INFINITE_BAR: i64 = (f64::INFINITY.to_bits() >> MANTISSA_BITS) as i64;

/// A float's bar is its exponent, as it is stored, with its sign.
fn bar_of_float(value: f64) -> i64 {
    let bar = (value.abs().to_bits() >> MANTISSA_BITS) as i64 + i64::from(value.is_nan());
    if value < 0.0 { -bar } else { bar }
}

fn label_of_floats(bar: i64, unit: Option<Unit>) -> String {
    let show = |exponent: i64| {
        let bound = f64::from_bits((exponent as u64) << MANTISSA_BITS).copysign(bar as f64);
        let is_whole = bound.fract() == 0.0 && bound.abs() < 1e15;
        fmt_number(if is_whole { Number::Int(bound as i128) } else { Number::Float(bound) }, unit)
    };
    match bar.abs() {
        exponent @ (0 | INFINITE_BAR) => show(exponent),
        exponent if exponent > INFINITE_BAR => "NaN".into(),
        exponent if bar < 0 => format!("({}, {}]", show(exponent + 1), show(exponent)),
        exponent => format!("[{}, {})", show(exponent), show(exponent + 1)),
    }
}
