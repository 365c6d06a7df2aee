//! Calls that leave their thread and end later, as those of Kotlin's `suspend` functions do.
//!
//! Another thread may resume such a call before its own has finished leaving it. So all that its end
//! needs is set aside when it begins.

use std::sync::Arc;

use jscript_bus::Tally;
use jscript_bus::recorded::Step;

use super::{complete, finish_slowly, own_site};
use crate::engine::Engine;
use crate::handle::Handle;
use crate::inputs::Primitives;
use crate::rules::{Call, CallEvent, Event, record};
use crate::tasks::{self, CpuClock, Recalled};
use crate::thread::{HandOff, Saved, Thread, Work, metered};

/// A call that has begun, and may suspend.
pub struct OpenCall {
    /// Its own frame is the top one.
    context: HandOff,
    saved: Saved,
    queued: u64,
}

impl OpenCall {
    /// Of the top frame, which has just been entered. `None` if there is no room, which is counted.
    pub fn new<'a>(engine: &'a Engine, thread: &mut Thread, event: &dyn Event<'a>) -> Option<Self> {
        let site = super::top_site(engine, thread)?;
        let reads = &site.later.as_ref()?.read_at_entry;
        let saved = tasks::save(engine, thread, &site.entry.inputs, event, reads);
        let Some((saved, context)) = saved.zip(thread.stack.capture(engine)) else {
            engine.bus.count(Tally::Unfollowed, 1);
            return None;
        };
        let at = engine.clock.ticks();
        let origin = thread.stack.origin_at(thread.stack.len() - 1).unwrap_or((thread.tid, at));
        let number = record::number(engine, thread, Step::Open);
        let context =
            HandOff { context, kind: Work::Continuation, holds: false, at, origin, number };
        Some(OpenCall { context, saved, queued: thread.stack.wait() })
    }

    /// For a recording, in which the call's end has all its values.
    pub fn without_values(mut self) -> Self {
        self.saved.data = Box::default();
        self
    }

    /// Whether it is the call of the thread's top frame.
    pub fn is_top(&self, thread: &Thread) -> bool {
        let own = self.context.context.lasting.last().map(|(_, call)| call);
        own.zip(thread.stack.top_lasting()).is_some_and(|(own, top)| Arc::ptr_eq(own, top))
    }

    /// The context of its code after a suspension.
    pub fn continuation(&self) -> HandOff {
        self.context.again(Work::Continuation)
    }

    /// It has its result, which the event gives as `retval`, or as `exception` if it `threw`.
    pub fn finish<'a>(
        self,
        engine: &'a Engine,
        thread: &mut Thread,
        (event, threw): (&dyn Event<'a>, bool),
        cpu: CpuClock,
    ) {
        let left = thread.stack.pieces().len();
        if !thread.stack.make_room_for(engine, Some(&self.context)) {
            return engine.bus.count(Tally::Lost, 1);
        }
        record::step(engine, thread, Step::Finish, Some(&self.context));
        tasks::begin_anew(engine, thread, Some(self.context), 0, cpu);
        if thread.stack.take_over(engine, thread.now(engine), self.queued).is_some()
            && let Some(site) = super::top_site(engine, thread)
            && let Some(later) = &site.later
        {
            let event = &Recalled { reads: &later.read_at_entry, saved: &self.saved, rest: event };
            let call =
                Call { cpu_time: None, ..complete(engine, thread, site, &Primitives::NONE, &()) };
            let program = if threw { &site.unwind } else { &site.exit };
            finish_slowly(engine, thread, program, &program.inputs, &Call { event, ..call });
        }
        tasks::end(engine, thread, left, cpu);
    }
}

impl<'a> CallEvent<'a> for Recalled<'_, 'a> {}

/// The token's frame leaves the thread, and its call goes on.
pub fn suspend(engine: &Engine, thread: &mut Thread, token: Handle, cpu: CpuClock) {
    let Some(site) = own_site(engine, thread, token) else { return };
    metered(engine, thread, &site.method, true, |thread| {
        let task = thread.stack.top_lasting().filter(|call| call.is_task).cloned();
        record::step(engine, thread, Step::Suspend, None);
        thread.stack.gather_top(engine);
        thread.stack.take_wait();
        task.iter().for_each(|task| tasks::charge_root(engine, thread, task, cpu));
        thread.stack.pop(engine, 0);
        task.iter().for_each(|task| tasks::release(engine, thread, task));
    });
}
