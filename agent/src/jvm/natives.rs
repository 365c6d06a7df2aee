//! The helper class's native methods. The JVM finds them by name, which, unlike
//! `RegisterNatives`, logs no warning in the target.

use std::os::fd::{FromRawFd, OwnedFd};

use jni::sys::{JNIEnv, jclass, jobject};
use jscript_bus::{BUS_BYTES, DIRECTORY_ENTRIES, DIRECTORY_OFFSET, RANGES_OFFSET};

use super::{Jni, Ref, shielded};
use crate::probes::delegation::{self, Innermost};
use crate::probes::{memory, method, point};
use crate::site::{Handle, Passed, Thread};
use crate::trace::{Trace, seats};
use crate::{classes, session};

pub const HELPER_CLASS: &str = concat!("java/lang/invoke/", env!("HELPER_NAME"));

/// Exports a static native method of the helper, whose body no panic escapes.
macro_rules! native {
    ($name:literal, |$jni:pat_param $(, $argument:ident: $type:ty)*| -> $result:ty $body:block) => {
        const _: () = {
            #[unsafe(export_name = concat!("Java_java_lang_invoke_", env!("HELPER_NAME"), "_", $name))]
            extern "system" fn exported(env: *mut JNIEnv, _: jclass $(, $argument: $type)*) -> $result {
                // SAFETY: a native method gets its thread's environment and a frame of its own.
                let $jni = unsafe { Jni::from_raw(env) };
                shielded(|| $body)
            }
        };
    };
}
pub(super) use native;

/// Keeps the compiler from copying two stack arguments with one wide load, which would stall on the
/// JVM's narrow stores.
#[inline(always)]
fn singly<T: Copy>(argument: T) -> T {
    // SAFETY: it reads a local.
    unsafe { std::ptr::from_ref(&argument).read_volatile() }
}

/// As `native!`, for a method that ends with four primitives and four objects.
macro_rules! native_with_values {
    ($name:literal, |$jni:ident $(, $argument:ident: $type:ty)*; $passed:ident| -> $result:ty $body:block) => {
        native!($name, |$jni $(, $argument: $type)*, a: i64, b: i64, c: i64, d: i64, p: jobject, q: jobject, r: jobject, s: jobject| -> $result {
            // SAFETY: arguments are null or references that last for the call.
            let objects = [p, q, r, s].map(|raw| unsafe { Ref::from_raw(singly(raw)) });
            let $passed = &Passed { longs: [a, b, singly(c), singly(d)], objects, text_len: None };
            $body
        });
    };
}

/// As `native!`, for a method that takes a handle and a short string with its bytes.
macro_rules! native_with_text {
    ($name:literal, |$jni:ident, $handle:ident; $passed:ident| -> $result:ty $body:block) => {
        native!($name, |$jni,
                        $handle: u64,
                        len: i32,
                        a: i64,
                        b: i64,
                        c: i64,
                        d: i64,
                        text: jobject|
         -> $result {
            let objects = [$jni.local(text), None, None, None];
            let $passed =
                &Passed { longs: [a, b, singly(c), singly(d)], objects, text_len: Some(len as u8) };
            $body
        });
    };
}

#[inline(always)]
pub(super) fn probe<T: Default>(
    handle: u64,
    body: impl FnOnce(&Trace, &mut Thread, Handle) -> T,
) -> T {
    let handle = Handle(handle);
    seats::with_thread(handle, |trace, thread| body(trace, thread, handle)).unwrap_or_default()
}

native!("serve", |jni, socket: i32, held_until_live: i32| -> () {
    // SAFETY: the listener gave up these descriptors; the second is -1 if nothing is held.
    let own = |descriptor| (descriptor >= 0).then(|| unsafe { OwnedFd::from_raw_fd(descriptor) });
    if let (Some(socket), held) = (own(socket), own(held_until_live)) {
        session::serve(jni, socket.into(), held);
    }
});

native!("layout", |_, which: i32| -> usize {
    [
        seats::first_bus(),
        seats::SEATS,
        BUS_BYTES,
        DIRECTORY_OFFSET,
        DIRECTORY_ENTRIES,
        RANGES_OFFSET,
        jscript_usdt::provider::method_semaphores(),
    ][which as usize]
});

native!("claim", |_, trace: u64, tid: u64| -> usize { seats::claim_offset(trace as u32, tid) });

native!("entered", |jni, handle: u64| -> u64 {
    probe(handle, |trace, thread, handle| method::enter(trace, jni, thread, handle, &Passed::NONE))
});

native!("enteredWithOne", |jni, handle: u64, long: i64, object: jobject| -> u64 {
    let objects = [jni.local(object), None, None, None];
    let passed = &Passed { longs: [long, 0, 0, 0], objects, text_len: None };
    probe(handle, |trace, thread, handle| method::enter(trace, jni, thread, handle, passed))
});

native_with_text!("enteredWithText", |jni, handle; passed| -> u64 {
    probe(handle, |trace, thread, handle| method::enter(trace, jni, thread, handle, passed))
});

native_with_values!("enteredWith", |jni, handle: u64; passed| -> u64 {
    probe(handle, |trace, thread, handle| method::enter(trace, jni, thread, handle, passed))
});

native!("exited", |jni, token: u64| -> () {
    probe(token, |trace, thread, token| method::exit(trace, jni, thread, token, &Passed::NONE))
});

native_with_text!("exitedWithText", |jni, token; passed| -> () {
    probe(token, |trace, thread, token| method::exit(trace, jni, thread, token, passed))
});

native_with_values!("exitedWith", |jni, token: u64; passed| -> () {
    probe(token, |trace, thread, token| method::exit(trace, jni, thread, token, passed))
});

native_with_values!("unwound", |jni, token: u64; passed| -> () {
    probe(token, |trace, thread, token| method::unwind(trace, jni, thread, token, passed))
});

native!("checkDelegation", |jni, handle: u64| -> () {
    probe(handle, |trace, thread, _| delegation::check(trace, jni, thread, Innermost::IsLeftOut))
});

native!("caught", |_, token: u64| -> () { probe(token, method::recover) });

native_with_values!("reached", |jni, handle: u64, line: i32; passed| -> () {
    probe(handle, |trace, thread, handle| point::reach(trace, jni, thread, handle, line, passed))
});

native!("chosen", |jni, handle: u64, receiver: jobject| -> u64 {
    probe(handle, |trace, thread, handle| {
        classes::choose(trace, jni, thread, handle, jni.local(receiver))
    })
});

native!("left", |_, handle: u64, choice: u64| -> () {
    probe(handle, |_, thread, _| classes::leave(thread, choice))
});

native!("allocated", |jni, handle: u64, object: jobject| -> () {
    if let Some(object) = jni.local(object) {
        probe(handle, |trace, thread, site| {
            delegation::check(trace, jni, thread, Innermost::IsLeftOut);
            memory::alloc::made(trace, jni, thread, site, object)
        });
    }
});
