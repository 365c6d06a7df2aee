//! The memory probes.
//!
//! `alloc` is woven, and also starts the [`tracker`] following an object for `free` and `survivor`.
//! JVMTI reports [`gc`] and [`sample`]. At the end one walk of the [`heap`] serves `survivor` and
//! `object`. What follows a collection runs on a thread of the agent's, since nothing can be done
//! during the collection itself.

pub mod alloc;
mod callers;
pub mod gc;
mod heap;
pub mod sample;
mod tracker;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use jscript_bus::control::Note;
use jscript_plan::{Field, Plan, Probe, Read, Rule, Value};
use rustc_hash::FxHashMap;

use super::worker::Worker;
use crate::jvm::{Jni, Tool};
use crate::lock;
use crate::site::{Inputs, Program, Selection};
use crate::trace::Trace;

pub struct Memory {
    pub sites: crate::site::Table<alloc::AllocSite>,
    programs: Mutex<FxHashMap<Selection, Arc<Program>>>,
    callers: callers::Callers,
    tracker: tracker::Tracker,
    pauses: Option<gc::Pauses>,
    sampler: Option<sample::Sampler>,
    worker: Worker,
}

impl Memory {
    pub fn new(jni: Jni, tool: &Tool, plan: &Plan) -> Result<Self, String> {
        heap::check(plan)?;
        Ok(Memory {
            sites: Default::default(),
            programs: Default::default(),
            callers: Default::default(),
            tracker: tracker::Tracker::new(plan),
            pauses: gc::Pauses::new(jni, tool, plan)?,
            sampler: sample::Sampler::new(jni, tool, plan)?,
            worker: Default::default(),
        })
    }

    pub fn take_sampling_ticks(&self) -> u64 {
        self.sampler.as_ref().map_or(0, |sampler| sampler.ticks.swap(0, Relaxed))
    }
}

pub(super) fn start(trace: &Trace, jni: Jni) -> Result<(), String> {
    if heap::needs_walk(&trace.plan) {
        let notice = "when the trace ends, a walk of the heap will pause the JVM: \
                      for seconds, if it holds millions of objects";
        trace.note(Note::Remark(notice.into()));
    }
    if trace.probes.memory.pauses.is_some() {
        trace.probes.memory.worker.spawn(trace, c"jscript-memory", false, |jni, _, turns| {
            let turn =
                |trace: &Trace, jni: Jni| trace.seat.is_armed().then(|| catch_up(trace, jni));
            while turns.when_woken(jni, turn).is_some() {}
        })?;
        gc::start(trace)?;
    }
    sample::start(trace, jni)
}

pub(super) fn finish(trace: &Trace, jni: Jni) {
    let memory = &trace.probes.memory;
    sample::stop(trace, jni);
    memory.tracker.stop();
    memory.worker.stop();
    catch_up(trace, jni);
    memory.tracker.report_sampling(trace);
    heap::fire(trace, jni, &memory.tracker.take());
}

/// Fires `gc` and `free` for the collections so far.
fn catch_up(trace: &Trace, jni: Jni) {
    gc::fire(trace, jni);
    trace.probes.memory.tracker.sweep(trace, jni);
}

/// The rules with a `wanted` probe, less those that an object of this class cannot fire.
fn select(trace: &Trace, class: &str, wanted: impl Fn(Probe) -> bool) -> Selection {
    let known = |field| (field == Field::Class).then(|| Value::from(class));
    Selection::new(&trace.plan, wanted, &known)
}

/// Classes with the same rules share a program.
fn program(trace: &Trace, rules: &Selection) -> Arc<Program> {
    let new = || Arc::new(Program::new(&trace.plan, &trace.needs, rules, Inputs::default()));
    lock(&trace.probes.memory.programs).entry(rules.clone()).or_insert_with(new).clone()
}

/// What a rule reads, by name or through `keep()`.
fn reads_of(rule: &Rule) -> Vec<Read> {
    let kept = crate::site::reads_event(&rule.action).then(|| rule.probe.kept_reads());
    rule.reads().into_iter().cloned().chain(kept.into_iter().flatten()).collect()
}

/// Whether the plan reads chains of references, which are stored as paths are.
pub fn has_chains(plan: &Plan) -> bool {
    plan.rules.iter().flat_map(reads_of).any(|read| matches!(read, Read::Retainers | Read::Holds))
}
