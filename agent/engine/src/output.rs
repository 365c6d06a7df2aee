//! Where a rule's results go: into a table, or to the host. What finds no room is counted.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use jscript_bus::{Record, RecordHead, Ring, RowHead, Shortcut, Tally};

use jscript_plan::Buckets;

use crate::engine::Engine;
use crate::program::compiled::Sink;
use crate::thread::{Thread, is_muted};

/// How long `--lossless` waits for a host that reads nothing.
const PATIENCE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_micros(200);

#[inline(always)]
pub fn aggregate(engine: &Engine, thread: &mut Thread, head: RowHead, key: &[u64], value: u64) {
    if engine.tables.add(&mut thread.writer, head, key, value).is_err() {
        aggregate_when_full(engine, thread, head, key, value);
    }
}

/// As [`aggregate`], for a histogram of integers.
#[inline(always)]
pub fn sample(
    engine: &Engine,
    thread: &mut Thread,
    head: RowHead,
    key: &[u64],
    value: i64,
    buckets: &Buckets,
) {
    if engine.tables.add_sample(&mut thread.writer, head, key, value, buckets).is_err() {
        aggregate_when_full(
            engine,
            thread,
            head.in_bucket(buckets.index_of(value)),
            key,
            value as u64,
        );
    }
}

/// As [`aggregate`] or [`sample`], by a shortcut.
pub fn aggregate_by_shortcut(
    engine: &Engine,
    thread: &mut Thread,
    shortcut: Shortcut,
    head: RowHead,
    key: &[u64],
    value: i64,
    buckets: Option<&Buckets>,
) {
    let writer = &mut thread.writer;
    if engine.tables.add_by_shortcut(writer, shortcut, head, key, value, buckets).is_err() {
        let head = buckets.map_or(head, |buckets| head.in_bucket(buckets.index_of(value)));
        aggregate_when_full(engine, thread, head, key, value as u64);
    }
}

#[cold]
fn aggregate_when_full(
    engine: &Engine,
    thread: &mut Thread,
    head: RowHead,
    key: &[u64],
    value: u64,
) {
    let mut add =
        |head, key: &[u64]| engine.tables.add(&mut thread.writer, head, key, value).is_ok();
    let can_fit = engine.tables.can_hold(key);
    let waited = can_fit && wait_for_host(engine, || engine.tables.progress(), || add(head, key));
    if !waited && !add(head.overflow(), &[]) {
        engine.bus.count(Tally::Dropped, 1);
    }
}

#[inline(always)]
pub fn send(engine: &Engine, thread: &mut Thread, head: RecordHead, payload: &[u64]) {
    let record = Record { head, tid: thread.tid, payload };
    if !thread.sender.send(&engine.blocks, &record) {
        send_when_full(engine, thread, &record);
    }
}

impl Thread {
    /// Lets the host free its `self` variables.
    pub fn report_end(&mut self, engine: &Engine) {
        if self.sender.has_sent() {
            send(engine, self, RecordHead::ThreadEnded, &[]);
        }
    }
}

#[cold]
fn send_when_full(engine: &Engine, thread: &mut Thread, record: &Record) {
    let ring = Ring::new(engine.bus, record.tid as usize);
    if !wait_for_host(engine, || ring.progress(), || thread.sender.send(&engine.blocks, record))
        && record.head != RecordHead::ThreadEnded
    {
        engine.bus.count(Tally::Dropped, 1);
    }
}

/// With `--lossless`, tries again for as long as the host makes progress. After one wait in vain
/// no thread waits until the host has moved.
pub fn wait_for_host(
    engine: &Engine,
    progress: impl Fn() -> u64,
    mut attempt: impl FnMut() -> bool,
) -> bool {
    // The agent's own threads hold nothing up by waiting.
    if !engine.settings.lossless && !is_muted() {
        return false;
    }
    // A batch of slow actions frees no room for a long time.
    let progress = || (progress(), engine.bus.tally(Tally::HostPulse).load(Relaxed));
    let (mut seen, mut since) = (progress(), Instant::now());
    while engine.is_armed() && !engine.faults.is_stalled_at(host_progress(engine)) {
        std::thread::sleep(PAUSE);
        if attempt() {
            return true;
        }
        if progress() != seen {
            (seen, since) = (progress(), Instant::now());
        } else if since.elapsed() > PATIENCE {
            engine.faults.stall_at(host_progress(engine));
        }
    }
    false
}

/// A number that changes whenever the host reads anything.
pub fn host_progress(engine: &Engine) -> u64 {
    let rings = (0..jscript_bus::RINGS).map(|ring| Ring::new(engine.bus, ring).progress());
    rings.sum::<u64>() + engine.tables.progress()
}

impl Sink {
    /// `integer` counts only for a function that takes one.
    #[inline(always)]
    pub fn finish(&self, engine: &Engine, thread: &mut Thread, words: &[u64], integer: i64) {
        match *self {
            Sink::Row { head, value, buckets: None } => {
                aggregate(engine, thread, head, words, value.map_or(0, |_| integer as u64));
            }
            Sink::Row { head, buckets: Some(ref buckets), .. } => {
                sample(engine, thread, head, words, integer, buckets)
            }
            Sink::Host { rule } => send(engine, thread, RecordHead::Rule(rule), words),
            Sink::Keep | Sink::Stamp { .. } | Sink::Idle(_) => {}
        }
    }
}
