//! Stack samples, within a bound on memory.

use crate::methods::Number;

/// Enough to tell a share of 1% from none.
const MOST_SAMPLES: usize = 4_000;
pub const MOST_FRAMES: usize = 512;
const MOST_FRAMES_IN_ALL: usize = 500_000;

#[derive(Clone)]
pub struct Sample {
    /// Outermost first.
    pub frames: Box<[Number]>,
    /// As `Thread.State` spells it.
    pub state: &'static str,
    /// That of the innermost frame of the application's own.
    pub line: Option<i32>,
    /// The nanoseconds of threads' time that it stands for.
    pub weight: f64,
}

#[derive(Default)]
pub struct Profile {
    pub samples: Vec<Sample>,
    frames: usize,
    /// How often it was thinned out.
    halvings: i32,
    /// How many were offered.
    pub taken: u64,
}

impl Profile {
    pub fn add(&mut self, mut sample: Sample) {
        self.taken += 1;
        if !self.taken.is_multiple_of(1 << self.halvings) {
            return;
        }
        sample.weight *= 2f64.powi(self.halvings);
        self.frames += sample.frames.len();
        self.samples.push(sample);
        if self.samples.len() > MOST_SAMPLES || self.frames > MOST_FRAMES_IN_ALL {
            self.samples.retain(|_| fastrand::bool());
            self.samples.iter_mut().for_each(|it| it.weight *= 2.0);
            self.frames = self.samples.iter().map(|it| it.frames.len()).sum();
            self.halvings += 1;
        }
    }

    /// Each sample with its frames from the outermost root on. Work that was handed off has none, and
    /// keeps all.
    pub fn under(&self, is_root: impl Fn(Number) -> bool) -> Vec<(&Sample, &[Number])> {
        let start = |sample: &Sample| sample.frames.iter().position(|&it| is_root(it));
        self.samples.iter().map(|it| (it, &it.frames[start(it).unwrap_or(0)..])).collect()
    }
}
