//! Carries call contexts along with work that is handed from thread to thread.
//!
//! Executors are woven, not jobs, and a job is known by its identity. So nothing of the target is
//! wrapped or changed.

mod catalog;
mod executors;
mod kotlin;
mod pending;
mod reactor;
mod step;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use jscript_bus::Tally;
use jscript_bus::control::Note;
use jscript_engine::calls::Innermost;
use jscript_engine::{Handle, Method, Thread, Work, metered};
use jscript_inspect::{Inspector, Passed};
use jscript_instrument::Carrier;
use jscript_jvm::{Event, Jni, Ref, Report, Starting, unwatch_thread_starts, watch_thread_starts};

use crate::provider::Provider;
use crate::worker::Worker;
use catalog::{Action, Kind, Kotlin, Row};
use pending::Job;
use step::{Step, Waiting};

/// How often to look for jobs that were dropped, and then collected.
const SWEEP: Duration = Duration::from_secs(1);

/// Threads that have started go on to need more, for their frames.
const LITTLE_ROOM: usize = 24 << 20;

pub struct HandOffs {
    rows: Vec<Row>,
    waiting: Waiting,
    /// Stands for all the woven methods, whose probes no budget may cut.
    cost: Method,
    spare_memory: AtomicUsize,
    worker: Worker,
}

/// What woven code passes from a [`Carrier`].
pub struct Carried<'a> {
    pub row: usize,
    /// What [`HandOffs::carry`] gave when the method began.
    pub begun: usize,
    /// The identity hashes of the first two objects.
    pub hashes: [u32; 2],
    /// What the method returns, if that is a boolean.
    pub is_true: bool,
    pub job: Option<Ref<'a>>,
    pub value: Option<Ref<'a>>,
}

impl HandOffs {
    pub(crate) fn new(inspector: &Inspector) -> Option<Arc<Self>> {
        let needs = &inspector.plan.needs.stack;
        needs.follows_suspensions.then(|| {
            let name = inspector.names.unknown.clone();
            Arc::new(HandOffs {
                rows: catalog::rows(needs.follows),
                waiting: Waiting::new(inspector),
                cost: Method::new(name.clone(), name, "", None),
                spare_memory: inspector.settings.spare_memory.into(),
                worker: Worker::default(),
            })
        })
    }

    pub fn carriers(&self) -> Vec<Carrier> {
        self.rows.iter().map(|row| row.carrier).collect()
    }

    fn step<'s, 'a>(
        &'s self,
        inspector: &'a Inspector,
        jni: Jni<'a>,
        thread: &'s mut Thread,
    ) -> Step<'s, 'a> {
        if inspector.plan.needs.records && thread.tid != 0 {
            jscript_engine::introduce(
                inspector,
                thread,
                jscript_engine::Inputs::NONE,
                &inspector.see(jni, &()),
            );
        }
        Step { inspector, jni, thread, waiting: &self.waiting }
    }

    /// Gives what the method's exit needs to know, if it is to come here too.
    pub fn carry(
        &self,
        inspector: &Inspector,
        jni: Jni,
        thread: &mut Thread,
        carried: Carried,
    ) -> Option<usize> {
        let row = self.rows.get(carried.row)?;
        metered(inspector, thread, &self.cost, true, |thread| {
            inspector.check_delegation(jni, thread, Innermost::IsLeftOut);
            jni.frame(|jni| act(&mut self.step(inspector, jni, thread), row, &carried))
        })
    }

    /// In place of the engine's own entry, for a call that can suspend.
    pub fn enter(
        &self,
        inspector: &Inspector,
        jni: Jni,
        thread: &mut Thread,
        site: Handle,
        passed: &Passed,
    ) -> u64 {
        jni.frame(|jni| self.step(inspector, jni, thread).enter_suspending(site, passed))
            .unwrap_or(0)
    }

    pub fn exit(
        &self,
        inspector: &Inspector,
        jni: Jni,
        thread: &mut Thread,
        token: Handle,
        (passed, threw): (&Passed, bool),
    ) {
        jni.frame(|jni| self.step(inspector, jni, thread).exit_suspending(token, passed, threw));
    }

    fn starting(&self, inspector: &Inspector, jni: Jni, started: Ref, what: Starting) {
        let _hidden = inspector.threads.enter_agent();
        inspector.with_current(jni, |thread| {
            let mut step = self.step(inspector, jni, thread);
            let job = step.thread_as_job(started)?;
            match what {
                Starting::Begins => step.start(job),
                Starting::HasFailed => step.forget(Kind::Thread, job),
            }
            Some(())
        });
    }

    fn sweep(&self, inspector: &Inspector, jni: Jni) {
        let thread = &mut Thread::detached(inspector, 0);
        for pending in self.waiting.all().iter().filter(|pending| !pending.is_empty()) {
            self.step(inspector, jni, thread).release(pending.take_collected(inspector, jni));
        }
        let abandoned = self.waiting.calls.take_collected(inspector, jni);
        inspector.bus.count(Tally::Lost, abandoned.len() as u64);
        inspector.other_ticks.fetch_add(self.cost.ticks.swap(0, Relaxed), Relaxed);
    }
}

