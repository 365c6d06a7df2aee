//! Copies values out of the target. Only fields are read: no Java code runs, not even the JDK's.

mod causes;
mod collections;
mod copy;
mod layout;
mod mdc;
mod statics;
mod strings;
mod thread_locals;

use std::sync::Arc;

use jscript_engine::{CHAIN_ENDS, Engine};
use jscript_plan::{Form, Read, Root, Step, Value};
use jscript_weaver::Kind;

pub use mdc::mdc;
pub use statics::{find_statics, notice_class, static_field};
pub use strings::{encode_string, string};
pub use thread_locals::of_thread;

use crate::stacks::Stacks;
use crate::tags::Tags;
use jscript_jvm::{Field, Jni, Ref, Tool, asking};
use layout::{Layout, Layouts, Shape};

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
    /// Empty unless the script reads the logging context.
    mdc_stores: Vec<Root>,
    stacks: Arc<Stacks>,
    tags: Arc<Tags>,
    tool: Arc<Tool>,
    engine: Arc<Engine>,
}

impl Values {
    pub(crate) fn new(stacks: Arc<Stacks>, tags: Arc<Tags>) -> Self {
        let (tool, engine) = (stacks.tool.clone(), stacks.engine.clone());
        let needs = &engine.plan.needs;
        let reads_mdc = needs.reads(|_| true).any(|read| matches!(read, Read::Mdc(_)));
        let mdc_stores = if reads_mdc { mdc::stores().into() } else { Vec::new() };
        Values {
            layouts: Layouts::default(),
            statics: statics::of(&needs.statics, &mdc_stores),
            mdc_stores,
            stacks,
            tags,
            tool,
            engine,
        }
    }

    pub fn has_statics(&self) -> bool {
        !self.statics.is_empty()
    }
}

/// A value that is still in the target.
#[derive(Clone)]
pub enum Java<'a> {
    /// A primitive, null, a script's constant, or a value that could not be read.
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

    pub fn is_unknown(&self) -> bool {
        matches!(self, Java::Plain(value) if value.is_unknown())
    }

    pub fn object(&self) -> Option<Ref<'a>> {
        match self {
            Java::String(object) | Java::Object(object) => Some(*object),
            Java::Plain(_) => None,
        }
    }
}

/// Follows a chain of fields and constant indexes. Whatever is not there gives null.
pub fn follow<'a>(values: &Values, jni: Jni<'a>, start: Java<'a>, steps: &[Step]) -> Java<'a> {
    steps.iter().fold(start, |java, step| match step {
        _ if java.is_unknown() => java,
        Step::Field(name) => {
            java.object().and_then(|it| field(values, jni, it, name)).unwrap_or(Java::NULL)
        }
        Step::Index(at) => index(values, jni, java, &Java::Plain(Value::Int(*at))),
        Step::Key(key) => index(values, jni, java, &Java::Plain(key.as_str().into())),
        Step::At(_) | Step::OfThread => Java::Plain(Value::unknown("this step needs an event")),
    })
}

fn field<'a>(values: &Values, jni: Jni<'a>, object: Ref<'a>, name: &str) -> Option<Java<'a>> {
    let layout = values.layouts.of(values, jni, object)?;
    Some(match (layout.field(name), layout.shape, name) {
        (Some(field), ..) => member(values, jni, object, &layout, field),
        (_, Shape::Array(_), "length") => Java::Plain(Value::Int(jni.array_len(object) as i64)),
        (_, Shape::Throwable(_), "root_cause") => causes::root_cause(values, jni, object),
        _ => {
            values.engine.warn_once(name, || layout.describe_missing(name));
            Java::NULL
        }
    })
}

/// For woven code: the field's offset, and in the three bits below it which of [`CHAIN_ENDS`] it
/// holds. `None` if reading it takes more than a load.
pub fn place_of_field(values: &Values, jni: Jni, object: Ref, name: &str) -> Option<u64> {
    let layout = values.layouts.of(values, jni, object)?;
    let field = layout.field(name).filter(|field| !is_cause(&layout, field))?;
    let end = CHAIN_ENDS.iter().position(|&end| end == (field.kind, field.is_string))?;
    Some(field.offset()? << 3 | (end as u64 + 1))
}

fn is_cause(layout: &Layout, field: &Field) -> bool {
    matches!(layout.shape, Shape::Throwable(_)) && &*field.name == "cause"
}

/// `None`, and no warning, if the object has no such field.
pub fn field_if_any<'a>(
    values: &Values,
    jni: Jni<'a>,
    object: Ref,
    name: &str,
) -> Option<Java<'a>> {
    Some(Java::field(jni, object, values.layouts.of(values, jni, object)?.field(name)?))
}

