//! JVMTI's callbacks. Each finds its environment's listener, and hands over to safe code.

use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::sync::{Arc, PoisonError, RwLock, Weak};

use jni::sys::{JNIEnv, jobject};
use jvmti_sys::jvmtiEnv;

use super::tool::{decode, jvmti};
use super::{Error, Event, Jni, Ref, Tool, shielded};

/// Hears of the events that its environment has enabled.
pub trait Listener: Send + Sync {
    fn report(&self, _: Report) {}

    /// A collector's pause begins or ends. JNI and nearly all of JVMTI are forbidden meanwhile.
    fn pause(&self, _: Event) {}

    /// The bytes to load in place of these.
    fn transform(&self, _: Jni, _: ClassBytes) -> Option<Vec<u8>> {
        None
    }
}

#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub event: Event,
    pub jni: Jni<'a>,
    /// The thread, the class or the monitor; for a sampled allocation, the object's class.
    pub object: Option<Ref<'a>>,
    /// Of a sampled allocation.
    pub size: u64,
}

pub struct ClassBytes<'a> {
    /// In the JVM's form. A loader need not say.
    pub name: Option<String>,
    pub bytes: &'a [u8],
    pub loader: Option<Ref<'a>>,
    /// The class, unless this is its first loading.
    pub redefined: Option<Ref<'a>>,
}

/// By their environments' addresses. It is never locked across a call into the JVM.
static LISTENERS: RwLock<Vec<(usize, Weak<dyn Listener>)>> = RwLock::new(Vec::new());

/// The callback for an event, given its parameters after the two environments.
macro_rules! callback {
    ($event:ident, |$($parameter:pat_param in $type:ty),*| $object:expr, $size:expr) => {{
        extern "C" fn callback(env: *mut jvmtiEnv, jni: *mut JNIEnv $(, $parameter: $type)*) {
            with_listener(env, jni, |listener, jni| {
                let (event, object) = (Event::$event, jni.local($object));
                listener.report(Report { event, jni, object, size: $size });
            });
        }
        (Event::$event, callback as *const ())
    }};
    ($event:ident) => { callback!($event, | | null_mut(), 0) };
    ($event:ident, thread) => { callback!($event, |thread in jobject| thread, 0) };
    ($event:ident, object) => { callback!($event, |_ in jobject, object in jobject| object, 0) };
}

impl Tool {
    /// Sends the events that are enabled later to this listener, in place of any other.
    pub fn listen(&self, listener: Weak<dyn Listener>) -> Result<(), Error> {
        self.replace_listener(Some(listener));
        let callbacks = [
            callback!(VmInit, thread),
            callback!(VmDeath),
            callback!(ThreadStart, thread),
            callback!(ThreadEnd, thread),
            callback!(VirtualThreadStart, thread),
            callback!(VirtualThreadEnd, thread),
            callback!(ClassLoad, object),
            callback!(ClassPrepare, object),
            callback!(MonitorContendedEnter, object),
            callback!(MonitorContendedEntered, object),
            callback!(SampledAllocation, |_ in jobject, _ in jobject, class in jobject, size in u64| class, size),
            (Event::ClassFileLoad, class_file_load as *const ()),
            (Event::CollectionStart, pause::<true> as *const ()),
            (Event::CollectionFinish, pause::<false> as *const ()),
        ];
        // SAFETY: each takes its event's first parameters, as JVMTI lists them.
        unsafe { self.set_callbacks(&callbacks) }
    }

    /// Reports each virtual thread that mounts or leaves a carrier. Fails if the JVM has none.
    pub fn follow_mounts(&self) -> Result<(), Error> {
        for (event, callback) in [callback!(Mount, thread), callback!(Unmount, thread)] {
            // SAFETY: HotSpot passes these events the two environments and a thread.
            unsafe { jvmti!(self, SetExtensionEventCallback(event as u32, callback)) }?;
            self.enable(event)?;
        }
        Ok(())
    }

    /// No callback finds its listener after this.
    pub fn stop_listening(&self) {
        // SAFETY: there are none.
        let _ = unsafe { self.set_callbacks(&[]) };
        self.replace_listener(None);
    }

    fn replace_listener(&self, listener: Option<Weak<dyn Listener>>) {
        let mut listeners = LISTENERS.write().unwrap_or_else(PoisonError::into_inner);
        listeners.retain(|&(env, _)| env != self.env as usize);
        listeners.extend(listener.map(|listener| (self.env as usize, listener)));
    }
}

impl Drop for Tool {
    fn drop(&mut self) {
        self.replace_listener(None);
        // SAFETY: nothing else owns the environment.
        let _ = unsafe { jvmti!(self, DisposeEnvironment()) };
    }
}

fn listener_of(env: *mut jvmtiEnv) -> Option<Arc<dyn Listener>> {
    let listeners = LISTENERS.read().unwrap_or_else(PoisonError::into_inner);
    listeners.iter().find(|&&(known, _)| known == env as usize)?.1.upgrade()
}

fn with_listener(env: *mut jvmtiEnv, jni: *mut JNIEnv, body: impl FnOnce(&dyn Listener, Jni)) {
    shielded(|| {
        // SAFETY: a callback gets its thread's environment, and a frame that lasts until it returns.
        let (listener, jni) = (listener_of(env)?, unsafe { Jni::from_raw(jni) });
        jni.widen_frame();
        body(&*listener, jni);
        Some(())
    });
}

extern "C" fn pause<const BEGINS: bool>(env: *mut jvmtiEnv) {
    let event = if BEGINS { Event::CollectionStart } else { Event::CollectionFinish };
    shielded(|| listener_of(env).map(|listener| listener.pause(event)));
}

extern "C" fn class_file_load(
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
    with_listener(env, jni, |listener, jni| {
        let class = ClassBytes {
            // SAFETY: the JVM passes null or a C string.
            name: (!name.is_null()).then(|| decode(unsafe { CStr::from_ptr(name) })),
            // SAFETY: the JVM passes this many bytes, which last for the call.
            bytes: unsafe { std::slice::from_raw_parts(bytes, len as usize) },
            loader: jni.local(loader),
            redefined: jni.local(redefined),
        };
        let Some(woven) = listener.transform(jni, class) else { return };
        let tool = ManuallyDrop::new(Tool { env });
        // SAFETY: `copy` has that room, and the JVM passes the two pointers to be written to.
        unsafe {
            if let Ok(copy) = jvmti!(tool, Allocate(woven.len() as i64) -> *mut u8) {
                copy.copy_from_nonoverlapping(woven.as_ptr(), woven.len());
                (*new_len, *new_bytes) = (woven.len() as i32, copy);
            }
        }
    });
}
