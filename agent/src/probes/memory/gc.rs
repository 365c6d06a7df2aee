//! `gc`. JVMTI tells when a pause begins and ends; HotSpot's counters tell the rest.

use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, AtomicU32, AtomicU64, Ordering::Relaxed};

use jscript_bus::Tally;
use jscript_bus::control::Note;
use jscript_plan::{Field, Plan, Probe, Read};

use crate::jvm::perf::{self, Counter};
use crate::jvm::{Capability, Event, Jni, Tool};
use crate::lock;
use crate::site::{self, Datum, Program, Subject, Thread};
use crate::trace::Trace;

/// The pauses that may wait for the worker.
const MOST_PENDING: usize = 1 << 16;
const NO_CAUSE: &str = "No GC";

pub struct Pauses {
    program: Program,
    counters: Option<Counters>,
    started_at: AtomicU64,
    ended_at: AtomicU64,
    count: AtomicU32,
    pending: Mutex<Vec<Pause>>,
}

struct Pause {
    ended_at: u64,
    duration: u64,
    cause: Option<String>,
    heap_used: Option<i64>,
}

impl Pauses {
    /// `None` if no rule cares about collections.
    pub fn new(jni: Jni, tool: &Tool, plan: &Plan) -> Result<Option<Self>, String> {
        let cares =
            |probe| matches!(probe, Probe::Gc | Probe::Free { .. } | Probe::Survivor { .. });
        if !plan.rules.iter().any(|rule| cares(rule.probe)) {
            return Ok(None);
        }
        tool.add(Capability::CollectionEvents)
            .map_err(|error| format!("this JVM does not report its collections: {error}"))?;
        let program = Program::of(plan, |probe| probe == Probe::Gc);
        let counters = if program.is_empty() { None } else { Counters::find(jni) };
        let (started_at, ended_at, count, pending) = Default::default();
        Ok(Some(Pauses { program, counters, started_at, ended_at, count, pending }))
    }

    /// The pauses so far.
    pub fn count(&self) -> u32 {
        self.count.load(Relaxed)
    }

    /// When the latest ended.
    pub fn ended_at(&self) -> u64 {
        self.ended_at.load(Relaxed)
    }
}

pub(super) fn start(trace: &Trace) -> Result<(), String> {
    let lacks_counters = |pauses: &Pauses| !pauses.program.is_empty() && pauses.counters.is_none();
    if trace.probes.memory.pauses.as_ref().is_some_and(lacks_counters) {
        let warning = "`cause` and `heap_used` will be null: this JVM keeps no counters, \
                       as under -XX:-UsePerfData";
        trace.note(Note::Warning(warning.into()));
    }
    let enable = |event| trace.tool.enable(event).map_err(|error| error.to_string());
    [Event::CollectionStart, Event::CollectionFinish].into_iter().try_for_each(enable)
}

/// Like [`finished`], this runs inside the pause, where JNI and nearly all of JVMTI are forbidden.
pub fn started(trace: &Trace) {
    if let Some(pauses) = &trace.probes.memory.pauses {
        pauses.started_at.store(trace.clock.timestamp(), Relaxed);
        pauses.counters.iter().for_each(Counters::begin);
    }
}

pub fn finished(trace: &Trace) {
    let Some(pauses) = &trace.probes.memory.pauses else { return };
    let (started_at, ended_at) = (pauses.started_at.swap(0, Relaxed), trace.clock.timestamp());
    if started_at == 0 || !trace.seat.is_armed() {
        return;
    }
    pauses.ended_at.store(ended_at, Relaxed);
    pauses.count.fetch_add(1, Relaxed);
    if !pauses.program.is_empty() {
        let cause = pauses.counters.as_ref().map(Counters::cause);
        let heap_used = pauses.counters.as_ref().and_then(Counters::heap_used);
        let mut pending = lock(&pauses.pending);
        match pending.len() {
            MOST_PENDING => trace.bus.count(Tally::Dropped, 1),
            _ => {
                pending.push(Pause { ended_at, duration: ended_at - started_at, cause, heap_used })
            }
        }
    }
    trace.probes.memory.worker.wake();
}

pub(super) fn fire(trace: &Trace, jni: Jni) {
    let Some(pauses) = &trace.probes.memory.pauses else { return };
    let pending = std::mem::take(&mut *lock(&pauses.pending));
    let thread = &mut Thread::detached(trace, 0);
    for pause in pending {
        jni.frame(|jni| site::fire(trace, jni, thread, &pauses.program, &pause));
    }
}

impl<'a> Subject<'a> for Pause {
    fn read(&self, _: &'a Trace, _: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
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
