//! `thread_local`: finds a thread's entry as `ThreadLocal.get` would, but makes no initial value.

use jscript_jvm::{Jni, Ref};
use jscript_plan::Value;

use super::{Java, Values};

/// A thread keeps each `ThreadLocal` in one of these.
const MAPS: [&str; 2] = ["threadLocals", "inheritableThreadLocals"];

/// What `local` holds for the thread. Null if that has set nothing.
pub fn of_thread<'a>(values: &Values, jni: Jni<'a>, local: Java<'a>, thread: Ref) -> Java<'a> {
    let Some(object) = local.object() else {
        return if local.is_unknown() { local } else { Java::NULL };
    };
    let field = |holder: Ref, name| {
        let layout = values.layouts.of(values, jni, holder)?;
        Some(Java::field(jni, holder, layout.inherited_field(name)?))
    };
    let Some(Java::Plain(Value::Int(hash))) = field(object, "threadLocalHashCode") else {
        let class = values.layouts.of(values, jni, object).map(|it| it.name.clone());
        let reason = format!("a {} is no ThreadLocal", class.unwrap_or_default());
        values.engine.warn_once(&reason, || format!("{reason}, so `thread_local` cannot read it"));
        return Java::Plain(Value::unknown(&reason));
    };
    let link = |holder: Ref, name| field(holder, name)?.object();
    let look_in = |map| {
        let table = link(link(thread, map)?, "table")?;
        let len = jni.array_len(table);
        // Its length is a power of two, and an entry lies in the run that starts at its hash.
        let cell = |step: usize| (hash as usize).wrapping_add(step) & (len - 1);
        let mut run = (0..len).map_while(|step| jni.object_element(table, cell(step)));
        let is_it =
            |&entry: &Ref| link(entry, "referent").is_some_and(|it| jni.is_same(it, object));
        field(run.find(is_it)?, "value")
    };
    MAPS.into_iter().find_map(look_in).unwrap_or(Java::NULL)
}
