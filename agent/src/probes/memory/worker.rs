//! The thread that fires `gc` and `free`, since nothing can be done during a collection itself.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Mutex, OnceLock};

use super::gc;
use crate::jvm::{Jni, Vm};
use crate::lock;
use crate::trace::{Trace, seats};

#[derive(Default)]
pub struct Worker {
    /// The thread ends when this is dropped.
    alarm: OnceLock<SyncSender<()>>,
    /// Held while events fire, which keeps them in order.
    is_finished: Mutex<bool>,
}

impl Worker {
    /// Never blocks.
    pub fn wake(&self) {
        self.alarm.get().map(|alarm| alarm.try_send(()));
    }
}

pub fn start(trace: &Trace) -> Result<(), String> {
    let (alarm, wakes) = sync_channel(1);
    let number = trace.seat.number;
    trace.probes.memory.worker.alarm.get_or_init(|| alarm);
    let work = move |jni: Jni| {
        for trace in wakes.iter().map_while(|()| seats::find(number)) {
            let is_finished = lock(&trace.probes.memory.worker.is_finished);
            if !*is_finished && trace.seat.is_armed() {
                catch_up(&trace, jni);
            }
        }
    };
    let started = Vm::spawn(c"jscript-memory", work);
    started.map(drop).map_err(|error| format!("the JVM cannot start another thread: {error}"))
}

/// Fires what is left, on the calling thread.
pub fn finish(trace: &Trace, jni: Jni) {
    let mut is_finished = lock(&trace.probes.memory.worker.is_finished);
    *is_finished = true;
    catch_up(trace, jni);
}

fn catch_up(trace: &Trace, jni: Jni) {
    gc::fire(trace, jni);
    trace.probes.memory.tracker.sweep(trace, jni);
}
