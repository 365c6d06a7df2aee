//! Timing a call whose frame nobody reads. Its token is then its start, and no stack is kept.
//!
//! Woven code takes the start by itself, and the stop answers for its cost. Only a site whose shape
//! is [`STREAM`] may have a rule on entry, so only that one starts here.

use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::{Shortcut, encode};

use super::{Done, Ended, HISTOGRAM, STREAM};
use crate::site::{Handle, Thread};
use crate::trace::Trace;

/// The lowest bit is given up, since a token of 0 means that the call is not traced.
#[inline(always)]
fn started(handle: Handle, now: i64) -> Option<Done> {
    Some(Done::entry(handle, now as u64 | 1))
}

#[inline(always)]
pub fn start_stream(trace: &Trace, thread: &mut Thread, handle: Handle, now: i64) -> Option<Done> {
    let briefs = &trace.sites.briefs;
    match briefs.stream.on_entry.load(Relaxed) {
        0 => briefs.get(STREAM)?.announce_lean(thread, || briefs.site(handle.middle()).0),
        rule => thread.sender.append(rule - 1, &[]),
    }?;
    started(handle, now)
}

pub fn start_full(trace: &Trace, thread: &mut Thread, handle: Handle, _: i64) -> Option<Done> {
    let briefs = &trace.sites.briefs;
    // Sending may wait for the host, which is no part of the call.
    briefs.get(STREAM)?.announce_full(trace, thread, briefs.site(handle.middle()).0);
    started(handle, thread.now(trace))
}

/// `span` is from the token to the thread's own time, and `owed` what the start left unpaid.
#[inline(always)]
fn stop(
    trace: &Trace,
    handle: Handle,
    span: i64,
    owed: u64,
    report: impl FnOnce(Ended) -> Option<()>,
) -> Option<Done> {
    // The thread's clock is only right on average, so it may have run backwards.
    let duration = trace.clock.span_to_nanos(span.wrapping_sub(owed as i64)).max(0);
    let site = handle.middle() as u32;
    report(Ended { site, node: 0, duration })?;
    Some(Done { owed, ..Done::exit(site) })
}

/// As [`stop_lean`], for a site whose shape is [`HISTOGRAM`].
#[inline(always)]
pub fn stop_histogram(
    trace: &Trace,
    thread: &mut Thread,
    handle: Handle,
    span: i64,
) -> Option<Done> {
    stop(trace, handle, span, thread.meter.reading_cost(), |Ended { site, duration, .. }| {
        let shortcut = Shortcut { table: HISTOGRAM, id: site };
        trace.tables.try_add_sample(&mut thread.writer, shortcut, duration)
    })
}

/// As [`stop_lean`], for a site whose shape is [`STREAM`].
#[inline(always)]
pub fn stop_stream(trace: &Trace, thread: &mut Thread, handle: Handle, span: i64) -> Option<Done> {
    let rule = trace.sites.briefs.stream.on_return.load(Relaxed);
    stop(trace, handle, span, 0, |ended| {
        thread.sender.append(rule, &[encode::duration(ended.duration)])
    })
}

#[inline(always)]
pub fn stop_lean(trace: &Trace, thread: &mut Thread, handle: Handle, span: i64) -> Option<Done> {
    let (shape, brief) = (handle.shape(), trace.sites.briefs.get(handle.shape())?);
    stop(
        trace,
        handle,
        span,
        thread.meter.reading_cost(),
        #[inline(always)]
        |ended| brief.report_lean(trace, (&mut thread.writer, &mut thread.sender), shape, ended),
    )
}

pub fn stop_full(trace: &Trace, thread: &mut Thread, handle: Handle, span: i64) -> Option<Done> {
    let (shape, brief) = (handle.shape(), trace.sites.briefs.get(handle.shape())?);
    let owed = if shape == STREAM { 0 } else { thread.meter.reading_cost() };
    stop(trace, handle, span, owed, |ended| {
        brief.report_full(trace, thread, shape, ended);
        Some(())
    })
}
