//! A thread of the agent that works for one trace, at times of its own choosing or when woken.

use std::ffi::CStr;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, Thread};
use std::time::Instant;

use crate::jvm::{Jni, ThreadBean, Vm};
use crate::lock;
use crate::trace::{Trace, seats};

/// Dropping it stops its threads.
#[derive(Default)]
pub struct Worker(Arc<Control>);

#[derive(Default)]
struct Control {
    /// Held during a turn, so that whoever sets it knows that no more events will come.
    is_stopped: Mutex<bool>,
    /// Never locked for long, nor across a call into the JVM.
    threads: Mutex<Vec<Thread>>,
}

/// A worker's view of its trace. It keeps the trace alive only during a turn.
pub struct Turns {
    control: Arc<Control>,
    trace: u32,
}

impl Worker {
    /// The thread's name must start with `jscript`, which keeps it out of samples. Returns once the
    /// thread has its bean, if it wants one: finding that loads classes, which takes a while.
    pub fn spawn(
        &self,
        trace: &Trace,
        name: &'static CStr,
        wants_bean: bool,
        body: impl FnOnce(Jni, Option<ThreadBean>, Turns) + Send + 'static,
    ) -> Result<(), String> {
        let turns = Turns { control: self.0.clone(), trace: trace.seat.number };
        let (report, readiness) = mpsc::channel();
        let spawned = Vm::spawn(name, move |jni| {
            let bean = wants_bean.then(|| ThreadBean::find(jni)).flatten();
            let _ = report.send(bean.is_some());
            body(jni, bean, turns);
        });
        let spawned =
            spawned.map_err(|error| format!("cannot start a thread in the JVM: {error}"))?;
        lock(&self.0.threads).push(spawned.thread().clone());
        let has_bean = readiness.recv().map_err(|_| "the JVM refused the agent another thread")?;
        if wants_bean && !has_bean {
            trace.faults.warn_once(trace, "management", || {
                "this JVM lacks the module java.management, so it cannot tell who holds a monitor, \
                 what a sampled thread waits for, or whether it is deadlocked"
                    .into()
            });
        }
        Ok(())
    }

    /// It may be called during a collection.
    pub fn wake(&self) {
        lock(&self.0.threads).iter().for_each(Thread::unpark);
    }

    /// Waits for a turn that has begun.
    pub fn stop(&self) {
        *lock(&self.0.is_stopped) = true;
        self.wake();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Turns {
    /// Waits until then, and runs `body`. `None` once the trace has ended.
    pub fn at<T>(&self, jni: Jni, time: Instant, body: impl FnOnce(&Trace, Jni) -> T) -> Option<T> {
        while let Some(wait) = time.checked_duration_since(Instant::now())
            && !*lock(&self.control.is_stopped)
        {
            thread::park_timeout(wait);
        }
        self.take(jni, body)
    }

    /// The same once the worker is woken, and now and then for no reason.
    pub fn when_woken<T>(&self, jni: Jni, body: impl FnOnce(&Trace, Jni) -> T) -> Option<T> {
        if !*lock(&self.control.is_stopped) {
            thread::park();
        }
        self.take(jni, body)
    }

    fn take<T>(&self, jni: Jni, body: impl FnOnce(&Trace, Jni) -> T) -> Option<T> {
        let is_stopped = lock(&self.control.is_stopped);
        let trace = seats::find(self.trace).filter(|_| !*is_stopped)?;
        let outcome = jni.frame(|jni| body(&trace, jni));
        drop(is_stopped);
        Some(outcome)
    }
}