fn act<'a>(
    step: &mut Step<'_, 'a>,
    &Row { kind, action, .. }: &Row,
    carried: &Carried<'a>,
) -> Option<usize> {
    let Carried { begun, hashes: [hash, pool], is_true, value, .. } = *carried;
    let job = match kind {
        Kind::Thread => value.and_then(|thread| step.thread_as_job(thread)),
        _ => carried.job.map(|object| Job { object, hash: hash.into(), pool }),
    };
    let pieces = step.pieces();
    match action {
        Action::Fork if !step.has_context() || step.carries_virtual_threads(value) => {}
        Action::Delay if !step.runs_once(job?) => {}
        Action::Start => step.start(job?),
        Action::Submit | Action::Fork | Action::Delay => step.submit(kind, job?),
        Action::WithdrawUnlessTrue if is_true => {}
        Action::Withdraw | Action::WithdrawUnlessTrue => step.withdraw(kind, job?),
        Action::CancelIfTrue if !is_true => {}
        Action::CancelIfTrue | Action::Forget => step.forget(kind, job?),
        Action::CancelAll => step.release(step.waiting.of(kind).take_all_of(step.inspector, pool)),
        Action::CancelOldest => step.forget(kind, step.head_of_queue(job?)?),
        Action::Bind => {
            let hand_off = step.hand_off(Work::Callback)?;
            step.put_holding(kind, job?, hand_off);
        }
        Action::Mute => {
            step.notes().mutes += 1;
            return Some(step.notes().mutes - 1);
        }
        Action::Unmute => step.notes().mutes = begun,
        Action::Work => step.work(job?),
        Action::Idle => step.idle(),
        Action::Run => step.begin_if_any(kind, step.take(kind, job?)),
        Action::RunOrHelp => step.run_or_help(job?),
        Action::CallBack => {
            step.begin(kind, step.borrow(kind, job?, Work::Callback));
            return Some(pieces);
        }
        Action::Isolate => step.begin(Kind::Stage, None),
        Action::Leave => step.end(begun),
        Action::LeaveStage => {
            step.forget_if_spent(job?);
            step.end(begun);
        }
        Action::Reactor(action) => step.reactor(action, job?, value),
        Action::Kotlin(Kotlin::NewContinuation) => step.new_continuation(value?),
        Action::Kotlin(Kotlin::Enter) => return Some(pieces),
        Action::Kotlin(action) => {
            step.end(begun);
            match action {
                Kotlin::Complete => step.complete(job?, value),
                _ => step.resume(job?, value),
            }
        }
    }
    (step.pieces() > pieces).then_some(pieces)
}

impl Provider for HandOffs {
    fn start(self: Arc<Self>, inspector: &Arc<Inspector>, jni: Jni) -> Result<(), String> {
        if inspector.plan.needs.stack.follows {
            // JDKs before 21 have no virtual threads.
            let _ = inspector.tool.enable(Event::VirtualThreadStart);
            inspector.tool.enable(Event::ThreadStart)?;
            let (this, shared) = (self.clone(), inspector.clone());
            let watcher = Box::new(move |jni: Jni, started: Ref, what| {
                this.starting(&shared, jni, started, what)
            });
            if !watch_thread_starts(&inspector.tool, jni, inspector.number(), watcher) {
                let why = "this JVM cannot tell which thread starts another, so tasks do not follow `Thread.start`";
                inspector.note(Note::Remark(why.into()));
            }
        }
        let this = Arc::downgrade(&self);
        self.worker.spawn(inspector, c"jscript-hand-offs", false, move |jni, _, turns| {
            let sweep =
                |inspector: &Inspector, jni: Jni| this.upgrade().map(|it| it.sweep(inspector, jni));
            while turns.at(jni, Instant::now() + SWEEP, sweep).is_some() {}
        })
    }

    fn report(&self, inspector: &Inspector, Report { event, jni, .. }: Report) {
        let threads = self.waiting.of(Kind::Thread);
        if !matches!(event, Event::ThreadStart | Event::VirtualThreadStart) || threads.is_empty() {
            return;
        }
        let Some(object) = inspector.tool.current_thread(jni) else { return };
        let job = inspector.threads.tid(jni, object).map(|hash| Job { object, hash, pool: 0 });
        let mut started =
            job.and_then(|job| threads.take(inspector, jni, job, pending::End::Oldest));
        if started.is_some() {
            if event == Event::VirtualThreadStart && inspector.budget.left() < LITTLE_ROOM {
                inspector.budget.give_back(self.spare_memory.swap(0, Relaxed));
            }
            inspector.with_current(jni, |thread| {
                self.step(inspector, jni, thread).begin(Kind::Thread, started.take())
            });
        }
        // There was no room for the thread.
        started
            .into_iter()
            .for_each(|it| it.release(inspector, &mut Thread::detached(inspector, 0)));
    }

    fn stop(&self, inspector: &Inspector, jni: Jni) {
        unwatch_thread_starts(&inspector.tool, jni, inspector.number());
        self.worker.stop();
    }

    fn flush(&self, inspector: &Inspector, jni: Jni) {
        jni.frame(|jni| self.sweep(inspector, jni));
    }
}
