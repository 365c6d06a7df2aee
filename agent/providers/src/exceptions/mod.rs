//! `throw` and `catch`. An exception shows at each handler and each exit on its way up, and a
//! clause's `throw` fires only at the first.

mod flights;

use jscript_engine::{PointKind, Thread, fire_step};
use jscript_inspect::Inspector;
use jscript_jvm::Jni;
use jscript_plan::{Probe, Root};

use crate::point::Point;
use crate::provider::{Made, Provider, made};
use flights::Flights;

struct Exceptions {
    has_throws: bool,
}

fn is_throw(probe: Probe) -> bool {
    matches!(probe, Probe::Throw { .. })
}

pub fn new(inspector: &Inspector, _: Jni) -> Made {
    let has_throws = inspector.plan.needs.has(is_throw);
    let has_catches = inspector.plan.needs.has(|it| matches!(it, Probe::Catch { .. }));
    if has_throws || has_catches { made(Exceptions { has_throws }) } else { Ok(None) }
}

impl Provider for Exceptions {
    fn reach<'a>(
        &self,
        inspector: &'a Inspector,
        jni: Jni<'a>,
        thread: &mut Thread,
        point: &Point<'a>,
    ) {
        let exception = (point.site.kind != PointKind::Line)
            .then(|| point.passed(jni, &Root::Exception)?.object());
        let Some(exception) = exception.flatten() else { return };
        let take = || thread.local::<Flights>().take(inspector, jni, exception, point);
        let (mut flight, program) = (self.has_throws.then(take).flatten(), &point.site.program);
        for step in &program.steps {
            let rule = &inspector.plan.rules[step.rule];
            match flight.as_mut().filter(|_| is_throw(rule.probe)) {
                Some(flight) if flight.fired.contains(&rule.clause) => continue,
                Some(flight) => flight.fired.push(rule.clause),
                None => {}
            }
            fire_step(inspector, thread, &program.inputs, step, 0, &inspector.see(jni, point));
        }
        if let Some(flight) = flight {
            thread.local::<Flights>().put_back(flight, point);
        }
    }
}
