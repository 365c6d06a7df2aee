//! The helper's native methods for brief sites, and the ways that they choose from.
//!
//! Each way is a function of its own, so that it saves no register that only another needs. They
//! are `extern`, which cannot unwind, so that one goes on to the next by a jump.

use jni::sys::{JNIEnv, jclass};
use jscript_bus::Slot;

use super::natives::{native, probe};
use super::{Jni, Vm, shielded};
use crate::probes::method;
use crate::site::brief::{Done, framed, stopwatch};
use crate::site::{Handle, Passed, Thread};
use crate::trace::seats::{self, SeatAddress};
use crate::trace::{Trace, cycles};

/// Is given the thread's own time. `None` if it gives up.
trait Way: FnOnce(&Trace, &mut Thread, Handle, i64) -> Option<Done> {}
impl<T: FnOnce(&Trace, &mut Thread, Handle, i64) -> Option<Done>> Way for T {}

/// Reads the cycle counter and takes a lean way, or else the full one. Gives the token.
#[inline(always)]
fn lean(handle: u64, seat: SeatAddress, way: impl Way, full: impl FnOnce() -> u64) -> u64 {
    let (handle, cycles) = (Handle(handle), cycles());
    let take = |trace: &Trace, thread: &mut Thread, slot: Slot| {
        let now = thread.meter.begin_brief(slot, cycles);
        way(trace, thread, handle, now).map(|done| (done, thread.meter.charge(slot, done.owed)))
    };
    finish(handle, shielded(|| seats::with_thread_at(seat, handle, take)), full)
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

native!("enteredTree", |_, handle: u64, seat: SeatAddress| -> u64 {
    lean(handle, seat, framed::enter_tree, || enter_full(handle))
});

native!("enteredBrief", |_, handle: u64, seat: SeatAddress| -> u64 {
    lean(handle, seat, framed::enter_lean, || enter_full(handle))
});

#[inline(never)]
extern "C" fn enter_full(handle: u64) -> u64 {
    full(handle, framed::enter_full, || {
        generally(handle, |trace, jni, thread, it| {
            method::enter(trace, jni, thread, it, &Passed::NONE)
        })
    })
}

// The exits give a number that nobody reads, so that they too can end with a jump.
native!("exitedTree", |_, token: u64, seat: SeatAddress| -> u64 {
    lean(token, seat, framed::exit_tree, || exit_full(token))
});

native!("exitedBrief", |_, token: u64, seat: SeatAddress| -> u64 {
    lean(token, seat, framed::exit_lean, || exit_full(token))
});

#[inline(never)]
extern "C" fn exit_full(token: u64) -> u64 {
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

native!("cycles", |_| -> u64 { cycles() });

native!("startedStream", |_, handle: u64, seat: SeatAddress| -> u64 {
    lean(handle, seat, stopwatch::start_stream, || start_full(handle))
});

#[inline(never)]
extern "C" fn start_full(handle: u64) -> u64 {
    full(handle, stopwatch::start_full, || 0)
}

native!("stopped", |_, handle: u64, seat: SeatAddress, token: u64| -> u64 {
    lean(handle, seat, since(token, stopwatch::stop_lean), || stop_full(handle, token))
});

native!("stoppedHistogram", |_, handle: u64, seat: SeatAddress, token: u64| -> u64 {
    lean(handle, seat, since(token, stopwatch::stop_histogram), || stop_full(handle, token))
});

native!("stoppedStream", |_, handle: u64, seat: SeatAddress, token: u64| -> u64 {
    lean(handle, seat, since(token, stopwatch::stop_stream), || stop_full(handle, token))
});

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
