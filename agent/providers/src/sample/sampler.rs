//! Takes threads' stacks, and fires the rules for them.
//!
//! That pauses the JVM, so each predicate is first tried on what is known without it: once on the
//! process, then on each thread. Only threads that may pass are stopped for.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use jscript_engine::{Program, Thread};
use jscript_hotspot::{Memory, NativeThread};
use jscript_inspect::{Glimpse, Inspector, Running, Stacks};
use jscript_jvm::{Frame, Jni, Ref, ThreadBean, ThreadFinder, ThreadState, jdk_version};
use jscript_plan::{Context, Field, Read, Value};
use rustc_hash::FxHashMap;

use super::event::{Candidate, Facts, Sample, Seen};
use super::pins::pin;
use super::virtual_threads::Fields;
use super::waits::Waits;

const FIRST_DEPTH: usize = 64;
/// Before it, even the stack of one virtual thread with no carrier takes a pause.
const FIRST_JDK_TO_WALK_WITHOUT_PAUSE: u32 = 22;

/// What the rules read, of the things that cost something to find out.
#[derive(Default)]
pub struct Needs {
    pub cpu_time: bool,
    pub waits: bool,
    context: bool,
    pins: bool,
    /// Where a running thread really is.
    pub moments: bool,
    /// Even rules that read no stack fire only for a thread that has a frame.
    depth: usize,
}

