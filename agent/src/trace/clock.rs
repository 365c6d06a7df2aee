//! Time. Durations come from the processor's cycle counter where the kernel trusts it, which is
//! less than half the cost of asking the kernel's clock.
#![allow(unsafe_code)]

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use jscript_bus::control::Settings;
use rustix::time::{ClockId, clock_gettime};

const ONE: u64 = 1 << 32;

pub struct Clock {
    pub uses_cycles: bool,
    /// In units of 2^-32.
    nanos_per_tick: u64,
    ticks_per_nano: u64,
    /// `nanos_per_tick` in units of 2^-56.
    span_scale: i64,
    /// The ticks that reading the clock takes.
    pub reading: u64,
    /// The monotonic clock when tracing began.
    origin: AtomicU64,
    origin_ticks: AtomicU64,
}

impl Clock {
    pub fn new(settings: &Settings) -> Self {
        static CYCLE_RATE: OnceLock<u64> = OnceLock::new();
        let origin = AtomicU64::new(monotonic_time());
        let uses_cycles = settings.cycle_counter && cfg!(target_arch = "x86_64");
        let nanos_per_tick =
            if uses_cycles { *CYCLE_RATE.get_or_init(measure_cycle_rate) } else { ONE };
        let mut clock = Clock {
            uses_cycles,
            nanos_per_tick,
            ticks_per_nano: ((1 << 64) / u128::from(nanos_per_tick)) as u64,
            span_scale: (nanos_per_tick << 24) as i64,
            reading: 0,
            origin,
            origin_ticks: AtomicU64::new(0),
        };
        clock.reading = clock.measure_reading();
        clock
    }

    fn measure_reading(&self) -> u64 {
        const READINGS: u64 = 64;
        let stretch = |_| {
            let start = self.ticks();
            (0..READINGS).fold(start, |_, _| self.ticks()).saturating_sub(start)
        };
        (0..8).map(stretch).min().unwrap_or(0) / READINGS
    }

    /// Less the time that this reading itself takes.
    #[inline(always)]
    pub fn ticks_since(&self, start: u64) -> u64 {
        self.ticks().saturating_sub(start).saturating_sub(self.reading)
    }

    #[inline(always)]
    pub fn ticks(&self) -> u64 {
        if self.uses_cycles { cycles() } else { read(ClockId::Monotonic) }
    }

    #[inline(always)]
    pub fn to_nanos(&self, ticks: u64) -> u64 {
        ((u128::from(ticks) * u128::from(self.nanos_per_tick)) >> 32) as u64
    }

    /// As [`Self::to_nanos`], for a difference of under 2^55 ticks. A probe waits for the result,
    /// and the high word of a product needs no further shift.
    #[inline(always)]
    pub fn span_to_nanos(&self, ticks: i64) -> i64 {
        ((i128::from(ticks << 8) * i128::from(self.span_scale)) >> 64) as i64
    }

    pub fn to_ticks(&self, nanos: u64) -> u64 {
        ((u128::from(nanos) * u128::from(self.ticks_per_nano)) >> 32) as u64
    }

    /// Nanoseconds since tracing began.
    pub fn timestamp(&self) -> u64 {
        monotonic_time().wrapping_sub(self.origin.load(Relaxed))
    }

    pub fn begin(&self, began: SystemTime) {
        let elapsed = began.elapsed().unwrap_or_default().as_nanos() as u64;
        self.origin.store(monotonic_time().wrapping_sub(elapsed), Relaxed);
        self.origin_ticks.store(self.ticks().saturating_sub(self.to_ticks(elapsed)), Relaxed);
    }

    /// The reading when tracing began.
    pub fn beginning(&self) -> u64 {
        self.origin_ticks.load(Relaxed)
    }

    /// The ticks from when tracing began to this reading.
    pub fn since_beginning(&self, ticks: u64) -> u64 {
        ticks.saturating_sub(self.origin_ticks.load(Relaxed))
    }
}

pub fn monotonic_time() -> u64 {
    read(ClockId::Monotonic)
}

pub fn process_cpu_time() -> u64 {
    read(ClockId::ProcessCPUTime)
}

fn read(clock: ClockId) -> u64 {
    let now = clock_gettime(clock);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn cycles() -> u64 {
    // SAFETY: every x86-64 processor has the instruction.
    unsafe { std::arch::x86_64::_rdtsc() }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn cycles() -> u64 {
    read(ClockId::Monotonic)
}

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
}

fn measure_cycle_rate() -> u64 {
    // Of several readings, the quickest was the least disturbed.
    let both_clocks = || {
        let readings = (0..16).map(|_| (cycles(), read(ClockId::Monotonic), cycles()));
        let (before, nanos, after) =
            readings.min_by_key(|(a, _, b)| b.wrapping_sub(*a)).unwrap_or_default();
        (before.midpoint(after), nanos)
    };
    let start = both_clocks();
    std::thread::sleep(Duration::from_millis(3));
    let end = both_clocks();
    let (cycles, nanos) = (end.0.saturating_sub(start.0).max(1), end.1 - start.1);
    (((u128::from(nanos) << 32) / u128::from(cycles)) as u64).max(1)
}
