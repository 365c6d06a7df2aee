//! Tells whether the JIT is still catching up with a change of code. Until it has, times are not the
//! program's usual ones, and probes fire less often than they will.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use jscript_jvm::Jni;
use jscript_jvm::perf::{Counter, counters};

/// A compilation counts only once it has ended, and a large one takes a second.
const WINDOW: Duration = Duration::from_secs(2);
/// The part of that which they must have worked.
const BUSY: f64 = 0.25;

#[derive(Default)]
pub struct Compilers {
    /// In nanoseconds. `None` under `-XX:-UsePerfData`.
    total_time: Option<Counter>,
    readings: VecDeque<(Instant, i64)>,
}

impl Compilers {
    pub fn find(jni: Jni) -> Self {
        let total_time = counters(jni).into_iter().find(|(name, _)| name == "java.ci.totalTime");
        Compilers { total_time: total_time.map(|(_, it)| it), readings: VecDeque::new() }
    }

    /// To be asked several times a second.
    pub fn are_busy(&mut self) -> bool {
        let Some(total) = self.total_time.and_then(Counter::number) else { return false };
        self.readings.retain(|(at, _)| at.elapsed() < WINDOW);
        self.readings.push_back((Instant::now(), total));
        (total - self.readings[0].1) as f64 > BUSY * WINDOW.as_nanos() as f64
    }
}
