//! `throw` and `catch`. An exception shows at each handler and each exit on its way up, and a
//! clause's `throw` fires only at the first.

use jscript_plan::{Field, Form, Probe, Root, Rule, Step};

use super::point::Point;
use crate::jvm::{Jni, Ref};
use crate::site::{Datum, Subject, Thread, fire_step};
use crate::trace::Trace;
use crate::values::{self, Java};

pub(super) fn shows<'a>(trace: &'a Trace, jni: Jni<'a>, thread: &mut Thread, point: &Point<'a>) {
    let Some(exception) = point.root(jni, &Root::Exception).and_then(|java| java.object()) else {
        return;
    };
    let is_throw = |rule: &Rule| matches!(rule.probe, Probe::Throw { .. });
    let has_throws = trace.plan.rules.iter().any(is_throw);
    let mut flight =
        has_throws.then(|| thread.rare().flights.take(trace, jni, exception, point)).flatten();
    for step in &point.site.program.steps {
        let rule = &trace.plan.rules[step.rule];
        match flight.as_mut().filter(|_| is_throw(rule)) {
            Some(flight) if flight.fired.contains(&rule.clause) => continue,
            Some(flight) => flight.fired.push(rule.clause),
            None => {}
        }
        fire_step(trace, jni, thread, step, 0, point);
    }
    if let Some(flight) = flight {
        thread.rare().flights.put_back(flight, point);
    }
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
