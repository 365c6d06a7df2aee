//! `sample`: a thread for each interval looks at all platform threads.
//!
//! Taking stacks pauses the JVM, so each predicate is first tried on what is known without that:
//! once on the process, then on each thread. Only threads that may pass are stopped for.

mod waits;

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jscript_plan::{Field, Probe, Read, Value};
use rustc_hash::FxHashMap;

use crate::provider::{Made, Provider, made};
use crate::worker::{Turns, Worker};
use jscript_engine::{Datum, Program, Thread};
use jscript_inspect::Inspector;
use jscript_inspect::{Stacks, Subject};
use jscript_jvm::{Capability, Frame, Jni, Ref, ThreadBean, ThreadState};
use waits::Waits;

/// After so many late rounds in a row, the user is told.
const LATE_ROUNDS_TO_WARN: u32 = 10;
const FIRST_DEPTH: usize = 64;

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
    fn start(self: Arc<Self>, inspector: &Arc<Inspector>, _: Jni) -> Result<(), String> {
        // Without it `cpu_time` reads as null.
        let _ = inspector.tool.add(Capability::ThreadCpuTime);
        for every in inspector.plan.needs.each().filter_map(interval) {
            let is_it = |probe| probe == Probe::Sample { every };
            let (program, needs) =
                (Program::of(&inspector.plan, is_it), Needs::of(inspector.plan.needs.reads(is_it)));
            self.0.spawn(inspector, c"jscript sampler", needs.waits, move |jni, bean, turns| {
                let sampler = Sampler {
                    program,
                    needs,
                    depth: FIRST_DEPTH,
                    bean,
                    known: FxHashMap::default(),
                };
                sampler.run(jni, &turns, Duration::from_nanos(every));
            })?;
        }
        Ok(())
    }

    fn stop(&self, _: &Inspector, _: Jni) {
        self.0.stop();
    }
}

/// What the rules read, of the things that cost something to find out.
struct Needs {
    cpu_time: bool,
    waits: bool,
    /// Even rules that read no stack fire only for a thread that has a frame.
    depth: usize,
}

impl Needs {
    fn of<'r>(reads: impl Iterator<Item = &'r Read>) -> Self {
        let mut needs = Needs { cpu_time: false, waits: false, depth: Stacks::to_ask(Some(1)) };
        for read in reads {
            match *read {
                Read::Field(Field::CpuTime) => needs.cpu_time = true,
                Read::Field(Field::Lock | Field::Owner | Field::Deadlocked) => needs.waits = true,
                Read::Stack { innermost } => {
                    needs.depth = needs.depth.max(Stacks::to_ask(innermost))
                }
                Read::Frame(_) => needs.depth = Stacks::to_ask(None),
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
            turns.at(jni, next, |inspector, jni| drop(self.survey(inspector, jni, &|_| None)))?;
        }
        let mut late_rounds = 0;
        loop {
            next += every;
            turns.at(jni, next, |inspector, jni| {
                let began = Instant::now();
                if inspector.is_armed() {
                    self.round(inspector, jni);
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

    fn round(&mut self, inspector: &Inspector, jni: Jni) {
        let ts = inspector.clock.timestamp();
        let process_cpu = inspector.process_cpu.percent();
        let of_process = |read: &Read| match read {
            Read::ProcessCpu => Some(Value::Float(process_cpu)),
            Read::Field(Field::Ts) => Some(Value::Int(ts as i64)),
            _ => None,
        };
        if self.program.is_refuted(&of_process) && !self.needs.cpu_time {
            return;
        }
        let candidates = self.survey(inspector, jni, &of_process);
        let objects: Vec<_> = candidates.iter().map(|candidate| candidate.object).collect();
        let mut stacks = self.stacks(inspector, &objects);
        for (&object, (_, frames)) in
            objects.iter().zip(&mut stacks).filter(|(_, it)| it.0.is_carrying())
        {
            frames.splice(
                ..0,
                inspector.tool.carried_frames(jni, object, self.needs.depth).unwrap_or_default(),
            );
        }
        inspector.stacks.learn(jni, stacks.iter().flat_map(|(_, frames)| frames));
        let states = candidates.iter().zip(&stacks).map(|(it, &(state, _))| (it.tid, state));
        let waits = Waits::new(self.bean, states);
        for (candidate, (state, frames)) in candidates.iter().zip(&stacks) {
            let is_shown = |frame: &Frame| inspector.stacks.get(jni, frame.method).is_some();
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
                inspector.fire(jni, &mut known.thread, &self.program, &sample);
            }
        }
    }

    /// The JVM sets aside room for as many frames as are asked for, so that grows only by need.
    fn stacks(&mut self, inspector: &Inspector, threads: &[Ref]) -> Vec<(ThreadState, Vec<Frame>)> {
        loop {
            let depth = self.depth.min(self.needs.depth);
            let stacks = inspector.tool.stacks(threads, depth);
            if depth == self.needs.depth || stacks.iter().all(|(_, frames)| frames.len() < depth) {
                return stacks;
            }
            self.depth *= 2;
        }
    }

    /// Looks at every thread without stopping it, and forgets those that have ended.
    fn survey<'a>(
        &mut self,
        inspector: &Inspector,
        jni: Jni<'a>,
        of_process: Facts,
    ) -> Vec<Candidate<'a>> {
        let mut before = std::mem::take(&mut self.known);
        let look = |object: Ref<'a>| {
            let tid = inspector.threads.tid(jni, object).filter(|&tid| tid != 0)?;
            let new = || Known { thread: Thread::detached(inspector, tid), cpu: 0 };
            let known = self.known.entry(tid).or_insert(before.remove(&tid).unwrap_or_else(new));
            let cpu = self.needs.cpu_time.then(|| inspector.tool.thread_cpu_time(object)).flatten();
            let cpu_time =
                cpu.map(|now| now.saturating_sub(std::mem::replace(&mut known.cpu, now)));
            let name = inspector
                .tool
                .thread_name(jni, object)
                .filter(|name| !name.starts_with("jscript"))?;
            let candidate = Candidate { object, tid, name, cpu_time };
            let state = OnceCell::new();
            let of_thread = |read: &Read| match read {
                Read::Field(Field::State) => {
                    Some(state.get_or_init(|| inspector.tool.thread_state(object)).name().into())
                }
                _ => candidate.fact(read).or_else(|| of_process(read)),
            };
            (!self.program.is_refuted(&of_thread)).then_some(candidate)
        };
        let candidates = inspector.tool.all_threads(jni).into_iter().filter_map(look).collect();
        before.values_mut().for_each(|ended| ended.thread.report_end(inspector));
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
    fn read(&self, inspector: &'a Inspector, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        Some(match *read {
            Read::Stack { innermost } => {
                Datum::Stack(inspector.stacks.stack_of(jni, self.frames, innermost))
            }
            Read::Frame(pattern) => {
                Datum::Value(inspector.stacks.first_match(jni, self.frames, pattern))
            }
            Read::Field(Field::State) => Datum::of(self.state.name()),
            Read::Field(field @ (Field::Lock | Field::Owner | Field::Deadlocked)) => {
                Datum::Value(self.waits.field(jni, self.candidate.tid, self.state, field))
            }
            _ => Datum::Value(self.candidate.fact(read).or_else(|| (self.of_process)(read))?),
        })
    }

    fn other_thread(&self) -> Option<Ref<'_>> {
        Some(self.candidate.object)
    }
}
