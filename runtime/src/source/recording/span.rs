//! `--since` and `--until`.

use std::ops::Range;

use chrono::{DateTime, NaiveDateTime, NaiveTime, TimeDelta};
use jscript_recording::Recording;
use jscript_view::fmt_time;

const FORMS: &str = "give a time from the recording's start, such as 10s; from its end, such as -30s; \
                     or on the clock, such as 14:05:09 or '2026-03-01 14:05:09'";

/// In the recording's own time. Without `until` it has no end.
pub fn choose(
    recording: &Recording,
    since: Option<&str>,
    until: Option<&str>,
) -> Result<Range<u64>, String> {
    let whole = recording.span();
    let time = |flag, text: Option<&str>| {
        text.map(|text| {
            parse(recording, text).ok_or(format!("`{flag} {text}` is not a time; {FORMS}"))
        })
        .transpose()
    };
    let (start, end) = (time("--since", since)?, time("--until", until)?);
    let span = start.unwrap_or(0).max(whole.start)..end.unwrap_or(u64::MAX);
    if span.is_empty() || span.start > whole.end {
        return Err(format!(
            "--since and --until leave nothing of the recording, which has {}",
            describe(recording, &whole)
        ));
    }
    Ok(span)
}

pub fn describe(recording: &Recording, span: &Range<u64>) -> String {
    let start = on_the_clock(recording, span.start).format("%Y-%m-%d %H:%M:%S");
    format!("{} from {start}", fmt_time(span.end.saturating_sub(span.start) as f64))
}

/// As `walltime` has it: in the time zone of whoever recorded.
fn on_the_clock(recording: &Recording, time: u64) -> NaiveDateTime {
    let nanos = recording.began().saturating_add(time).min(i64::MAX as u64);
    DateTime::from_timestamp_nanos(nanos as i64).naive_utc()
        + TimeDelta::seconds(recording.utc_offset().into())
}

fn parse(recording: &Recording, text: &str) -> Option<u64> {
    let whole = recording.span();
    let nanos = |text| Some(jscript_lang::parse_duration(text).ok()?.as_nanos() as u64);
    if !text.contains(':') {
        return match text.strip_prefix('-') {
            Some(back) => Some(whole.end.saturating_sub(nanos(back)?)),
            None => Some(whole.start.saturating_add(nanos(text)?)),
        };
    }
    let (began, [start, end]) = (
        on_the_clock(recording, 0),
        [whole.start, whole.end].map(|it| on_the_clock(recording, it)),
    );
    let time = text.replacen(' ', "T", 1).parse::<NaiveDateTime>().ok().or_else(|| {
        let on_first_day = start.date().and_time(text.parse::<NaiveTime>().ok()?);
        let on_next_day = on_first_day + TimeDelta::days(1);
        // The recording may run through midnight.
        Some(if on_next_day - end < start - on_first_day { on_next_day } else { on_first_day })
    })?;
    Some((time - began).num_nanoseconds().unwrap_or(if time < began { 0 } else { i64::MAX }).max(0)
        as u64)
}
