//! Probes inside a method: `line`, `throw` and `catch`.

use jscript_plan::{Field, Read, Root};

use super::delegation::{self, Innermost};
use super::{exception, locks};
use crate::jvm::Jni;
use crate::site::{self, Datum, Handle, Passed, PointKind, PointSite, Subject, Thread, metered};
use crate::trace::Trace;
use crate::values::Java;

pub(super) struct Point<'a> {
    pub site: &'a PointSite,
    pub id: usize,
    pub line: u16,
    passed: &'a Passed<'a>,
}

pub fn reach<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    handle: Handle,
    line: i32,
    passed: &'a Passed<'a>,
) {
    let Some(site) = trace.sites.point(handle.middle()) else { return };
    let point = Point { site, id: handle.middle(), line: line as u16, passed };
    let is_heavy = site.program.is_heavy || site.kind != PointKind::Line;
    metered(trace, thread, &site.method, is_heavy, |thread| {
        // A constructor's own handlers and lines run only while it is not delegating.
        delegation::check(trace, jni, thread, Innermost::IsLeftOut);
        match site.kind {
            PointKind::Line => site::fire(trace, jni, thread, &site.program, &point),
            PointKind::Lock(stage) => locks::concurrent::reach(trace, jni, thread, &point, stage),
            PointKind::Catch | PointKind::Finally | PointKind::Unwind => {
                exception::shows(trace, jni, thread, &point)
            }
        }
    });
}

impl<'a> Subject<'a> for Point<'a> {
    fn read(&self, trace: &'a Trace, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        match *read {
            Read::Field(Field::Line) => {
                Some(Datum::of((self.line > 0).then_some(i64::from(self.line))))
            }
            Read::Field(field @ (Field::Thrown | Field::Message)) => Some(exception::field(
                trace,
                jni,
                self.root(jni, &Root::Exception)?.object(),
                field,
            )),
            Read::Field(field) => self.site.method.field(field),
            _ => None,
        }
    }

    fn root(&self, jni: Jni<'a>, root: &Root) -> Option<Java<'a>> {
        self.site.program.inputs.get(jni, self.passed, root)
    }
}
