//! A call context as a value, which one thread can capture and another go on with.

use super::Thread;
use super::recorder::Recorder;
use super::stack::{Frame, Root};
use crate::engine::Engine;
use jscript_plan::CALLS_GATE;

/// All that `within`, `path`, `depth`, `task` and `caller` answer from.
#[derive(Clone)]
pub struct CallContext {
    pub(super) frames: Vec<Frame>,
    /// A bit for each context pattern that some frame matches, and [`CALLS_GATE`].
    pub(super) gate: u16,
    pub(super) roots: Box<[Root]>,
}

/// What a thread was doing before it took up another context.
pub struct Suspended {
    context: CallContext,
    recorder: Option<Box<Recorder>>,
}

impl Thread {
    pub fn capture(&self) -> CallContext {
        let context = self.stack.context();
        // A tree for `calls()` is recorded by the thread that began it.
        CallContext { gate: context.gate & !CALLS_GATE, ..context }
    }

    /// Its events have this context until [`Self::restore`]. `None` if there is no room for it.
    pub fn resume(&mut self, engine: &Engine, context: CallContext) -> Option<Suspended> {
        engine.budget.take(context.frames.capacity() * size_of::<Frame>()).then(|| {
            let (context, recorder) = self.stack.exchange(engine, context, None);
            Suspended { context, recorder }
        })
    }

    pub fn restore(&mut self, engine: &Engine, Suspended { context, recorder }: Suspended) {
        engine.budget.give_back(self.stack.bytes());
        self.stack.exchange(engine, context, recorder);
    }
}
