//! Draws the tasks to trace, when a budget does not allow them all.
//!
//! A task that is passed over sets one gate bit of its own. That shuts every other gate, for its root
//! and for all that it hands off.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jscript_plan::{PASSED_GATE, Sampled};

#[derive(Default)]
#[repr(align(128))]
pub struct Draw {
    /// `None` if all tasks are traced, whatever they cost.
    pub plan: Option<Sampled>,
    /// The share of tasks to pass over, in units of 2^-64.
    passing: AtomicU64,
    begun: AtomicU64,
    passed: AtomicU64,
    seed: u64,
}

impl Draw {
    pub fn new(plan: Option<Sampled>, seed: u64) -> Self {
        Draw { plan, seed, ..Draw::default() }
    }

    /// The gate bits that a frame really sets, given those that it would.
    #[inline]
    pub fn admit(&self, opened: u16) -> u16 {
        let Some(plan) = self.plan.filter(|plan| opened & plan.root != 0) else { return opened };
        // SplitMix64, so that no pattern of requests lines up with the choice.
        let mut bits =
            (self.begun.fetch_add(1, Relaxed) ^ self.seed).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        if bits ^ bits >> 31 >= self.passing.load(Relaxed) {
            return opened;
        }
        self.passed.fetch_add(1, Relaxed);
        opened & !plan.withheld | PASSED_GATE
    }

    pub fn trace_share(&self, share: f64) {
        self.passing.store(((1.0 - share) * u64::MAX as f64) as u64, Relaxed);
    }

    /// How many tasks were traced, and how many began.
    pub fn counts(&self) -> (u64, u64) {
        let (passed, begun) = (self.passed.load(Relaxed), self.begun.load(Relaxed));
        (begun.saturating_sub(passed), begun)
    }
}
