//! `line`.

use jscript_engine::{PointKind, Thread};
use jscript_inspect::Inspector;
use jscript_jvm::Jni;
use jscript_plan::Probe;

use crate::point::Point;
use crate::provider::{Made, Provider, made};

struct Lines;

pub fn new(inspector: &Inspector, _: Jni) -> Made {
    if inspector.plan.needs.has(|it| matches!(it, Probe::Line { .. })) {
        made(Lines)
    } else {
        Ok(None)
    }
}

impl Provider for Lines {
    fn reach<'a>(
        &self,
        inspector: &'a Inspector,
        jni: Jni<'a>,
        thread: &mut Thread,
        point: &Point<'a>,
    ) {
        if point.site.kind == PointKind::Line {
            inspector.fire(jni, thread, &point.site.program, point);
        }
    }
}
