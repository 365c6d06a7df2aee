//! A thread of the agent that works for one trace, at times of its own choosing or when woken.

use std::ffi::CStr;
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use jscript_bus::lock;
use jscript_inspect::{Inspector, spawn};
use jscript_jvm::{Capability, Event, Jni, ThreadBean};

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
    inspector: Weak<Inspector>,
}

impl Worker {
    /// Returns once the thread has its bean, if it wants one: finding that loads classes, which takes
    /// a while.
    pub fn spawn(
        &self,
        inspector: &Arc<Inspector>,
        name: &'static CStr,
        wants_bean: bool,
        body: impl FnOnce(Jni, Option<ThreadBean>, Turns) + Send + 'static,
    ) -> Result<(), String> {
        let turns = Turns { control: self.0.clone(), inspector: Arc::downgrade(inspector) };
        let (report, readiness) = mpsc::channel();
        let spawned = spawn(name, move |jni| {
            let bean = wants_bean.then(|| ThreadBean::find(jni)).flatten();
            let _ = report.send(bean.is_some());
            body(jni, bean, turns);
        });
        let spawned =
            spawned.map_err(|error| format!("cannot start a thread in the JVM: {error}"))?;
        lock(&self.0.threads).push(spawned.thread().clone());
        let has_bean = readiness.recv().map_err(|_| "the JVM refused the agent another thread")?;
        if wants_bean && !has_bean {
            inspector.warn_once("management", || {
                "this JVM lacks the module java.management, so it cannot tell who holds a monitor, \
                 what a sampled thread waits for, or whether it is deadlocked"
                    .into()
            });
        }
        Ok(())
    }

    /// Has the JVM report its pauses, and runs `turn` after each that [`Self::wake`] was called in.
    /// Nothing can be done during the pause itself.
    pub fn spawn_after_pauses(
        &self,
        inspector: &Arc<Inspector>,
        name: &'static CStr,
        turn: impl Fn(&Inspector, Jni) + Send + 'static,
    ) -> Result<(), String> {
        let granted = inspector.tool.add(Capability::CollectionEvents);
        granted.map_err(|error| format!("this JVM does not report its collections: {error}"))?;
        self.spawn(inspector, name, false, move |jni, _, turns| {
            let turn = |inspector: &Inspector, jni: Jni| {
                inspector.is_armed().then(|| turn(inspector, jni))
            };
            while turns.when_woken(jni, turn).is_some() {}
        })?;
        inspector.tool.enable(Event::CollectionStart)?;
        Ok(inspector.tool.enable(Event::CollectionFinish)?)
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

impl Turns {
    /// Waits until then, and runs `body`. `None` once the trace has ended.
    pub fn at<T: 'static>(
        &self,
        jni: Jni,
        time: Instant,
        body: impl FnOnce(&Inspector, Jni) -> T,
    ) -> Option<T> {
        while let Some(wait) = time.checked_duration_since(Instant::now())
            && !*lock(&self.control.is_stopped)
        {
            thread::park_timeout(wait);
        }
        self.take(jni, body)
    }

    /// The same after at most this long, or once the worker's thread is unparked.
    pub fn within<T: 'static>(
        &self,
        jni: Jni,
        wait: Duration,
        body: impl FnOnce(&Inspector, Jni) -> T,
    ) -> Option<T> {
        thread::park_timeout(wait);
        self.take(jni, body)
    }

    /// The same once the worker is woken, and now and then for no reason.
    fn when_woken<T: 'static>(
        &self,
        jni: Jni,
        body: impl FnOnce(&Inspector, Jni) -> T,
    ) -> Option<T> {
        if !*lock(&self.control.is_stopped) {
            thread::park();
        }
        self.take(jni, body)
    }

    fn take<T: 'static>(&self, jni: Jni, body: impl FnOnce(&Inspector, Jni) -> T) -> Option<T> {
        let is_stopped = lock(&self.control.is_stopped);
        let inspector = (!*is_stopped).then(|| self.inspector.upgrade())??;
        let outcome = jni.frame(|jni| body(&inspector, jni));
        drop((inspector, is_stopped));
        Some(outcome)
    }
}
