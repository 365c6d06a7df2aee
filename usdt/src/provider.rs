//! The `jscript` USDT provider. Each probe has one site, so a tracer lists it once, and a
//! semaphore, which the kernel raises while a tracer is attached.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

/// Each is the index of its semaphore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usdt {
    MethodEntry = 0,
    MethodReturn = 1,
    Alloc = 2,
    Gc = 3,
}

#[repr(C, align(8))]
struct Semaphores([AtomicU16; 4]);

/// Tracers look for semaphores in this section.
#[unsafe(link_section = ".probes")]
static SEMAPHORES: Semaphores = Semaphores([const { AtomicU16::new(0) }; 4]);

impl Usdt {
    /// Whether a tracer is attached to the probe.
    #[inline(always)]
    pub fn is_watched(self) -> bool {
        SEMAPHORES.0[self as usize].load(Relaxed) != 0
    }
}

/// The address of 32 bits that are 0 unless `method_entry` or `method_return` is watched.
pub fn method_semaphores() -> usize {
    SEMAPHORES.0.as_ptr() as usize
}

/// As `probe::probe_lazy!`, which keeps its semaphore where woven code could not test it.
macro_rules! fire {
    ($name:ident, $semaphore:literal, $($argument:expr),*) => {
        probe::sdt!([sym $semaphore SEMAPHORES], jscript, $name, $($argument,)*);
    };
}

#[inline(never)]
pub fn method_entry([class, method, signature]: [&CStr; 3], tid: u64) {
    fire!(method_entry, "{}+0", class.as_ptr(), method.as_ptr(), signature.as_ptr(), tid);
}

#[inline(never)]
pub fn method_return([class, method, signature, thrown]: [&CStr; 4], tid: u64, duration: i64) {
    let (class, method, signature) = (class.as_ptr(), method.as_ptr(), signature.as_ptr());
    fire!(method_return, "{}+2", class, method, signature, tid, duration, thrown.as_ptr());
}

#[inline(never)]
pub fn alloc([class, site]: [&CStr; 2], size: i64, tid: u64) {
    fire!(alloc, "{}+4", class.as_ptr(), size, site.as_ptr(), tid);
}

#[inline(never)]
pub fn gc(duration: i64) {
    fire!(gc, "{}+6", duration);
}
