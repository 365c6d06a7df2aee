//! `sample`: a thread for each interval looks at all platform threads.
//!
//! Taking stacks pauses the JVM, so each predicate is first tried on what is known without that:
//! once on the process, then on each thread. Only threads that may pass are stopped for.

mod waits;

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use jscript_plan::{Field, Plan, Probe, Read, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::worker::{Turns, Worker};
use crate::jvm::{Capability, Frame, Jni, Ref, ThreadBean, ThreadState};
use crate::site::{self, Datum, MethodNames, Program, Subject, Thread};
use crate::trace::Trace;
use waits::Waits;

/// After so many late rounds in a row, the user is told.
const LATE_ROUNDS_TO_WARN: u32 = 10;
const FIRST_DEPTH: usize = 64;

pub(super) fn start(trace: &Trace, worker: &Worker) -> Result<(), String> {
    let interval = |rule: &jscript_plan::Rule| match rule.probe {
        Probe::Sample { every } => Some(every),
        _ => None,
    };
    for every in trace.plan.rules.iter().filter_map(interval).collect::<FxHashSet<_>>() {
        // Without it `cpu_time` reads as null.
        let _ = trace.tool.add(Capability::ThreadCpuTime);
        let program = Program::of(&trace.plan, |probe| probe == Probe::Sample { every });
        let needs = Needs::of(&trace.plan, &program);
        worker.spawn(trace, c"jscript sampler", needs.waits, move |jni, bean, turns| {
            let sampler =
                Sampler { program, needs, depth: FIRST_DEPTH, bean, known: FxHashMap::default() };
            sampler.run(jni, &turns, Duration::from_nanos(every));
        })?;
    }
    Ok(())
}

/// What the rules read, of the things that cost something to find out.
struct Needs {
    cpu_time: bool,
    waits: bool,
    /// Even rules that read no stack fire only for a thread that has a frame.
    depth: usize,
}

impl Needs {
    fn of(plan: &Plan, program: &Program) -> Self {
        let mut needs =
            Needs { cpu_time: false, waits: false, depth: MethodNames::to_ask(Some(1)) };
        for read in program.steps.iter().flat_map(|step| plan.rules[step.rule].reads()) {
            match *read {
                Read::Field(Field::CpuTime) => needs.cpu_time = true,
                Read::Field(Field::Lock | Field::Owner | Field::Deadlocked) => needs.waits = true,
                Read::Stack { innermost } => {
                    needs.depth = needs.depth.max(MethodNames::to_ask(innermost))
                }
                _ => {}
            }
        }
        needs
    }
}

struct Sampler<'b> {
    program: Program,
    needs: Needs,
    /// More frames than any stack has had so far.
    depth: usize,
    bean: Option<ThreadBean<'b>>,
    /// The threads of the last round, by id.
    known: FxHashMap<u64, Known>,
}

struct Known {
    thread: Thread,
    /// Its CPU time at its last sample. A new thread has used all of its own since.
    cpu: u64,
}

/// A thread that a rule may fire for.
struct Candidate<'a> {
    object: Ref<'a>,
    tid: u64,
    name: String,
    cpu_time: Option<u64>,
}

