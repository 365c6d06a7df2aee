//! Waits for monitors.
//!
//! Asking JVMTI for a monitor's owner would pause the JVM at every wait. Instead a thread of the
//! agent asks about the waits that last, which pauses nothing. For a shorter wait the owner is the
//! last other waiter that got the monitor meanwhile, if there was one.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::{LockWaits, Locks};
use crate::worker::Turns;
use jscript_bus::lock;
use jscript_inspect::Inspector;
use jscript_jvm::{Jni, Ref, ThreadBean};

const LOOK_EVERY: Duration = Duration::from_millis(4);
const SETTLING_NANOS: u64 = 200_000;

#[derive(Default)]
pub struct Owners(Mutex<Waiting>);

#[derive(Default)]
struct Waiting {
    /// By thread id.
    threads: FxHashMap<u64, Waiter>,
    /// The monitors that are waited for, by identity hash.
    monitors: FxHashMap<u32, Monitor>,
}

struct Waiter {
    since: u64,
    was_asked_about: bool,
    owner: Option<String>,
}

#[derive(Default)]
struct Monitor {
    waiters: usize,
    /// When a waiter last got it, and that thread's name.
    last_taken: Option<(u64, String)>,
}

pub(super) fn contended(locks: &Locks, inspector: &Inspector, jni: Jni, monitor: Ref) {
    inspector.with_current(jni, |thread| {
        let since = inspector.clock.timestamp();
        thread.local::<LockWaits>().monitor = Some(since);
        if locks.reads_owner {
            let hash = inspector.tool.identity_hash(monitor);
            let mut waiting = lock(&locks.owners.0);
            waiting
                .threads
                .insert(thread.tid, Waiter { since, was_asked_about: false, owner: None });
            waiting.monitors.entry(hash).or_default().waiters += 1;
        }
    });
}

pub(super) fn entered(locks: &Locks, inspector: &Inspector, jni: Jni, monitor: Ref) {
    inspector.with_current(jni, |thread| {
        // A wait that began before the trace has no known length.
        let Some(since) = thread.local::<LockWaits>().monitor.take() else { return };
        let reads_owner = locks.reads_owner;
        let owner =
            reads_owner.then(|| take_owner(locks, inspector, jni, thread.tid, monitor)).flatten();
        super::fire(locks, inspector, jni, thread, monitor, since, owner);
    });
}

fn take_owner(
    locks: &Locks,
    inspector: &Inspector,
    jni: Jni,
    tid: u64,
    monitor: Ref,
) -> Option<String> {
    let hash = inspector.tool.identity_hash(monitor);
    let name = inspector.threads.current_name(jni);
    let taken = name.map(|name| (inspector.clock.timestamp(), name));

    let mut waiting = lock(&locks.owners.0);
    let waiter = waiting.threads.remove(&tid)?;
    let monitor = waiting.monitors.get_mut(&hash)?;
    let before = std::mem::replace(&mut monitor.last_taken, taken);
    monitor.waiters -= 1;
    if monitor.waiters == 0 {
        waiting.monitors.remove(&hash);
    }
    waiter.owner.or(before.filter(|(when, _)| *when >= waiter.since).map(|(_, name)| name))
}

pub(super) fn find_owners(locks: &Locks, jni: Jni, bean: Option<ThreadBean>, turns: Turns) {
    let Some(bean) = bean else { return };
    let look = |inspector: &Inspector, jni: Jni| {
        let (waiting, now) = (&locks.owners.0, inspector.clock.timestamp());
        let mut tids = Vec::new();
        for (&tid, waiter) in &mut lock(waiting).threads {
            // A wait that has only just begun may not show in the thread's state yet.
            if !waiter.was_asked_about && now.saturating_sub(waiter.since) > SETTLING_NANOS {
                waiter.was_asked_about = true;
                tids.push(tid);
            }
        }
        if tids.is_empty() {
            return;
        }
        for (tid, awaited) in bean.awaited(jni, &tids) {
            // The thread may be in its next wait by now.
            if let Some(waiter) =
                lock(waiting).threads.get_mut(&tid).filter(|it| it.was_asked_about)
            {
                waiter.owner = awaited.owner.filter(|(id, _)| *id != tid).map(|(_, name)| name);
                waiter.was_asked_about = waiter.owner.is_some();
            }
        }
    };
    while turns.at(jni, Instant::now() + LOOK_EVERY, look).is_some() {}
}
