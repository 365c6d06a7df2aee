//! Time. Durations come from the processor's cycle counter where the kernel trusts it, which is
//! less than half the cost of asking the kernel's clock.

mod counter;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use jscript_bus::control::Settings;
use rustix::time::{ClockId, clock_gettime};

pub use counter::{cycles, finish_earlier_work};

const ONE: u64 = 1 << 32;

pub struct Clock {
    pub uses_cycles: bool,
    /// In nanoseconds, if a test sets the time by hand.
    by_hand: Option<AtomicU64>,
    /// In units of 2^-32.
    nanos_per_tick: u64,
    ticks_per_nano: u64,
    /// `nanos_per_tick` in units of 2^-56.
    span_scale: i64,
    /// The ticks that reading the clock takes.
    pub reading: u64,
    /// Whether the fast path is reached without JNI, which changes what it costs.
    pub has_leaf_calls: bool,
    /// The monotonic clock when tracing began.
    origin: AtomicU64,
    origin_ticks: AtomicU64,
}

impl Clock {
    pub fn new(settings: &Settings, has_leaf_calls: bool) -> Self {
        let uses_cycles = settings.cycle_counter;
        // For each trace, since a JVM may have moved to another machine.
        let rate = if uses_cycles { measure_cycle_rate() } else { ONE };
        let origin = AtomicU64::new(monotonic_time());
        let has_leaf_calls = has_leaf_calls && uses_cycles;
        let mut clock = Clock { uses_cycles, has_leaf_calls, origin, ..Clock::with_rate(rate) };
        clock.reading = clock.measure_reading();
        clock
    }

    /// One that moves only by [`Self::advance`].
    pub fn fake() -> Self {
        Clock { by_hand: Some(AtomicU64::new(0)), ..Clock::with_rate(ONE) }
    }

    /// As [`Self::fake`], with timestamps that count from this time.
    pub fn fake_from(origin: u64) -> Self {
        let clock = Clock { origin: AtomicU64::new(origin), ..Clock::fake() };
        clock.set(origin);
        clock
    }

    fn with_rate(nanos_per_tick: u64) -> Self {
        Clock {
            uses_cycles: false,
            by_hand: None,
            nanos_per_tick,
            ticks_per_nano: ((1 << 64) / u128::from(nanos_per_tick)) as u64,
            span_scale: (nanos_per_tick << 24) as i64,
            reading: 0,
            has_leaf_calls: false,
            origin: AtomicU64::new(0),
            origin_ticks: AtomicU64::new(0),
        }
    }

    pub fn is_fake(&self) -> bool {
        self.by_hand.is_some()
    }

    pub fn advance(&self, nanos: u64) {
        self.by_hand.iter().for_each(|time| _ = time.fetch_add(nanos, Relaxed));
    }

    #[inline]
    pub fn set(&self, nanos: u64) {
        self.by_hand.iter().for_each(|time| time.store(nanos, Relaxed));
    }

    fn nanos(&self) -> u64 {
        self.by_hand.as_ref().map_or_else(monotonic_time, |time| time.load(Relaxed))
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
        if self.uses_cycles { cycles() } else { self.nanos() }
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
        self.nanos().wrapping_sub(self.origin.load(Relaxed))
    }

    pub fn begin(&self, began: SystemTime) {
        let elapsed = began.elapsed().unwrap_or_default().as_nanos() as u64;
        self.origin.store(self.nanos().wrapping_sub(elapsed), Relaxed);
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

/// Against the raw clock, since NTP may run the other one up to a tenth off for a while.
fn measure_cycle_rate() -> u64 {
    // Of several readings, the quickest was the least disturbed.
    let both_clocks = || {
        let readings = (0..16).map(|_| (cycles(), read(ClockId::MonotonicRaw), cycles()));
        let (before, nanos, after) =
            readings.min_by_key(|(a, _, b)| b.wrapping_sub(*a)).unwrap_or_default();
        (before.midpoint(after), nanos)
    };
    let start = both_clocks();
    std::thread::sleep(Duration::from_millis(1));
    let end = both_clocks();
    let (cycles, nanos) = (end.0.saturating_sub(start.0).max(1), end.1 - start.1);
    (((u128::from(nanos) << 32) / u128::from(cycles)) as u64).max(1)
}

/// The target's recent CPU use. The session's thread keeps it fresh, so reading it costs nothing.
#[derive(Default)]
pub struct ProcessCpu {
    wall: AtomicU64,
    cpu: AtomicU64,
    percent: AtomicU64,
}

impl ProcessCpu {
    const WINDOW_NANOS: u64 = 200_000_000;

    pub fn refresh(&self) {
        let now = monotonic_time();
        let before = self.wall.load(Relaxed);
        if before == 0 || now - before >= Self::WINDOW_NANOS {
            let cpu = process_cpu_time();
            let used = cpu - self.cpu.swap(cpu, Relaxed);
            self.wall.store(now, Relaxed);
            if before != 0 {
                self.percent
                    .store((100.0 * used as f64 / (now - before) as f64).to_bits(), Relaxed);
            }
        }
    }

    pub fn percent(&self) -> f64 {
        f64::from_bits(self.percent.load(Relaxed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cycles_keep_time_with_the_raw_clock() {
        let clock = Clock::with_rate(measure_cycle_rate());
        let bracket = || (read(ClockId::MonotonicRaw), cycles(), read(ClockId::MonotonicRaw));
        let start = bracket();
        std::thread::sleep(Duration::from_millis(50));
        let end = bracket();
        let (least, most) = (end.0 - start.2, end.2 - start.0);
        let ticks = end.1 - start.1;
        for nanos in [clock.to_nanos(ticks), clock.span_to_nanos(ticks as i64) as u64] {
            assert!((least - least / 500..most + most / 500).contains(&nanos), "{nanos} {least}");
        }
    }
}