impl Sampler<'_> {
    fn run(mut self, jni: Jni, turns: &Turns, every: Duration) -> Option<()> {
        let mut next = Instant::now();
        if self.needs.cpu_time {
            turns.at(jni, next, |trace, jni| drop(self.survey(trace, jni, &|_| None)))?;
        }
        let mut late_rounds = 0;
        loop {
            next += every;
            turns.at(jni, next, |trace, jni| {
                let began = Instant::now();
                if trace.seat.is_armed() {
                    self.round(trace, jni);
                }
                // However slow a round is, the JVM gets as long to itself. Nothing is made up for.
                let rested = Instant::now() + began.elapsed();
                let skipped = rested.saturating_duration_since(next).as_nanos() / every.as_nanos();
                next += every * skipped as u32;
                late_rounds = if skipped > 0 { late_rounds + 1 } else { 0 };
                if late_rounds == LATE_ROUNDS_TO_WARN {
                    trace.faults.warn_once(trace, "late samples", || {
                        format!("sampling cannot keep up with every {every:?}, so some samples are skipped; sample less often")
                    });
                }
            })?;
        }
    }

    fn round(&mut self, trace: &Trace, jni: Jni) {
        let ts = trace.clock.timestamp();
        let process_cpu = trace.probes.process_cpu.percent();
        let of_process = |read: &Read| match read {
            Read::ProcessCpu => Some(Value::Float(process_cpu)),
            Read::Field(Field::Ts) => Some(Value::Int(ts as i64)),
            _ => None,
        };
        if self.program.is_refuted(&of_process) && !self.needs.cpu_time {
            return;
        }
        let candidates = self.survey(trace, jni, &of_process);
        let objects: Vec<_> = candidates.iter().map(|candidate| candidate.object).collect();
        let mut stacks = self.stacks(trace, &objects);
        for (&object, (_, frames)) in
            objects.iter().zip(&mut stacks).filter(|(_, it)| it.0.is_carrying())
        {
            frames.splice(
                ..0,
                trace.tool.carried_frames(jni, object, self.needs.depth).unwrap_or_default(),
            );
        }
        trace.sites.method_names.learn(trace, jni, stacks.iter().flat_map(|(_, frames)| frames));
        let states = candidates.iter().zip(&stacks).map(|(it, &(state, _))| (it.tid, state));
        let waits = Waits::new(self.bean, states);
        for (candidate, (state, frames)) in candidates.iter().zip(&stacks) {
            let is_shown =
                |frame: &Frame| trace.sites.method_names.get(trace, jni, frame.method).is_some();
            if let Some(known) =
                self.known.get_mut(&candidate.tid).filter(|_| frames.iter().any(is_shown))
            {
                let sample = Sample {
                    candidate,
                    state: *state,
                    frames,
                    waits: &waits,
                    of_process: &of_process,
                };
                site::fire(trace, jni, &mut known.thread, &self.program, &sample);
            }
        }
    }

    /// The JVM sets aside room for as many frames as are asked for, so that grows only by need.
    fn stacks(&mut self, trace: &Trace, threads: &[Ref]) -> Vec<(ThreadState, Vec<Frame>)> {
        loop {
            let depth = self.depth.min(self.needs.depth);
            let stacks = trace.tool.stacks(threads, depth);
            if depth == self.needs.depth || stacks.iter().all(|(_, frames)| frames.len() < depth) {
                return stacks;
            }
            self.depth *= 2;
        }
    }

    /// Looks at every thread without stopping it, and forgets those that have ended.
    fn survey<'a>(&mut self, trace: &Trace, jni: Jni<'a>, of_process: Facts) -> Vec<Candidate<'a>> {
        let mut before = std::mem::take(&mut self.known);
        let look = |object: Ref<'a>| {
            let tid = trace.probes.threads.tid(jni, object).filter(|&tid| tid != 0)?;
            let new = || Known { thread: Thread::detached(trace, tid), cpu: 0 };
            let known = self.known.entry(tid).or_insert(before.remove(&tid).unwrap_or_else(new));
            let cpu = self.needs.cpu_time.then(|| trace.tool.thread_cpu_time(object)).flatten();
            let cpu_time =
                cpu.map(|now| now.saturating_sub(std::mem::replace(&mut known.cpu, now)));
            let name =
                trace.tool.thread_name(jni, object).filter(|name| !name.starts_with("jscript"))?;
            let candidate = Candidate { object, tid, name, cpu_time };
            let state = OnceCell::new();
            let of_thread = |read: &Read| match read {
                Read::Field(Field::State) => {
                    Some(state.get_or_init(|| trace.tool.thread_state(object)).name().into())
                }
                _ => candidate.fact(read).or_else(|| of_process(read)),
            };
            (!self.program.is_refuted(&of_thread)).then_some(candidate)
        };
        let candidates = trace.tool.all_threads(jni).into_iter().filter_map(look).collect();
        before.values_mut().for_each(|ended| ended.thread.report_end(trace));
        candidates
    }
}

/// The reads that can be answered so far.
type Facts<'f> = &'f dyn Fn(&Read) -> Option<Value>;

impl Candidate<'_> {
    fn fact(&self, read: &Read) -> Option<Value> {
        match read {
            Read::Field(Field::Tid) => Some(Value::Int(self.tid as i64)),
            Read::Field(Field::ThreadName) => Some(self.name.as_str().into()),
            Read::Field(Field::CpuTime) => Some(self.cpu_time.map(|nanos| nanos as i64).into()),
            _ => None,
        }
    }
}

struct Sample<'s> {
    candidate: &'s Candidate<'s>,
    state: ThreadState,
    frames: &'s [Frame],
    waits: &'s Waits<'s>,
    of_process: Facts<'s>,
}

impl<'a> Subject<'a> for Sample<'_> {
    fn read(&self, trace: &'a Trace, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        Some(match *read {
            Read::Stack { innermost } => {
                Datum::Stack(trace.sites.method_names.stack_of(trace, jni, self.frames, innermost))
            }
            Read::Field(Field::State) => Datum::of(self.state.name()),
            Read::Field(field @ (Field::Lock | Field::Owner | Field::Deadlocked)) => {
                Datum::Value(self.waits.field(jni, self.candidate.tid, self.state, field))
            }
            _ => Datum::Value(self.candidate.fact(read).or_else(|| (self.of_process)(read))?),
        })
    }
}
