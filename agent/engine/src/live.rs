//! Turns a trace's probes on and off, and lends each the state of its thread.
//!
//! A thread's state lies behind its slot in the shared memory. A probe marks the slot as busy, with
//! no fence, and a trace is freed only once no slot is.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::compiler_fence;
use std::time::{Duration, Instant};

use jscript_bus::{Bus, SLOT_BYTES, Slot, Tally, lock};

use crate::engine::{Engine, ThreadSlots};
use crate::handle::Handle;
use crate::tasks::{self, CpuClock};
use crate::thread::{Thread, is_muted};
use crate::trace_slots::{BusAddress, DISARMED, SLOTS, TRACE_SLOTS, is_armed};

/// How long the host is kept waiting for a thread to leave a probe.
pub const PATIENCE: Duration = Duration::from_secs(3);
/// What a slot's `busy` word holds during a probe. Damaged memory holds something else.
const BUSY: u64 = 1;

/// An engine that probes can find. Dropping it waits for as long as a thread is inside one, as in a
/// long collection or under a debugger.
pub struct Live(Arc<Engine>);

impl Live {
    pub fn new(engine: Arc<Engine>) -> Self {
        SLOTS.buses[engine.slot.index()].store(engine.slot.address().0, Relaxed);
        SLOTS.engines[engine.slot.index()].store(Arc::as_ptr(&engine).cast_mut().cast(), Release);
        Live(engine)
    }

    pub fn arm(&self) {
        SLOTS.armed[self.0.slot.index()].store(self.0.number().into(), SeqCst);
    }

    /// Stops all probes at once. False if some thread is still inside one.
    pub fn disarm(&self) -> bool {
        let engine = &self.0;
        SLOTS.armed[engine.slot.index()].store(DISARMED, SeqCst);
        // Woven code then misses every slot, so that it stops counting.
        let hide = |&tid: &u64| engine.bus.directory_entry(tid).store(0, Relaxed);
        lock(&engine.thread_slots).by_tid.keys().for_each(hide);
        jscript_bus::fence_all_threads();
        wait_until(PATIENCE, || self.is_quiet())
    }

    pub fn is_quiet(&self) -> bool {
        self.used_slots().all(|index| self.0.bus.slot(index).busy().load(Acquire) != BUSY)
    }

    /// Disarms the trace and takes its threads' states. Gives none if a thread is stuck in a probe.
    pub fn stop_threads(&self) -> Vec<Thread> {
        let slots = self.disarm().then(|| self.used_slots()).into_iter().flatten();
        // SAFETY: no probe is running, and none can start.
        slots.filter_map(|slot| unsafe { take_state(self.0.bus, slot) }).map(|it| *it).collect()
    }

    /// Lets no task begin, and waits for those that are running. Gives the threads still in one.
    pub fn end_tasks(&self, patience: Duration) -> usize {
        self.0.refuse_tasks();
        self.await_running_probes();
        wait_until(patience, || self.0.is_between_tasks());
        self.0.cut_off_hand_offs();
        self.await_running_probes();
        self.0.slots_in_tasks().len()
    }

    fn await_running_probes(&self) {
        jscript_bus::fence_all_threads();
        for slot in self.used_slots().map(|index| self.0.bus.slot(index)) {
            wait_until(PATIENCE, || slot.busy().load(Acquire) != BUSY);
        }
    }

    /// Empties every thread's traced stack. No probe fires meanwhile.
    pub fn forget_calls(&self) {
        if self.disarm() {
            let slots = lock(&self.0.thread_slots);
            for &index in slots.by_tid.values() {
                let state = self.0.bus.state(index as usize).load(Acquire) as *mut Thread;
                // SAFETY: no probe is running or can start, and a thread that ends needs the lock.
                unsafe { state.as_mut() }.into_iter().for_each(|it| it.forget_calls(&self.0));
            }
        }
        self.arm();
    }

    fn used_slots(&self) -> std::ops::RangeInclusive<usize> {
        1..=lock(&self.0.thread_slots).highest
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        while !self.disarm() {}
        // SAFETY: no probe is running, and none can start.
        self.used_slots().for_each(|index| drop(unsafe { take_state(self.0.bus, index) }));
    }
}

pub fn wait_until(patience: Duration, condition: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > patience {
            return false;
        }
        std::thread::sleep((start.elapsed() / 4).clamp(Duration::from_micros(200), PATIENCE));
    }
    true
}

/// The index of the current thread's slot, which woven code then finds by itself.
pub fn claim(engine: &Engine, tid: u64) -> Option<usize> {
    // A thread that is attaching runs Java code before it has an id.
    if tid == 0 || is_muted() {
        return None;
    }
    let mut slots = lock(&engine.thread_slots);
    if !engine.is_armed() {
        return None;
    }
    let known = slots.by_tid.get(&tid).map(|&index| index as usize);
    let index = known.or_else(|| admit(engine, &mut slots, tid));
    match index {
        Some(index) => engine.bus.directory_entry(tid).store((index * SLOT_BYTES) as u64, Release),
        None => engine.bus.count(Tally::Dropped, 1),
    }
    index
}

pub fn slot_of(engine: &Engine, tid: u64) -> Option<usize> {
    lock(&engine.thread_slots).by_tid.get(&tid).map(|&index| index as usize)
}

