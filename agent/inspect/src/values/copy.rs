//! Copies an object one level deep.

use jscript_plan::{Contents, Form, Object, Value};

use super::collections::{self, Item};
use super::layout::{Layout, Shape};
use super::{Java, strings};
use crate::values::Values;
use jscript_jvm::{Jni, Ref};

const MOST_FIELDS: usize = 24;
const MOST_ELEMENTS: usize = 10;
/// For [`Form::Items`].
const MOST_ITEMS: usize = 10_000;
/// Strings inside an object are cut sooner than those that a script asks for.
const LONGEST_INNER_STRING: usize = 200;

#[derive(Clone, Copy)]
struct Copier<'t> {
    values: &'t Values,
    form: Form,
    is_inner: bool,
}

pub fn copy(values: &Values, jni: Jni, java: Java, form: Form) -> Value {
    Copier { values, form, is_inner: false }.value(jni, java)
}

impl Copier<'_> {
    fn value(self, jni: Jni, java: Java) -> Value {
        match java {
            Java::Plain(value) => value,
            Java::String(text) => match (self.form, self.is_inner) {
                (Form::Copy, false) => Value::Text(strings::string(jni, text)),
                (Form::Copy, true) => Value::Text(strings::shown(jni, text, LONGEST_INNER_STRING)),
                (_, false) => strings::whole(jni, text),
                (_, true) => strings::tested(jni, text, LONGEST_INNER_STRING),
            },
            Java::Object(object) => self.object(jni, object).unwrap_or_default(),
        }
    }

    fn object(self, jni: Jni, object: Ref) -> Option<Value> {
        let layout = self.values.layouts.of(self.values, jni, object)?;
        let own_field =
            |name| Some(self.value(jni, Java::field(jni, object, layout.inherited_field(name)?)));
        let (contents, omitted) = match layout.shape {
            Shape::String => return Some(self.value(jni, Java::String(object))),
            Shape::Boxed => return own_field("value"),
            Shape::Enum => return own_field("name"),
            Shape::Class => {
                return Some(
                    format!("class {}", self.values.tool.class_name(object)).as_str().into(),
                );
            }
            _ if self.is_inner => (Contents::Unread, 0),
            _ => jni.frame(|jni| Copier { is_inner: true, ..self }.contents(jni, object, &layout)),
        };
        let (class, omitted) = (layout.name.clone(), omitted as u64);
        Some(Value::Object(Box::new(Object { class, contents, omitted })))
    }

    /// With the number of fields or elements left out.
    fn contents<'a>(self, jni: Jni<'a>, object: Ref<'a>, layout: &Layout) -> (Contents, usize) {
        let inner = |java| self.value(jni, java);
        let most = if self.form == Form::Items { MOST_ITEMS } else { MOST_ELEMENTS };
        if let Shape::Array(kind) = layout.shape {
            let len = jni.array_len(object);
            let elements = (0..len.min(most)).map(|at| inner(Java::element(jni, object, kind, at)));
            return (Contents::Elements(elements.collect()), len.saturating_sub(most));
        }
        if let Some(len) = collections::len(self.values, jni, object) {
            let items = collections::first_items(self.values, jni, object, len.min(most));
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
        let fields = layout.fields[omitted..].iter().map(|field| {
            ((*field.name).into(), inner(super::member(self.values, jni, object, layout, field)))
        });
        (Contents::Fields(fields.collect()), omitted)
    }
}
