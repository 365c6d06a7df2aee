//! The helper class's native methods. The JVM finds them by name, which, unlike
//! `RegisterNatives`, logs no warning in the target.
#![allow(unsafe_code)]

use std::os::fd::{FromRawFd, OwnedFd};

use jni::sys::jobject;
use jscript_bus::{BUS_BYTES, DIRECTORY_ENTRIES, DIRECTORY_OFFSET, RANGES_OFFSET, SLOT_BYTES};
use jscript_engine::calls::{self, Innermost};
use jscript_engine::{Handle, Primitives, trace_slots};
use jscript_inspect::{Passed, values};
use jscript_jvm::Ref;
use jscript_providers::Carried;

use crate::session;
use crate::trace::Trace;

/// Exports a static native method of the helper, whose body no panic escapes.
macro_rules! native {
    ($name:literal, |$jni:pat_param $(, $argument:ident: $type:ty)*| -> $result:ty $body:block) => {
        const _: () = {
            #[unsafe(export_name = concat!("Java_java_lang_invoke_", env!("HELPER_NAME"), "_", $name))]
            extern "system" fn exported(env: *mut jni::sys::JNIEnv, _: jni::sys::jclass $(, $argument: $type)*) -> $result {
                // SAFETY: a native method gets its thread's environment and a frame of its own.
                let $jni = unsafe { jscript_jvm::Jni::from_raw(env) };
                jscript_jvm::shielded(|| $body)
            }
        };
    };
}

mod timing;

/// As `native!`, for a method that takes a handle or a token first, and runs only while its trace is
/// live. After a `;` it takes four primitives and four objects, under that name.
macro_rules! probe {
    ($name:literal, |$jni:ident, $handle:ident $(, $argument:ident: $type:ty)*|
     |$trace:pat_param, $engine:pat_param, $thread:ident| -> $result:ty $body:block) => {
        native!($name, |$jni, handle: u64 $(, $argument: $type)*| -> $result {
            let ($handle, _) = (Handle(handle), $jni);
            // SAFETY: the helper makes a handle from the slot that it has found for this thread, and
            // its references are null or last for the call.
            unsafe { Trace::probe($handle, |$trace, $engine, $thread| $body) }
        });
    };
    ($name:literal, |$jni:ident, $handle:ident $(, $argument:ident: $type:ty)*; $passed:ident|
     |$trace:pat_param, $engine:pat_param, $thread:ident| -> $result:ty $body:block) => {
        probe!($name, |$jni, $handle $(, $argument: $type)*, a: i64, b: i64, c: i64, d: i64, p: jobject, q: jobject, r: jobject, s: jobject|
               |$trace, $engine, $thread| -> $result {
            let $passed = &passed([a, b, singly(c), singly(d)], None, [p, q, r, s].map(singly));
            $body
        });
    };
}

/// Keeps the compiler from copying two stack arguments with one wide load, which would stall on the
/// JVM's narrow stores.
#[inline(always)]
fn singly<T: Copy>(argument: T) -> T {
    // SAFETY: it reads a local.
    unsafe { std::ptr::from_ref(&argument).read_volatile() }
}

/// # Safety
/// The objects must be arguments of the current native method, or null.
#[inline(always)]
unsafe fn passed<'a, const N: usize>(
    longs: [i64; 4],
    text_len: Option<u8>,
    objects: [jobject; N],
) -> Passed<'a> {
    // SAFETY: such references last for the call.
    let objects = std::array::from_fn(|at| unsafe { Ref::from_raw(*objects.get(at)?) });
    Passed { primitives: Primitives { longs, text_len }, objects }
}

native!("served", |jni, socket: i32, held_until_live: i32| -> () {
    // SAFETY: the listener gave up these descriptors; the second is -1 if nothing is held.
    let own = |descriptor| (descriptor >= 0).then(|| unsafe { OwnedFd::from_raw_fd(descriptor) });
    if let (Some(socket), held) = (own(socket), own(held_until_live)) {
        session::serve(jni, socket.into(), held);
    }
});

native!("layout", |_, which: i32| -> usize {
    [
        trace_slots::first_bus(),
        trace_slots::TRACE_SLOTS,
        BUS_BYTES,
        DIRECTORY_OFFSET,
        DIRECTORY_ENTRIES,
        RANGES_OFFSET,
        jscript_usdt::provider::method_semaphores(),
        jscript_bus::AWAITED_OFFSET,
        jscript_bus::MAKERS_OFFSET,
        jscript_bus::SITE_COUNTERS_OFFSET,
        jscript_bus::SITE_COUNTERS,
        jscript_bus::STRIPES,
        jscript_bus::CENSUS_OFFSET,
        jscript_bus::SHUT_OUT_OFFSET,
        jscript_bus::SITES,
    ][which as usize]
});

