//! Each thread's own clock, which leaves out the time in probes, and what those probes cost.
//!
//! Timing every probe would double its cost, so one in [`PERIOD`] is timed. That gives both the
//! cost to take out of durations and the estimate that `--budget` acts on.
//!
//! A processor runs a probe beside whatever the program has left unfinished, such as a load that
//! missed the cache. The probe then seems to take longer, though it adds less. So the cost to take
//! out is learned from probes that run alone, after all earlier work has finished.

use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::Slot;

use super::Thread;
use crate::clock::{Clock, finish_earlier_work};
use crate::engine::Engine;
use crate::sites::Method;

/// A prime, so that no pattern of calls hides from it.
const PERIOD: u16 = 1021;
/// For methods that are seldom called: those that a budget's cut has left, and those that a search tries.
const SHORT_PERIOD: u16 = 13;
/// A fast probe is timed alone at the end of a run of up to this many. Its length is random, so
/// that the branch to the sample is mispredicted, as it is for the other samples.
const LONGEST_RUN_ALONE: u64 = 8;
/// This part of a reading of the clock is taken to run beside the program's own work. The truth lies
/// between none and half, and no probe can tell.
const USUALLY_HIDDEN: u64 = 5;
/// A leaf call has no fence, so more is hidden.
const USUALLY_HIDDEN_IN_A_LEAF: u64 = 3;
/// The way into the agent and back, which a probe cannot time from inside.
const CROSSING_NANOS: u64 = 3;
/// A timed probe that took longer was interrupted, and counts as this long.
const LIGHT_LIMIT_NANOS: u64 = 1_000;
const HEAVY_LIMIT_NANOS: u64 = 200_000;
/// Each sample moves the cost this part of the way.
const WEIGHT: u32 = 32;

/// How far the clock is behind lies in the thread's slot, since woven code reads it too.
pub struct Meter {
    /// The clock when the latest fast probe began.
    began: u64,
    /// What is taken out for each probe, in ticks.
    cost: u32,
    /// The same for a probe that only reads the clock.
    reading_cost: u32,
    weighted_cost: u32,
    /// The probes until one is timed.
    countdown: u16,
    /// How many probes the next sample stands for.
    period: u16,
    /// Whether fast probes now wait for the program's unfinished work.
    runs_alone: bool,
}

impl Meter {
    pub fn new(engine: &Engine, tid: u64, slot: Slot) -> Self {
        let deducted = |ticks| if Self::deducts(engine) { ticks as u32 } else { 0 };
        let guess = engine.clock.reading + engine.clock.to_ticks(CROSSING_NANOS);
        let period = period(engine);
        slot.behind().store(engine.clock.beginning(), Relaxed);
        Meter {
            began: 0,
            cost: deducted(guess),
            reading_cost: deducted(engine.clock.reading),
            weighted_cost: deducted(guess) * WEIGHT,
            // Spread out, so that short threads are sampled as fairly as long ones.
            countdown: (tid.wrapping_mul(397) % u64::from(period)) as u16 + 1,
            period,
            runs_alone: false,
        }
    }

    /// The threads of a trace that keeps or records events share the real clock, and a fake one is exact.
    fn deducts(engine: &Engine) -> bool {
        engine.keeper.is_none() && !engine.plan.needs.records && !engine.clock.is_fake()
    }

    /// A fast probe begins, at this reading of the clock. Gives the thread's own time.
    #[inline(always)]
    pub fn begin_fast(&mut self, slot: Slot, mut reading: u64, clock: impl Fn() -> u64) -> i64 {
        if self.runs_alone {
            finish_earlier_work();
            reading = clock();
        }
        self.begin_at(slot, reading)
    }

    /// The same, for a probe that is not timed alone.
    #[inline(always)]
    pub fn begin_at(&mut self, slot: Slot, reading: u64) -> i64 {
        self.began = reading;
        own_time(slot, reading)
    }

    /// The thread's own time when the fast probe began.
    #[inline(always)]
    pub fn began(&self, slot: Slot) -> i64 {
        own_time(slot, self.began)
    }

    /// What the start of a call without a frame costs, which woven code takes by itself.
    #[inline(always)]
    pub fn reading_cost(&self) -> u64 {
        self.reading_cost.into()
    }

