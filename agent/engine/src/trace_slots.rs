//! Where a trace's memory lies, by the number that woven code carries.
//!
//! Woven frames outlive their trace, so the addresses that they touch stay mapped for ever: a trace
//! takes one of a few slots, and leaves blank pages in it. A trace's number is never used again, so
//! an old frame finds nothing of its own in a slot that a later trace has taken.
#![allow(unsafe_code)]

use std::os::fd::OwnedFd;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock};

use jscript_bus::{BUS_BYTES, Bus, lock};

/// How many traces can run at once.
pub const TRACE_SLOTS: usize = 16;
/// Woven code has 24 bits for it.
const LAST_NUMBER: u32 = (1 << 24) - 1;
pub(crate) const DISARMED: u64 = u64::MAX;

/// What probes read, by slot. Arrays of words take the fewest instructions to index.
#[repr(C, align(64))]
pub(crate) struct Slots {
    /// The number of the trace while its probes are live, or else [`DISARMED`].
    pub armed: [AtomicU64; TRACE_SLOTS],
    /// The slot's address, once it has been taken.
    pub buses: [AtomicUsize; TRACE_SLOTS],
    /// Valid while armed, and until the threads that saw it so have left their probes.
    pub engines: [AtomicPtr<()>; TRACE_SLOTS],
}

pub(crate) static SLOTS: Slots = Slots {
    armed: [const { AtomicU64::new(DISARMED) }; TRACE_SLOTS],
    buses: [const { AtomicUsize::new(0) }; TRACE_SLOTS],
    engines: [const { AtomicPtr::new(null_mut()) }; TRACE_SLOTS],
};
/// The last number given out, and which slots are taken.
static TAKEN: Mutex<(u32, [bool; TRACE_SLOTS])> = Mutex::new((0, [false; TRACE_SLOTS]));

/// The address of a trace's slot. The helper class passes it along, which spares a probe a load.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct BusAddress(pub usize);

#[inline(always)]
pub fn is_armed(number: u32) -> bool {
    SLOTS.armed[number as usize % TRACE_SLOTS].load(Acquire) == u64::from(number)
}

/// The address of the first slot; 0 if there is no room for them.
pub fn first_bus() -> usize {
    static FIRST: OnceLock<usize> = OnceLock::new();
    *FIRST.get_or_init(|| jscript_bus::reserve_addresses(TRACE_SLOTS).unwrap_or(0))
}

/// The memory of each trace whose probes are live.
pub(crate) fn armed_buses() -> impl Iterator<Item = Bus<'static>> {
    let armed = (0..TRACE_SLOTS).filter(|&at| SLOTS.armed[at].load(Acquire) != DISARMED);
    // SAFETY: a slot that was ever armed stays mapped.
    armed.map(|at| unsafe { jscript_bus::view_at(SLOTS.buses[at].load(Relaxed)) })
}

pub struct TraceSlot {
    pub number: u32,
}

impl TraceSlot {
    pub(crate) fn take(memory: OwnedFd) -> Result<(Self, Bus<'static>), String> {
        if first_bus() == 0 {
            return Err("the JVM has too little address space left; raise its `ulimit -v`".into());
        }
        let slot = {
            let (last, taken) = &mut *lock(&TAKEN);
            let mut numbers = (*last + 1..=LAST_NUMBER).take(TRACE_SLOTS);
            let free = numbers.find(|&number| !taken[number as usize % TRACE_SLOTS]);
            *last =
                free.ok_or(format!("{TRACE_SLOTS} traces of this JVM are running; end one first"))?;
            taken[*last as usize % TRACE_SLOTS] = true;
            TraceSlot { number: *last }
        };
        // SAFETY: the address is one of the reserved ones, and ours while we hold the slot.
        let bus = unsafe { jscript_bus::map_over(slot.address().0, memory) };
        Ok((slot, bus.map_err(|error| format!("cannot map the shared memory: {error}"))?))
    }

    pub fn index(&self) -> usize {
        self.number as usize % TRACE_SLOTS
    }

    pub fn address(&self) -> BusAddress {
        BusAddress(first_bus() + self.index() * BUS_BYTES)
    }

    pub fn is_armed(&self) -> bool {
        is_armed(self.number)
    }
}

impl Drop for TraceSlot {
    fn drop(&mut self) {
        // SAFETY: as in `take`.
        if unsafe { jscript_bus::blank_over(self.address().0) }.is_ok() {
            lock(&TAKEN).1[self.index()] = false;
        }
    }
}
