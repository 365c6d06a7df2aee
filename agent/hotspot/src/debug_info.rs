//! Has the compilers note which method and line each instruction is for, and not only each
//! safepoint. The code that they make is the same.
//!
//! JVMTI's `CompiledMethodLoad` event has that effect too, but posting it has crashed JVMs.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::memory::Memory;
use crate::structs;

/// How many hold the flag, and what it was before.
static HOLDERS: Mutex<(usize, u8)> = Mutex::new((0, 0));

/// `-XX:+DebugNonSafepoints`, for as long as one of these lives.
pub(crate) struct DebugInfo(&'static AtomicU8);

impl DebugInfo {
    /// `None` if this JVM has no such flag.
    pub(crate) fn request(memory: &Memory) -> Option<Self> {
        let field = |name| structs::field(&["JVMFlag", "Flag"], name);
        let size = structs::size("JVMFlag").or_else(|| structs::size("Flag"))?;
        let (first, name) = (memory.field(0, field("flags")?)?, field("_name")?);
        let is_it = |&flag: &u64| {
            memory.field(flag, name).and_then(|it| memory.array(it))
                == Some(*b"DebugNonSafepoints\0")
        };
        let flag =
            (0..memory.field(0, field("numFlags")?)?).map(|at| first + at * size).find(is_it)?;
        let address = memory.field(flag, field("_addr")?)?;
        memory.array(address).filter(|value| matches!(value, [0 | 1]))?;
        // SAFETY: it is a global `bool` of the JVM, which each compilation reads once as it begins.
        let flag = unsafe { AtomicU8::from_ptr(address as *mut u8) };
        let (holders, before) = &mut *HOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
        if *holders == 0 {
            *before = flag.swap(1, Relaxed);
        }
        *holders += 1;
        Some(DebugInfo(flag))
    }
}

impl Drop for DebugInfo {
    fn drop(&mut self) {
        let (holders, before) = &mut *HOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
        *holders -= 1;
        if *holders == 0 {
            self.0.store(*before, Relaxed);
        }
    }
}
