//! Each thread's own clock, which leaves out the time in probes, and what those probes cost.
//!
//! Timing every probe would double its cost, so one in [`PERIOD`] is timed. That gives both the
//! cost to take out of durations and the estimate that `--budget` acts on.

use std::sync::atomic::Ordering::Relaxed;

use super::{Method, Thread};
use crate::trace::{Trace, cycles};

/// A prime, so that no pattern of calls hides from it.
const PERIOD: u8 = 251;
/// Once the budget has cut the hot methods, it has to find many that are seldom called.
const PERIOD_AFTER_A_CUT: u8 = 13;
/// The way into the agent and back, which a probe cannot time from inside.
const CROSSING_NANOS: u64 = 3;
/// What a probe is taken to cost until one is timed.
const FIRST_COST_NANOS: u64 = 10;
/// A timed probe that took longer was interrupted, and counts as this long.
const LIGHT_LIMIT_NANOS: u64 = 1_000;
const HEAVY_LIMIT_NANOS: u64 = 200_000;
/// Each sample moves the cost this part of the way.
const WEIGHT: u64 = 32;

pub struct Meter {
    /// What the real clock is ahead of this one, in ticks.
    behind: u64,
    /// Of one probe, in ticks.
    cost: u32,
    weighted_cost: u32,
    /// The ticks of the probe before the one that is due, if that was brief; or 0.
    brief_sample: u16,
    countdown: u8,
    /// How many probes the next sample stands for.
    period: u8,
}

impl Meter {
    pub fn new(trace: &Trace, tid: u64) -> Self {
        let cost =
            if Self::deducts(trace) { trace.clock.to_ticks(FIRST_COST_NANOS) as u32 } else { 0 };
        Meter {
            behind: trace.clock.beginning(),
            cost,
            weighted_cost: cost * WEIGHT as u32,
            brief_sample: 0,
            // Spread out, so that short threads are sampled as fairly as long ones.
            countdown: (tid.wrapping_mul(97) % u64::from(PERIOD)) as u8,
            period: PERIOD,
        }
    }

    /// The threads of a trace that keeps events share the real clock.
    fn deducts(trace: &Trace) -> bool {
        trace.keeper.is_none()
    }

    /// In ticks. It may run a little backwards, since a probe's cost is an average.
    #[inline(always)]
    pub fn now(&self, trace: &Trace) -> i64 {
        self.at(trace.clock.ticks())
    }

    #[inline(always)]
    pub fn at(&self, ticks: u64) -> i64 {
        ticks.wrapping_sub(self.behind) as i64
    }

    /// Whether the next probe is one to time, through [`metered`].
    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.countdown == 0
    }

    /// After every probe.
    #[inline(always)]
    pub fn charge(&mut self) {
        self.countdown -= 1;
        self.behind += u64::from(self.cost);
    }

    /// After a brief probe, which read the cycle counter first. [`metered`] would take a longer
    /// way, and overstate its cost by half. The branch that is mispredicted here stands in for
    /// the crossing.
    #[inline(always)]
    pub fn charge_brief(&mut self, started: u64) {
        self.charge();
        if self.is_due() {
            self.brief_sample = u16::try_from(cycles().wrapping_sub(started)).unwrap_or(u16::MAX);
        }
    }

    #[cold]
    fn settle(&mut self, trace: &Trace, method: &Method, is_heavy: bool, started: u64) {
        let taken = trace.clock.ticks_since(started);
        if is_heavy && Self::deducts(trace) {
            self.behind += taken;
        }
        if !self.is_due() {
            return;
        }
        let limit =
            trace.clock.to_ticks(if is_heavy { HEAVY_LIMIT_NANOS } else { LIGHT_LIMIT_NANOS });
        let cost = taken.min(limit) + trace.clock.to_ticks(CROSSING_NANOS);
        method.ticks.fetch_add(cost * u64::from(self.period), Relaxed);
        self.period = if trace.is_cut.load(Relaxed) { PERIOD_AFTER_A_CUT } else { PERIOD };
        self.countdown = self.period;
        let brief = Some(std::mem::take(&mut self.brief_sample).into()).filter(|&ticks| ticks != 0);
        if let Some(cost) = brief.or((!is_heavy).then_some(cost)).filter(|_| Self::deducts(trace)) {
            let sample = cost.min(3 * u64::from(self.cost) + 1) as u32;
            self.weighted_cost = self.weighted_cost - self.cost + sample;
            self.cost = self.weighted_cost / WEIGHT as u32;
        }
    }
}

/// Runs a probe, and keeps its cost out of the thread's durations. A heavy one is always timed.
#[inline(always)]
pub fn metered<T>(
    trace: &Trace,
    thread: &mut Thread,
    method: &Method,
    is_heavy: bool,
    probe: impl FnOnce(&mut Thread) -> T,
) -> T {
    let started = (thread.meter.is_due() || is_heavy).then(|| trace.clock.ticks());
    let result = probe(thread);
    if let Some(started) = started {
        thread.meter.settle(trace, method, is_heavy, started);
    }
    thread.meter.charge();
    result
}
