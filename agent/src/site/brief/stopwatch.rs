//! Timing a call whose frame nobody reads. Its token is then its start, and no stack is kept.

use jscript_bus::{Shortcut, encode};

use super::{Ended, HISTOGRAM, STREAM, Sink};
use crate::site::{Handle, Thread, metered};
use crate::trace::{Trace, cycles};

/// The lowest bit is given up, since a token of 0 means that the call is not traced.
#[inline(always)]
pub fn start(thread: &Thread, ticks: u64) -> u64 {
    thread.meter.at(ticks) as u64 | 1
}

/// As [`start`], for a site whose shape is [`STREAM`]. No other has a rule on entry.
#[inline(always)]
pub fn start_stream(trace: &Trace, thread: &mut Thread, handle: Handle, ticks: u64) -> Option<u64> {
    let briefs = &trace.sites.briefs;
    briefs.get(STREAM)?.announce_lean(thread, || briefs.site(handle.middle()).0)?;
    Some(start(thread, ticks))
}

fn start_full(trace: &Trace, thread: &mut Thread, handle: Handle) -> u64 {
    let briefs = &trace.sites.briefs;
    let Some(brief) = briefs.get(handle.shape()) else { return 0 };
    // Sending may wait for the host, which is no part of the call.
    brief.announce_full(trace, thread, briefs.site(handle.middle()).0);
    start(thread, cycles())
}

#[inline(always)]
fn ended(trace: &Trace, thread: &Thread, handle: Handle, token: u64, ticks: u64) -> Ended {
    // The thread's clock is only right on average, so it may have run backwards.
    let span = thread.meter.at(ticks).wrapping_sub(token as i64);
    Ended {
        site: handle.middle() as u32,
        node: 0,
        duration: trace.clock.span_to_nanos(span).max(0),
    }
}

/// As [`stop_lean`], for a site whose shape is [`HISTOGRAM`].
#[inline(always)]
pub fn stop_histogram(
    trace: &Trace,
    thread: &mut Thread,
    handle: Handle,
    token: u64,
    ticks: u64,
) -> Option<()> {
    let Ended { site, duration, .. } = ended(trace, thread, handle, token, ticks);
    let shortcut = Shortcut { table: HISTOGRAM, id: site };
    trace.tables.try_add_sample(&mut thread.writer, shortcut, duration)
}

/// As [`stop_lean`], for a site whose shape is [`STREAM`].
#[inline(always)]
pub fn stop_stream(
    trace: &Trace,
    thread: &mut Thread,
    handle: Handle,
    token: u64,
    ticks: u64,
) -> Option<()> {
    let Sink::Host(rule) = trace.sites.briefs.get(STREAM)?.sink else { return None };
    let duration = ended(trace, thread, handle, token, ticks).duration;
    thread.sender.append(rule, &[encode::duration(duration)])
}

#[inline(always)]
pub fn stop_lean(
    trace: &Trace,
    thread: &mut Thread,
    handle: Handle,
    token: u64,
    ticks: u64,
) -> Option<()> {
    let ended = ended(trace, thread, handle, token, ticks);
    trace.sites.briefs.get(handle.shape())?.report_lean(trace, thread, handle.shape(), ended)
}

pub fn stop_full(trace: &Trace, thread: &mut Thread, handle: Handle, token: u64, ticks: u64) {
    let ended = ended(trace, thread, handle, token, ticks);
    if let Some(brief) = trace.sites.briefs.get(handle.shape()) {
        brief.report_full(trace, thread, handle.shape(), ended);
    }
}

/// For a start that has no lean way, or whose turn it is to be timed.
pub fn start_metered(trace: &Trace, thread: &mut Thread, handle: Handle) -> u64 {
    let Some(site) = trace.sites.call(handle.middle()) else { return 0 };
    metered(trace, thread, &site.method, false, |thread| start_full(trace, thread, handle))
}

/// As [`start_metered`].
pub fn stop_metered(trace: &Trace, thread: &mut Thread, handle: Handle, token: u64) {
    let Some(site) = trace.sites.call(handle.middle()) else { return };
    metered(trace, thread, &site.method, false, |thread| {
        let ticks = cycles();
        stop_lean(trace, thread, handle, token, ticks)
            .unwrap_or_else(|| stop_full(trace, thread, handle, token, ticks));
    });
}
