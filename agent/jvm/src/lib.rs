//! The one doorway to JNI and JVMTI. The layers above hear from the JVM through a [`Listener`].
//!
//! Nothing here loads or initialises a class or runs Java code, except for [`calls`] and [`perf`]. Callers keep
//! one rule that types do not: a field, an array or a string is read only from an object that is
//! known to be of that kind.
#![allow(unsafe_code)]

pub mod asking;
pub mod calls;
mod events;
mod heap;
mod jni;
mod management;
mod method_ids;
mod os_threads;
pub mod perf;
mod reachable;
mod reflect;
mod subtypes;
mod thread_starts;
mod threads;
mod tool;
mod vm;
mod weak;

pub use self::jni::{Field, Jni, Ref, char_value};
pub use events::{ClassBytes, Listener, Report};
pub use heap::{HeapVisitor, Reference, Referrer, Verdict};
pub use management::{Awaited, ThreadBean};
pub use method_ids::look_ups_can_race;
pub use os_threads::{ThreadFinder, current_os_thread};
pub use reachable::{Reached, TargetVisitor};
pub use reflect::{Frame, MethodId, kind_of};
pub use thread_starts::{Starting, unwatch_thread_starts, watch_thread_starts};
pub use threads::ThreadState;
pub use tool::{Capability, Error, Event, Tool};
pub use vm::{
    Vm, helper_class, is_jdk_8, is_known_build, is_known_jdk, jdk_version, trim_native_heap,
};
pub use weak::Weak;

/// No panic may cross into the JVM.
#[inline(always)]
pub fn shielded<T: Default>(body: impl FnOnce() -> T) -> T {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).unwrap_or_default()
}
