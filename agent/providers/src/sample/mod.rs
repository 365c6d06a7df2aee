//! `sample`: a thread for each interval looks at all threads, in rounds.

mod event;
mod pins;
mod sampler;
mod virtual_threads;
mod waits;

use std::sync::Arc;
use std::time::{Duration, Instant};

use jscript_engine::Program;
use jscript_inspect::{Inspector, Running};
use jscript_jvm::{Capability, Jni, ThreadFinder};
use jscript_plan::Probe;

use crate::provider::{Made, Provider, made};
use crate::worker::{Turns, Worker};
use sampler::{Needs, Sampler};
use virtual_threads::VirtualThreads;

/// After so many late rounds in a row, the user is told.
const LATE_ROUNDS_TO_WARN: u32 = 10;
/// One pause takes the stacks of so many virtual threads, and the JVM then runs this many times as long.
const VIRTUAL_THREADS_IN_A_PAUSE: usize = 200;
const REST_AFTER_A_PAUSE: u32 = 9;

#[derive(Default)]
struct Samplers(Worker);

fn interval(probe: Probe) -> Option<u64> {
    if let Probe::Sample { every } = probe { Some(every) } else { None }
}

pub fn new(inspector: &Inspector, _: Jni) -> Made {
    if inspector.plan.needs.has(|it| interval(it).is_some()) {
        made(Samplers::default())
    } else {
        Ok(None)
    }
}

impl Provider for Samplers {
    fn start(self: Arc<Self>, inspector: &Arc<Inspector>, jni: Jni) -> Result<(), String> {
        // Without it `cpu_time` reads as null.
        let _ = inspector.tool.add(Capability::ThreadCpuTime);
        for every in inspector.plan.needs.each().filter_map(interval) {
            let is_it = |probe| probe == Probe::Sample { every };
            let (program, needs) =
                (Program::of(&inspector.plan, is_it), Needs::of(inspector.plan.needs.reads(is_it)));
            let running = needs.moments.then(|| running(inspector, jni)).flatten();
            let virtual_threads = jni.frame(|jni| VirtualThreads::new(inspector, jni));
            self.0.spawn(inspector, c"jscript-sampler", needs.waits, move |jni, bean, turns| {
                let sampler = Sampler::new(program, needs, bean, running);
                Rounds { sampler, virtual_threads, turns }.run(jni, Duration::from_nanos(every));
            })?;
        }
        Ok(())
    }

    fn stop(&self, _: &Inspector, _: Jni) {
        self.0.stop();
    }
}

fn running(inspector: &Inspector, jni: Jni) -> Option<(Running, ThreadFinder)> {
    let warn = |why: &String| {
        inspector.warn_once("safepoint bias", || {
            format!("a running thread is shown at its next safepoint, not where it is: {why}")
        });
    };
    Running::new(inspector, jni).inspect_err(warn).ok()
}

struct Rounds<'b> {
    sampler: Sampler<'b>,
    virtual_threads: Option<VirtualThreads>,
    turns: Turns,
}

impl Rounds<'_> {
    fn run(mut self, jni: Jni, every: Duration) -> Option<()> {
        let mut next = Instant::now();
        if self.sampler.needs.cpu_time {
            self.turns.at(jni, next, |it, jni| drop(self.sampler.survey(it, jni, &|_| None)))?;
        }
        let mut late_rounds = 0;
        loop {
            next += every;
            let began = self.sample_virtual(jni, next)?;
            self.turns.at(jni, next, |inspector, jni| {
                if inspector.is_armed() {
                    self.sampler.sample_platform(inspector, jni);
                }
                // However slow a round is, the JVM gets as long to itself. Nothing is made up for.
                let rested = Instant::now() + began.elapsed();
                let skipped = rested.saturating_duration_since(next).as_nanos() / every.as_nanos();
                next += every * skipped as u32;
                late_rounds = if skipped > 0 { late_rounds + 1 } else { 0 };
                if late_rounds == LATE_ROUNDS_TO_WARN {
                    inspector.warn_once("late samples", || {
                        format!("sampling cannot keep up with every {every:?}, so some samples are skipped; sample less often")
                    });
                }
            })?;
        }
    }

    /// Gives the time at which it began. Each pause is a turn, so the trace can end between two.
    fn sample_virtual(&mut self, jni: Jni, time: Instant) -> Option<Instant> {
        let Rounds { sampler, virtual_threads, turns } = self;
        let (began, threads) = turns.at(jni, time, |inspector, jni| {
            let is_wanted = inspector.is_armed() && sampler.wants_virtual_threads(inspector);
            let list = |all: &mut VirtualThreads| all.list(inspector, jni);
            (Instant::now(), virtual_threads.as_mut().filter(|_| is_wanted).and_then(list))
        })?;
        let Some((all, threads)) = virtual_threads.as_ref().zip(threads) else {
            return Some(began);
        };
        let mut rested = began;
        for some in threads.chunks(VIRTUAL_THREADS_IN_A_PAUSE) {
            rested = turns.at(jni, rested, |inspector, jni| {
                let alive = some.iter().filter_map(|thread| jni.upgrade(thread));
                let unmounted: Vec<_> = alive.filter(|&it| !all.is_mounted(jni, it)).collect();
                let start = Instant::now();
                start
                    + sampler.sample_unmounted(inspector, jni, &unmounted)
                        * (1 + REST_AFTER_A_PAUSE)
            })?;
        }
        Some(began)
    }
}
