//! Tells when one platform thread starts another, which no event of JVMTI does.
//!
//! Weaving `Thread.start` would throw away nearly all compiled code, since so much inlines some
//! method of `Thread`. So its native half is bound to a wrapper instead, while anyone watches.

use std::ffi::c_void;
use std::sync::{OnceLock, PoisonError, RwLock};

use jni::sys::{JNIEnv, JNINativeMethod, jobject};

use super::jni::jni;
use super::vm::symbol;
use super::{Jni, Ref, Tool, is_known_jdk, shielded};

type Start = unsafe extern "system" fn(*mut JNIEnv, jobject);

#[derive(Clone, Copy, PartialEq)]
pub enum Starting {
    Begins,
    /// The JVM could not make the thread.
    HasFailed,
}

type Watcher = Box<dyn Fn(Jni, Ref, Starting) + Send + Sync>;

/// Each with its trace's number.
static WATCHERS: RwLock<Vec<(u32, Watcher)>> = RwLock::new(Vec::new());
static ORIGINAL: OnceLock<Start> = OnceLock::new();

/// The watcher runs on the starting thread. False if this JVM cannot tell.
pub fn watch_thread_starts(tool: &Tool, jni: Jni, trace: u32, watcher: Watcher) -> bool {
    let Some(original) = symbol(c"JVM_StartThread").filter(|_| is_known_jdk()) else {
        return false;
    };
    // SAFETY: HotSpot exports it with this signature, and binds `start0` to it.
    ORIGINAL
        .get_or_init(|| unsafe { std::mem::transmute::<*mut c_void, Start>(original.as_ptr()) });
    let mut watchers = WATCHERS.write().unwrap_or_else(PoisonError::into_inner);
    watchers.push((trace, watcher));
    bind(tool, jni, start)
}

/// Waits for a call of the watcher that has begun.
pub fn unwatch_thread_starts(tool: &Tool, jni: Jni, trace: u32) {
    let mut watchers = WATCHERS.write().unwrap_or_else(PoisonError::into_inner);
    let had = watchers.extract_if(.., |(number, _)| *number == trace).count() > 0;
    if let Some(&original) = ORIGINAL.get().filter(|_| had && watchers.is_empty()) {
        bind(tool, jni, original);
    }
}

fn bind(tool: &Tool, jni: Jni, function: Start) -> bool {
    // The JVM prints a warning unless the caller's caller is of the boot loader, as the helper is. A
    // thread that ends the JVM may have no frames, and then nothing needs putting back.
    if tool.current_depth() < 2 {
        return false;
    }
    jni.frame(|jni| {
        let own = tool.current_thread(jni).and_then(|thread| jni.class_of(thread));
        let mut lineage = std::iter::successors(own, |&class| jni.superclass(class));
        let Some(class) = lineage.find(|&it| tool.class_name(it) == "java.lang.Thread") else {
            return false;
        };
        let (name, signature) = (c"start0".as_ptr().cast_mut(), c"()V".as_ptr().cast_mut());
        let method = JNINativeMethod { name, signature, fnPtr: function as *mut c_void };
        let is_bound = jni!(jni, RegisterNatives(class.raw(), &raw const method, 1)) == 0;
        jni.clear_exception();
        is_bound
    })
}

unsafe extern "system" fn start(env: *mut JNIEnv, thread: jobject) {
    // SAFETY: a native method gets its thread's environment, and a receiver that lasts for the call.
    let (jni, object) = unsafe { (Jni::from_raw(env), Ref::from_raw(thread)) };
    let tell = |what| {
        shielded(|| {
            for (_, watcher) in WATCHERS.read().unwrap_or_else(PoisonError::into_inner).iter() {
                object.into_iter().for_each(|object| jni.frame(|jni| watcher(jni, object, what)));
            }
        })
    };
    tell(Starting::Begins);
    // SAFETY: it gets what the JVM gave us. It was set before this function was bound.
    ORIGINAL.get().into_iter().for_each(|original| unsafe { original(env, thread) });
    if let Some(thrown) = jni.local(jni!(jni, ExceptionOccurred())) {
        jni.clear_exception();
        tell(Starting::HasFailed);
        jni!(jni, Throw(thrown.raw()));
    }
}
