//! The interval of `alloc-sample(0)`, which follows the rate of allocation.

use std::time::Instant;

const FINEST: i32 = 1 << 10;
const MOST_DOUBLINGS: f64 = 16.0;
const SAMPLES_PER_SECOND: f64 = 500.0;
const SAMPLES_PER_DOUBLING: f64 = 128.0;

/// A leaky bucket of samples: the fuller it is, the longer the interval.
pub struct Pace {
    samples: f64,
    at: Instant,
}

impl Pace {
    pub fn new(now: Instant) -> Self {
        Pace { samples: 0.0, at: now }
    }

    pub fn interval(&self) -> i32 {
        FINEST << (self.samples / SAMPLES_PER_DOUBLING) as u32
    }

    pub fn count_sample(&mut self, now: Instant) {
        let drained = now.saturating_duration_since(self.at).as_secs_f64() * SAMPLES_PER_SECOND;
        let left = (self.samples - drained).max(0.0);
        *self = Pace { samples: (left + 1.0).min(MOST_DOUBLINGS * SAMPLES_PER_DOUBLING), at: now };
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn samples_come_at_one_pace_whatever_the_rate() {
        let start = Instant::now();
        let (mut pace, mut seconds) = (Pace::new(start), 0.0);
        // Bytes in a second, and the samples that ten seconds of them should give.
        for (rate, expected) in [(2e9, 5000..7000), (5e6, 3500..5500), (1e5, 900..1000)] {
            let (end, mut samples) = (seconds + 10.0, 0);
            while seconds < end {
                seconds += f64::from(pace.interval()) / rate;
                pace.count_sample(start + Duration::from_secs_f64(seconds));
                samples += 1;
            }
            assert!(expected.contains(&samples), "{samples} at {rate}");
        }
    }
}
