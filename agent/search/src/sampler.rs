//! Takes the stacks of the threads that are in a task, or of all that are busy.

use std::collections::BTreeSet;
use std::sync::Mutex;

use jscript_bus::lock;
use jscript_inspect::Inspector;
use jscript_jvm::{Frame, Jni, Ref, ThreadState, Weak};
use jscript_plan::{Pattern, SearchPlan};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::methods::{Methods, Number, Origin};
use crate::profile::{MOST_FRAMES, Profile, Sample};

/// A thread gets the first free slot, so those up to here are a fair choice of very many.
const MOST_SLOTS: usize = 4_096;
/// The JVM sets aside room for the deepest stack of each.
const THREADS_AT_ONCE: usize = 256;
/// Most threads that wait outside any task have nothing to do, and must not outweigh one that works.
const WEIGHT_OF_WAITING: f64 = 0.1;

/// The threads that have met a probe, by their slots. JVMTI lists no virtual threads.
#[derive(Default)]
pub struct Threads(Mutex<FxHashMap<usize, Weak>>);

impl Threads {
    /// The current thread has got this slot.
    pub fn add(&self, inspector: &Inspector, jni: Jni, slot: usize) {
        let thread = (slot <= MOST_SLOTS).then(|| inspector.tool.current_thread(jni)).flatten();
        if let Some(thread) = thread.and_then(|it| jni.weak(it)) {
            let _replaced = lock(&self.0).insert(slot, thread);
        }
    }

    pub fn clear(&self) {
        let _all = std::mem::take(&mut *lock(&self.0));
    }
}

pub struct Sampler {
    pub methods: Methods,
    /// Of the threads in tasks.
    pub tasks: Profile,
    /// Of all threads with something to do, while no task runs.
    pub busy: Profile,
    /// The methods that were seen in a task, in a call that began after they were woven.
    pub called: BTreeSet<Number>,
    own: Pattern,
    idle: FxHashSet<String>,
}

impl Sampler {
    pub fn new(plan: &SearchPlan) -> Result<Self, String> {
        let own = Pattern::parse(&plan.own).map_err(|error| error.to_string())?;
        let (methods, tasks, busy, called) = Default::default();
        Ok(Sampler { methods, tasks, busy, called, own, idle: plan.idle.iter().cloned().collect() })
    }

    /// Samples one of the threads in these slots, for all of them and this many nanoseconds.
    pub fn sample_task(
        &mut self,
        (inspector, jni): (&Inspector, Jni),
        threads: &Threads,
        slots: &[usize],
        nanos: f64,
    ) -> Option<()> {
        let slot = *fastrand::choice(&slots[..slots.partition_point(|&it| it <= MOST_SLOTS)])?;
        let thread = jni.upgrade(lock(&threads.0).get(&slot)?)?;
        let (state, frames) = inspector.tool.stacks(&[thread], MOST_FRAMES).pop()?;
        inspector.is_in_task(slot).then_some(())?;
        let weight = nanos * slots.len() as f64;
        let (sample, fresh) = self.read((inspector, jni), state, &frames, weight)?;
        self.called.extend(fresh);
        self.tasks.add(sample);
        Some(())
    }

    /// Pauses the JVM.
    pub fn sample_all(&mut self, (inspector, jni): (&Inspector, Jni), nanos: f64) {
        let tool = &inspector.tool;
        let is_ours =
            |it: Ref| tool.thread_name(jni, it).is_none_or(|it| it.starts_with("jscript"));
        let mut threads = tool.all_threads(jni);
        threads.retain(|&it| !is_ours(it));
        for threads in threads.chunks(THREADS_AT_ONCE) {
            for (&thread, (state, mut frames)) in
                threads.iter().zip(tool.stacks(threads, MOST_FRAMES))
            {
                if state.is_carrying() {
                    frames = tool.carried_frames(jni, thread, MOST_FRAMES).unwrap_or_default();
                }
                let is_waiting = matches!(state.name(), Some("WAITING" | "TIMED_WAITING"));
                let weight = nanos * if is_waiting { WEIGHT_OF_WAITING } else { 1.0 };
                let sample = self.read((inspector, jni), state, &frames, weight);
                if let Some((sample, _)) = sample.filter(|(it, _)| self.is_busy(it)) {
                    self.busy.add(sample);
                }
            }
        }
    }

    fn is_busy(&self, sample: &Sample) -> bool {
        let methods = || sample.frames.iter().map(|&it| &self.methods[it]);
        methods().any(|it| it.can_be_traced) && !methods().any(|it| self.idle.contains(&it.name))
    }

    /// Also gives the methods whose frames run their present code.
    fn read(
        &mut self,
        (inspector, jni): (&Inspector, Jni),
        state: ThreadState,
        frames: &[Frame],
        weight: f64,
    ) -> Option<(Sample, Vec<Number>)> {
        let tool = &inspector.tool;
        let known = |&frame: &Frame| {
            Some((frame, self.methods.of_frame(tool, jni, frame.method, &self.own)?))
        };
        let known: Vec<_> = frames.iter().filter_map(known).collect();
        let own = known.iter().find(|(_, it)| self.methods[it.number].origin == Origin::Own);
        let sample = Sample {
            frames: known.iter().rev().map(|(_, it)| it.number).collect(),
            state: state.name().filter(|_| !known.is_empty())?,
            line: own.and_then(|&(frame, _)| tool.line(frame)),
            weight,
        };
        Some((
            sample,
            known.iter().filter(|(_, it)| !it.is_obsolete).map(|it| it.1.number).collect(),
        ))
    }
}
