//! `lock-wait`. JVMTI reports contended monitors; the locks of `java.util.concurrent` are woven.

mod concurrent;
mod monitors;

use std::sync::{Arc, OnceLock};

use jscript_engine::{Datum, PointKind, Program, Thread};
use jscript_inspect::{Inspector, Subject};
use jscript_instrument::Hook;
use jscript_jvm::{Capability, Event, Jni, Ref, Report};
use jscript_plan::{Field, Probe, Read};

use crate::point::Point;
use crate::provider::{Made, Provider, made};
use crate::worker::Worker;

struct Locks {
    program: Program,
    reads_owner: bool,
    owners: monitors::Owners,
    owner_field: OnceLock<Option<jscript_jvm::Field>>,
    worker: Worker,
}

/// A thread's wait that has begun. It may wait for a monitor inside its wait for another lock.
#[derive(Default)]
struct LockWaits {
    monitor: Option<u64>,
    /// With the lock's owner at that time.
    concurrent: Option<(u64, Option<String>)>,
}

pub fn new(inspector: &Inspector, _: Jni) -> Made {
    let is_it = |probe| probe == Probe::LockWait;
    let program = Program::of(&inspector.plan, is_it);
    if program.is_empty() {
        return Ok(None);
    }
    let granted = inspector.tool.add(Capability::MonitorEvents);
    granted.map_err(|error| format!("this JVM does not report monitors: {error}"))?;
    let reads_owner = inspector.plan.needs.reads_field(is_it, Field::Owner);
    let (owners, owner_field, worker) = Default::default();
    made(Locks { program, reads_owner, owners, owner_field, worker })
}

impl Provider for Locks {
    fn hook(&self) -> Option<Hook> {
        Some(concurrent::hook())
    }

    fn start(self: Arc<Self>, inspector: &Arc<Inspector>, _: Jni) -> Result<(), String> {
        if self.reads_owner {
            let locks = self.clone();
            self.worker.spawn(
                inspector,
                c"jscript-lock-owners",
                true,
                move |jni, bean, turns| monitors::find_owners(&locks, jni, bean, turns),
            )?;
        }
        inspector.tool.enable(Event::MonitorContendedEnter)?;
        Ok(inspector.tool.enable(Event::MonitorContendedEntered)?)
    }

    fn report(&self, inspector: &Inspector, Report { event, jni, object, .. }: Report) {
        match (event, object) {
            (Event::MonitorContendedEnter, Some(it)) => {
                monitors::contended(self, inspector, jni, it)
            }
            (Event::MonitorContendedEntered, Some(it)) => {
                monitors::entered(self, inspector, jni, it)
            }
            _ => {}
        }
    }

    fn reach<'a>(
        &self,
        inspector: &'a Inspector,
        jni: Jni<'a>,
        thread: &mut Thread,
        point: &Point<'a>,
    ) {
        if let PointKind::Hook(_, stage) = point.site.kind {
            concurrent::reach(self, inspector, jni, thread, point, stage);
        }
    }

    fn stop(&self, _: &Inspector, _: Jni) {
        self.worker.stop();
    }
}

struct Wait<'a> {
    lock: Ref<'a>,
    duration: u64,
    owner: Option<String>,
}

fn fire<'a>(
    locks: &Locks,
    inspector: &'a Inspector,
    jni: Jni<'a>,
    thread: &mut Thread,
    lock: Ref<'a>,
    since: u64,
    owner: Option<String>,
) {
    let wait = Wait { lock, duration: inspector.clock.timestamp().saturating_sub(since), owner };
    inspector.fire(jni, thread, &locks.program, &wait);
}

impl<'a> Subject<'a> for Wait<'a> {
    fn read(&self, inspector: &'a Inspector, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        Some(match read {
            Read::Field(Field::Class) => {
                Datum::of(&*inspector.tool.class_name(jni.class_of(self.lock)?))
            }
            Read::Field(Field::Duration) => Datum::of(self.duration as i64),
            Read::Field(Field::Owner) => Datum::of(self.owner.as_deref()),
            _ => return None,
        })
    }
}
