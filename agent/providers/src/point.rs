//! A place inside a woven method that a thread has reached.

use jscript_engine::{Datum, Inputs, PointSite};
use jscript_inspect::values::Java;
use jscript_inspect::{Inspector, Passed, Subject};
use jscript_jvm::Jni;
use jscript_plan::{Field, Read, Root};

pub struct Point<'a> {
    pub site: &'a PointSite,
    pub id: usize,
    pub line: u16,
    pub passed: &'a Passed<'a>,
}

impl<'a> Point<'a> {
    pub fn passed(&self, jni: Jni<'a>, root: &Root) -> Option<Java<'a>> {
        self.root(jni, &self.site.program.inputs, root)
    }
}

impl<'a> Subject<'a> for Point<'a> {
    fn read(&self, _: &'a Inspector, _: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        match *read {
            Read::Field(Field::Line) => {
                Some(Datum::of((self.line > 0).then_some(i64::from(self.line))))
            }
            Read::Field(field) => self.site.method.field(field),
            _ => None,
        }
    }

    fn root(&self, jni: Jni<'a>, inputs: &Inputs, root: &Root) -> Option<Java<'a>> {
        self.passed.root(jni, inputs, root)
    }
}
