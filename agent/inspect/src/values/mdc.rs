//! `mdc`: the logging context of SLF4J, with Logback or its own adapter, and of Log4j 2.

use jscript_jvm::{Jni, Ref};
use jscript_plan::{Root, Value};

use super::layout::Shape;
use super::{Java, Values, index, of_thread, scalar, static_field};

/// The static fields that hold a context's store, depending on the version.
const STORES: [(&str, &str); 3] = [
    ("org.slf4j.MDC", "mdcAdapter"),
    ("org.slf4j.MDC", "MDC_ADAPTER"),
    ("org.apache.logging.log4j.ThreadContext", "contextMap"),
];

/// The field of a store that is its `ThreadLocal`.
const LOCALS: [&str; 6] = [
    "readWriteThreadLocalMap",
    "copyOnThreadLocal",
    "localMap",
    "localState",
    "inheritableThreadLocalMap",
    "inheritableThreadLocal",
];

/// Bounds the time that a probe takes.
const MOST_KEYS: i64 = 1000;

pub fn stores() -> [Root; 3] {
    STORES.map(|(class, field)| Root::Static { class: class.into(), field: field.into() })
}

/// One library may pass its context on to the other, and then has none of its own.
pub fn mdc<'a>(values: &Values, jni: Jni<'a>, key: &str, thread: Ref) -> Java<'a> {
    let context = |store: Java<'a>| {
        let mut locals = LOCALS.iter().map(|&name| at(values, jni, &store, name));
        Some(of_thread(values, jni, locals.find(|it| !it.is_null())?, thread))
    };
    let stores = values.mdc_stores.iter().filter_map(|root| static_field(values, jni, root));
    let mut found = stores.filter_map(context).map(|map| look_up(values, jni, map, key));
    found.find(|it| !it.is_null()).unwrap_or(Java::NULL)
}

fn at<'a>(values: &Values, jni: Jni<'a>, java: &Java<'a>, key: impl Into<Value>) -> Java<'a> {
    index(values, jni, java.clone(), &Java::Plain(key.into()))
}

fn look_up<'a>(values: &Values, jni: Jni<'a>, map: Java<'a>, key: &str) -> Java<'a> {
    let field = |name: &str| at(values, jni, &map, name);
    let cell = |array: &Java<'a>, index: i64| at(values, jni, array, index);
    let search = |size: Java<'a>, key_at: &dyn Fn(i64) -> Java<'a>, value_at: &dyn Fn(i64) -> _| {
        let Some(Value::Int(size)) = scalar(values, jni, &size) else { return Java::NULL };
        let is_it = |&n: &i64| scalar(values, jni, &key_at(n)) == Some(key.into());
        match (0..size.min(MOST_KEYS)).find(is_it) {
            Some(n) => value_at(n),
            None if size <= MOST_KEYS => Java::NULL,
            None => Java::Plain(Value::unknown("this logging context has too many keys to search")),
        }
    };
    match map.object().and_then(|it| values.layouts.of(values, jni, it)).map(|it| it.shape) {
        // Log4j's: the number of keys, and then each key with its value.
        Some(Shape::Array(_)) => {
            search(cell(&map, 0), &|n| cell(&map, 2 * n + 1), &|n| cell(&map, 2 * n + 2))
        }
        // Its `SortedArrayStringMap`.
        Some(Shape::Plain) => {
            let (keys, held) = (field("keys"), field("values"));
            search(field("size"), &|n| cell(&keys, n), &|n| cell(&held, n))
        }
        _ => field(key),
    }
}