/// What the slot of this thread holds as its owner.
pub fn owner(engine: &Engine, tid: u64) -> u64 {
    tid << 24 | u64::from(engine.number())
}

fn admit(engine: &Engine, slots: &mut ThreadSlots, tid: u64) -> Option<usize> {
    let index = slots.free.last().map_or(slots.highest + 1, |&free| free as usize);
    if index == jscript_bus::SLOTS || !engine.budget.take(Thread::bytes(engine)) {
        return None;
    }
    slots.free.pop();
    slots.highest = slots.highest.max(index);
    engine.bus.tally(Tally::Slots).store(slots.highest as u64, Release);
    let slot = engine.bus.slot(index);
    let state = Box::into_raw(Box::new(Thread::new(engine, tid, slot)));
    engine.bus.state(index).store(state as u64, Release);
    slot.owner().store(owner(engine, tid), Release);
    slots.by_tid.insert(tid, index as u32);
    Some(index)
}

/// Frees the slot of a thread that is ending.
///
/// # Safety
/// `tid` must be the current thread's.
pub unsafe fn release(engine: &Engine, tid: u64, cpu: CpuClock) {
    if let Some(slot) = slot_of(engine, tid).filter(|_| engine.plan.needs.stack.follows) {
        let end = |engine: &Engine, thread: &mut Thread| tasks::end(engine, thread, 0, cpu);
        // SAFETY: the slot is the current thread's.
        unsafe { with_thread(Handle::new(engine.number(), 0, slot), end) };
    }
    let mut slots = lock(&engine.thread_slots);
    let Some(index) = slots.by_tid.remove(&tid) else { return };
    let slot = engine.bus.slot(index as usize);
    let is_free = slot.busy().load(Relaxed) != BUSY;
    // SAFETY: only this thread runs probes on the slot, and it marks the slot while it does.
    let mut state = is_free.then(|| unsafe { take_state(engine.bus, index as usize) }).flatten();
    // Once the trace is disarmed, frames end unseen by design.
    if let Some(thread) = state.as_mut().filter(|_| engine.is_armed()) {
        thread.stack.lose_above(engine, 0);
    }
    [slot.owner(), slot.delegate()].iter().for_each(|word| word.store(0, Relaxed));
    slots.free.push(index);
    drop(slots);
    let Some(mut thread) = state else { return };
    engine.budget.give_back(Thread::bytes(engine) + thread.stack.bytes());
    thread.report_end(engine);
}

/// # Safety
/// No probe may be running on the slot.
unsafe fn take_state(bus: Bus, slot: usize) -> Option<Box<Thread>> {
    let state = bus.state(slot).swap(0, Acquire) as *mut Thread;
    // SAFETY: `admit` made the pointer from a box, and the swap took it once.
    (!state.is_null()).then(|| unsafe { Box::from_raw(state) })
}

/// Runs a probe with the current thread's state, if the handle's trace is live.
///
/// # Safety
/// If it is, the handle must name the slot that [`claim`] gave the current thread.
#[inline(always)]
pub unsafe fn with_thread<T>(
    handle: Handle,
    body: impl FnOnce(&Engine, &mut Thread) -> T,
) -> Option<T> {
    let bus = BusAddress(SLOTS.buses[handle.trace() as usize % TRACE_SLOTS].load(Acquire));
    // A slot gets its address before it is first armed, and keeps it.
    (bus.0 != 0).then_some(())?;
    // SAFETY: the caller's promise.
    unsafe { with_thread_at(bus, handle, |engine, thread, _| body(engine, thread)) }
}

/// The body also gets the slot, which spares it a load.
///
/// # Safety
/// As for [`with_thread`], and `bus` must be the address of the handle's trace slot.
#[inline(always)]
pub(crate) unsafe fn with_thread_at<T>(
    bus: BusAddress,
    handle: Handle,
    body: impl FnOnce(&Engine, &mut Thread, Slot) -> T,
) -> Option<T> {
    struct Busy(Slot<'static>);
    impl Drop for Busy {
        #[inline(always)]
        fn drop(&mut self) {
            self.0.busy().store(0, Release);
        }
    }

    let number = handle.trace();
    if !is_armed(number) {
        return None;
    }
    // SAFETY: a slot that was ever armed stays mapped.
    let bus = unsafe { jscript_bus::view_at(bus.0) };
    let slot = bus.slot(handle.slot());
    if slot.busy().load(Relaxed) == BUSY {
        return None;
    }
    slot.busy().store(BUSY, Relaxed);
    let _busy = Busy(slot);
    compiler_fence(SeqCst);
    let state = bus.state(handle.slot()).load(Relaxed) as *mut Thread;
    if !is_armed(number) || state.is_null() {
        return None;
    }
    let engine = SLOTS.engines[number as usize % TRACE_SLOTS].load(Relaxed).cast::<Engine>();
    // SAFETY: the trace was armed after the slot was marked, so `Live` waits for us. The handle
    // names this thread's slot, and the mark keeps a nested probe from borrowing the state again.
    let (engine, thread) = unsafe { (&*engine, &mut *state) };
    Some(body(engine, thread, slot))
}
