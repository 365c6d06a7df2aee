//! The library that runs inside the traced JVM.
//!
//! A host connects ([`session`]) and sends a plan, which becomes a [`trace::Trace`]. Its
//! [`classes`] are woven to call the helper class, whose native methods lead to the [`probes`].
//! Those run the plan's rules at the [`site`], reading the target's [`values`]. Only [`jvm`] speaks
//! JNI and JVMTI.

mod classes;
mod jvm;
mod probes;
mod session;
mod site;
mod trace;
mod values;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex even if a probe panicked while holding it: the target must carry on.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
