//! Each thread's own clock, which stands still while probes run, and what those probes cost.
//!
//! Timing every probe would double its cost, so one in [`PERIOD`] is timed. That gives both the
//! cost to take out of durations and the estimate that `--budget` acts on.

use std::sync::atomic::Ordering::Relaxed;

use super::{Method, Thread};
use crate::trace::Trace;

/// A prime, so that no pattern of calls hides from it.
const PERIOD: u16 = 251;
/// What a probe is taken to cost until one is timed.
const FIRST_COST_NANOS: u64 = 10;
/// A timed probe that took longer was interrupted, and counts as this long.
const LIGHT_LIMIT_NANOS: u64 = 1_000;
const HEAVY_LIMIT_NANOS: u64 = 200_000;
/// The cost is kept in these parts of a tick, and each sample moves it by one of them.
const WEIGHT: u64 = 16;

pub struct Meter {
    /// The real clock when this one was last read, in ticks.
    read_at: u64,
    elapsed: u64,
    /// Ticks spent in probes since then.
    owed: u64,
    /// All ones; or 0 in a trace that keeps events, whose threads share the real clock.
    deducted: u64,
    weighted_cost: u32,
    countdown: u16,
}

impl Meter {
    pub fn new(trace: &Trace, tid: u64) -> Self {
        let read_at = trace.clock.ticks();
        Meter {
            read_at,
            elapsed: trace.clock.since_beginning(read_at),
            owed: 0,
            deducted: if trace.keeper.is_some() { 0 } else { u64::MAX },
            weighted_cost: trace.clock.to_ticks(FIRST_COST_NANOS * WEIGHT) as u32,
            // Spread out, so that short threads are sampled as fairly as long ones.
            countdown: (tid.wrapping_mul(97) % u64::from(PERIOD)) as u16,
        }
    }

    #[inline(always)]
    fn cost(&self) -> u64 {
        u64::from(self.weighted_cost) / WEIGHT
    }

    /// Nanoseconds that never run backwards, so a call is never shorter than its callees.
    #[inline(always)]
    pub fn now(&mut self, trace: &Trace) -> u64 {
        let ticks = trace.clock.ticks();
        let gap = ticks.saturating_sub(self.read_at);
        self.read_at = ticks;
        self.elapsed += gap.saturating_sub(self.owed & self.deducted);
        // The counter moves in steps about as long as a probe, so a small debt carries over.
        self.owed = self.owed.saturating_sub(gap).min(self.cost());
        trace.clock.to_nanos(self.elapsed)
    }

    #[cold]
    fn settle(&mut self, trace: &Trace, method: &Method, is_heavy: bool, started: u64) {
        let ended = trace.clock.ticks();
        let taken = ended.saturating_sub(started);
        if self.countdown == 0 {
            self.countdown = PERIOD;
            let limit =
                trace.clock.to_ticks(if is_heavy { HEAVY_LIMIT_NANOS } else { LIGHT_LIMIT_NANOS });
            method.ticks.fetch_add(taken.min(limit) * u64::from(PERIOD), Relaxed);
            if !is_heavy {
                let sample = taken.min(2 * self.cost() + 1).min(limit);
                self.weighted_cost = (u64::from(self.weighted_cost) - self.cost() + sample) as u32;
            }
        }
        if is_heavy {
            self.owed += taken;
        }
    }
}

/// Runs a probe, and keeps its cost out of the thread's durations.
#[inline(always)]
pub fn metered<T>(
    trace: &Trace,
    thread: &mut Thread,
    method: &Method,
    is_heavy: bool,
    probe: impl FnOnce(&mut Thread) -> T,
) -> T {
    let started = (thread.meter.countdown == 0 || is_heavy).then(|| trace.clock.ticks());
    let result = probe(thread);
    if let Some(started) = started {
        thread.meter.settle(trace, method, is_heavy, started);
    }
    thread.meter.countdown -= 1;
    thread.meter.owed += thread.meter.cost();
    result
}
