//! The search of one trace: its thread, and the steps between rounds, which the host asks for.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jscript_bus::control::Note;
use jscript_bus::{Tally, lock};
use jscript_engine::live::Live;
use jscript_inspect::spawn;
use jscript_instrument::Instrument;
use jscript_jvm::{Jni, jdk_version};
use jscript_plan::{SearchStage, SharedFound};

use crate::compilers::Compilers;
use crate::rounds::Rounds;
use crate::sampler::{Sampler, Threads};

/// Between looks at which threads are in a task. The less often one is, the shorter.
const LONGEST_INTERVAL: Duration = Duration::from_millis(4);
const SHORTEST_INTERVAL: Duration = Duration::from_micros(400);
/// Between samples of all threads.
const ALL_THREADS_INTERVAL: Duration = Duration::from_millis(40);
const REVIEW_INTERVAL: Duration = Duration::from_millis(200);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
/// Earlier ones pause all threads to take the stack of one.
const FIRST_JDK_WITH_HANDSHAKES: u32 = 16;
/// How many times as long as a sample took the JVM is left alone, if it paused all threads or one.
const REST_AFTER_ALL: u32 = 20;
const REST_AFTER_ONE: u32 = 2;
/// How long the tasks that are running get to end, between rounds and at the end of the trace.
const PATIENCE_BETWEEN: Duration = Duration::from_secs(1);
const PATIENCE_AT_END: Duration = Duration::from_secs(5);
/// What a full profile and its methods take.
const BYTES: usize = 4 << 20;

