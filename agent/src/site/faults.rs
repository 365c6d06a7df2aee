//! Things that go wrong in probes, each told to the host once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jscript_bus::Tally;
use jscript_bus::control::Note;
use jscript_plan::Place;
use rustc_hash::FxHashSet;

use crate::lock;
use crate::trace::Trace;

#[derive(Default)]
pub struct Faults {
    places: Mutex<FxHashSet<Place>>,
    warnings: Mutex<FxHashSet<Box<str>>>,
    /// One more than the host's progress when a lossless wait gave up.
    stalled_at: AtomicU64,
}

impl Faults {
    pub fn error(&self, trace: &Trace, place: Place, message: String) {
        trace.bus.count(Tally::Errors, 1);
        if lock(&self.places).insert(place) {
            trace.note(Note::Error { place, message });
        }
    }

    /// Warns unless there was a warning on this topic. Topics come from the plan, so they are few.
    pub fn warn_once(&self, trace: &Trace, topic: &str, message: impl FnOnce() -> String) {
        let mut topics = lock(&self.warnings);
        if !topics.contains(topic) {
            topics.insert(topic.into());
            drop(topics);
            trace.note(Note::Warning(message()));
        }
    }

    pub fn stall_at(&self, progress: u64) {
        self.stalled_at.store(progress + 1, Relaxed);
    }

    pub fn is_stalled_at(&self, progress: u64) -> bool {
        self.stalled_at.load(Relaxed) == progress + 1
    }
}
