//! Numbers as a person reads them.

use jscript_plan::{Number, Unit};

/// Nanoseconds to three digits: `950ns`, `1.25ms`, `42.0s`, `3m20s`.
pub fn fmt_time(nanos: f64) -> String {
    let sign = if nanos < 0.0 { "-" } else { "" };
    let seconds = (nanos.abs() / 1e9).round() as u64;
    match seconds {
        _ if !nanos.is_finite() => nanos.to_string(),
        0..100 => scaled(nanos, 1000.0, &["ns", "us", "ms", "s"]),
        100..3600 => format!("{sign}{}m{:02}s", seconds / 60, seconds % 60),
        _ => format!("{sign}{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// Bytes to three digits: `24B`, `1.50KiB`, `512MiB`.
pub fn fmt_size(bytes: f64) -> String {
    scaled(bytes, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB", "PiB"])
}

/// An exact integer with its thousands apart: `4,600,000`.
pub fn fmt_count(count: impl Into<i128>) -> String {
    let count = count.into();
    let digits = count.unsigned_abs().to_string();
    let mut text = String::from(if count < 0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs().round() >= step && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    let decimals = match value.abs() {
        _ if unit == 0 && value.fract() == 0.0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}{}", units[unit])
}

pub(crate) fn fmt_number(number: Number, unit: Option<Unit>) -> String {
    match (unit, number) {
        (Some(Unit::Nanoseconds), _) => fmt_time(number.as_f64()),
        (Some(Unit::Bytes), _) => fmt_size(number.as_f64()),
        (None, Number::Int(number)) => number.to_string(),
        (None, Number::Float(number)) => match number.abs() {
            0.0 | 1.0..1e15 => format!("{number:.2}"),
            0.001..1.0 => format!("{number:.5}"),
            _ => format!("{number:.3e}"),
        },
    }
}

/// `1 call`, `1,000 calls`, `2 classes`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", fmt_count(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_keep_three_digits_across_every_boundary() {
        let cases = [
            (0.0, "0ns"),
            (45.5, "45.5ns"),
            (999.0, "999ns"),
            (1000.0, "1.00us"),
            (999_600.0, "1.00ms"),
            (9_996_000.0, "10.0ms"),
            (-1_250_000.0, "-1.25ms"),
            (42e9, "42.0s"),
            (200e9, "3m20s"),
            (7500e9, "2h05m"),
        ];
        for (nanos, text) in cases {
            assert_eq!(fmt_time(nanos), text);
        }
    }

    #[test]
    fn sizes_and_counts() {
        assert_eq!([24.0, 1023.0, 1536.0].map(fmt_size), ["24B", "1023B", "1.50KiB"]);
        assert_eq!([0, 999, -1000, 4_600_000].map(fmt_count), ["0", "999", "-1,000", "4,600,000"]);
    }
}
