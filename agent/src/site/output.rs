//! Where a rule's results go: into a table, or to the host. What finds no room is counted.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use jscript_bus::{Record, RecordHead, Ring, RowHead, Shortcut, Tally};

use jscript_plan::Buckets;

use super::Thread;
use crate::trace::Trace;

/// How long `--lossless` waits for a host that reads nothing.
const PATIENCE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_micros(200);

#[inline(always)]
pub fn aggregate(trace: &Trace, thread: &mut Thread, head: RowHead, key: &[u64], value: u64) {
    if trace.tables.add(&mut thread.writer, head, key, value).is_err() {
        aggregate_when_full(trace, thread, head, key, value);
    }
}

/// As [`aggregate`], for a histogram of integers.
#[inline(always)]
pub fn sample(
    trace: &Trace,
    thread: &mut Thread,
    head: RowHead,
    key: &[u64],
    value: i64,
    buckets: &Buckets,
) {
    if trace.tables.add_sample(&mut thread.writer, head, key, value, buckets).is_err() {
        aggregate_when_full(
            trace,
            thread,
            head.in_bucket(buckets.index_of(value)),
            key,
            value as u64,
        );
    }
}

/// As [`aggregate`] or [`sample`], by a shortcut.
pub fn aggregate_by_shortcut(
    trace: &Trace,
    thread: &mut Thread,
    shortcut: Shortcut,
    head: RowHead,
    key: &[u64],
    value: i64,
    buckets: Option<&Buckets>,
) {
    let writer = &mut thread.writer;
    if trace.tables.add_by_shortcut(writer, shortcut, head, key, value, buckets).is_err() {
        let head = buckets.map_or(head, |buckets| head.in_bucket(buckets.index_of(value)));
        aggregate_when_full(trace, thread, head, key, value as u64);
    }
}

#[cold]
fn aggregate_when_full(trace: &Trace, thread: &mut Thread, head: RowHead, key: &[u64], value: u64) {
    let mut add =
        |head, key: &[u64]| trace.tables.add(&mut thread.writer, head, key, value).is_ok();
    let can_fit = trace.tables.can_hold(key);
    let waited = can_fit && wait_for_host(trace, || trace.tables.progress(), || add(head, key));
    if !waited && !add(head.overflow(), &[]) {
        trace.bus.count(Tally::Dropped, 1);
    }
}

#[inline(always)]
pub fn send(trace: &Trace, thread: &mut Thread, head: RecordHead, payload: &[u64]) {
    let record = Record { head, tid: thread.tid, payload };
    if !thread.sender.send(&trace.blocks, &record) {
        send_when_full(trace, thread, &record);
    }
}

#[cold]
fn send_when_full(trace: &Trace, thread: &mut Thread, record: &Record) {
    let ring = Ring::new(trace.bus, record.tid as usize);
    if !wait_for_host(trace, || ring.progress(), || thread.sender.send(&trace.blocks, record))
        && record.head != RecordHead::ThreadEnded
    {
        trace.bus.count(Tally::Dropped, 1);
    }
}

/// With `--lossless`, tries again for as long as the host makes progress. After one wait in vain
/// no thread waits until the host has moved.
pub fn wait_for_host(
    trace: &Trace,
    progress: impl Fn() -> u64,
    mut attempt: impl FnMut() -> bool,
) -> bool {
    // The agent's own threads hold nothing up by waiting.
    if !trace.settings.lossless && !super::is_muted() {
        return false;
    }
    // A batch of slow actions frees no room for a long time.
    let progress = || (progress(), trace.bus.tally(Tally::HostPulse).load(Relaxed));
    let (mut seen, mut since) = (progress(), Instant::now());
    while trace.seat.is_armed() && !trace.faults.is_stalled_at(host_progress(trace)) {
        std::thread::sleep(PAUSE);
        if attempt() {
            return true;
        }
        if progress() != seen {
            (seen, since) = (progress(), Instant::now());
        } else if since.elapsed() > PATIENCE {
            trace.faults.stall_at(host_progress(trace));
        }
    }
    false
}

/// A number that changes whenever the host reads anything.
pub fn host_progress(trace: &Trace) -> u64 {
    let rings = (0..jscript_bus::RINGS).map(|ring| Ring::new(trace.bus, ring).progress());
    rings.sum::<u64>() + trace.tables.progress()
}
