//! Shares out the classes to weave at the start of a trace.
//!
//! Five sixths of a retransformation happen before its pause, on the thread that asked for it. So a
//! second thread nearly halves the wait. Verifying may run a loader's code, and two threads in
//! different loaders could take their locks in opposite orders; so they only ever share one loader.
//! JDK 8, whose redefinition gets the fewest fixes, is spared the second thread.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use jscript_bus::control::Note;

use super::LoadedClass;
use super::retransform::{weave_batch, weave_if_alive};
use crate::jvm::{Jni, Vm, Weak};
use crate::lock;
use crate::session::is_jdk_8;
use crate::trace::{Trace, seats};

pub const SMALLEST: usize = 400;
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
    trace: &Trace,
    jni: Jni,
    classes: &[LoadedClass],
    batch: usize,
    is_wanted: &dyn Fn() -> bool,
) {
    let total = classes.len();
    let goes_on = |done| is_wanted().then(|| trace.note(Note::Progress { done, total })).is_some();
    let has_second_core =
        || std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
    let (mut done, mut few) = (0, Vec::new());
    for of_loader in by_loader(jni, classes) {
        if of_loader.len() < MANY || is_jdk_8() || !has_second_core() {
            few.extend(of_loader.iter().map(|loaded| loaded.class));
            continue;
        }
        let left = of_loader.iter().filter_map(|loaded| jni.weak(loaded.class)).collect();
        // An even number of equal batches, so that both threads end together.
        let batch = of_loader.len().div_ceil(of_loader.len().div_ceil(batch).next_multiple_of(2));
        let queue = Queue { batch, left: Mutex::new(left), done: AtomicUsize::new(0) };
        weave_in_two_threads(trace, jni, queue, &|more| goes_on(done + more));
        done += of_loader.len();
    }
    for (done, batch) in (done..).step_by(batch).zip(few.chunks(batch)) {
        if goes_on(done) {
            weave_batch(trace, batch);
        }
    }
}

/// The JVM mostly lists a loader's classes together, so this only cuts where the loader changes.
fn by_loader<'c, 'a>(
    jni: Jni<'a>,
    classes: &'c [LoadedClass<'a>],
) -> impl Iterator<Item = &'c [LoadedClass<'a>]> {
    classes.chunk_by(move |one, next| match (one.loader, next.loader) {
        (Some(one), Some(next)) => jni.is_same(one, next),
        (one, next) => one.is_none() && next.is_none(),
    })
}

struct Queue {
    batch: usize,
    left: Mutex<Vec<Weak>>,
    done: AtomicUsize,
}

impl Queue {
    /// False if nothing was left.
    fn weave_some(&self, trace: &Trace, jni: Jni) -> bool {
        let batch = {
            let mut left = lock(&self.left);
            let len = self.batch.min(left.len());
            left.drain(..len).collect::<Vec<_>>()
        };
        weave_if_alive(trace, jni, &batch);
        self.done.fetch_add(batch.len(), Relaxed);
        !batch.is_empty()
    }
}

fn weave_in_two_threads(trace: &Trace, jni: Jni, queue: Queue, goes_on: &dyn Fn(usize) -> bool) {
    let queue = Arc::new(queue);
    let (shared, number) = (queue.clone(), trace.seat.number);
    // If it cannot start, this thread does it all.
    let second = Vm::spawn(c"jscript-weaver", move |jni| {
        let Some(trace) = seats::find(number) else { return };
        while shared.weave_some(&trace, jni) {}
    });
    while goes_on(queue.done.load(Relaxed)) && queue.weave_some(trace, jni) {}
    lock(&queue.left).clear();
    let _ = second.map(|thread| thread.join());
}
