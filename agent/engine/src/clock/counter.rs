//! The processor's own counter: the time-stamp counter on x86-64, and the generic timer on aarch64.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn cycles() -> u64 {
    // SAFETY: every x86-64 processor has the instruction.
    unsafe { std::arch::x86_64::_rdtsc() }
}

/// The timer may tick as seldom as every 50 ns. Probes' costs are averaged in whole ticks, and a
/// token gives up its lowest bit, so the count is scaled to between one and two for a nanosecond.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
pub fn cycles() -> u64 {
    let (count, hertz): (u64, u64);
    // SAFETY: Linux lets every process read both registers.
    unsafe {
        std::arch::asm!(
            "mrs {}, cntvct_el0", "mrs {}, cntfrq_el0", out(reg) count, out(reg) hertz,
            options(nomem, nostack, preserves_flags)
        );
    }
    count << (hertz as u32).leading_zeros().saturating_sub(1)
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use super::monotonic_time as cycles;

/// Waits until the processor has finished all earlier instructions. The kernel's clock does so
/// by itself.
#[cold]
#[inline(always)]
pub fn finish_earlier_work() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    unsafe {
        std::arch::x86_64::_mm_lfence()
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: every aarch64 processor has the instruction.
    unsafe {
        std::arch::asm!("isb", options(nostack, preserves_flags))
    }
}
