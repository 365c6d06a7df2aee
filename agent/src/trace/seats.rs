//! Finds a trace, and a thread's state in it, from the numbers that woven code carries.
//!
//! Woven frames outlive their trace, so the addresses that they touch stay mapped for ever: a trace
//! takes one of a few seats, and leaves blank pages in it. A trace's number is never used again, so
//! an old frame finds no slot of its own in a seat that a later trace has taken.
#![allow(unsafe_code)]

use std::os::fd::OwnedFd;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, compiler_fence};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use jscript_bus::{BUS_BYTES, Bus, SLOT_BYTES, Slot};

use super::Trace;
use crate::lock;
use crate::site::{Handle, Thread};

/// How many traces can run at once.
pub const SEATS: usize = 16;
/// Woven code has 24 bits for it.
const LAST_NUMBER: u32 = (1 << 24) - 1;
/// How long the host is kept waiting for a thread to leave a probe.
const PATIENCE: Duration = Duration::from_secs(3);
/// What a slot's `busy` word holds during a probe. Damaged memory holds something else.
const BUSY: u64 = 1;
const DISARMED: u64 = u64::MAX;

/// What probes read, by seat. Arrays of words take the fewest instructions to index.
#[repr(C, align(64))]
struct Live {
    /// The number of the trace while its probes are live, or else [`DISARMED`].
    armed: [AtomicU64; SEATS],
    /// The seat's address, once it has been taken.
    buses: [AtomicUsize; SEATS],
    /// Valid while armed, and until the threads that saw it so have left their probes.
    traces: [AtomicPtr<Trace>; SEATS],
}

static LIVE: Live = Live {
    armed: [const { AtomicU64::new(DISARMED) }; SEATS],
    buses: [const { AtomicUsize::new(0) }; SEATS],
    traces: [const { AtomicPtr::new(null_mut()) }; SEATS],
};
static PUBLISHED: [RwLock<Option<Arc<Trace>>>; SEATS] = [const { RwLock::new(None) }; SEATS];
/// The last number given out, and which seats are taken.
static TAKEN: Mutex<(u32, [bool; SEATS])> = Mutex::new((0, [false; SEATS]));

#[inline(always)]
fn is_armed(number: u32) -> bool {
    LIVE.armed[number as usize % SEATS].load(Acquire) == u64::from(number)
}

/// The address of the first seat; 0 if there is no room for them.
pub fn first_bus() -> usize {
    static FIRST: OnceLock<usize> = OnceLock::new();
    *FIRST.get_or_init(|| jscript_bus::reserve_addresses(SEATS).unwrap_or(0))
}

pub struct Seat {
    pub number: u32,
}

impl Seat {
    pub fn take(memory: OwnedFd) -> Result<(Seat, Bus<'static>), String> {
        if first_bus() == 0 {
            return Err("the JVM has too little address space left; raise its `ulimit -v`".into());
        }
        let seat = {
            let (last, taken) = &mut *lock(&TAKEN);
            let mut numbers = (*last + 1..=LAST_NUMBER).take(SEATS);
            let free = numbers.find(|&number| !taken[number as usize % SEATS]);
            *last = free.ok_or(format!("{SEATS} traces of this JVM are running; end one first"))?;
            taken[*last as usize % SEATS] = true;
            Seat { number: *last }
        };
        // SAFETY: the address is one of the reserved ones, and ours while we hold the seat.
        let bus = unsafe { jscript_bus::map_over(seat.address(), memory) };
        Ok((seat, bus.map_err(|error| format!("cannot map the shared memory: {error}"))?))
    }

    pub fn index(&self) -> usize {
        self.number as usize % SEATS
    }

    pub fn address(&self) -> usize {
        first_bus() + self.index() * BUS_BYTES
    }

    pub fn is_armed(&self) -> bool {
        is_armed(self.number)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        // SAFETY: as in `take`.
        if unsafe { jscript_bus::blank_over(self.address()) }.is_ok() {
            lock(&TAKEN).1[self.index()] = false;
        }
    }
}

/// Lets callbacks find the trace.
pub fn publish(trace: &Arc<Trace>) {
    let seat = trace.seat.index();
    LIVE.buses[seat].store(trace.seat.address(), Relaxed);
    LIVE.traces[seat].store(Arc::as_ptr(trace).cast_mut(), Release);
    *PUBLISHED[seat].write().unwrap_or_else(PoisonError::into_inner) = Some(trace.clone());
}

pub fn find(number: u32) -> Option<Arc<Trace>> {
    let trace = PUBLISHED[number as usize % SEATS].read().unwrap_or_else(PoisonError::into_inner);
    trace.as_ref().filter(|trace| trace.seat.number == number).cloned()
}

pub fn all() -> impl Iterator<Item = Arc<Trace>> {
    PUBLISHED.iter().filter_map(|trace| trace.try_read().ok()?.clone())
}

pub fn arm(trace: &Trace) {
    LIVE.armed[trace.seat.index()].store(trace.seat.number.into(), SeqCst);
}

