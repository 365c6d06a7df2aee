//! Integers with units, as scripts and the command line write them.

use std::time::Duration;

const TIMES: [(&str, i128); 7] = [
    ("ns", 1),
    ("us", 1_000),
    ("µs", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("m", 60_000_000_000),
    ("h", 3_600_000_000_000),
];
const SIZES: [(&str, i128); 3] = [("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30)];

/// Reads `42`, `-1_000`, `1.5s` or `512KiB`. Times give nanoseconds and sizes bytes.
pub fn parse_integer(text: &str) -> Result<i64, String> {
    let (number, unit) = split_unit(text);
    let number = number.replace('_', "");
    let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
    let malformed = || format!("`{text}` is not an integer, such as 42, 100ms or 512KiB");
    let digits: i128 = format!("{whole}{fraction}").parse().map_err(|_| malformed())?;
    let scale = match TIMES.iter().chain(&SIZES).find(|(name, _)| *name == unit) {
        Some((_, scale)) => *scale,
        None if unit.is_empty() => 1,
        None => {
            return Err(format!(
                "unknown unit `{unit}` in `{text}`; the units are ns, us, ms, s, m, h, KiB, MiB and GiB"
            ));
        }
    };
    let too_large = || format!("`{text}` does not fit a 64-bit integer");
    let scaled = digits.checked_mul(scale).ok_or_else(too_large)?;
    let divisor = 10i128.checked_pow(fraction.len() as u32).ok_or_else(malformed)?;
    if scaled % divisor != 0 {
        return Err(malformed());
    }
    i64::try_from(scaled / divisor).map_err(|_| too_large())
}

/// Reads `10s` or `500ms`. A bare number is refused, since few would mean nanoseconds by it.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let (_, unit) = split_unit(text);
    let wrong = || format!("`{text}` is not a time, such as 500ms, 10s or 5m");
    if !TIMES.iter().any(|(name, _)| *name == unit) {
        return Err(wrong());
    }
    u64::try_from(parse_integer(text)?).map(Duration::from_nanos).map_err(|_| wrong())
}

fn split_unit(text: &str) -> (&str, &str) {
    text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_scale_exactly() {
        let good = [("-1_000", -1000), ("1.5s", 1_500_000_000), ("5us", 5000), ("4MiB", 4 << 20)];
        for (text, value) in good {
            assert_eq!(parse_integer(text), Ok(value));
        }
        for text in ["", "ms", "1.5", "0.1ns", "4MB", "1e3", "9999999h", "1.2.3s"] {
            assert!(parse_integer(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_duration_needs_a_unit_of_time() {
        assert_eq!(parse_duration("5m"), Ok(Duration::from_secs(300)));
        for text in ["10", "1KiB", "-1s"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
