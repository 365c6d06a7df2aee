//! `gc`. JVMTI tells when a pause begins and ends; HotSpot's counters tell the rest.

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use jscript_bus::control::Note;
use jscript_bus::{Tally, lock};
use jscript_engine::{Datum, Program, Thread};
use jscript_inspect::{Inspector, Subject};
use jscript_jvm::perf::{self, Counter};
use jscript_jvm::{Event, Jni};
use jscript_plan::{Field, Probe, Read};

use crate::provider::{Made, Provider, made};
use crate::worker::Worker;

/// The pauses that may wait for the worker.
const MOST_PENDING: usize = 1 << 16;
const NO_CAUSE: &str = "No GC";

struct Pauses {
    program: Program,
    counters: Option<Counters>,
    started_at: AtomicU64,
    pending: Mutex<Vec<Pause>>,
    worker: Worker,
}

struct Pause {
    ended_at: u64,
    duration: u64,
    cause: Option<String>,
    heap_used: Option<i64>,
}

pub fn new(inspector: &Inspector, jni: Jni) -> Made {
    let program = Program::of(&inspector.plan, |probe| probe == Probe::Gc);
    if program.is_empty() {
        return Ok(None);
    }
    let (started_at, pending, worker) = Default::default();
    made(Pauses { program, counters: Counters::find(jni), started_at, pending, worker })
}

impl Provider for Pauses {
    fn start(self: Arc<Self>, inspector: &Arc<Inspector>, _: Jni) -> Result<(), String> {
        if self.counters.is_none() {
            let warning = "`cause` and `heap_used` will be null: this JVM keeps no counters, \
                           as under -XX:-UsePerfData";
            inspector.note(Note::Warning(warning.into()));
        }
        let pauses = self.clone();
        self.worker.spawn_after_pauses(inspector, c"jscript-gc", move |inspector, jni| {
            pauses.flush(inspector, jni)
        })
    }

    fn pause(&self, inspector: &Inspector, event: Event) {
        let now = inspector.clock.timestamp();
        if event == Event::CollectionStart {
            self.started_at.store(now, Relaxed);
            return self.counters.iter().for_each(Counters::begin);
        }
        let started_at = self.started_at.swap(0, Relaxed);
        if started_at == 0 || !inspector.is_armed() {
            return;
        }
        let cause = self.counters.as_ref().map(Counters::cause);
        let heap_used = self.counters.as_ref().and_then(Counters::heap_used);
        let mut pending = lock(&self.pending);
        match pending.len() {
            MOST_PENDING => inspector.bus.count(Tally::Dropped, 1),
            _ => {
                pending.push(Pause { ended_at: now, duration: now - started_at, cause, heap_used })
            }
        }
        self.worker.wake();
    }

    fn stop(&self, _: &Inspector, _: Jni) {
        self.worker.stop();
    }

    fn flush(&self, inspector: &Inspector, jni: Jni) {
        let pending = std::mem::take(&mut *lock(&self.pending));
        let thread = &mut Thread::detached(inspector, 0);
        for pause in pending {
            jni.frame(|jni| inspector.fire(jni, thread, &self.program, &pause));
        }
    }
}

impl<'a> Subject<'a> for Pause {
    fn read(&self, _: &'a Inspector, _: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        Some(match read {
            Read::Field(Field::Ts) => Datum::of(self.ended_at as i64),
            Read::Field(Field::Duration) => Datum::of(self.duration as i64),
            Read::Field(Field::Cause) => Datum::of(self.cause.as_deref()),
            Read::Field(Field::HeapUsed) => Datum::of(self.heap_used),
            _ => return None,
        })
    }
}

struct Counters {
    cause: Counter,
    last_cause: Counter,
    /// The bytes in use in each space of the heap.
    spaces: Vec<Counter>,
    /// The name and number of the pauses within concurrent cycles, to which G1 gives no cause.
    cycle_pauses: Option<(Counter, Counter)>,
    cycle_pauses_before: AtomicI64,
}

impl Counters {
    fn find(jni: Jni) -> Option<Self> {
        let all = perf::counters(jni);
        let named = |wanted: &str| all.iter().find(|(name, _)| name == wanted).map(|found| found.1);
        let is_space =
            |name: &str| name.starts_with("sun.gc.generation.") && name.ends_with(".used");
        Some(Counters {
            cause: named("sun.gc.cause")?,
            last_cause: named("sun.gc.lastCause")?,
            spaces: all.iter().filter(|(name, _)| is_space(name)).map(|space| space.1).collect(),
            cycle_pauses: named("sun.gc.collector.2.name")
                .zip(named("sun.gc.collector.2.invocations")),
            cycle_pauses_before: AtomicI64::new(0),
        })
    }

    fn cycle_pauses(&self) -> i64 {
        self.cycle_pauses.and_then(|(_, count)| count.number()).unwrap_or(0)
    }

    fn begin(&self) {
        self.cycle_pauses_before.store(self.cycle_pauses(), Relaxed);
    }

    fn cause(&self) -> String {
        let is_in_cycle = self.cycle_pauses() != self.cycle_pauses_before.load(Relaxed);
        match (self.cause.text(), self.cycle_pauses) {
            (cause, _) if cause != NO_CAUSE => cause,
            (_, Some((name, _))) if is_in_cycle => name.text(),
            // Some collectors have put the cause aside by the time that they report the end.
            _ => self.last_cause.text(),
        }
    }

    fn heap_used(&self) -> Option<i64> {
        self.spaces.iter().filter_map(|space| space.number()).reduce(|sum, used| sum + used)
    }
}