/// Stops all probes at once. False if some thread is still inside one.
pub fn disarm(trace: &Trace) -> bool {
    LIVE.armed[trace.seat.index()].store(DISARMED, SeqCst);
    trace.threads.hide_all(trace.bus);
    // Probes mark themselves busy without a fence.
    jscript_bus::fence_all_threads();
    wait_until(PATIENCE, || is_quiet(trace))
}

/// Disarms the trace and takes its threads' states. Gives none if a thread is stuck in a probe.
pub fn stop_threads(trace: &Trace) -> Vec<Thread> {
    let slots = disarm(trace).then(|| trace.threads.slots()).into_iter().flatten();
    // SAFETY: no probe is running, and none can start.
    slots.filter_map(|slot| unsafe { take_state(trace.bus, slot) }).map(|thread| *thread).collect()
}

fn is_quiet(trace: &Trace) -> bool {
    trace.threads.slots().all(|index| trace.bus.slot(index).busy().load(Acquire) != BUSY)
}

/// A trace that has ended. Dropping it frees the trace, and waits for as long as a thread is
/// inside it, as in a long collection or under a debugger.
pub struct Retired(Arc<Trace>);

/// Gives the trace back if it cannot be freed yet.
pub fn retire(trace: Arc<Trace>) -> Option<Retired> {
    disarm(&trace);
    *PUBLISHED[trace.seat.index()].write().unwrap_or_else(PoisonError::into_inner) = None;
    Some(Retired(trace)).filter(|retired| !retired.await_vacancy(PATIENCE))
}

impl Retired {
    fn await_vacancy(&self, patience: Duration) -> bool {
        wait_until(patience, || Arc::strong_count(&self.0) == 1 && is_quiet(&self.0))
    }
}

impl Drop for Retired {
    fn drop(&mut self) {
        self.await_vacancy(Duration::MAX);
        // SAFETY: no probe is running, and none can start.
        self.0.threads.slots().for_each(|index| drop(unsafe { take_state(self.0.bus, index) }));
    }
}

fn wait_until(patience: Duration, condition: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > patience {
            return false;
        }
        std::thread::sleep((start.elapsed() / 4).clamp(Duration::from_micros(200), PATIENCE));
    }
    true
}

/// For the helper: the offset of the current thread's slot, or 0.
pub fn claim_offset(number: u32, tid: u64) -> usize {
    if !is_armed(number) {
        return 0;
    }
    find(number)
        .and_then(|trace| trace.threads.claim(&trace, tid))
        .map_or(0, |slot| slot * SLOT_BYTES)
}

/// Gives a slot its thread's state.
pub fn put_state(bus: Bus, slot: usize, thread: Thread) {
    bus.state(slot).store(Box::into_raw(Box::new(thread)) as u64, Release);
}

/// # Safety
/// No probe may be running on the slot.
unsafe fn take_state(bus: Bus, slot: usize) -> Option<Box<Thread>> {
    let state = bus.state(slot).swap(0, Acquire) as *mut Thread;
    // SAFETY: `put_state` made the pointer from a box, and the swap took it once.
    (!state.is_null()).then(|| unsafe { Box::from_raw(state) })
}

/// Takes back the state of the current thread, which is ending.
pub fn take_own_state(bus: Bus, slot: usize) -> Option<Box<Thread>> {
    // SAFETY: only the slot's thread runs probes on it, and it marks the slot while it does.
    (bus.slot(slot).busy().load(Relaxed) != BUSY)
        .then(|| unsafe { take_state(bus, slot) })
        .flatten()
}

/// The address of a handle's seat. Only the helper class makes one, which spares a probe a load.
#[repr(transparent)]
pub struct SeatAddress(usize);

/// Runs a probe with the current thread's state, if the handle's trace is live.
#[inline(always)]
pub fn with_thread<T>(handle: Handle, body: impl FnOnce(&Trace, &mut Thread) -> T) -> Option<T> {
    occupy(handle, |seat| LIVE.buses[seat].load(Relaxed), |trace, thread, _| body(trace, thread))
}

/// As [`with_thread`]. The body also gets the slot, which spares it a load.
#[inline(always)]
pub fn with_thread_at<T>(
    seat: SeatAddress,
    handle: Handle,
    body: impl FnOnce(&Trace, &mut Thread, Slot) -> T,
) -> Option<T> {
    occupy(handle, |_| seat.0, body)
}

#[inline(always)]
fn occupy<T>(
    handle: Handle,
    address_of: impl FnOnce(usize) -> usize,
    body: impl FnOnce(&Trace, &mut Thread, Slot) -> T,
) -> Option<T> {
    struct Busy(Slot<'static>);
    impl Drop for Busy {
        #[inline(always)]
        fn drop(&mut self) {
            self.0.busy().store(0, Release);
        }
    }

    let (number, seat) = (handle.trace(), handle.trace() as usize % SEATS);
    if !is_armed(number) {
        return None;
    }
    // SAFETY: a seat that was ever armed stays mapped.
    let bus = unsafe { jscript_bus::view_at(address_of(seat)) };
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
    // SAFETY: the trace was armed after the slot was marked, so `retire` waits for us. The handle
    // names this thread's slot, and the mark keeps a nested probe from borrowing the state again.
    let (trace, thread) = unsafe { (&*LIVE.traces[seat].load(Relaxed), &mut *state) };
    Some(body(trace, thread, slot))
}
