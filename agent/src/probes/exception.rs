//! `throw` and `catch`. An exception shows at each handler and each exit on its way, and `throw`
//! fires only for the first, so the exception's tag records that it has.

use jscript_plan::{Field, Form, Plan, Probe, Root, Step};

use super::point::Point;
use crate::jvm::{Jni, Ref};
use crate::site::{Datum, PointKind, Subject, Thread, fire_step};
use crate::trace::{Flag, Trace};
use crate::values::{self, Java};

/// Compiled code throws one shared, traceless instance of each of these, over and over.
const PREALLOCATED: [&str; 5] = [
    "java.lang.NullPointerException",
    "java.lang.ArithmeticException",
    "java.lang.ArrayIndexOutOfBoundsException",
    "java.lang.ArrayStoreException",
    "java.lang.ClassCastException",
];

pub struct Exceptions {
    /// The clauses that have a `throw` probe.
    throw_clauses: Vec<usize>,
}

impl Exceptions {
    pub fn new(plan: &Plan) -> Result<Self, String> {
        let throws = plan.rules.iter().filter(|rule| matches!(rule.probe, Probe::Throw { .. }));
        let mut throw_clauses: Vec<_> = throws.map(|rule| rule.clause).collect();
        throw_clauses.dedup();
        if throw_clauses.len() > Flag::THROW_PATTERNS {
            return Err(format!(
                "a script can have {} `throw` clauses; merge some",
                Flag::THROW_PATTERNS
            ));
        }
        Ok(Exceptions { throw_clauses })
    }
}

/// Where a shared instance last showed on a thread. One throw of it shows at ever lower frames, or
/// again in a frame after one of its `finally` blocks.
pub struct Flight {
    depth: usize,
    site: usize,
    kind: PointKind,
    /// A bit for each `throw` clause that has fired for this throw.
    fired: u32,
}

pub(super) fn shows<'a>(trace: &'a Trace, jni: Jni<'a>, thread: &mut Thread, point: &Point<'a>) {
    let Some(exception) = point.root(jni, &Root::Exception).and_then(|java| java.object()) else {
        return;
    };
    let is_shared = is_preallocated(trace, jni, exception);
    if is_shared {
        follow_flight(trace, thread, point);
    }
    for step in &point.site.program.steps {
        let rule = &trace.plan.rules[step.rule];
        let nth =
            trace.probes.exceptions.throw_clauses.iter().position(|&clause| clause == rule.clause);
        let fires = match nth.filter(|_| matches!(rule.probe, Probe::Throw { .. })) {
            None => true,
            Some(nth) if is_shared => thread.rare().flight.as_mut().is_some_and(|flight| {
                let is_new = flight.fired & 1 << nth == 0;
                flight.fired |= 1 << nth;
                is_new
            }),
            Some(nth) => trace.tags.set(&trace.tool, exception, Flag::thrown(nth)),
        };
        if fires {
            fire_step(trace, jni, thread, step, 0, point);
        }
    }
}

fn follow_flight(trace: &Trace, thread: &mut Thread, point: &Point) {
    let depth = trace.tool.current_depth();
    let flight = &mut thread.rare().flight;
    let continues = |last: &Flight| match last.kind {
        PointKind::Finally => depth < last.depth || (depth == last.depth && point.id != last.site),
        PointKind::Unwind => depth < last.depth,
        _ => false,
    };
    let fired = flight.take().filter(continues).map_or(0, |last| last.fired);
    *flight = Some(Flight { depth, site: point.id, kind: point.site.kind, fired });
}

fn is_preallocated(trace: &Trace, jni: Jni, exception: Ref) -> bool {
    let class = values::take(trace, jni, Java::Object(exception), Form::ClassOf);
    class.as_text().is_some_and(|class| PREALLOCATED.contains(&class))
        && member(trace, jni, exception, "stackTrace").is_null()
}

fn member<'a>(trace: &Trace, jni: Jni<'a>, exception: Ref<'a>, name: &str) -> Java<'a> {
    values::follow(trace, jni, Java::Object(exception), &[Step::Field(name.into())])
}

/// `thrown` or `message`. The message is the field, since `getMessage` may be the application's.
pub(super) fn field<'a>(
    trace: &Trace,
    jni: Jni,
    exception: Option<Ref>,
    field: Field,
) -> Datum<'a> {
    Datum::of(exception.map(|exception| match field {
        Field::Thrown => values::take(trace, jni, Java::Object(exception), Form::ClassOf),
        _ => values::take(trace, jni, member(trace, jni, exception, "detailMessage"), Form::Whole),
    }))
}
