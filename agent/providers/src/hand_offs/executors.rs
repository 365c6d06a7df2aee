//! Pools, fork/join, futures and threads.

use jscript_engine::Work;
use jscript_inspect::values::{self, Java};
use jscript_jvm::{Ref, jdk_version};
use jscript_plan::Value;

use super::catalog::{Kind, STARTERS_OF_SERVICES};
use super::pending::Job;
use super::step::Step;

/// A pool's own code is no further than this from `Thread.start`.
const FRAMES_TO_A_STARTER: usize = 7;

impl<'a> Step<'_, 'a> {
    pub fn submit(&mut self, kind: Kind, job: Job) {
        let hand_off = self.hand_off(Work::Job);
        self.notes().submitted = hand_off.and_then(|it| self.put_holding(kind, job, it));
    }

    /// Another task may have submitted the same object, and its submission stands.
    pub fn withdraw(&mut self, kind: Kind, job: Job) {
        let ticket = self.notes().submitted.take_if(|(hash, _)| *hash == job.hash);
        self.release(ticket.and_then(|it| self.waiting.of(kind).withdraw(self.inspector, it)));
    }

    /// A virtual thread has its own context, whoever wakes it.
    pub fn carries_virtual_threads(&self, pool: Option<Ref<'a>>) -> bool {
        let factory = pool.filter(|_| jdk_version() >= 19).map(|pool| self.field(pool, "factory"));
        let factory = factory.and_then(|factory| factory.object());
        factory.is_some_and(|it| self.class_starts_with(it, "java.lang.VirtualThread$"))
    }

    /// By its id, since asking for the hash of a locked object would inflate its monitor.
    pub fn thread_as_job(&self, object: Ref<'a>) -> Option<Job<'a>> {
        Some(Job { object, hash: self.inspector.threads.tid(self.jni, object)?, pool: 0 })
    }

    /// A platform thread that starts in a container comes here twice.
    pub fn start(&mut self, thread: Job) {
        let is_known = || self.borrow(Kind::Thread, thread, Work::Job).is_some();
        if self.has_context() && !is_known() && !self.is_starting_a_service() {
            self.submit(Kind::Thread, thread);
        }
    }

    pub fn runs_once(&self, delayed: Job<'a>) -> bool {
        matches!(self.field(delayed.object, "nextDelay"), Java::Plain(Value::Int(0)))
    }

    fn is_starting_a_service(&self) -> bool {
        let frames = self.inspector.stacks.current_frames(self.jni, FRAMES_TO_A_STARTER);
        frames.iter().any(|(name, _)| STARTERS_OF_SERVICES.iter().any(|it| name.text.contains(it)))
    }

    /// The policy is about to drop it, and tells nobody.
    pub fn head_of_queue(&self, pool: Job<'a>) -> Option<Job<'a>> {
        let (queue, first) = (self.field(pool.object, "workQueue"), Java::Plain(Value::Int(0)));
        let head = values::index(&self.inspector.values, self.jni, queue, &first).object()?;
        Some(Job { pool: pool.pool, ..self.job(head) })
    }

    pub fn work(&mut self, job: Job) {
        // An override has called its superclass's.
        if !self.is_in(Kind::Pooled) {
            self.begin_if_any(Kind::Pooled, self.take(Kind::Pooled, job));
        }
    }

    pub fn idle(&mut self) {
        if self.is_in(Kind::Pooled) {
            self.end(self.pieces() - 1);
        }
    }

    /// A job that is in no table was either never queued, or queued by no task.
    pub fn run_or_help(&mut self, job: Job) {
        let hand_off = self.take(Kind::Forked, job);
        if hand_off.is_some() || self.has_context() && !self.is_invoked_in_place() {
            self.begin(Kind::Forked, hand_off);
        }
    }

    fn is_invoked_in_place(&self) -> bool {
        let frames = self.inspector.stacks.current_frames(self.jni, 2);
        let caller = frames.get(1).map(|(name, _)| &*name.text);
        let caller = caller.and_then(|it| it.strip_prefix("java.util.concurrent.ForkJoinTask."));
        matches!(caller, Some("invoke" | "doInvoke" | "quietlyInvoke" | "invokeAll"))
    }

    /// A stage is tried whenever one of its sources completes, and lets go of its future at last.
    pub fn forget_if_spent(&mut self, stage: Job<'a>) {
        if !self.waiting.of(Kind::Stage).is_empty() && self.field(stage.object, "dep").is_null() {
            self.forget(Kind::Stage, stage);
        }
    }
}
