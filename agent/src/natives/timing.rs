//! The instances of the fast path, and the two ways to call each: JNI, and a leaf call.
//!
//! A leaf call skips JNI's change of the thread's state, which costs more than the rest of a timed
//! probe. It must not wait or touch the JVM, so when it gives up, the helper makes a blocking call.

use jscript_engine::trace_slots::BusAddress;
use jscript_engine::{ANY, HISTOGRAM, Handle, STREAM, TREE, calls, cycles, fast, monotonic_time};
use jscript_inspect::Passed;
use jscript_jvm::{Jni, Vm, is_known_build, jdk_version, shielded};

use crate::trace::Trace;

/// What a leaf call gives in place of a token. No token but 0 is both small and even.
const GAVE_UP: u64 = 2;
const BEGINS: bool = false;
const ENDS: bool = true;
const FRAMED: bool = true;
const FRAMELESS: bool = false;

/// Takes a handle, its bus and the token of a call without a frame. Compiled Java puts its first
/// argument where C has its second.
type Leaf = extern "C" fn(usize, u64, BusAddress, u64) -> u64;
/// Takes the handle and the token that a leaf call gave up on.
type Blocking = extern "C" fn(u64, u64) -> u64;

/// One native method for all would cost each probe 3 ns.
macro_rules! instance {
    ($native:literal, $shape:ident, $framed:ident, $ends:ident, $clock:ident) => {{
        #[inline(always)]
        fn run(handle: u64, bus: BusAddress, start: u64, give_up: impl FnOnce() -> u64) -> u64 {
            // SAFETY: the helper makes a handle from this thread's slot, and passes its bus.
            unsafe {
                fast::leaf::<$shape, $framed, $ends>((Handle(handle), bus, start), $clock, give_up)
            }
        }
        native!($native, |_, handle: u64, bus: BusAddress, start: u64| -> u64 {
            run(handle, bus, start, || blocking::<$framed, $ends>(handle, start))
        });
        extern "C" fn leaf(_: usize, handle: u64, bus: BusAddress, start: u64) -> u64 {
            run(handle, bus, start, || GAVE_UP)
        }
        (leaf, blocking::<$framed, $ends>)
    }};
}

/// The helper class repeats their order.
static INSTANCES: [(Leaf, Blocking); 10] = [
    instance!("enteredAny", ANY, FRAMED, BEGINS, cycles),
    instance!("enteredTree", TREE, FRAMED, BEGINS, cycles),
    instance!("exitedAny", ANY, FRAMED, ENDS, cycles),
    instance!("exitedTree", TREE, FRAMED, ENDS, cycles),
    instance!("startedStream", STREAM, FRAMELESS, BEGINS, cycles),
    instance!("stoppedAny", ANY, FRAMELESS, ENDS, cycles),
    instance!("stoppedHistogram", HISTOGRAM, FRAMELESS, ENDS, cycles),
    instance!("stoppedStream", STREAM, FRAMELESS, ENDS, cycles),
    instance!("stoppedMonotonic", ANY, FRAMELESS, ENDS, monotonic_time),
    instance!("stoppedMonotonicHistogram", HISTOGRAM, FRAMELESS, ENDS, monotonic_time),
];

/// Whether this JVM is known to pass a leaf call's arguments as [`Leaf`] expects.
fn has_leaf_calls() -> bool {
    cfg!(target_arch = "x86_64") && jdk_version() >= 21 && is_known_build()
}

// After the instances come the one that only reads the counter, and the helper's self-test.
native!("leafAddress", |_, number: u32| -> usize {
    let mut leaves = INSTANCES.iter().map(|&(leaf, _)| leaf).chain([read_cycles as Leaf, echo]);
    leaves.nth(number as usize).filter(|_| has_leaf_calls()).map_or(0, |leaf| leaf as usize)
});

native!("callBlocking", |_, handle: u64, start: u64, number: u32| -> u64 {
    INSTANCES.get(number as usize).map_or(0, |(_, blocking)| blocking(handle, start))
});

native!("readCycles", |_| -> u64 { cycles() });

extern "C" fn read_cycles(_: usize, _: u64, _: BusAddress, _: u64) -> u64 {
    cycles()
}

/// Every bit of each argument shows in the result, and so does their order.
extern "C" fn echo(_: usize, handle: u64, bus: BusAddress, start: u64) -> u64 {
    handle ^ (bus.0 as u64).rotate_left(21) ^ start.rotate_left(42)
}

#[inline(never)]
extern "C" fn blocking<const FRAMED: bool, const ENDS: bool>(handle: u64, start: u64) -> u64 {
    let handle = Handle(handle);
    // SAFETY: as in `instance!`.
    let general = |jni: Jni| unsafe {
        Trace::probe(handle, |trace, engine, thread| {
            let event = &trace.inspector.see(jni, &Passed::NONE);
            if ENDS {
                calls::exit(engine, thread, handle, event);
                return 0;
            }
            calls::enter(engine, thread, handle, event)
        })
    };
    shielded(|| {
        // SAFETY: as in `instance!`.
        let token = unsafe { fast::blocking::<FRAMED, ENDS>(handle, start) };
        // Only now is the thread's environment worth asking the JVM for.
        token.or_else(|| FRAMED.then(|| Vm::with_current(general))?).unwrap_or(0)
    })
}
