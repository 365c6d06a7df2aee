//! The helper's native methods for calls that pass no values, and the ways that they choose from.
//!
//! Each way is a function of its own, so that it saves no register that only another needs. They
//! are `extern`, which cannot unwind, so that one goes on to the next by a jump.

use jni::sys::{JNIEnv, jclass};

use super::natives::{native, probe};
use super::{Jni, shielded};
use crate::probes::method;
use crate::site::brief::{TREE, framed, stopwatch};
use crate::site::{Handle, Passed, Thread};
use crate::trace::{Trace, cycles};

/// Runs a brief probe, unless it is the thread's turn to be timed.
#[inline(always)]
fn briefly<T>(
    handle: u64,
    ticks: u64,
    body: impl FnOnce(&Trace, &mut Thread, Handle, u64) -> Option<T>,
) -> Option<T> {
    shielded(|| {
        probe(handle, |trace, thread, handle| {
            let result = (!thread.meter.is_due()).then(|| body(trace, thread, handle, ticks))??;
            thread.meter.charge_brief(ticks);
            Some(result)
        })
    })
}

native!("entered", |jni, handle: u64| -> u64 {
    match Handle(handle).shape() {
        0 => enter_generally(jni, handle),
        _ => enter_lean(jni, handle),
    }
});

native!("enteredTree", |jni, handle: u64| -> u64 {
    let ticks = cycles();
    briefly(handle, ticks, framed::enter_tree).unwrap_or_else(|| enter_full(jni, handle, ticks))
});

#[inline(never)]
extern "C" fn enter_lean(jni: Jni, handle: u64) -> u64 {
    let ticks = cycles();
    briefly(handle, ticks, framed::enter_lean).unwrap_or_else(|| enter_full(jni, handle, ticks))
}

#[inline(never)]
extern "C" fn enter_full(jni: Jni, handle: u64, ticks: u64) -> u64 {
    briefly(handle, ticks, framed::enter_full).unwrap_or_else(|| enter_generally(jni, handle))
}

#[inline(never)]
extern "C" fn enter_generally(jni: Jni, handle: u64) -> u64 {
    let passed = &Passed::NONE;
    shielded(|| probe(handle, |trace, thread, it| method::enter(trace, jni, thread, it, passed)))
}

native!("exited", |jni, token: u64| -> () {
    match Handle(token).shape() {
        TREE => exit_tree(jni, token),
        0 => exit_generally(jni, token),
        _ => exit_lean(jni, token),
    }
});

#[inline(never)]
extern "C" fn exit_tree(jni: Jni, token: u64) {
    let ticks = cycles();
    briefly(token, ticks, framed::exit_tree).unwrap_or_else(|| exit_full(jni, token, ticks));
}

#[inline(never)]
extern "C" fn exit_lean(jni: Jni, token: u64) {
    let ticks = cycles();
    briefly(token, ticks, framed::exit_lean).unwrap_or_else(|| exit_full(jni, token, ticks));
}

#[inline(never)]
extern "C" fn exit_full(jni: Jni, token: u64, ticks: u64) {
    briefly(token, ticks, framed::exit_full).unwrap_or_else(|| exit_generally(jni, token));
}

#[inline(never)]
extern "C" fn exit_generally(jni: Jni, token: u64) {
    let passed = &Passed::NONE;
    shielded(|| probe(token, |trace, thread, it| method::exit(trace, jni, thread, it, passed)));
}

native!("started", |_, handle: u64| -> u64 {
    briefly(handle, cycles(), |_, thread, _, ticks| Some(stopwatch::start(thread, ticks)))
        .unwrap_or_else(|| start_metered(handle))
});

native!("startedStream", |_, handle: u64| -> u64 {
    briefly(handle, cycles(), stopwatch::start_stream).unwrap_or_else(|| start_metered(handle))
});

#[inline(never)]
extern "C" fn start_metered(handle: u64) -> u64 {
    shielded(|| probe(handle, stopwatch::start_metered))
}

native!("stopped", |_, handle: u64, token: u64| -> () {
    stop(handle, token, stopwatch::stop_lean)
});

native!("stoppedHistogram", |_, handle: u64, token: u64| -> () {
    stop(handle, token, stopwatch::stop_histogram)
});

native!("stoppedStream", |_, handle: u64, token: u64| -> () {
    stop(handle, token, stopwatch::stop_stream)
});

#[inline(always)]
fn stop(
    handle: u64,
    token: u64,
    lean: impl FnOnce(&Trace, &mut Thread, Handle, u64, u64) -> Option<()>,
) {
    let ticks = cycles();
    briefly(handle, ticks, |trace, thread, handle, ticks| {
        lean(trace, thread, handle, token, ticks)
    })
    .unwrap_or_else(|| stop_full(handle, token, ticks));
}

#[inline(never)]
extern "C" fn stop_full(handle: u64, token: u64, ticks: u64) {
    let stop = |trace: &Trace, thread: &mut Thread, handle| match thread.meter.is_due() {
        true => stopwatch::stop_metered(trace, thread, handle, token),
        false => {
            stopwatch::stop_full(trace, thread, handle, token, ticks);
            thread.meter.charge_brief(ticks);
        }
    };
    shielded(|| probe(handle, stop));
}
