//! What has gone wrong in probes, so that the host is told of each thing once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jscript_bus::lock;
use jscript_plan::Place;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Faults {
    places: Mutex<FxHashSet<Place>>,
    topics: Mutex<FxHashSet<Box<str>>>,
    /// One more than the host's progress when a lossless wait gave up.
    stalled_at: AtomicU64,
}

impl Faults {
    pub fn is_first_at(&self, place: Place) -> bool {
        lock(&self.places).insert(place)
    }

    pub fn is_first_on(&self, topic: &str) -> bool {
        let mut topics = lock(&self.topics);
        !topics.contains(topic) && topics.insert(topic.into())
    }

    pub fn stall_at(&self, progress: u64) {
        self.stalled_at.store(progress + 1, Relaxed);
    }

    pub fn is_stalled_at(&self, progress: u64) -> bool {
        self.stalled_at.load(Relaxed) == progress + 1
    }
}
