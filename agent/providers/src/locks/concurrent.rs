//! Waits for the locks of `java.util.concurrent.locks`.
//!
//! A lock that is not free sends its thread into one of a few slow methods. Only those are woven,
//! so taking a free lock costs what it did.

use jscript_plan::{Root, Value};
use jscript_weaver::{Kind, Source};

use super::{LockWaits, Locks};
use crate::point::Point;
use jscript_engine::Stage;
use jscript_engine::{Input, Inputs, Thread};
use jscript_inspect::Inspector;
use jscript_inspect::values::Java;
use jscript_instrument::Hook;
use jscript_jvm::{Jni, Ref, kind_of};

const PACKAGE: &str = "java.util.concurrent.locks.";
/// `acquire` is the one for JDK 14 and later; `acquireQueued` and `doAcquire*` are for those before.
const METHODS: [&str; 5] = [
    "AbstractQueued*Synchronizer.acquire",
    "AbstractQueued*Synchronizer.acquireQueued",
    "AbstractQueued*Synchronizer.doAcquire*",
    "StampedLock.acquireRead",
    "StampedLock.acquireWrite",
];

pub fn hook() -> Hook {
    Hook { methods: METHODS.map(|method| format!("{PACKAGE}{method}")).into(), inputs }
}

fn inputs(stage: Stage, name: &str, descriptor: &str) -> Option<Inputs> {
    // Of the methods that the pattern matches, only the public `acquire` is no slow one.
    (name != "acquire" || descriptor.contains("$Node;")).then_some(())?;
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
    Some([input(Root::Receiver, Source::This, Kind::Object)].into_iter().chain(second).collect())
}

pub(super) fn reach<'a>(
    locks: &Locks,
    inspector: &'a Inspector,
    jni: Jni<'a>,
    thread: &mut Thread,
    point: &Point<'a>,
    stage: Stage,
) {
    let begun = thread.local::<LockWaits>().concurrent.take();
    let Some(lock) = point.passed(jni, &Root::Receiver).and_then(|java| java.object()) else {
        return;
    };
    match (stage, begun) {
        // Latches, semaphores and futures use the same methods.
        (Stage::Begin, _)
            if !is_after_await(inspector, jni, point) && is_lock(inspector, jni, lock) =>
        {
            let owner = locks.reads_owner.then(|| owner(locks, inspector, jni, lock)).flatten();
            thread.local::<LockWaits>().concurrent = Some((inspector.clock.timestamp(), owner));
        }
        (Stage::Return, Some((since, owner))) if got_it(jni, point) => {
            super::fire(locks, inspector, jni, thread, lock, since, owner);
        }
        _ => {}
    }
}

fn is_lock(inspector: &Inspector, jni: Jni, lock: Ref) -> bool {
    jni.class_of(lock).is_some_and(|class| inspector.tool.class_name(class).starts_with(PACKAGE))
}

/// `Condition.await` takes its lock back through the slow method, even when the lock is free.
fn is_after_await<'a>(inspector: &Inspector, jni: Jni<'a>, point: &Point<'a>) -> bool {
    if point.site.method.simple_name() == "acquireQueued" {
        let frames = inspector.stacks.current_frames(jni, 2);
        return frames.get(1).is_some_and(|(caller, _)| caller.text.contains("$ConditionObject."));
    }
    // Only `await` brings a node of its own.
    point.passed(jni, &Root::Arg(0)).is_some_and(|node| !node.is_null())
}

/// False after a timeout or an interrupt.
fn got_it<'a>(jni: Jni<'a>, point: &Point<'a>) -> bool {
    match point.passed(jni, &Root::Retval) {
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
fn owner(locks: &Locks, inspector: &Inspector, jni: Jni, lock: Ref) -> Option<String> {
    let class = jni.class_of(lock)?;
    if !inspector.tool.class_descriptor(class).contains("/Reentrant") {
        return None;
    }
    let field = locks.owner_field.get_or_init(|| {
        let classes = std::iter::successors(Some(class), |&class| jni.superclass(class));
        classes
            .flat_map(|class| inspector.tool.fields(class))
            .find(|it| &*it.name == "exclusiveOwnerThread")
    });
    inspector.tool.thread_name(jni, jni.object_field(lock, field.as_ref()?)?)
}
