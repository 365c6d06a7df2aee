//! `lock-wait`. JVMTI reports contended monitors; the locks of `java.util.concurrent` are woven.

pub mod concurrent;
pub mod monitors;

use jscript_plan::{Field, Plan, Probe, Read};

use super::worker::Worker;
use crate::jvm::{Capability, Event, Jni, Ref, Tool};
use crate::site::{self, Datum, Program, Selection, Subject, Thread};
use crate::trace::Trace;

pub struct LockProbes {
    program: Program,
    reads_owner: bool,
    owners: monitors::Owners,
    owner_field: std::sync::OnceLock<Option<crate::jvm::Field>>,
}

/// A thread's wait that has begun. It may wait for a monitor inside its wait for another lock.
#[derive(Default)]
pub struct LockWaits {
    monitor: Option<u64>,
    /// With the lock's owner at that time.
    concurrent: Option<(u64, Option<String>)>,
}

pub fn rules(plan: &Plan) -> Selection {
    Selection::new(plan, |probe| probe == Probe::LockWait, &|_| None)
}

impl LockProbes {
    pub fn new(tool: &Tool, plan: &Plan) -> Result<Self, String> {
        let program = Program::of(plan, |probe| probe == Probe::LockWait);
        if !program.is_empty() {
            let granted = tool.add(Capability::MonitorEvents);
            granted.map_err(|error| format!("this JVM does not report monitors: {error}"))?;
        }
        let rules = rules(plan);
        let reads_owner =
            rules.reads_event(plan) || rules.reads(plan, |read| *read == Read::Field(Field::Owner));
        let (owners, owner_field) = Default::default();
        Ok(LockProbes { program, reads_owner, owners, owner_field })
    }
}

pub(super) fn start(trace: &Trace, worker: &Worker) -> Result<(), String> {
    let locks = &trace.probes.locks;
    if locks.program.is_empty() {
        return Ok(());
    }
    if locks.reads_owner {
        worker.spawn(trace, c"jscript lock owners", true, monitors::find_owners)?;
    }
    let events = [Event::MonitorContendedEnter, Event::MonitorContendedEntered];
    events
        .into_iter()
        .try_for_each(|event| trace.tool.enable(event))
        .map_err(|error| error.to_string())
}

struct Wait<'a> {
    lock: Ref<'a>,
    duration: u64,
    owner: Option<String>,
}

fn fire<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    lock: Ref<'a>,
    since: u64,
    owner: Option<String>,
) {
    let wait = Wait { lock, duration: trace.clock.timestamp().saturating_sub(since), owner };
    site::fire(trace, jni, thread, &trace.probes.locks.program, &wait);
}

impl<'a> Subject<'a> for Wait<'a> {
    fn read(&self, trace: &'a Trace, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        Some(match read {
            Read::Field(Field::Class) => {
                Datum::of(&*trace.tool.class_name(jni.class_of(self.lock)?))
            }
            Read::Field(Field::Duration) => Datum::of(self.duration as i64),
            Read::Field(Field::Owner) => Datum::of(self.owner.as_deref()),
            _ => return None,
        })
    }
}