    /// After every probe, with the ticks that it answers for besides its own. True if it is one to
    /// time.
    #[inline(always)]
    pub fn charge(&mut self, slot: Slot, owed: u64) -> bool {
        hold_back(slot, u64::from(self.cost) + owed);
        self.countdown = self.countdown.wrapping_sub(1);
        self.countdown == 0
    }

    /// After a fast probe that is one to time, and that ended at this reading.
    pub fn sample_fast(&mut self, engine: &Engine, method: &Method, reading: u64, owed: u64) {
        let taken = reading.wrapping_sub(self.began).min(engine.clock.to_ticks(LIGHT_LIMIT_NANOS));
        if std::mem::take(&mut self.runs_alone) {
            self.learn(engine, taken.saturating_sub(excess(&engine.clock)));
            self.countdown = self.period;
            return;
        }
        self.account(engine, method, taken + owed);
        if Self::deducts(engine) && self.period == PERIOD {
            let random = self.began.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
            (self.runs_alone, self.countdown) = (true, 1 + (random % LONGEST_RUN_ALONE) as u16);
        }
    }

    fn learn(&mut self, engine: &Engine, cost: u64) {
        if Self::deducts(engine) {
            let sample = cost.min(3 * u64::from(self.cost) + 1) as u32;
            self.weighted_cost = self.weighted_cost - self.cost + sample;
            self.cost = self.weighted_cost / WEIGHT;
        }
    }

    fn account(&mut self, engine: &Engine, method: &Method, cost: u64) {
        method.ticks.fetch_add(cost * u64::from(self.period), Relaxed);
        self.period = period(engine);
        self.countdown = self.period;
    }

    #[cold]
    fn settle(
        &mut self,
        engine: &Engine,
        slot: Slot,
        method: &Method,
        is_heavy: bool,
        started: u64,
    ) {
        let taken = engine.clock.ticks_since(started);
        if is_heavy && Self::deducts(engine) {
            hold_back(slot, taken);
        }
        if !self.charge(slot, 0) {
            return;
        }
        let limit =
            engine.clock.to_ticks(if is_heavy { HEAVY_LIMIT_NANOS } else { LIGHT_LIMIT_NANOS });
        let cost = taken.min(limit) + engine.clock.to_ticks(CROSSING_NANOS);
        if !is_heavy {
            self.learn(engine, cost);
        }
        match std::mem::take(&mut self.runs_alone) {
            true => self.countdown = self.period,
            false => self.account(engine, method, cost),
        }
    }
}

fn period(engine: &Engine) -> u16 {
    let is_short = engine.is_cut.load(Relaxed) || engine.is_on_trial.load(Relaxed);
    if is_short { SHORT_PERIOD } else { PERIOD }
}

/// How much longer a fast probe takes when it is timed alone than it adds to a program. The branch
/// that is mispredicted on the way to the sample stands in for JNI's crossing; a leaf call has none.
fn excess(clock: &Clock) -> u64 {
    match clock.has_leaf_calls {
        true => clock.reading / USUALLY_HIDDEN_IN_A_LEAF + clock.to_ticks(CROSSING_NANOS),
        false => clock.reading / USUALLY_HIDDEN,
    }
}

#[inline(always)]
fn own_time(slot: Slot, ticks: u64) -> i64 {
    ticks.wrapping_sub(slot.behind().load(Relaxed)) as i64
}

#[inline(always)]
fn hold_back(slot: Slot, ticks: u64) {
    slot.behind().store(slot.behind().load(Relaxed).wrapping_add(ticks), Relaxed);
}

impl Thread {
    /// In ticks. It may run a little backwards, since a probe's cost is an average.
    #[inline(always)]
    pub fn now(&self, engine: &Engine) -> i64 {
        own_time(self.stack.slot, engine.clock.ticks())
    }
}

/// Runs a probe, and keeps its cost out of the thread's durations. A heavy one is always timed.
#[inline(always)]
pub fn metered<T>(
    engine: &Engine,
    thread: &mut Thread,
    method: &Method,
    is_heavy: bool,
    probe: impl FnOnce(&mut Thread) -> T,
) -> T {
    let started = (thread.meter.countdown == 1 || is_heavy).then(|| {
        finish_earlier_work();
        engine.clock.ticks()
    });
    let result = probe(thread);
    match started {
        Some(started) => thread.meter.settle(engine, thread.stack.slot, method, is_heavy, started),
        None => _ = thread.meter.charge(thread.stack.slot, 0),
    }
    result
}
