//! What JVMTI tells of threads other than the current one.

use std::ffi::c_char;
use std::ptr::{NonNull, null_mut};
use std::sync::OnceLock;

use jni::sys::jobject;
use jvmti_sys::{jvmtiEnv, jvmtiExtensionFunctionInfo, jvmtiStackInfo};

use super::tool::jvmti;
use super::{Frame, Jni, Ref, Tool};

/// JVMTI's bits for what a thread is doing.
#[derive(Clone, Copy, Default)]
pub struct ThreadState(u32);

impl ThreadState {
    /// As `java.lang.Thread.State` spells it; `None` before the thread's start and after its end.
    pub fn name(self) -> Option<&'static str> {
        const STATES: [(u32, &str); 4] = [
            (jvmti_sys::JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER, "BLOCKED"),
            (jvmti_sys::JVMTI_THREAD_STATE_WAITING_INDEFINITELY, "WAITING"),
            (jvmti_sys::JVMTI_THREAD_STATE_WAITING_WITH_TIMEOUT, "TIMED_WAITING"),
            (jvmti_sys::JVMTI_THREAD_STATE_ALIVE, "RUNNABLE"),
        ];
        if self.is_carrying() {
            return Some("RUNNABLE");
        }
        STATES.into_iter().find(|&(bit, _)| self.0 & bit != 0).map(|(_, name)| name)
    }

    /// JVMTI says of a virtual thread's carrier that it waits, but not for what.
    pub fn is_carrying(self) -> bool {
        let waits = self.0 & jvmti_sys::JVMTI_THREAD_STATE_WAITING_INDEFINITELY != 0;
        waits && !self.is_in_object_wait() && !self.may_need_owner()
    }

    /// Whether it is blocked, parked, asleep or in `Object.wait`.
    pub fn is_waiting(self) -> bool {
        self.name().is_some_and(|name| name != "RUNNABLE")
    }

    pub fn is_in_object_wait(self) -> bool {
        self.0 & jvmti_sys::JVMTI_THREAD_STATE_IN_OBJECT_WAIT != 0
    }

    /// Whether it is blocked or parked, and so may be waiting for another thread to let go.
    pub fn may_need_owner(self) -> bool {
        let bits = jvmti_sys::JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER
            | jvmti_sys::JVMTI_THREAD_STATE_PARKED;
        self.0 & bits != 0
    }
}

impl Tool {
    pub fn thread_state(&self, thread: Ref) -> ThreadState {
        // SAFETY: a state is a `jint`.
        ThreadState(unsafe { jvmti!(self, GetThreadState(thread) -> u32) }.unwrap_or(0))
    }

    pub fn thread_cpu_time(&self, thread: Ref) -> Option<u64> {
        // SAFETY: a time is a `jlong`.
        unsafe { jvmti!(self, GetThreadCpuTime(thread) -> u64) }.ok()
    }

    /// Each thread's state and its innermost frames, innermost first, all at one moment. Pauses the
    /// JVM. Empty if it fails.
    pub fn stacks(&self, threads: &[Ref], depth: usize) -> Vec<(ThreadState, Vec<Frame>)> {
        if threads.is_empty() {
            return Vec::new();
        }
        // HotSpot walks a lone thread without a pause.
        let _turn = (threads.len() == 1).then(|| self.turn_to_look_up_ids());
        let (len, list) = (threads.len() as i32, threads.as_ptr());
        // SAFETY: JVMTI returns a stack for each thread, with its frames, in one allocation.
        unsafe {
            let taken = jvmti!(self, GetThreadListStackTraces(len, list, depth as i32) -> *mut _);
            let Some(start) = taken.ok().and_then(NonNull::new) else { return Vec::new() };
            let copy = |stack: &jvmtiStackInfo| {
                let frame = |at| *stack.frame_buffer.cast::<Frame>().add(at);
                let frames = (0..stack.frame_count as usize).map(frame).collect();
                (ThreadState(stack.state as u32), frames)
            };
            let stacks = std::slice::from_raw_parts(start.as_ptr(), threads.len());
            let stacks = stacks.iter().map(copy).collect();
            let _ = jvmti!(self, Deallocate(start));
            stacks
        }
    }

    /// The innermost frames of any thread, innermost first.
    pub fn frames_of(&self, thread: Ref, depth: usize) -> Option<Vec<Frame>> {
        // SAFETY: it is a live reference.
        unsafe { self.frames(thread.raw(), depth) }
    }

    /// The same of the virtual thread that this thread carries.
    pub fn carried_frames(&self, jni: Jni, carrier: Ref, depth: usize) -> Option<Vec<Frame>> {
        self.frames_of(self.carried(jni, carrier)?, depth)
    }

    /// The virtual thread that this thread carries, if it still does.
    pub fn carried<'a>(&self, jni: Jni<'a>, carrier: Ref) -> Option<Ref<'a>> {
        type GetVirtualThread = unsafe extern "C" fn(*mut jvmtiEnv, ...) -> u32;
        static FUNCTION: OnceLock<Option<usize>> = OnceLock::new();
        let address = (*FUNCTION
            .get_or_init(|| self.extension("com.sun.hotspot.functions.GetVirtualThread")))?;
        let mut carried: jobject = null_mut();
        // SAFETY: HotSpot declares this function with a thread and a pointer to the result.
        unsafe {
            let function = std::mem::transmute::<usize, GetVirtualThread>(address);
            function(self.env, carrier.raw(), &raw mut carried);
        }
        jni.local(carried)
    }

    /// The address of one of the JVM's own additions to JVMTI.
    fn extension(&self, id: &str) -> Option<usize> {
        let mut found = None;
        // SAFETY: each part of a description is an allocation of its own, and is freed once.
        unsafe {
            for it in jvmti!(self, GetExtensionFunctions() -> [jvmtiExtensionFunctionInfo]).ok()? {
                self.take_string(it.short_description);
                let _ = jvmti!(self, Deallocate(it.errors));
                for parameter in self.take_array(it.params.cast::<Parameter>(), it.param_count) {
                    self.take_string(parameter.name);
                }
                if self.take_string(it.id) == id {
                    found = it.func.map(|function| function as usize);
                }
            }
        }
        found
    }
}

/// As `jvmtiParamInfo`, with integers for its enums.
#[derive(Clone, Copy)]
#[repr(C)]
struct Parameter {
    name: *mut c_char,
    kind: u32,
    base_type: u32,
    null_ok: u8,
}
