//! `cpu-sample`. Each Java thread has a timer on its CPU clock, whose signal takes a snapshot. A worker
//! unwinds those and fires the rules. The JVM's other threads get no signal: it reads their clocks.

mod accounts;
mod event;
mod rough;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jscript_bus::control::Note;
use jscript_bus::lock;
use jscript_engine::{Program, Thread};
use jscript_hotspot::{CpuTimer, cpu_time};
use jscript_inspect::{Inspector, Running};
use jscript_jvm::{Capability, Event, Jni, Ref, Report, ThreadFinder, current_os_thread};
use jscript_plan::{Field, Probe};

use crate::provider::{Made, Provider, made};
use crate::worker::Worker;
use accounts::{Accounts, Identity, JavaThread};
use event::{Sample, Where};
use rough::RoughSamples;

/// The longest that a snapshot waits to be unwound.
const BATCH: Duration = Duration::from_millis(100);

struct Sampler {
    program: Program,
    every: u64,
    reads_names: bool,
    finder: ThreadFinder,
    /// Never locked across a call into the JVM.
    accounts: Mutex<Accounts>,
    /// The CPU time of the thread that runs a pause, as that began.
    pause_began: AtomicU64,
    /// The CPU time of pauses that no sample stands for yet.
    in_pauses: AtomicU64,
    running: Arc<Running>,
    /// Locked for the length of each batch.
    rough: Mutex<RoughSamples>,
    worker: Worker,
}

fn interval(probe: Probe) -> Option<u64> {
    if let Probe::CpuSample { every } = probe { Some(every) } else { None }
}

pub fn new(inspector: &Inspector, jni: Jni) -> Made {
    let (plan, is_it) = (&inspector.plan, |probe| interval(probe).is_some());
    let mut intervals = plan.needs.each().filter_map(interval);
    let Some(every) = intervals.next() else { return Ok(None) };
    if intervals.next().is_some() {
        return Err("a thread has one timer: give every `cpu-sample` the same interval".into());
    }
    let (running, finder) = Running::new(inspector, jni).map_err(|why| {
        format!("`cpu-sample` cannot run: {why}. `sample` and `flame wall=true` can")
    })?;
    let running = Arc::new(running);
    made(Sampler {
        program: Program::of(plan, is_it),
        every,
        reads_names: plan.needs.reads_field(is_it, Field::ThreadName),
        finder,
        accounts: Mutex::new(Accounts::new(every, running.clone())),
        pause_began: 0.into(),
        in_pauses: 0.into(),
        running,
        rough: Mutex::default(),
        worker: Worker::default(),
    })
}

impl Provider for Sampler {
    fn start(self: Arc<Self>, inspector: &Arc<Inspector>, jni: Jni) -> Result<(), String> {
        let (tool, sampler) = (&inspector.tool, self.clone());
        self.worker.spawn(inspector, c"jscript-profiler", false, move |jni, _, turns| {
            sampler.running.snapshots.wake_current_thread();
            let batch = |it: &Inspector, jni: Jni| it.is_armed().then(|| sampler.batch(it, jni));
            while turns.within(jni, BATCH, batch).is_some() {}
        })?;
        lock(&self.accounts).open();
        [Event::ThreadEnd, Event::ThreadStart].into_iter().try_for_each(|it| tool.enable(it))?;
        jni.frame(|jni| {
            tool.all_threads(jni).into_iter().for_each(|it| self.watch(inspector, jni, it))
        });
        // Without these, a collector that has no threads of its own counts as the JVM.
        if tool.add(Capability::CollectionEvents).is_ok() {
            tool.enable(Event::CollectionStart)?;
            tool.enable(Event::CollectionFinish)?;
        }
        Ok(())
    }

    fn report(&self, inspector: &Inspector, Report { event, jni, object, .. }: Report) {
        match (event, object) {
            (Event::ThreadStart, Some(thread)) => self.watch(inspector, jni, thread),
            (Event::ThreadEnd, Some(thread)) => {
                let name = self.reads_names.then(|| inspector.tool.thread_name(jni, thread));
                let replaced = lock(&self.accounts).end(current_os_thread(), name.flatten());
                drop(replaced);
            }
            _ => {}
        }
    }

    fn pause(&self, _: &Inspector, event: Event) {
        let now = cpu_time(current_os_thread()).unwrap_or(0);
        let began = self.pause_began.swap(now, Relaxed);
        if event == Event::CollectionFinish && began != 0 {
            self.in_pauses.fetch_add(now.saturating_sub(began), Relaxed);
        }
    }

    fn stop(&self, _: &Inspector, _: Jni) {
        lock(&self.accounts).close();
        self.worker.stop();
    }

    fn flush(&self, inspector: &Inspector, jni: Jni) {
        self.batch(inspector, jni);
        lock(&self.rough).warning().into_iter().for_each(|it| inspector.note(Note::Warning(it)));
    }
}

impl Sampler {
    fn watch(&self, inspector: &Inspector, jni: Jni, thread: Ref) {
        let name = inspector.tool.thread_name(jni, thread);
        let Some(name) = name.filter(|name| !name.starts_with("jscript")) else { return };
        let found = self.finder.find(jni, thread).zip(inspector.threads.tid(jni, thread));
        let Some((native, tid)) = found else { return };
        let object = self.reads_names.then(|| jni.weak(thread)).flatten();
        let java = Arc::new(JavaThread { tid, name, object });
        let started = lock(&self.accounts).add(native.id, java.clone(), |running, first| {
            CpuTimer::start(&running.snapshots, native, first, self.every)
        });
        // A thread may have ended since it was listed.
        if let Some(error) = started.err().filter(|_| cpu_time(native.id).is_some()) {
            inspector.warn_once("cpu timers", || {
                format!(
                    "the kernel refused some threads a timer, so their time shows as \
                     `(unsampled)`; raise the JVM's `ulimit -i` ({error})"
                )
            });
        }
    }

    fn batch(&self, inspector: &Inspector, jni: Jni) {
        let (running, mut rough) = (&*self.running, lock(&self.rough));
        let fire = |identity: &Identity, times: u64, at: Where| {
            let sample = Sample { identity, at, every: self.every, running };
            let mut thread = Thread::detached(inspector, sample.tid().unwrap_or(0));
            for (index, value) in sample.variables().iter().enumerate() {
                let _ = thread.set_variable(&inspector.budget, index, value.clone());
            }
            (0..times).for_each(|_| inspector.fire(jni, &mut thread, &self.program, &sample));
        };
        // A thread's last snapshots are in the buffer by the time that it is known to have ended.
        let ended = lock(&self.accounts).ended();
        running.drain(|moment| {
            rough.add(&moment);
            let paid = lock(&self.accounts).pay(moment.os_thread, moment.intervals);
            paid.into_iter()
                .for_each(|(identity, times)| fire(&identity, times, Where::In(&moment)));
        });
        let debts = Accounts::settle(&self.accounts, &ended);
        for (identity, times) in debts {
            let unpaid = if identity.runs_pauses() { self.in_pauses.load(Relaxed) } else { 0 };
            let paused = times.min(unpaid / self.every);
            self.in_pauses.fetch_sub(paused * self.every, Relaxed);
            fire(&identity, paused, Where::Only(event::COLLECTOR));
            fire(&identity, times - paused, Where::Only(event::work_of(&identity)));
        }
        if !running.snapshots.is_handled() {
            inspector.warn_once("signal", || {
                "other code in the JVM took the samples' signal, so the rest is `(unsampled)`"
                    .into()
            });
            lock(&self.accounts).close();
        }
    }
}
