//! The ways that a brief site chooses from, and the two doors to them: JNI, and a leaf call.
//!
//! A leaf call skips JNI's changes of thread state, so the JVM cannot reach a safepoint until it
//! returns. It therefore takes only the lean ways, which never wait, allocate or call the JVM.
//!
//! Each way is a function of its own, so that it saves no register that only another needs. They
//! are `extern`, which cannot unwind, so that one goes on to the next by a jump.

use jni::sys::{JNIEnv, jclass};
use jscript_bus::Slot;

use super::natives::{native, probe};
use super::{Jni, Vm, shielded};
use crate::probes::method;
use crate::session::jdk_version;
use crate::site::brief::{Done, framed, stopwatch};
use crate::site::{Handle, Passed, Thread};
use crate::trace::seats::{self, SeatAddress};
use crate::trace::{Trace, cycles};

/// What a lean way gives in place of a token. No token but 0 is both small and even.
const GAVE_UP: u64 = 2;

/// Takes the way's number, a handle, its seat and a stopwatch's token. Compiled Java puts its first
/// argument where C has its second.
type Leaf = extern "C" fn(usize, u32, u64, SeatAddress, u64) -> u64;
/// Takes the handle and the token that a lean way gave up on.
type Full = extern "C" fn(u64, u64) -> u64;

/// A function that is passed by name to two callers is not inlined in either.
macro_rules! inlined {
    ($way:path) => {{
        #[inline(always)]
        |trace: &Trace, thread: &mut Thread, handle, now| $way(trace, thread, handle, now)
    }};
}

/// Gives a way both doors. One native method for all would cost each probe 3 ns.
macro_rules! way {
    ($native:literal, |$token:ident| $lean:expr, $full:ident) => {{
        native!($native, |_, handle: u64, seat: SeatAddress, $token: u64| -> u64 {
            lean(handle, seat, $lean, || $full(handle, $token))
        });
        extern "C" fn leaf(_: usize, _: u32, handle: u64, seat: SeatAddress, $token: u64) -> u64 {
            lean(handle, seat, $lean, || GAVE_UP)
        }
        (leaf, $full)
    }};
}

/// The helper class repeats their order.
static WAYS: [(Leaf, Full); 9] = [
    (cycles_leaf, cycles_full),
    way!("enteredBrief", |_none| inlined!(framed::enter_lean), enter_full),
    way!("enteredTree", |_none| inlined!(framed::enter_tree), enter_full),
    way!("exitedBrief", |_none| inlined!(framed::exit_lean), exit_full),
    way!("exitedTree", |_none| inlined!(framed::exit_tree), exit_full),
    way!("startedStream", |_none| inlined!(stopwatch::start_stream), start_full),
    way!("stopped", |token| since(token, inlined!(stopwatch::stop_lean)), stop_full),
    way!("stoppedHistogram", |token| since(token, inlined!(stopwatch::stop_histogram)), stop_full),
    way!("stoppedStream", |token| since(token, inlined!(stopwatch::stop_stream)), stop_full),
];

/// Whether this JVM is known to pass a leaf call's arguments as [`Leaf`] expects. It asks the JVM
/// only the first time, which is when the helper is defined.
pub fn has_leaf_calls() -> bool {
    cfg!(target_arch = "x86_64") && (21..=25).contains(&jdk_version())
}

native!("leafAddress", |_, way: u32| -> usize {
    WAYS.get(way as usize).filter(|_| has_leaf_calls()).map_or(0, |&(leaf, _)| leaf as usize)
});

native!("takeFull", |_, handle: u64, token: u64, way: u32| -> u64 {
    WAYS.get(way as usize).map_or(0, |(_, full)| full(handle, token))
});

/// Is given the thread's own time. `None` if it gives up.
trait Way: FnOnce(&Trace, &mut Thread, Handle, i64) -> Option<Done> {}
impl<T: FnOnce(&Trace, &mut Thread, Handle, i64) -> Option<Done>> Way for T {}

