//! When each `tick` rule is due.

use std::time::{Duration, Instant};

use jscript_plan::{Plan, Probe};

struct Timer {
    rule: usize,
    every: Duration,
    due: Instant,
}

#[derive(Default)]
pub struct Timers(Vec<Timer>);

impl Timers {
    pub fn start(plan: &Plan, now: Instant) -> Self {
        let timers = plan.rules.iter().enumerate().filter_map(|(rule, planned)| {
            let Probe::Tick { every } = planned.probe else { return None };
            let every = Duration::from_nanos(every);
            Some(Timer { rule, every, due: now + every })
        });
        Timers(timers.collect())
    }

    pub fn next(&self) -> Option<Instant> {
        self.0.iter().map(|timer| timer.due).min()
    }

    /// The rules that are due, in the order written. Ticks that we were too late for are skipped.
    pub fn take_due(&mut self, now: Instant) -> Vec<usize> {
        let fire = |timer: &mut Timer| {
            let late = (now - timer.due).as_nanos() % timer.every.as_nanos().max(1);
            timer.due = now - Duration::from_nanos(late as u64) + timer.every;
            timer.rule
        };
        self.0.iter_mut().filter(|timer| timer.due <= now).map(fire).collect()
    }
}