impl Needs {
    pub fn of<'r>(reads: impl Iterator<Item = &'r Read>) -> Self {
        let mut needs = Needs { depth: Stacks::to_ask(Some(1)), ..Needs::default() };
        for read in reads {
            needs.moments |= matches!(read, Read::Stack { .. } | Read::Frame(_));
            match *read {
                Read::Field(Field::CpuTime) => needs.cpu_time = true,
                Read::Field(Field::Lock | Field::Owner | Field::Deadlocked) => needs.waits = true,
                Read::Field(Field::Pinned) => {
                    (needs.pins, needs.depth) = (true, Stacks::to_ask(None))
                }
                Read::Context(_) => needs.context = true,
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

pub struct Sampler<'b> {
    program: Program,
    pub needs: Needs,
    /// More frames than any stack has had so far.
    depth: usize,
    bean: Option<ThreadBean<'b>>,
    running: Option<(Running, ThreadFinder)>,
    memory: Option<Memory>,
    fields: RefCell<Fields>,
    /// The platform threads of the last round, by id.
    known: FxHashMap<u64, Known>,
}

struct Known {
    thread: Thread,
    /// Its CPU time at its last sample. A new thread has used all of its own since.
    cpu: u64,
    native: Option<NativeThread>,
}

fn process_facts(inspector: &Inspector) -> impl Fn(&Read) -> Option<Value> + use<> {
    let (ts, process_cpu) = (inspector.clock.timestamp(), inspector.process_cpu.percent());
    move |read| match read {
        Read::ProcessCpu => Some(Value::Float(process_cpu)),
        Read::Field(Field::Ts) => Some(Value::Int(ts as i64)),
        _ => None,
    }
}

impl<'b> Sampler<'b> {
    pub fn new(
        program: Program,
        needs: Needs,
        bean: Option<ThreadBean<'b>>,
        running: Option<(Running, ThreadFinder)>,
    ) -> Self {
        let (memory, (fields, known)) = (Memory::open().ok(), Default::default());
        Sampler { program, needs, depth: FIRST_DEPTH, bean, running, memory, fields, known }
    }

    pub fn wants_virtual_threads(&self, inspector: &Inspector) -> bool {
        let of_process = process_facts(inspector);
        !self.program.is_refuted(&|read| match read {
            Read::Field(Field::IsVirtual) => Some(Value::Bool(true)),
            _ => of_process(read),
        })
    }

    /// Samples virtual threads that have no carrier. Gives how long the JVM was paused.
    pub fn sample_unmounted(
        &mut self,
        inspector: &Inspector,
        jni: Jni,
        threads: &[Ref],
    ) -> Duration {
        let of_process = process_facts(inspector);
        let found = threads
            .iter()
            .filter_map(|&it| self.virtual_candidate(inspector, jni, it, &of_process));
        let found: Vec<_> = found.collect();
        let objects: Vec<_> = found.iter().map(|candidate| candidate.object).collect();
        let (tool, began) = (&inspector.tool, Instant::now());
        let (stacks, pause) = if jdk_version() < FIRST_JDK_TO_WALK_WITHOUT_PAUSE {
            (self.stacks(inspector, &objects), began.elapsed())
        } else {
            let frames = |thread| tool.frames_of(thread, self.needs.depth).unwrap_or_default();
            (
                objects.iter().map(|&it| (tool.thread_state(it), frames(it))).collect(),
                Duration::ZERO,
            )
        };
        let seen = found.into_iter().zip(stacks).map(|(candidate, stack)| Seen {
            context: self.context(inspector, candidate.tid),
            ..Seen::new(candidate, stack)
        });
        let seen: Vec<_> = seen.collect();
        self.fire(inspector, jni, &seen, &of_process);
        pause
    }

    fn virtual_candidate<'a>(
        &self,
        inspector: &Inspector,
        jni: Jni,
        object: Ref<'a>,
        of_process: Facts,
    ) -> Option<Candidate<'a>> {
        let (tid, name) =
            (inspector.threads.tid(jni, object)?, inspector.tool.thread_name(jni, object)?);
        let candidate = Candidate { object, tid, name, cpu_time: None, is_virtual: true };
        let of_thread = |read: &Read| match *read {
            Read::Context(question @ Context::Within(_)) => {
                let answer = self.context(inspector, tid).answer(inspector, question);
                Some(answer.map_or(Value::Bool(false), |it| it.into_value(inspector.bus)))
            }
            _ => candidate.fact(read).or_else(|| of_process(read)),
        };
        (!self.program.is_refuted(&of_thread)).then_some(candidate)
    }

    /// Samples platform threads, with the virtual threads that they carry.
    pub fn sample_platform(&mut self, inspector: &Inspector, jni: Jni) {
        let (began, of_process) = (inspector.clock.timestamp(), process_facts(inspector));
        if self.program.is_refuted(&of_process) && !self.needs.cpu_time {
            return;
        }
        let (candidates, carriers) = self.survey(inspector, jni, &of_process);
        let objects: Vec<_> = candidates.iter().map(|candidate| candidate.object).collect();
        let native = |tid: u64| self.known.get(&tid)?.native;
        let natives: Vec<_> = candidates.iter().map(|candidate| native(candidate.tid)).collect();
        // The pause waits for each running thread, which has handled its signal by then.
        if let Some((running, _)) = self.running.as_ref() {
            natives.iter().flatten().for_each(|&thread| running.snapshots.request(thread));
        }
        let stacks = self.stacks(inspector, &objects);
        let mut seen: Vec<_> =
            candidates.into_iter().zip(stacks).map(|(it, stack)| Seen::new(it, stack)).collect();
        let mut pinned = Vec::new();
        for carrier in carriers {
            pinned.extend(self.waiting_on(inspector, jni, carrier, &of_process));
        }
        for it in &mut seen {
            let carried = it
                .state
                .is_carrying()
                .then(|| inspector.tool.carried(jni, it.candidate.object))
                .flatten();
            let tid = carried.and_then(|thread| inspector.threads.tid(jni, thread));
            it.is_held_up =
                carried.is_some_and(|thread| inspector.tool.thread_state(thread).is_waiting());
            if let Some(thread) = carried.filter(|_| !it.is_held_up) {
                it.frames.splice(
                    ..0,
                    inspector.tool.frames_of(thread, self.needs.depth).unwrap_or_default(),
                );
            }
            it.context =
                self.context(inspector, tid.filter(|_| !it.is_held_up).unwrap_or(it.candidate.tid));
        }
        if let Some((running, _)) = self.running.as_ref() {
            let mut moments = FxHashMap::default();
            running.drain(|moment| _ = moments.insert(moment.os_thread, moment));
            for (it, native) in seen.iter_mut().zip(natives) {
                let is_running = !it.state.is_waiting() && !it.is_held_up;
                let moment = native.and_then(|native| moments.remove(&native.id));
                it.moment =
                    moment.filter(|it| is_running && it.notes.ts >= began && it.frames.is_some());
            }
        }
        seen.extend(pinned);
        self.fire(inspector, jni, &seen, &of_process);
    }

    /// The virtual thread on this carrier, if it waits there.
    fn waiting_on<'a>(
        &self,
        inspector: &Inspector,
        jni: Jni<'a>,
        carrier: Ref,
        of_process: Facts,
    ) -> Option<Seen<'a>> {
        let tool = &inspector.tool;
        let thread = tool.carried(jni, carrier)?;
        let state = Some(tool.thread_state(thread)).filter(|state| state.is_waiting())?;
        let candidate = self.virtual_candidate(inspector, jni, thread, of_process)?;
        let frames = tool.frames_of(thread, self.needs.depth)?;
        let has_stayed = tool.carried(jni, carrier).is_some_and(|it| jni.is_same(it, thread));
        Some(Seen {
            pin: (self.needs.pins && has_stayed)
                .then(|| pin(inspector, jni, state, &frames))
                .flatten(),
            context: self.context(inspector, candidate.tid),
            ..Seen::new(candidate, (state, frames))
        })
    }

    fn context(&self, inspector: &Inspector, tid: u64) -> Glimpse {
        let glimpse = || Glimpse::of(inspector, self.memory.as_ref(), tid);
        self.needs.context.then(glimpse).unwrap_or_default()
    }

    fn fire(&mut self, inspector: &Inspector, jni: Jni, all: &[Seen], of_process: Facts) {
        inspector.stacks.learn(jni, all.iter().flat_map(|seen| &seen.frames));
        let platform = all.iter().filter(|seen| !seen.candidate.is_virtual);
        let waits = Waits::new(self.bean, platform.map(|seen| (seen.candidate.tid, seen.state)));
        let is_shown = |frame: &Frame| inspector.stacks.get(jni, frame.method).is_some();
        let (fields, running) = (&self.fields, self.running.as_ref().map(|(running, _)| running));
        for seen in all.iter().filter(|seen| seen.frames.iter().any(is_shown)) {
            let (sample, tid) =
                (Sample { seen, waits: &waits, fields, running, of_process }, seen.candidate.tid);
            jni.frame(|jni| match self.known.get_mut(&tid) {
                Some(known) => inspector.fire(jni, &mut known.thread, &self.program, &sample),
                None => inspector.fire(
                    jni,
                    &mut Thread::detached(inspector, tid),
                    &self.program,
                    &sample,
                ),
            });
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

    /// Looks at every platform thread without stopping it, and forgets those that have ended. Also
    /// gives the carriers, whose virtual threads may pass a predicate that they do not.
    pub fn survey<'a>(
        &mut self,
        inspector: &Inspector,
        jni: Jni<'a>,
        of_process: Facts,
    ) -> (Vec<Candidate<'a>>, Vec<Ref<'a>>) {
        let (mut before, mut carriers) = (std::mem::take(&mut self.known), Vec::new());
        let finder = self.running.as_ref().map(|(_, finder)| finder);
        let look = |object: Ref<'a>| {
            let tid = inspector.threads.tid(jni, object).filter(|&tid| tid != 0)?;
            let native = || finder?.find(jni, object);
            let new =
                || Known { thread: Thread::detached(inspector, tid), cpu: 0, native: native() };
            let known = self.known.entry(tid).or_insert(before.remove(&tid).unwrap_or_else(new));
            let cpu = self.needs.cpu_time.then(|| inspector.tool.thread_cpu_time(object)).flatten();
            let cpu_time =
                cpu.map(|now| now.saturating_sub(std::mem::replace(&mut known.cpu, now)));
            let name = inspector
                .tool
                .thread_name(jni, object)
                .filter(|name| !name.starts_with("jscript"))?;
            let candidate = Candidate { object, tid, name, cpu_time, is_virtual: false };
            let state = inspector.tool.thread_state(object);
            carriers.extend(state.is_carrying().then_some(object));
            let of_thread = |read: &Read| match read {
                Read::Field(Field::State) if !state.is_carrying() => Some(state.name().into()),
                _ => candidate.fact(read).or_else(|| of_process(read)),
            };
            (!self.program.is_refuted(&of_thread)).then_some(candidate)
        };
        let candidates = inspector.tool.all_threads(jni).into_iter().filter_map(look).collect();
        before.values_mut().for_each(|ended| ended.thread.report_end(inspector));
        (candidates, carriers)
    }
}