/// Reads the cycle counter and takes a lean way, or else the longer one. Gives the token.
#[inline(always)]
fn lean(handle: u64, seat: SeatAddress, way: impl Way, longer: impl FnOnce() -> u64) -> u64 {
    let (handle, cycles) = (Handle(handle), cycles());
    let take = |trace: &Trace, thread: &mut Thread, slot: Slot| {
        let now = thread.meter.begin_brief(slot, cycles);
        way(trace, thread, handle, now).map(|done| (done, thread.meter.charge(slot, done.owed)))
    };
    // Even with no state to work on it gives up, so that a leaf call is followed by one that polls.
    let outcome = shielded(|| seats::with_thread_at(seat, handle, take)).flatten();
    finish(handle, Some(outcome), longer)
}

/// Goes on where a lean way gave up.
#[inline(always)]
fn full(handle: u64, way: impl Way, general: impl FnOnce() -> u64) -> u64 {
    let handle = Handle(handle);
    let take = |trace: &Trace, thread: &mut Thread| {
        let slot = thread.stack.slot;
        let now = thread.meter.began(slot);
        way(trace, thread, handle, now).map(|done| (done, thread.meter.charge(slot, done.owed)))
    };
    finish(handle, shielded(|| seats::with_thread(handle, take)), general)
}

#[inline(always)]
fn finish(
    handle: Handle,
    outcome: Option<Option<(Done, bool)>>,
    longer: impl FnOnce() -> u64,
) -> u64 {
    match outcome {
        Some(Some((done, false))) => done.token,
        Some(Some((done, true))) => sample(handle.0, done.site, done.owed, done.token),
        Some(None) => longer(),
        None => 0,
    }
}

/// Times the probe that has just ended, and passes its token on.
#[cold]
#[inline(never)]
extern "C" fn sample(handle: u64, site: u32, owed: u64, token: u64) -> u64 {
    shielded(|| {
        probe(handle, |trace, thread, _| {
            let ended = cycles();
            if let Some(site) = trace.sites.call(site as usize) {
                thread.meter.sample_brief(trace, &site.method, ended, owed);
            }
        })
    });
    // If its callers knew the result, they would keep it in a register and not jump here.
    std::hint::black_box(token)
}

native!("readCycles", |_| -> u64 { cycles() });

extern "C" fn cycles_leaf(_: usize, _: u32, _: u64, _: SeatAddress, _: u64) -> u64 {
    cycles()
}

extern "C" fn cycles_full(_: u64, _: u64) -> u64 {
    cycles()
}

#[inline(never)]
extern "C" fn enter_full(handle: u64, _: u64) -> u64 {
    full(handle, framed::enter_full, || {
        generally(handle, |trace, jni, thread, it| {
            method::enter(trace, jni, thread, it, &Passed::NONE)
        })
    })
}

#[inline(never)]
extern "C" fn exit_full(token: u64, _: u64) -> u64 {
    full(token, framed::exit_full, || {
        generally(token, |trace, jni, thread, token| {
            method::exit(trace, jni, thread, token, &Passed::NONE);
            0
        })
    })
}

/// Asks the JVM for the thread's environment, which the shorter ways have no register for.
#[inline(never)]
fn generally(handle: u64, body: impl FnOnce(&Trace, Jni, &mut Thread, Handle) -> u64) -> u64 {
    let run = |jni: Jni| probe(handle, |trace, thread, handle| body(trace, jni, thread, handle));
    shielded(|| Vm::with_current(run).unwrap_or(0))
}

#[inline(never)]
extern "C" fn start_full(handle: u64, _: u64) -> u64 {
    full(handle, stopwatch::start_full, || 0)
}

#[inline(never)]
extern "C" fn stop_full(handle: u64, token: u64) -> u64 {
    full(handle, since(token, stopwatch::stop_full), || 0)
}

/// Gives a stopwatch's way the time since its token.
#[inline(always)]
fn since(token: u64, stop: impl Way) -> impl Way {
    #[inline(always)]
    move |trace: &Trace, thread: &mut Thread, handle, now: i64| {
        stop(trace, thread, handle, now.wrapping_sub(token as i64))
    }
}
