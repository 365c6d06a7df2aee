//! Tells where a running thread really is, which JVMTI can only do at a safepoint.
//!
//! A signal handler copies the thread's registers and stack into a [`Snapshots`] buffer. Later, on
//! another thread, an [`Unwinder`] finds the Java frames in the copy. Neither calls into the JVM, and
//! both read it only through [`Memory`], so a stale or wrong address is an error and never a crash.

mod buffer;
mod code;
mod debug_info;
mod layout;
mod memory;
mod methods;
mod registers;
mod signals;
mod snapshot;
mod structs;
mod timers;
mod unwind;

pub use memory::Memory;
pub use methods::{Frame, Method};
pub use signals::{Annotate, Snapshots};
pub use snapshot::{NativeThread, Snapshot};
pub use structs::field_offset;
pub use timers::{CpuTimer, cpu_time};
pub use unwind::{Place, Unwinder, Unwound};
