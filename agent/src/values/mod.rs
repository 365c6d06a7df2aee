//! Copies values out of the target. Only fields are read: no Java code runs, not even the JDK's.

mod collections;
mod copy;
mod layout;
mod statics;
mod strings;

use jscript_plan::{Form, Plan, Step, Value};
use jscript_weaver::Kind;

pub use statics::{find_statics, notice_class, static_field};
pub use strings::{encode_string, string};

use crate::jvm::{Field, Jni, Ref, Tool};
use crate::trace::Trace;
use layout::{Layouts, Shape};

pub const BOXES: [&str; 8] = [
    "java.lang.Boolean",
    "java.lang.Byte",
    "java.lang.Character",
    "java.lang.Short",
    "java.lang.Integer",
    "java.lang.Long",
    "java.lang.Float",
    "java.lang.Double",
];

pub struct Values {
    layouts: Layouts,
    statics: Vec<statics::Static>,
}

impl Values {
    pub fn new(plan: &Plan) -> Self {
        Values { layouts: Layouts::default(), statics: statics::of(plan) }
    }

    pub fn has_statics(&self) -> bool {
        !self.statics.is_empty()
    }
}

/// A value that is still in the target.
#[derive(Clone)]
pub enum Java<'a> {
    /// A primitive, or null.
    Plain(Value),
    /// Known from its declaration to be a string.
    String(Ref<'a>),
    Object(Ref<'a>),
}

impl<'a> Java<'a> {
    pub const NULL: Self = Java::Plain(Value::Unit);

    pub fn of(object: Option<Ref<'a>>, is_string: bool) -> Self {
        object.map_or(Java::NULL, if is_string { Java::String } else { Java::Object })
    }

    fn field(jni: Jni<'a>, holder: Ref, field: &Field) -> Self {
        match field.kind {
            Kind::Object => Java::of(jni.object_field(holder, field), field.is_string),
            _ => Java::Plain(jni.primitive_field(holder, field)),
        }
    }

    fn element(jni: Jni<'a>, array: Ref, kind: Kind, index: usize) -> Self {
        match kind {
            Kind::Object => Java::of(jni.object_element(array, index), false),
            _ => Java::Plain(jni.primitive_element(array, kind, index)),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Java::Plain(Value::Unit))
    }

    pub fn object(&self) -> Option<Ref<'a>> {
        match self {
            Java::String(object) | Java::Object(object) => Some(*object),
            Java::Plain(_) => None,
        }
    }
}

/// Follows a chain of fields and indexes. Whatever is not there gives null.
pub fn follow<'a>(trace: &Trace, jni: Jni<'a>, start: Java<'a>, steps: &[Step]) -> Java<'a> {
    let step = |java: Java<'a>, step: &Step| take_step(trace, jni, java.object()?, step);
    steps.iter().try_fold(start, step).unwrap_or(Java::NULL)
}

fn take_step<'a>(trace: &Trace, jni: Jni<'a>, object: Ref<'a>, step: &Step) -> Option<Java<'a>> {
    let layout = trace.values.layouts.of(trace, jni, object)?;
    match (step, &layout.shape) {
        (Step::Field(name), Shape::Array(_)) if name == "length" => {
            Some(Java::Plain(Value::Int(jni.array_len(object) as i64)))
        }
        (Step::Field(name), _) => {
            let field = layout.field(name);
            if field.is_none() {
                trace.faults.warn_once(trace, name, || layout.describe_missing(name));
            }
            Some(Java::field(jni, object, field?))
        }
        (&Step::Index(index), shape) => {
            let len = length(trace, jni, Java::Object(object))?;
            let index = usize::try_from(if index < 0 { index + len as i64 } else { index })
                .ok()
                .filter(|&index| index < len)?;
            match *shape {
                Shape::Array(kind) => Some(Java::element(jni, object, kind, index)),
                Shape::String => {
                    Some(Java::Plain(Value::Char(string(jni, object).chars().nth(index)?)))
                }
                _ => collections::element(trace, jni, object, index),
            }
        }
    }
}

fn length(trace: &Trace, jni: Jni, java: Java) -> Option<usize> {
    let object = java.object()?;
    match trace.values.layouts.of(trace, jni, object)?.shape {
        Shape::String => Some(jni.string_len(object)),
        Shape::Array(_) => Some(jni.array_len(object)),
        _ => collections::len(trace, jni, object),
    }
}

/// What the script asked of a value.
pub fn take(trace: &Trace, jni: Jni, java: Java, form: Form) -> Value {
    match form {
        Form::Copy => copy::copy(trace, jni, java),
        Form::Len => length(trace, jni, java).map(|len| len as i64).into(),
        Form::Id => java.object().map(|object| trace.tags.id(&trace.tool, object) as i64).into(),
        Form::ClassOf => {
            let layout =
                java.object().and_then(|object| trace.values.layouts.of(trace, jni, object));
            layout.map_or(Value::Unit, |layout| Value::Text(layout.name.clone()))
        }
    }
}

/// An object field, for use outside a trace.
pub fn uncached_field<'a>(tool: &Tool, jni: Jni<'a>, object: Ref, name: &str) -> Option<Ref<'a>> {
    let fields = layout::all_fields(tool, jni, jni.class_of(object)?);
    jni.object_field(object, fields.iter().rfind(|field| &*field.name == name && !field.is_static)?)
}
