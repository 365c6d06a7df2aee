//! Copies an object one level deep.

use jscript_plan::{Contents, Object, Value};

use super::Java;
use super::collections::{self, Item};
use super::layout::{Layout, Shape};
use super::strings::{cut_string, string};
use crate::jvm::{Jni, Ref};
use crate::trace::Trace;

const MOST_FIELDS: usize = 24;
const MOST_ELEMENTS: usize = 10;
/// Strings inside an object are cut sooner than those that a script asks for.
const LONGEST_INNER_STRING: usize = 200;

pub fn copy(trace: &Trace, jni: Jni, java: Java) -> Value {
    match java {
        Java::Plain(value) => value,
        Java::String(text) => Value::Text(string(jni, text)),
        Java::Object(object) => copy_object(trace, jni, object, false).unwrap_or_default(),
    }
}

fn copy_inner(trace: &Trace, jni: Jni, java: Java) -> Value {
    match java {
        Java::Plain(value) => value,
        Java::String(text) => Value::Text(cut_string(jni, text, LONGEST_INNER_STRING)),
        Java::Object(object) => copy_object(trace, jni, object, true).unwrap_or_default(),
    }
}

fn copy_object(trace: &Trace, jni: Jni, object: Ref, is_inner: bool) -> Option<Value> {
    let layout = trace.values.layouts.of(trace, jni, object)?;
    let as_plain =
        |java| if is_inner { copy_inner(trace, jni, java) } else { copy(trace, jni, java) };
    let own_field = |name| Some(as_plain(Java::field(jni, object, layout.inherited_field(name)?)));
    let (contents, omitted) = match layout.shape {
        Shape::String => return Some(as_plain(Java::String(object))),
        Shape::Boxed => return own_field("value"),
        Shape::Enum => return own_field("name"),
        Shape::Class => {
            return Some(format!("class {}", trace.tool.class_name(object)).as_str().into());
        }
        _ if is_inner => (Contents::Unread, 0),
        _ => jni.frame(|jni| contents(trace, jni, object, &layout)),
    };
    Some(Value::Object(Box::new(Object {
        class: layout.name.clone(),
        contents,
        omitted: omitted as u64,
    })))
}

/// With the number of fields or elements left out.
fn contents(trace: &Trace, jni: Jni, object: Ref, layout: &Layout) -> (Contents, usize) {
    let inner = |java| copy_inner(trace, jni, java);
    if let Shape::Array(kind) = layout.shape {
        let len = jni.array_len(object);
        let elements =
            (0..len.min(MOST_ELEMENTS)).map(|at| inner(Java::element(jni, object, kind, at)));
        return (Contents::Elements(elements.collect()), len.saturating_sub(MOST_ELEMENTS));
    }
    if let Some(len) = collections::len(trace, jni, object) {
        let items = collections::first_items(trace, jni, object, len.min(MOST_ELEMENTS));
        let omitted = len - items.len();
        let is_map = matches!(items.first(), Some(Item { value: Some(_), .. }));
        let pairs = items
            .into_iter()
            .map(|item| (inner(item.key), item.value.map(inner).unwrap_or_default()));
        return match is_map {
            true => (Contents::Entries(pairs.collect()), omitted),
            false => (Contents::Elements(pairs.map(|(key, _)| key).collect()), omitted),
        };
    }
    // A subclass's own fields tell the most, so it is its superclasses' that are left out.
    let omitted = layout.fields.len().saturating_sub(MOST_FIELDS);
    let fields = layout.fields[omitted..]
        .iter()
        .map(|field| ((*field.name).into(), inner(Java::field(jni, object, field))));
    (Contents::Fields(fields.collect()), omitted)
}
