//! Waits for the locks of `java.util.concurrent.locks`.
//!
//! A lock that is not free sends its thread into one of a few slow methods. Only those are woven,
//! so taking a free lock costs what it did.

use jscript_plan::{PatternId, Plan, Probe, Root, Value};
use jscript_weaver::{Kind, Source};

use crate::jvm::{Jni, Ref, kind_of};
use crate::probes::point::Point;
use crate::site::{Input, Inputs, Subject, Thread};
use crate::trace::Trace;
use crate::values::Java;

const PACKAGE: &str = "java.util.concurrent.locks.";
/// `acquire` is the one for JDK 14 and later; `acquireQueued` and `doAcquire*` are for those before.
const METHODS: [&str; 5] = [
    "AbstractQueued*Synchronizer.acquire",
    "AbstractQueued*Synchronizer.acquireQueued",
    "AbstractQueued*Synchronizer.doAcquire*",
    "StampedLock.acquireRead",
    "StampedLock.acquireWrite",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Begin,
    Return,
    Unwind,
}

fn pattern_text() -> Vec<String> {
    METHODS.map(|method| format!("{PACKAGE}{method}")).into()
}

/// Adds the slow methods to the patterns of a plan that has the probe.
pub fn add_pattern(plan: &mut Plan) {
    if plan.rules.iter().any(|rule| rule.probe == Probe::LockWait) {
        plan.patterns.push(pattern_text());
    }
}

pub fn pattern(plan: &Plan) -> Option<PatternId> {
    let has_probe = plan.rules.iter().any(|rule| rule.probe == Probe::LockWait);
    has_probe.then(|| plan.patterns.iter().rposition(|text| *text == pattern_text())).flatten()
}

/// Of the methods that the pattern matches, only the public `acquire` is no slow one.
pub fn is_slow(name: &str, descriptor: &str) -> bool {
    name != "acquire" || descriptor.contains("$Node;")
}

/// What the woven call passes.
pub fn inputs(stage: Stage, name: &str, descriptor: &str) -> Inputs {
    let input = |root, source, kind| Input { root, source, kind, is_string: false };
    let (_, result) = jscript_descriptor::signature_types(descriptor).unwrap_or_default();
    let second = match stage {
        Stage::Begin if name == "acquire" => {
            Some(input(Root::Arg(0), Source::Parameter(0), Kind::Object))
        }
        // `acquireQueued` always gets the lock, and returns whether it was interrupted.
        Stage::Return if result != "V" && name != "acquireQueued" => {
            Some(input(Root::Retval, Source::Top, kind_of(result)))
        }
        _ => None,
    };
    [input(Root::Receiver, Source::This, Kind::Object)].into_iter().chain(second).collect()
}

pub(in crate::probes) fn reach<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    point: &Point<'a>,
    stage: Stage,
) {
    let begun = thread.rare().lock_waits.concurrent.take();
    let Some(lock) = point.root(jni, &Root::Receiver).and_then(|java| java.object()) else {
        return;
    };
    match (stage, begun) {
        // Latches, semaphores and futures use the same methods.
        (Stage::Begin, _) if !is_after_await(trace, jni, point) && is_lock(trace, jni, lock) => {
            let owner = trace.probes.locks.reads_owner.then(|| owner(trace, jni, lock)).flatten();
            thread.rare().lock_waits.concurrent = Some((trace.clock.timestamp(), owner));
        }
        (Stage::Return, Some((since, owner))) if got_it(jni, point) => {
            super::fire(trace, jni, thread, lock, since, owner);
        }
        _ => {}
    }
}

fn is_lock(trace: &Trace, jni: Jni, lock: Ref) -> bool {
    jni.class_of(lock).is_some_and(|class| trace.tool.class_name(class).starts_with(PACKAGE))
}

/// `Condition.await` takes its lock back through the slow method, even when the lock is free.
fn is_after_await<'a>(trace: &Trace, jni: Jni<'a>, point: &Point<'a>) -> bool {
    if point.site.method.simple_name() == "acquireQueued" {
        let frames = trace.sites.method_names.current_frames(trace, jni, 2);
        return frames.get(1).is_some_and(|(caller, _)| caller.text.contains("$ConditionObject."));
    }
    // Only `await` brings a node of its own.
    point.root(jni, &Root::Arg(0)).is_some_and(|node| !node.is_null())
}

/// False after a timeout or an interrupt.
fn got_it<'a>(jni: Jni<'a>, point: &Point<'a>) -> bool {
    match point.root(jni, &Root::Retval) {
        Some(Java::Plain(Value::Bool(got))) => got,
        Some(Java::Plain(Value::Int(result))) if point.site.method.simple_name() == "acquire" => {
            result > 0
        }
        // A stamp, or 0 for a timeout and 1 for an interrupt.
        Some(Java::Plain(Value::Int(stamp))) => !matches!(stamp, 0 | 1),
        _ => true,
    }
}

/// A lock that readers hold has no owner, and a `StampedLock` never has one.
fn owner(trace: &Trace, jni: Jni, lock: Ref) -> Option<String> {
    let class = jni.class_of(lock)?;
    if !trace.tool.class_descriptor(class).contains("/Reentrant") {
        return None;
    }
    let field = trace.probes.locks.owner_field.get_or_init(|| {
        let classes = std::iter::successors(Some(class), |&class| jni.superclass(class));
        classes
            .flat_map(|class| trace.tool.fields(class))
            .find(|it| &*it.name == "exclusiveOwnerThread")
    });
    trace.tool.thread_name(jni, jni.object_field(lock, field.as_ref()?)?)
}
