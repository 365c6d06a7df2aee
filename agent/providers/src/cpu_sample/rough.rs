//! Tells the user when much of a profile fell in code that was compiled before the trace.
//!
//! The only way to have such a method compiled again is to retransform its class. But a loop that is
//! running in a retransformed class stays interpreted, perhaps for good, which a profiler must not cause.

use jscript_inspect::{Moment, full_name};
use rustc_hash::FxHashMap;

const MOST_METHODS: usize = 1000;
const LEAST_SAMPLES: u64 = 20;
const LEAST_PERCENT: u64 = 25;

#[derive(Default)]
pub struct RoughSamples {
    all: u64,
    by_method: FxHashMap<String, u64>,
}

impl RoughSamples {
    pub fn add(&mut self, moment: &Moment) {
        self.all += moment.intervals;
        let Some(name) = moment.rough.as_deref().map(full_name) else { return };
        if self.by_method.len() < MOST_METHODS || self.by_method.contains_key(&name) {
            *self.by_method.entry(name).or_default() += moment.intervals;
        }
    }

    pub fn warning(&self) -> Option<String> {
        let (method, &samples) = self.by_method.iter().max_by_key(|&(_, samples)| samples)?;
        let percent = 100 * samples / self.all;
        (samples >= LEAST_SAMPLES && percent >= LEAST_PERCENT).then(|| {
            format!(
                "{percent}% of the Java threads' samples fell in {method}, which was compiled before \
                 the trace, so its lines are rough and small methods inlined into it count as its \
                 own; to tell them apart, start the JVM with -XX:+UnlockDiagnosticVMOptions \
                 -XX:+DebugNonSafepoints"
            )
        })
    }
}
