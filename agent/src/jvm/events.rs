//! JVMTI's callbacks. Each finds its trace and hands over to safe code.

use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

use jni::sys::{JNIEnv, jobject};
use jvmti_sys::jvmtiEnv;

use super::tool::{decode, jvmti};
use super::{Event, Jni, Ref, Tool, shielded};
use crate::classes::{self, ClassBytes, HotSwaps};
use crate::trace::{Trace, seats};
use crate::{probes, session};

pub fn callbacks() -> Vec<(Event, *const ())> {
    vec![
        (Event::VmDeath, vm_death as *const ()),
        (Event::ThreadStart, thread_start as *const ()),
        (Event::ThreadEnd, thread_end as *const ()),
        (Event::VirtualThreadStart, virtual_thread_start as *const ()),
        (Event::VirtualThreadEnd, virtual_thread_end as *const ()),
        (Event::ClassFileLoad, class_file_load as *const ()),
        (Event::ClassLoad, class_load as *const ()),
        (Event::ClassPrepare, class_prepare as *const ()),
        (Event::MonitorContendedEnter, monitor_contended as *const ()),
        (Event::MonitorContendedEntered, monitor_entered as *const ()),
        (Event::CollectionStart, collection_start as *const ()),
        (Event::CollectionFinish, collection_finish as *const ()),
        (Event::SampledAllocation, sampled_allocation as *const ()),
    ]
}

/// Runs `body` with the trace that owns the environment, unless that trace has ended.
pub(super) fn with_trace(env: *mut jvmtiEnv, jni: *mut JNIEnv, body: impl FnOnce(&Trace, Jni)) {
    shielded(|| {
        let (tool, mut number) = (ManuallyDrop::new(Tool::from_raw(env)), 0usize);
        jvmti!(tool, GetEnvironmentLocalStorage(&raw mut number)).ok()?;
        let trace = seats::find(number as u32)?;
        let _hidden = probes::kernel::enter_agent(&trace);
        // SAFETY: a callback gets its thread's environment, and a frame that lasts until it returns.
        body(&trace, unsafe { Jni::from_raw(jni) });
        Some(())
    });
}

pub(super) fn with_object(
    env: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    object: jobject,
    body: fn(&Trace, Jni, Ref),
) {
    with_trace(env, jni, |trace, jni| {
        jni.widen_frame();
        if let Some(object) = jni.local(object) {
            body(trace, jni, object);
        }
    });
}

extern "C" fn vm_death(env: *mut jvmtiEnv, jni: *mut JNIEnv) {
    with_trace(env, jni, session::target_exits);
}

extern "C" fn thread_start(env: *mut jvmtiEnv, jni: *mut JNIEnv, thread: jobject) {
    with_object(env, jni, thread, probes::kernel::started);
    with_object(env, jni, thread, probes::thread::started);
}

extern "C" fn thread_end(env: *mut jvmtiEnv, jni: *mut JNIEnv, thread: jobject) {
    with_object(env, jni, thread, |trace, jni, thread| {
        probes::thread::ended(trace, jni, thread);
        probes::kernel::ended(trace);
    });
}

extern "C" fn virtual_thread_start(env: *mut jvmtiEnv, jni: *mut JNIEnv, thread: jobject) {
    with_object(env, jni, thread, probes::thread::started);
}

extern "C" fn virtual_thread_end(env: *mut jvmtiEnv, jni: *mut JNIEnv, thread: jobject) {
    with_object(env, jni, thread, probes::thread::left_all_frames);
}

extern "C" fn monitor_contended(
    env: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    _thread: jobject,
    monitor: jobject,
) {
    with_object(env, jni, monitor, probes::locks::monitors::contended);
}

extern "C" fn monitor_entered(
    env: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    _thread: jobject,
    monitor: jobject,
) {
    with_object(env, jni, monitor, probes::locks::monitors::entered);
}

extern "C" fn class_load(env: *mut jvmtiEnv, jni: *mut JNIEnv, _thread: jobject, class: jobject) {
    with_object(env, jni, class, probes::class_load::loaded);
}

extern "C" fn class_prepare(
    env: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    _thread: jobject,
    class: jobject,
) {
    with_object(env, jni, class, classes::prepared);
}

// These two have no JNI environment, and never use the null that stands for it.
extern "C" fn collection_start(env: *mut jvmtiEnv) {
    with_trace(env, null_mut(), |trace, _| probes::memory::gc::started(trace));
}

extern "C" fn collection_finish(env: *mut jvmtiEnv) {
    with_trace(env, null_mut(), |trace, _| probes::memory::gc::finished(trace));
}

extern "C" fn sampled_allocation(
    env: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    _thread: jobject,
    _object: jobject,
    class: jobject,
    size: u64,
) {
    with_trace(env, jni, |trace, jni| {
        jni.widen_frame();
        if let Some(class) = jni.local(class) {
            probes::memory::sample::sampled(trace, jni, class, size);
        }
    });
}

/// Serves both a trace's environment and the one that watches for hot swaps.
pub(super) extern "C" fn class_file_load(
    env: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    redefined: jobject,
    loader: jobject,
    name: *const c_char,
    _protection_domain: jobject,
    len: i32,
    bytes: *const u8,
    new_len: *mut i32,
    new_bytes: *mut *mut u8,
) {
    let offer = |tool: &Tool, jni: Jni, transform: &dyn Fn(ClassBytes) -> Option<Vec<u8>>| {
        jni.widen_frame();
        let class = ClassBytes {
            // SAFETY: the JVM passes null or a C string.
            name: (!name.is_null()).then(|| decode(unsafe { CStr::from_ptr(name) })),
            // SAFETY: the JVM passes this many bytes, which last for the call.
            bytes: unsafe { std::slice::from_raw_parts(bytes, len as usize) },
            loader: jni.local(loader),
            redefined: jni.local(redefined),
        };
        let Some(woven) = transform(class) else { return };
        let mut copy = null_mut::<u8>();
        if jvmti!(tool, Allocate(woven.len() as i64, &raw mut copy)).is_ok() {
            // SAFETY: `copy` has that room, and the JVM passes the two pointers to be written to.
            unsafe {
                copy.copy_from_nonoverlapping(woven.as_ptr(), woven.len());
                (*new_len, *new_bytes) = (woven.len() as i32, copy);
            }
        }
    };
    with_trace(env, jni, |trace, jni| {
        offer(&trace.tool, jni, &|class| classes::transform(trace, jni, class))
    });
    shielded(|| {
        let swaps = (!redefined.is_null()).then(HotSwaps::current)?;
        let swaps = swaps.filter(|swaps| swaps.tool().env == env)?;
        // SAFETY: as in `with_trace`.
        let jni = unsafe { Jni::from_raw(jni) };
        offer(swaps.tool(), jni, &|class| swaps.transform(jni, class));
        Some(())
    });
}
