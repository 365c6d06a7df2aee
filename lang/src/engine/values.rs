//! The target's values as Rhai sees them, and the way back.

use std::hash::BuildHasher;
use std::rc::Rc;

use jscript_plan::{BinaryOp, CallNode, Contents, Flaw, Key, Object, Path, Value, ops};
use rhai::{Dynamic, Engine, ImmutableString};
use rustc_hash::FxBuildHasher;

use super::fault::type_name;
use super::{Fallible, assoc};
use crate::intrinsics;

#[derive(Clone)]
struct JavaObject(Rc<Object>);

/// The start of a string, or a value that could not be read. It has a type of its own, so that
/// whatever is not provided for is an error.
#[derive(Clone)]
struct Incomplete(Rc<Object>);

#[derive(Clone)]
struct Calls(Rc<Vec<CallNode>>);

impl Calls {
    /// The same for trees with the same paths, in whatever order; 0 for a task that was passed over.
    fn shape(&self) -> i64 {
        let mut paths: Vec<u64> = Vec::with_capacity(self.0.len());
        for node in self.0.iter() {
            let parent = node.parent.and_then(|parent| paths.get(parent));
            paths.push(FxBuildHasher.hash_one((parent, &node.name)));
        }
        paths.sort_unstable();
        if paths.is_empty() { 0 } else { FxBuildHasher.hash_one(paths) as i64 }
    }
}

#[inline]
pub fn to_dynamic(value: Value) -> Dynamic {
    match value {
        Value::Unit => Dynamic::UNIT,
        Value::Bool(flag) => flag.into(),
        Value::Int(number) => number.into(),
        Value::Float(number) => number.into(),
        Value::Char(letter) => letter.into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => Dynamic::from_array(items.into_iter().map(to_dynamic).collect()),
        Value::Path(path) => {
            Dynamic::from_array(path.names().into_iter().map(Into::into).collect())
        }
        Value::Object(object) if object.flaw().is_some() => {
            Dynamic::from(Incomplete(Rc::new(*object)))
        }
        Value::Object(object) => Dynamic::from(JavaObject(Rc::new(*object))),
        Value::Calls(nodes) => Dynamic::from(Calls(Rc::new(nodes))),
    }
}

/// `None` for what only Rhai has, such as a map or a closure.
pub fn to_value(value: &Dynamic) -> Option<Value> {
    if let Ok(text) = value.as_immutable_string_ref() {
        return Some(text.as_str().into());
    }
    (value.as_int().ok().map(Value::Int))
        .or_else(|| value.as_unit().ok().map(|()| Value::Unit))
        .or_else(|| value.as_bool().ok().map(Value::Bool))
        .or_else(|| value.as_float().ok().map(Value::Float))
        .or_else(|| value.as_char().ok().map(Value::Char))
        .or_else(|| value.read_lock::<Path>().map(|path| Value::Path(path.clone())))
        .or_else(|| value.read_lock::<JavaObject>().map(|it| Value::Object((*it.0).clone().into())))
        .or_else(|| value.read_lock::<Incomplete>().map(|it| Value::Object((*it.0).clone().into())))
        .or_else(|| value.read_lock::<Calls>().map(|calls| Value::Calls(calls.0.to_vec())))
        .or_else(|| {
            let items = value.as_array_ref().ok()?;
            items.iter().map(to_value).collect::<Option<_>>().map(Value::List)
        })
}

pub fn key_of(value: &Dynamic) -> Key {
    to_value(value).map_or_else(|| Key::Text(value.to_string().into()), Key::from)
}

/// True for equal scalars and for empty containers of one type. False may mean unknown.
pub fn is_same_simple_value(a: &Dynamic, b: &Dynamic) -> bool {
    let is_empty = |value: &Dynamic| {
        value.as_array_ref().is_ok_and(|items| items.is_empty())
            || value.as_map_ref().is_ok_and(|map| map.is_empty())
            || assoc::is_empty(value)
    };
    let is_equal = || !a.is_array() && to_value(a).is_some_and(|a| Some(a) == to_value(b));
    a.type_id() == b.type_id() && (is_empty(a) && is_empty(b) || is_equal())
}

/// A value's type, as error messages name it.
pub fn describe(value: &Dynamic) -> &str {
    type_name(value.type_name())
}