fn member<'a>(
    values: &Values,
    jni: Jni<'a>,
    object: Ref<'a>,
    layout: &Layout,
    field: &Field,
) -> Java<'a> {
    let java = Java::field(jni, object, field);
    match is_cause(layout, field)
        && field.kind == Kind::Object
        && java.object().is_none_or(|it| jni.is_same(it, object))
    {
        true => Java::of(causes::cause(values, jni, object), false),
        false => java,
    }
}

/// `java[key]`
pub fn index<'a>(values: &Values, jni: Jni<'a>, java: Java<'a>, key: &Java<'a>) -> Java<'a> {
    if let Some(unknown) = [&java, key].into_iter().find(|it| it.is_unknown()) {
        return unknown.clone();
    }
    let found = java.object().and_then(|object| {
        let layout = values.layouts.of(values, jni, object)?;
        Some(match layout.shape {
            Shape::Array(kind) => {
                Java::element(jni, object, kind, position(values, jni, key, jni.array_len(object))?)
            }
            Shape::Collection(_) => {
                collections::get(values, jni, object, key).unwrap_or_else(|| {
                    let reason =
                        format!("only its own code can tell what this {} holds there", layout.name);
                    Java::Plain(Value::unknown(&reason))
                })
            }
            shape => match (shape, scalar(values, jni, key)?) {
                (Shape::String, Value::Int(at)) => Java::Plain(strings::character(jni, object, at)),
                (_, Value::Text(name)) => {
                    member(values, jni, object, &layout, layout.field(&name)?)
                }
                _ => return None,
            },
        })
    });
    found.unwrap_or(Java::NULL)
}

/// The index that `key` gives, if it lies within `len` elements.
fn position(values: &Values, jni: Jni, key: &Java, len: usize) -> Option<usize> {
    let Value::Int(at) = scalar(values, jni, key)? else { return None };
    usize::try_from(if at < 0 { at + len as i64 } else { at }).ok().filter(|&at| at < len)
}

/// The value, if it is null, a primitive, a box, a string or an enum.
fn scalar(values: &Values, jni: Jni, java: &Java) -> Option<Value> {
    if let Java::Object(object) = *java {
        let shape = values.layouts.of(values, jni, object)?.shape;
        matches!(shape, Shape::String | Shape::Boxed | Shape::Enum).then_some(())?;
    }
    Some(copy::copy(values, jni, java.clone(), Form::Whole))
        .filter(|it| !matches!(it, Value::Object(_)))
}

fn length(values: &Values, jni: Jni, object: Ref) -> Option<Value> {
    let layout = values.layouts.of(values, jni, object)?;
    let len = match layout.shape {
        Shape::String => Some(jni.string_len(object)),
        Shape::Array(_) => Some(jni.array_len(object)),
        Shape::Collection(_) => collections::len(values, jni, object),
        _ => return None,
    };
    let unknown = || {
        Value::unknown(&format!("only its own code can tell the length of this {}", layout.name))
    };
    Some(len.map_or_else(unknown, |len| Value::Int(len as i64)))
}

/// What the script asked of a value.
pub fn take(values: &Values, jni: Jni, java: Java, form: Form) -> Value {
    match form {
        Form::Copy | Form::Whole | Form::Items => copy::copy(values, jni, java, form),
        _ if java.is_unknown() => copy::copy(values, jni, java, form),
        Form::Len => java.object().and_then(|object| length(values, jni, object)).into(),
        Form::Id => java.object().map(|object| values.tags.id(&values.tool, object) as i64).into(),
        Form::ClassOf => {
            let layout = java.object().and_then(|object| values.layouts.of(values, jni, object));
            layout.map_or(Value::Unit, |layout| Value::Text(layout.name.clone()))
        }
    }
}

/// An object field, for use outside a trace.
pub fn uncached_field<'a>(tool: &Tool, jni: Jni<'a>, object: Ref, name: &str) -> Option<Ref<'a>> {
    let fields = layout::all_fields(tool, jni, jni.class_of(object)?);
    jni.object_field(object, fields.iter().rfind(|field| &*field.name == name && !field.is_static)?)
}

/// The jar or folder that a class came from.
pub fn class_source(tool: &Tool, jni: Jni, class: Ref) -> Option<String> {
    jni.frame(|jni| {
        let domain = asking::protection_domain(jni, class)?;
        let path = ["codesource", "location", "path"];
        let path =
            path.iter().try_fold(domain, |object, name| uncached_field(tool, jni, object, name))?;
        Some(string(jni, path).into())
    })
}
