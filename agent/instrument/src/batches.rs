//! Shares out the classes to weave at the start of a trace.
//!
//! Five sixths of a retransformation happen before its pause, on the thread that asked for it. So a
//! second thread nearly halves the wait. Verifying may run a loader's code, and two threads in
//! different loaders could take their locks in opposite orders; so they only ever share one loader.
//! JDK 8, whose redefinition gets the fewest fixes, is spared the second thread.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use jscript_bus::control::Note;
use jscript_bus::lock;
use jscript_inspect::spawn;
use jscript_jvm::{Jni, Ref, Weak, is_jdk_8};

use crate::Instrument;
use crate::retransform::{Refused, apply};

const SMALLEST: usize = 400;
const LARGEST: usize = 1_000;
/// A loader with fewer classes to weave is not worth a thread.
const MANY: usize = 2 * SMALLEST;

/// How many classes to change in one pause. Each pause also visits every loaded class, which takes
/// about as long as changing a sixth of them, so smaller batches would hardly shorten it.
pub fn size(loaded_classes: usize) -> usize {
    (loaded_classes / 6).clamp(SMALLEST, LARGEST)
}

/// Stops early once `is_wanted` turns false.
pub fn weave_all(
    instrument: &Instrument,
    jni: Jni,
    classes: &[Ref],
    (batch, refused): (usize, Refused),
    is_wanted: &dyn Fn() -> bool,
) {
    let total = classes.len();
    let goes_on =
        |done| is_wanted().then(|| instrument.note(Note::Progress { done, total })).is_some();
    let has_second_core =
        || std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
    let (mut done, mut few) = (0, Vec::new());
    let share_loader =
        |&one: &Ref, &next: &Ref| match [one, next].map(|it| instrument.tool.loader(jni, it)) {
            [Some(one), Some(next)] => jni.is_same(one, next),
            [one, next] => one.is_none() && next.is_none(),
        };
    // The JVM mostly lists a loader's classes together, so this only cuts where the loader changes.
    for of_loader in classes.chunk_by(share_loader) {
        if of_loader.len() < MANY || is_jdk_8() || !has_second_core() {
            few.extend(of_loader);
            continue;
        }
        let left = of_loader.iter().filter_map(|&class| jni.weak(class)).collect();
        // An even number of equal batches, so that both threads end together.
        let batch = of_loader.len().div_ceil(of_loader.len().div_ceil(batch).next_multiple_of(2));
        let queue = Queue { batch, refused, left: Mutex::new(left), done: AtomicUsize::new(0) };
        weave_in_two_threads(instrument, jni, queue, &|more| goes_on(done + more));
        done += of_loader.len();
    }
    for (done, batch) in (done..).step_by(batch).zip(few.chunks(batch)) {
        if goes_on(done) {
            apply(instrument, batch, refused);
        }
    }
}

struct Queue {
    batch: usize,
    refused: Refused,
    left: Mutex<Vec<Weak>>,
    done: AtomicUsize,
}

impl Queue {
    /// False if nothing was left.
    fn weave_some(&self, instrument: &Instrument, jni: Jni) -> bool {
        let batch = {
            let mut left = lock(&self.left);
            let len = self.batch.min(left.len());
            left.drain(..len).collect::<Vec<_>>()
        };
        jni.frame(|jni| {
            let classes: Vec<_> = batch.iter().filter_map(|class| jni.upgrade(class)).collect();
            apply(instrument, &classes, self.refused);
        });
        self.done.fetch_add(batch.len(), Relaxed);
        !batch.is_empty()
    }
}

fn weave_in_two_threads(
    instrument: &Instrument,
    jni: Jni,
    queue: Queue,
    goes_on: &dyn Fn(usize) -> bool,
) {
    let queue = Arc::new(queue);
    let (shared, this) = (queue.clone(), instrument.this.clone());
    // If it cannot start, this thread does it all.
    let second = spawn(c"jscript-weaver", move |jni| {
        let Some(instrument) = this.upgrade() else { return };
        while shared.weave_some(&instrument, jni) {}
    });
    while goes_on(queue.done.load(Relaxed)) && queue.weave_some(instrument, jni) {}
    lock(&queue.left).clear();
    let _ = second.map(|thread| thread.join());
}
