//! Counts the calls that meet a shut gate. They never reach the agent, so no probe can time them.
//!
//! For a moment now and then, woven code takes the long way at each gate, and counts itself there.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::engine::Engine;

/// What a shut gate adds to a call. The test alone takes about a nanosecond. But the JIT must allow
/// for a gate that sometimes opens, and inlines less.
const GATE_NANOS: f64 = 10.0;
/// What it adds beyond that if its code has left the processor's caches, as a service's does between
/// requests. So many nanoseconds without a call are taken to do that.
const COLD_GATE_NANOS: f64 = 80.0;
const COOLING_NANOS: u64 = 100_000;
const MOMENT: Duration = Duration::from_micros(500);
const REST_NANOS: u64 = 40_000_000;

#[derive(Clone, Copy, Default)]
pub(crate) struct Census {
    /// When the last one ended.
    ended: u64,
    /// The nanoseconds of all since they were last charged.
    lasted: u64,
}

impl Census {
    pub fn take_if_due(&mut self, engine: &Engine) {
        let start = engine.clock.timestamp();
        if start - self.ended < REST_NANOS {
            return;
        }
        engine.bus.census().store(1, Relaxed);
        std::thread::sleep(MOMENT);
        engine.bus.census().store(0, Relaxed);
        self.ended = engine.clock.timestamp();
        self.lasted += self.ended - start;
    }

    /// Charges each method for its shut gates in the last `window` nanoseconds, and gives the sum.
    pub fn charge(&mut self, engine: &Engine, window: u64) -> f64 {
        let lasted = std::mem::take(&mut self.lasted);
        if lasted == 0 {
            return 0.0;
        }
        let mut sum = 0.0;
        let sites = engine.sites.calls().enumerate();
        for (id, site) in sites.filter(|(_, site)| !site.method.is_disarmed()) {
            // More than a call in each nanosecond is all of the time anyway.
            let calls = engine.bus.shut_out(id).swap(0, Relaxed).min(lasted);
            let cold = calls.min(lasted / COOLING_NANOS);
            let seen = calls as f64 * GATE_NANOS + cold as f64 * COLD_GATE_NANOS;
            let nanos = seen * window as f64 / lasted as f64;
            site.method.ticks.fetch_add(engine.clock.to_ticks(nanos as u64), Relaxed);
            sum += nanos;
        }
        sum
    }
}