pub(super) fn register(engine: &mut Engine) {
    engine.register_type_with_name::<JavaObject>("object");
    engine.register_type_with_name::<Calls>("calls");
    for name in ["to_string", "to_debug"] {
        engine.register_fn(name, |object: &mut JavaObject| object.0.to_string());
        engine.register_fn(name, |it: &mut Calls| Value::Calls(it.0.to_vec()).to_string());
    }
    engine.register_fn("shape", |calls: &mut Calls| calls.shape());
    // An array must print alike here and at the probe site.
    engine.register_fn("to_debug", |(): ()| Value::Unit.to_string());
    engine.register_fn("to_debug", |letter: char| Value::Char(letter).to_string());
    for op in [BinaryOp::Equal, BinaryOp::NotEqual] {
        engine.register_fn(ops::symbol(op), move |a: JavaObject, b: JavaObject| {
            apply(op, Dynamic::from(a), Dynamic::from(b))
        });
    }
    register_incomplete(engine);
    engine.register_indexer_get(|object: &mut JavaObject, key: Dynamic| part_of(&object.0, &key));
    engine.register_fn("len", |object: &mut JavaObject| length_of(&object.0));
    engine.register_fn("len", |(): ()| ());
    engine.register_fn("class_of", |object: &mut JavaObject| object.0.class.to_string());
    engine.register_fn("class_of", |_: ImmutableString| "java.lang.String");
    engine.register_fn("class_of", |(): ()| ());
    engine.register_fn("matches", |text: &str, glob: &str| ops::glob_matches(glob, text));
    engine.register_fn("matches", |(): (), _glob: &str| false);
    engine.register_fn(intrinsics::COPY, |value: &mut Dynamic| value.clone());
}

fn register_incomplete(engine: &mut Engine) {
    use BinaryOp::*;
    engine.register_type_with_name::<Incomplete>("incomplete");
    engine.register_fn("to_string", |it: &mut Incomplete| it.0.to_text().to_string());
    engine.register_fn("to_debug", |it: &mut Incomplete| it.0.to_string());
    engine.register_fn("len", |it: &mut Incomplete| match it.0.flaw() {
        Some(Flaw::Start(_, len)) => Dynamic::from_int(len as i64),
        _ => Dynamic::from(it.clone()),
    });
    engine.register_fn("class_of", |it: &mut Incomplete| match it.0.flaw() {
        Some(Flaw::Start(..)) => it.0.class.as_str().into(),
        _ => Dynamic::from(it.clone()),
    });
    for op in [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, Matches] {
        let name = ops::symbol(op);
        engine.register_fn(name, move |a: Incomplete, b: Dynamic| apply(op, Dynamic::from(a), b));
        engine.register_fn(name, move |a: Dynamic, b: Incomplete| apply(op, a, Dynamic::from(b)));
    }
    let refuse = |it: &mut Incomplete, _: Dynamic| -> Fallible<Dynamic> {
        Err(it.0.flaw().map(Flaw::describe).unwrap_or_default().into())
    };
    engine.register_indexer_get(refuse);
    for name in ["contains", "starts_with", "ends_with", "index_of"] {
        engine.register_fn(name, refuse);
    }
}

fn apply(op: BinaryOp, left: Dynamic, right: Dynamic) -> Fallible<Dynamic> {
    let [left, right] = [left, right].map(|it| to_value(&it).unwrap_or(Value::List(Vec::new())));
    Ok(to_dynamic(ops::binary(op, &left, &right)?))
}

const USE_A_CHAIN: &str = "write the whole chain on the probe's field, as in `args[0].items[0].id`";

fn length_of(object: &Object) -> Dynamic {
    let copied = match &object.contents {
        Contents::Elements(items) => items.len(),
        Contents::Entries(entries) => entries.len(),
        Contents::Unread | Contents::Fields(_) => {
            let reason =
                format!("this copy of {} does not tell a length; {USE_A_CHAIN}", object.class);
            return to_dynamic(Value::unknown(&reason));
        }
    };
    Dynamic::from_int((copied as u64).saturating_add(object.omitted) as i64)
}

/// Serves `x.field`, `x[index]` and `x[key]` on a copy that has reached the host.
fn part_of(object: &Object, key: &Dynamic) -> Fallible<Dynamic> {
    let key = to_value(key).unwrap_or_default();
    let mut is_sure = object.omitted == 0;
    let found = match (&object.contents, &key) {
        (Contents::Fields(fields), Value::Text(name)) => {
            fields.iter().find(|(field, _)| field == name).map(|(_, value)| value)
        }
        (Contents::Elements(items), &Value::Int(index)) => {
            let len = (items.len() as u64).saturating_add(object.omitted) as i64;
            let index = if index < 0 { index.saturating_add(len) } else { index };
            is_sure |= !(0..len).contains(&index);
            usize::try_from(index).ok().and_then(|index| items.get(index))
        }
        (Contents::Entries(entries), _) => {
            // Keys that are objects are not copied.
            is_sure &= !matches!(key, Value::Object(_));
            let mut is_it = |known| {
                let is_equal = ops::binary(BinaryOp::Equal, known, &key);
                is_sure &= is_equal.is_ok();
                is_equal == Ok(Value::Bool(true))
            };
            entries.iter().find(|(known, _)| is_it(known)).map(|(_, value)| value)
        }
        (Contents::Elements(_), _) => None,
        _ => {
            is_sure = false;
            None
        }
    };
    match found {
        None if !is_sure => {
            Err(format!("this copy of {} does not reach {key}; {USE_A_CHAIN}", object.class).into())
        }
        found => Ok(found.cloned().map(to_dynamic).unwrap_or_default()),
    }
}