native!("claim", |jni, number: u64, tid: u64| -> usize {
    let trace = trace_slots::is_armed(number as u32).then(|| Trace::find(number as u32)).flatten();
    let Some(trace) = trace else { return 0 };
    let Some(slot) = trace.inspector.threads.claim(tid) else { return 0 };
    trace.search.iter().for_each(|search| search.notice_thread(jni, slot));
    slot * SLOT_BYTES
});

probe! { "entered", |jni, handle| |trace, engine, thread| -> u64 {
    calls::enter(engine, thread, handle, &trace.inspector.see(jni, &Passed::NONE))
}}

probe! { "enteredWithOne", |jni, handle, long: i64, object: jobject| |trace, engine, thread| -> u64 {
    let passed = &passed([long, 0, 0, 0], None, [object]);
    calls::enter(engine, thread, handle, &trace.inspector.see(jni, passed))
}}

probe! { "enteredWithText", |jni, handle, len: i32, a: i64, b: i64, c: i64, d: i64, text: jobject|
    |trace, engine, thread| -> u64 {
        let passed = &passed([a, b, singly(c), singly(d)], Some(len as u8), [text]);
        calls::enter(engine, thread, handle, &trace.inspector.see(jni, passed))
    }
}

probe! { "enteredWith", |jni, handle; passed| |trace, engine, thread| -> u64 {
    match trace.providers.suspending(handle) {
        Some(hand_offs) => hand_offs.enter(&trace.inspector, jni, thread, handle, passed),
        None => calls::enter(engine, thread, handle, &trace.inspector.see(jni, passed)),
    }
}}

probe! { "exited", |jni, token| |trace, engine, thread| -> () {
    calls::exit(engine, thread, token, &trace.inspector.see(jni, &Passed::NONE))
}}

probe! { "exitedWithText", |jni, token, len: i32, a: i64, b: i64, c: i64, d: i64, text: jobject|
    |trace, engine, thread| -> () {
        let passed = &passed([a, b, singly(c), singly(d)], Some(len as u8), [text]);
        calls::exit(engine, thread, token, &trace.inspector.see(jni, passed))
    }
}

probe! { "exitedWith", |jni, token; passed| |trace, engine, thread| -> () {
    match trace.providers.suspending(token) {
        Some(hand_offs) => hand_offs.exit(&trace.inspector, jni, thread, token, (passed, false)),
        None => calls::exit(engine, thread, token, &trace.inspector.see(jni, passed)),
    }
}}

probe! { "unwound", |jni, token; passed| |trace, engine, thread| -> () {
    match trace.providers.suspending(token) {
        Some(hand_offs) => hand_offs.exit(&trace.inspector, jni, thread, token, (passed, true)),
        None => calls::unwind(engine, thread, token, &trace.inspector.see(jni, passed)),
    }
}}

probe! { "carried", |jni, handle, row: u32, hash: u32, pool: u32, result: i64, job: jobject, value: jobject|
    |trace, _, thread| -> u64 {
        let (row, begun, hashes, is_true) = (row as usize, handle.middle(), [hash, pool], result != 0);
        let (job, value) = (Ref::from_raw(job), Ref::from_raw(value));
        let carried = Carried { row, begun, hashes, is_true, job, value };
        let hand_offs = trace.providers.hand_offs.as_ref();
        let begun = hand_offs.and_then(|it| it.carry(&trace.inspector, jni, thread, carried));
        begun.map_or(0, |begun| Handle::new(handle.trace(), begun, handle.slot()).0)
    }
}

probe! { "located", |jni, handle, field: u32, object: jobject| |trace, engine, _thread| -> u64 {
    let (name, object) = (engine.plan.needs.fields.get(field as usize), Ref::from_raw(object));
    let find = |(name, object): (&String, _)| values::place_of_field(&trace.inspector.values, jni, object, name);
    // Not 0, and with no kind, so that the helper remembers it.
    name.zip(object).and_then(find).unwrap_or(1 << 3)
}}

probe! { "checkDelegation", |jni, handle| |trace, _, thread| -> () {
    trace.inspector.check_delegation(jni, thread, Innermost::IsLeftOut)
}}

probe! { "caught", |jni, token| |_, engine, thread| -> () {
    calls::recover(engine, thread, token)
}}

probe! { "reached", |jni, handle, line: i32; passed| |trace, _, thread| -> () {
    trace.providers.reach(jni, thread, handle, line as u16, passed)
}}

probe! { "chosen", |jni, handle, receiver: jobject| |trace, _, thread| -> u64 {
    jscript_instrument::choose(&trace.instrument, jni, thread, handle, Ref::from_raw(receiver))
}}

probe! { "left", |jni, handle, choice: u64| |_, _, thread| -> () {
    jscript_instrument::leave(thread, choice)
}}

probe! { "allocated", |jni, handle, object: jobject, maker: u64| |trace, _, thread| -> () {
    if let Some(object) = Ref::from_raw(object) {
        trace.providers.allocated(jni, thread, handle, object, maker);
    }
}}
