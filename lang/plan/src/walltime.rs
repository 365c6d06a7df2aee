//! The `walltime` field.

use std::time::SystemTime;

use chrono::{DateTime, Datelike, TimeDelta, Timelike, Utc};

use crate::Value;

/// Such as `2026-03-01 14:05:09.042`, in the time zone this many seconds east of UTC.
pub fn walltime(now: SystemTime, utc_offset: i32) -> Value {
    let at = DateTime::<Utc>::from(now) + TimeDelta::seconds(utc_offset.into());
    let (year, month, day) = (at.year(), at.month(), at.day());
    let (hour, minute, second, milli) =
        (at.hour(), at.minute(), at.second(), at.timestamp_subsec_millis());
    Value::Text(compact_str::format_compact!(
        "{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}"
    ))
}

#[test]
fn the_offset_can_change_the_day() {
    let now = SystemTime::UNIX_EPOCH + std::time::Duration::from_millis(86_399_042);
    assert_eq!(walltime(now, 3600), "1970-01-02 00:59:59.042".into());
}