pub struct Search {
    instrument: Arc<Instrument>,
    found: SharedFound,
    rounds: Mutex<Rounds>,
    threads: Threads,
    is_sampling: AtomicBool,
    /// Between rounds.
    is_paused: AtomicBool,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Search {
    /// `None` if the plan has no `:hot`. `found` is what its patterns read.
    pub fn new(
        instrument: Arc<Instrument>,
        found: SharedFound,
    ) -> Result<Option<Arc<Self>>, String> {
        let Some(plan) = &instrument.plan.search else { return Ok(None) };
        if !instrument.budget.take(BYTES) {
            return Err("`:hot` needs more memory than the trace may take; raise --memory".into());
        }
        let rounds = Mutex::new(Rounds::new(Sampler::new(plan)?));
        let (threads, is_sampling, is_paused, thread) = Default::default();
        let search = Search { instrument, found, rounds, threads, is_sampling, is_paused, thread };
        Ok(Some(Arc::new(search)))
    }

    /// Just before the trace is armed.
    pub fn start(self: &Arc<Self>) -> Result<(), String> {
        self.is_sampling.store(true, Relaxed);
        self.begin_round();
        let this = self.clone();
        let thread = spawn(c"jscript-search", move |jni| this.run(jni));
        let thread =
            thread.map_err(|error| format!("cannot start a thread in the JVM: {error}"))?;
        *lock(&self.thread) = Some(thread);
        Ok(())
    }

    /// The current thread has got this slot.
    pub fn notice_thread(&self, jni: Jni, slot: usize) {
        if self.is_sampling.load(Relaxed) {
            self.threads.add(&self.instrument, jni, slot);
        }
    }

    /// Lets no task begin, sees off those that are running, and weaves the next round's methods.
    pub fn end_round(&self, jni: Jni, live: &Live) {
        self.is_paused.store(true, Relaxed);
        if live.end_tasks(PATIENCE_BETWEEN) > 0 {
            live.forget_calls();
        }
        let found = lock(&self.rounds).advance();
        if let Some(found) = found {
            self.instrument.reweave(jni, &self.found.replace(found));
        }
    }

    pub fn begin_round(&self) {
        let mut rounds = lock(&self.rounds);
        rounds.begin(&self.instrument);
        self.instrument.note(Note::Search(rounds.progress(&self.instrument)));
        let is_settled = rounds.stage == SearchStage::Settled;
        drop(rounds);
        if is_settled {
            self.stop();
        }
        // The estimate is of this round alone, as the results are.
        [Tally::ProbeTime, Tally::BusyTime]
            .iter()
            .for_each(|&it| self.instrument.bus.tally(it).store(0, Relaxed));
        self.instrument.admit_tasks(!is_settled);
        self.is_paused.store(false, Relaxed);
    }

    /// Before the trace is disarmed, so that its results hold whole tasks.
    pub fn finish(&self, live: &Live) {
        self.stop();
        self.instrument.note(Note::Search(lock(&self.rounds).progress(&self.instrument)));
        let left = live.end_tasks(PATIENCE_AT_END);
        if left > 0 {
            self.instrument.note(Note::Warning(format!(
                "{left} of the threads were still in a task {PATIENCE_AT_END:?} after the end; \
                 the results have only the calls that had returned there"
            )));
        }
    }

    /// Ends the sampling. It may come more than once.
    pub fn stop(&self) {
        self.is_sampling.store(false, Relaxed);
        let thread = lock(&self.thread).take();
        let _ = thread.map(JoinHandle::join);
        self.threads.clear();
    }

    fn run(&self, jni: Jni) {
        let (mut pace, mut compilers) = (Pace::default(), Compilers::find(jni));
        while self.is_sampling.load(Relaxed) {
            // Uneven, so that no rhythm of the program's can hide from it.
            std::thread::sleep(pace.interval.mul_f64(0.5 + fastrand::f64()));
            let mut rounds = lock(&self.rounds);
            if self.is_paused.load(Relaxed) || rounds.is_over() || !self.instrument.is_armed() {
                pace = Pace::default();
            } else {
                jni.frame(|jni| self.sample(jni, &mut rounds, &mut pace));
                self.take_stock(&mut rounds, &mut pace, &mut compilers);
            }
        }
    }

    fn sample(&self, jni: Jni, rounds: &mut Rounds, pace: &mut Pace) {
        let target = (&***self.instrument, jni);
        let (slots, start) = (self.instrument.slots_in_tasks(), Instant::now());
        let passed = start - std::mem::replace(&mut pace.looked, start);
        rounds.task_time += passed.as_nanos() as f64 * slots.len() as f64;
        pace.looks += 1;
        if !slots.is_empty() && start >= pace.rested {
            // Not by the time that has passed, which depends on what the last sample met.
            let nanos = pace.interval.as_nanos() as f64;
            rounds.sampler.sample_task(target, &self.threads, &slots, nanos);
            pace.samples += 1;
            let pauses_all = jdk_version() < FIRST_JDK_WITH_HANDSHAKES;
            let rest = start.elapsed() * if pauses_all { REST_AFTER_ALL } else { REST_AFTER_ONE };
            pace.rested = Instant::now() + rest;
        } else if rounds.is_quiet() && start >= pace.rested_from_all {
            rounds.sampler.sample_all(target, ALL_THREADS_INTERVAL.as_nanos() as f64);
            let rest = ALL_THREADS_INTERVAL.max(start.elapsed() * REST_AFTER_ALL);
            pace.rested_from_all = Instant::now() + rest;
        }
    }

    fn take_stock(&self, rounds: &mut Rounds, pace: &mut Pace, compilers: &mut Compilers) {
        if pace.reviewed.elapsed() < REVIEW_INTERVAL {
            return;
        }
        let hits = f64::from(pace.samples) / f64::from(pace.looks);
        pace.interval = LONGEST_INTERVAL.mul_f64(hits).max(SHORTEST_INTERVAL);
        rounds.review(&self.instrument, compilers.are_busy());
        if rounds.is_over() {
            // Its probes may be costly, and are idle from here on.
            self.instrument.refuse_tasks();
            self.instrument.note(Note::RoundOver);
        } else if pace.told.elapsed() >= PROGRESS_INTERVAL {
            self.instrument.note(Note::Search(rounds.progress(&self.instrument)));
            pace.told = Instant::now();
        }
        (pace.reviewed, pace.looks, pace.samples) = (Instant::now(), 0, 0);
    }
}

/// When the search's thread last did each thing, or may next.
struct Pace {
    interval: Duration,
    looked: Instant,
    rested: Instant,
    rested_from_all: Instant,
    reviewed: Instant,
    told: Instant,
    /// Since the last review.
    looks: u32,
    samples: u32,
}

impl Default for Pace {
    fn default() -> Self {
        let now = Instant::now();
        Pace {
            interval: LONGEST_INTERVAL,
            looked: now,
            rested: now,
            rested_from_all: now,
            reviewed: now,
            told: now,
            looks: 0,
            samples: 0,
        }
    }
}
