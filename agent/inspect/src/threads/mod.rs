//! The target's threads, by their ids.
#![allow(unsafe_code)]

mod glimpse;
mod os;

use std::ffi::CStr;
use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;

use jscript_bus::OsThreads;
use jscript_engine::{Engine, Handle, Thread, live, mute_for_good, muted};
use jscript_jvm::{Field, Jni, Ref, Tool, Vm};
use jscript_plan::Value;

pub use glimpse::Glimpse;
pub(crate) use glimpse::decode;

/// Starts a daemon thread of the JVM, whose own calls are never traced. Samples and the kernel's
/// probes know it by its name: `jscript`, or `jscript-` and more.
pub fn spawn(
    name: &'static CStr,
    body: impl FnOnce(Jni) + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    debug_assert!(name == c"jscript" || name.to_bytes().starts_with(b"jscript-"));
    Vm::spawn(name, mute_for_good, body)
}

pub struct Threads {
    /// Read in place of `getId`, which a subclass can override.
    pub(crate) tid: Field,
    /// Only if the plan needs it.
    pub(crate) os_threads: Option<OsThreads<'static>>,
    pub(crate) tool: Arc<Tool>,
    pub(crate) engine: Arc<Engine>,
}

impl Threads {
    pub(crate) fn new(jni: Jni, tool: Arc<Tool>, engine: Arc<Engine>) -> Result<Self, String> {
        let class = tool.current_thread(jni).and_then(|thread| jni.class_of(thread));
        let tid =
            class.and_then(|class| tool.fields(class).into_iter().find(|it| &*it.name == "tid"));
        let tid = tid.ok_or(
            "this JVM's threads have no `tid` field; only HotSpot 8 and later can be traced",
        )?;
        let os_threads = engine.plan.needs.os_threads.then(|| OsThreads::new(engine.bus));
        Ok(Threads { tid, os_threads, tool, engine })
    }

    pub fn tid(&self, jni: Jni, thread: Ref) -> Option<u64> {
        match jni.primitive_field(thread, &self.tid) {
            Value::Int(tid) => Some(tid as u64),
            _ => None,
        }
    }

    fn current_tid(&self, jni: Jni) -> Option<u64> {
        self.tid(jni, self.tool.current_thread(jni)?)
    }

    pub fn current_name(&self, jni: Jni) -> Option<String> {
        self.tool.thread_name(jni, self.tool.current_thread(jni)?)
    }

    /// Runs Java code on the current thread without tracing it.
    pub fn muted<T>(&self, jni: Jni, body: impl FnOnce() -> T) -> T {
        muted(self.current_tid(jni), body)
    }

    /// The index of the slot of the current thread, which has this id.
    pub fn claim(&self, tid: u64) -> Option<usize> {
        let _hidden = self.enter_agent();
        live::claim(&self.engine, tid).inspect(|&slot| self.claimed(tid, slot))
    }

    pub(crate) fn with_current<T>(
        &self,
        jni: Jni,
        body: impl FnOnce(&mut Thread) -> T,
    ) -> Option<T> {
        let handle = Handle::new(self.engine.number(), 0, self.claim(self.current_tid(jni)?)?);
        // SAFETY: the slot was claimed with the current thread's id.
        unsafe { live::with_thread(handle, |_, thread| body(thread)) }
    }

    /// Frees the state of the current thread, which is ending.
    pub fn release_current(&self, jni: Jni) {
        if let Some(tid) = self.current_tid(jni) {
            // SAFETY: it is the current thread's.
            unsafe { live::release(&self.engine, tid, &|| self.tool.current_cpu_time()) };
        }
    }
}
