//! The state of each Java thread, virtual ones included, that has met a probe.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, Release};

use jscript_bus::{Bus, Lease, RecordHead, SLOT_BYTES, SLOTS, Sender, Slot, Tally, Writer};
use jscript_plan::Value;
use rustc_hash::FxHashMap;

use super::meter::Meter;
use super::stack::Stack;
use super::{Handle, output};
use crate::jvm::Jni;
use crate::lock;
use crate::probes::locks::LockWaits;
use crate::probes::{Flights, delegation, kernel};
use crate::trace::{Trace, seats};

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

pub struct Thread {
    pub tid: u64,
    pub stack: Stack,
    pub meter: Meter,
    pub variables: Box<[Value]>,
    pub writer: Writer,
    pub sender: Sender<'static>,
    rare: Option<Box<Rare>>,
}

/// What few scripts need, kept apart since there may be 100,000 threads.
#[derive(Default)]
pub struct Rare {
    /// The depth and the thread's CPU time at the entry of each frame whose rules read `cpu_time`.
    pub cpu_starts: Vec<(usize, u64)>,
    pub flights: Flights,
    pub lock_waits: LockWaits,
    /// The traced proxy whose call has not reached its target yet, or 0.
    pub proxy: u64,
    /// For the texts in its `self` variables.
    pub variables: Option<Lease>,
}

impl Thread {
    fn new(trace: &Trace, tid: u64, slot: Slot<'static>) -> Self {
        Thread {
            tid,
            stack: Stack::new(trace, slot),
            meter: Meter::new(trace, tid, slot),
            variables: trace.plan.thread_variables.clone().into(),
            writer: Writer::default(),
            sender: Sender::own(),
            rare: None,
        }
    }

    /// For an event that is not about the thread that reports it. Its traced stack is empty.
    pub fn detached(trace: &Trace, tid: u64) -> Self {
        Thread { sender: Sender::borrowed(), ..Thread::new(trace, tid, trace.bus.slot(0)) }
    }

    /// Lets the host free its `self` variables.
    pub fn report_end(&mut self, trace: &Trace) {
        if self.sender.has_sent() {
            output::send(trace, self, RecordHead::ThreadEnded, &[]);
        }
    }

    pub fn rare(&mut self) -> &mut Rare {
        self.rare.get_or_insert_default()
    }
}

#[derive(Default)]
pub struct Threads(Mutex<Registry>);

#[derive(Default)]
struct Registry {
    by_tid: FxHashMap<u64, u32>,
    free: Vec<u32>,
    highest: usize,
}

/// What a thread costs besides its frames, with a word of the allocator's for each allocation.
fn thread_bytes(trace: &Trace) -> usize {
    let variables = trace.plan.thread_variables.iter();
    let variables: usize = variables.map(|it| size_of::<Value>() + super::heap_bytes(it)).sum();
    SLOT_BYTES
        + size_of::<usize>()
        + size_of::<Thread>()
        + variables
        + 16 * trace.plan.contexts.len()
        + 48 * trace.needs.questions.len()
        + 64
}

impl Threads {
    /// The index of the current thread's slot, which woven code then finds by itself.
    pub fn claim(&self, trace: &Trace, tid: u64) -> Option<usize> {
        // A thread that is attaching runs Java code before it has an id.
        if tid == 0 || is_muted() {
            return None;
        }
        let _hidden = kernel::enter_agent(trace);
        let mut registry = lock(&self.0);
        if !trace.seat.is_armed() {
            return None;
        }
        let known = registry.by_tid.get(&tid).map(|&index| index as usize);
        let index = known.or_else(|| registry.admit(trace, tid));
        match index {
            Some(index) => {
                trace.bus.directory_entry(tid).store((index * SLOT_BYTES) as u64, Release)
            }
            None => trace.bus.count(Tally::Dropped, 1),
        }
        drop(registry);
        index.inspect(|&index| kernel::claimed(trace, tid, index))
    }

    pub fn slot_of(&self, tid: u64) -> Option<usize> {
        lock(&self.0).by_tid.get(&tid).map(|&index| index as usize)
    }

    /// Runs a probe that JVMTI reported on the thread where it happened.
    pub fn with_current<T>(
        &self,
        trace: &Trace,
        jni: Jni,
        body: impl FnOnce(&mut Thread) -> T,
    ) -> Option<T> {
        let slot = self.claim(trace, trace.probes.threads.current_tid(&trace.tool, jni)?)?;
        seats::with_thread(Handle::new(trace.seat.number, 0, slot), |_, thread| {
            delegation::check(trace, jni, thread, delegation::Innermost::Counts);
            body(thread)
        })
    }

    /// Runs Java code on the current thread without tracing it.
    pub fn muted<T>(&self, trace: &Trace, jni: Jni, body: impl FnOnce() -> T) -> T {
        struct Unmute(bool);
        impl Drop for Unmute {
            fn drop(&mut self) {
                MUTED.set(self.0);
            }
        }
        let _unmute = Unmute(MUTED.replace(true));
        // Woven code then has to ask for its slot, and is refused.
        if let Some(tid) = trace.probes.threads.current_tid(&trace.tool, jni) {
            seats::all().for_each(|trace| trace.bus.directory_entry(tid).store(0, Relaxed));
        }
        body()
    }

    /// Frees the slot of the current thread, which is ending.
    pub fn release(&self, trace: &Trace, tid: u64) {
        let state = {
            let mut registry = lock(&self.0);
            let Some(index) = registry.by_tid.remove(&tid) else { return };
            let slot = trace.bus.slot(index as usize);
            let mut state = seats::take_own_state(trace.bus, index as usize);
            // Once the trace is disarmed, frames end unseen by design.
            if let Some(thread) = state.as_mut().filter(|_| trace.seat.is_armed()) {
                thread.stack.lose_above(trace, 0);
            }
            [slot.owner(), slot.delegate()].iter().for_each(|word| word.store(0, Relaxed));
            registry.free.push(index);
            state
        };
        let Some(mut thread) = state else { return };
        trace.budget.give_back(thread_bytes(trace) + thread.stack.bytes());
        thread.report_end(trace);
    }

    /// Makes woven code miss every slot, so that it stops counting.
    pub fn hide_all(&self, bus: Bus) {
        let registry = lock(&self.0);
        registry.by_tid.keys().for_each(|&tid| bus.directory_entry(tid).store(0, Relaxed));
    }

    /// The index of every slot that was ever used.
    pub fn slots(&self) -> std::ops::RangeInclusive<usize> {
        1..=lock(&self.0).highest
    }
}

impl Registry {
    fn admit(&mut self, trace: &Trace, tid: u64) -> Option<usize> {
        let index = self.free.last().map_or(self.highest + 1, |&free| free as usize);
        if index == SLOTS || !trace.budget.take(thread_bytes(trace)) {
            return None;
        }
        self.free.pop();
        self.highest = self.highest.max(index);
        trace.bus.tally(Tally::Slots).store(self.highest as u64, Release);
        let slot = trace.bus.slot(index);
        seats::put_state(trace.bus, index, Thread::new(trace, tid, slot));
        slot.owner().store(tid << 24 | u64::from(trace.seat.number), Release);
        self.by_tid.insert(tid, index as u32);
        Some(index)
    }
}
