//! The state of each Java thread, virtual ones included, that has met a probe.

mod answers;
mod context;
mod frame;
mod meter;
mod pieces;
mod recorder;
mod stack;
mod variables;

use std::any::Any;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::kept::COROUTINE_LANES;
use jscript_bus::{Lease, SLOT_BYTES, Sender, Slot, Writer};
use jscript_plan::Value;

use crate::engine::Engine;
use crate::trace_slots::armed_buses;
pub use context::{HandOff, Work};
pub(crate) use context::{LastingCall, Progress, Returned, Saved};
pub(crate) use frame::{Entered, Frame};
use meter::Meter;
pub use meter::metered;
pub(crate) use pieces::Piece;
pub(crate) use recorder::Tree;
use stack::Stack;
pub use variables::heap_bytes;

thread_local! {
    /// Set while this OS thread runs Java code for the agent's own sake.
    static MUTED: Cell<bool> = const { Cell::new(false) };
}

pub fn mute_for_good() {
    MUTED.set(true);
}

pub fn is_muted() -> bool {
    MUTED.get()
}

/// No trace sees what the current thread, which has this id, does in `body`.
pub fn muted<T>(tid: Option<u64>, body: impl FnOnce() -> T) -> T {
    struct Unmute(bool);
    impl Drop for Unmute {
        fn drop(&mut self) {
            MUTED.set(self.0);
        }
    }
    let _unmute = Unmute(MUTED.replace(true));
    // Woven code then has to ask for its slot, and is refused.
    if let Some(tid) = tid {
        armed_buses().for_each(|bus| bus.directory_entry(tid).store(0, Relaxed));
    }
    body()
}

pub struct Thread {
    pub tid: u64,
    pub(crate) stack: Stack,
    pub(crate) meter: Meter,
    pub(crate) variables: Box<[Value]>,
    pub(crate) writer: Writer,
    pub(crate) sender: Sender<'static>,
    rare: Option<Box<Rare>>,
}

/// What few scripts need, kept apart since there may be 100,000 threads.
#[derive(Default)]
pub(crate) struct Rare {
    /// The depth and the thread's CPU time at the entry of each frame whose rules read `cpu_time`.
    pub cpu_starts: Vec<(usize, u64)>,
    /// For the texts in its `self` variables.
    pub variables: Option<Lease>,
    locals: Vec<Box<dyn Any + Send>>,
}

impl Thread {
    pub(crate) fn new(engine: &Engine, tid: u64, slot: Slot<'static>) -> Self {
        Thread {
            tid,
            stack: Stack::new(engine, slot),
            meter: Meter::new(engine, tid, slot),
            variables: engine.plan.thread_variables.clone().into(),
            writer: Writer::default(),
            sender: Sender::own(),
            rare: None,
        }
    }

    /// For an event that is not about the thread that reports it. Its traced stack is empty.
    pub fn detached(engine: &Engine, tid: u64) -> Self {
        Thread { sender: Sender::borrowed(), ..Thread::new(engine, tid, engine.bus.slot(0)) }
    }

    /// What one costs besides its frames, with a word of the allocator's for each allocation.
    pub(crate) fn bytes(engine: &Engine) -> usize {
        let variables = engine.plan.thread_variables.iter();
        SLOT_BYTES
            + size_of::<usize>()
            + size_of::<Thread>()
            + variables.map(|it| size_of::<Value>() + heap_bytes(it)).sum::<usize>()
            + 16 * engine.plan.contexts.len()
            + 48 * engine.plan.needs.stack.questions.len()
            + 64
    }

    /// Its running calls end unseen, as do those that began before the trace.
    pub(crate) fn forget_calls(&mut self, engine: &Engine) {
        let slot = self.stack.slot;
        engine.budget.give_back(self.stack.bytes());
        [slot.gate(), slot.delegate()].iter().for_each(|word| word.store(0, Relaxed));
        self.stack = Stack::new(engine, slot);
    }

    /// The lane of a timeline that its top frame goes to, and its depth there.
    pub(crate) fn lane(&self) -> (u64, usize) {
        let (coroutine, depth) = self.stack.place();
        (coroutine.map_or(self.tid, |it| COROUTINE_LANES | it), depth)
    }

    pub(crate) fn rare(&mut self) -> &mut Rare {
        self.rare.get_or_insert_default()
    }

    /// The thread's own value of this type, for the layers above.
    pub fn local<T: Any + Default + Send>(&mut self) -> &mut T {
        let locals = &mut self.rare().locals;
        if !locals.iter().any(|local| local.is::<T>()) {
            locals.push(Box::<T>::default());
        }
        locals.iter_mut().find_map(|local| local.downcast_mut()).expect("it is there by now")
    }
}
