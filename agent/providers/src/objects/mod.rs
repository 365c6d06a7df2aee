//! `alloc`, `free`, `survivor` and `object`.
//!
//! `alloc` is woven, and also starts the [`tracker`] following an object for `free` and `survivor`.
//! At the end one walk of the [`heap`] serves `survivor` and `object`.

mod alloc;
mod heap;
mod tracker;

use std::sync::Arc;

use jscript_bus::control::Note;
use jscript_engine::{Origin, Thread};
use jscript_inspect::Inspector;
use jscript_jvm::{Event, Jni, Ref};
use jscript_plan::Probe;

use crate::provider::{Made, Provider, made};
use crate::worker::Worker;
use tracker::Tracker;

struct Objects {
    tracker: Tracker,
    worker: Worker,
}

pub fn new(inspector: &Inspector, _: Jni) -> Made {
    if !inspector.plan.needs.has(Probe::is_about_objects) {
        return Ok(None);
    }
    heap::check(inspector)?;
    made(Objects { tracker: Tracker::new(&inspector.plan), worker: Worker::default() })
}

impl Provider for Objects {
    fn start(self: Arc<Self>, inspector: &Arc<Inspector>, _: Jni) -> Result<(), String> {
        if inspector.plan.needs.walks_heap {
            let notice = "when the trace ends, a walk of the heap will pause the JVM: \
                          for seconds, if it holds millions of objects";
            inspector.note(Note::Remark(notice.into()));
        }
        if !inspector.plan.needs.follows_objects {
            return Ok(());
        }
        let objects = self.clone();
        self.worker.spawn_after_pauses(inspector, c"jscript-objects", move |inspector, jni| {
            objects.tracker.sweep(inspector, jni)
        })
    }

    fn pause(&self, inspector: &Inspector, event: Event) {
        if event == Event::CollectionFinish && inspector.is_armed() {
            self.tracker.pause_ends(inspector.clock.timestamp());
            self.worker.wake();
        }
    }

    fn allocated<'a>(
        &self,
        inspector: &'a Inspector,
        jni: Jni<'a>,
        thread: &mut Thread,
        origin: Origin<'a>,
        object: Ref<'a>,
    ) {
        alloc::made(inspector, jni, origin, object, &mut |jni, birth| {
            inspector.fire(jni, thread, &birth.product.alloc, birth);
            birth.count_the_rest(inspector, origin.counter);
            if !birth.product.free.is_empty() || !birth.product.survivor.is_empty() {
                self.tracker.follow(inspector, jni, thread, birth);
            }
        });
    }

    fn stop(&self, _: &Inspector, _: Jni) {
        self.tracker.stop();
        self.worker.stop();
    }

    fn flush(&self, inspector: &Inspector, jni: Jni) {
        self.tracker.sweep(inspector, jni);
        self.tracker.report_sampling(inspector);
        heap::fire(inspector, jni, &self.tracker.take(), &self.tracker.remembered);
    }
}
