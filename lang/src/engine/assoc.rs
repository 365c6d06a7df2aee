//! `assoc()`: a map that takes any key.

use std::rc::Rc;

use jscript_plan::Key;
use rhai::{Array, Dynamic, Engine, EvalAltResult, NativeCallContext, Position};
use rustc_hash::FxHashMap;

use super::{Fallible, key_of};

const MAX_BYTES: usize = 256 << 20;
const BYTES_PER_ENTRY: usize = 128;

/// A value like any other, though a copy costs nothing until it is written to.
#[derive(Clone, Default)]
struct Assoc {
    entries: Rc<FxHashMap<Key, Entry>>,
    bytes: usize,
}

#[derive(Clone)]
struct Entry {
    key: Dynamic,
    value: Dynamic,
    bytes: usize,
}

impl Assoc {
    fn get(&mut self, key: Dynamic) -> Dynamic {
        self.entries.get(&key_of(&key)).map(|entry| entry.value.clone()).unwrap_or_default()
    }

    fn remove(&mut self, key: Dynamic) -> Dynamic {
        let removed = Rc::make_mut(&mut self.entries).remove(&key_of(&key));
        self.bytes -= removed.as_ref().map_or(0, |entry| entry.bytes);
        removed.map(|entry| entry.value).unwrap_or_default()
    }

    fn set(&mut self, key: Dynamic, value: Dynamic) -> Fallible<()> {
        if value.is_unit() {
            drop(self.remove(key));
            return Ok(());
        }
        let bytes = BYTES_PER_ENTRY + 2 * weigh(&key) + weigh(&value);
        if self.bytes + bytes > MAX_BYTES {
            return Err(EvalAltResult::ErrorDataTooLarge("assoc".into(), Position::NONE).into());
        }
        let (hashed, entry) = (key_of(&key), Entry { key, value, bytes });
        let old = Rc::make_mut(&mut self.entries).insert(hashed, entry);
        self.bytes = self.bytes + bytes - old.map_or(0, |entry| entry.bytes);
        Ok(())
    }

    /// In the order of the keys.
    fn column(&self, pick: fn(&Entry) -> &Dynamic) -> Array {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_unstable_by_key(|(key, _)| *key);
        entries.into_iter().map(|(_, entry)| pick(entry).clone()).collect()
    }
}

pub(super) fn is_empty(value: &Dynamic) -> bool {
    value.read_lock::<Assoc>().is_some_and(|assoc| assoc.entries.is_empty())
}

/// Roughly the bytes that a value holds.
fn weigh(value: &Dynamic) -> usize {
    let item = |value: &Dynamic| size_of::<Dynamic>() + weigh(value);
    (value.as_immutable_string_ref().ok().map(|text| text.len()))
        .or_else(|| value.as_array_ref().ok().map(|items| items.iter().map(item).sum()))
        .or_else(|| value.as_map_ref().ok().map(|map| map.values().map(|it| 64 + weigh(it)).sum()))
        .or_else(|| value.read_lock::<Assoc>().map(|assoc| assoc.bytes))
        .unwrap_or(0)
}

fn show(context: NativeCallContext, assoc: &mut Assoc) -> Fallible<String> {
    let show = |value: Dynamic| context.call_native_fn::<String>("to_debug", (value,));
    let pairs = assoc.column(|it| &it.key).into_iter().zip(assoc.column(|it| &it.value));
    let pairs = pairs.map(|(key, value)| Ok(format!("{}: {}", show(key)?, show(value)?)));
    Ok(format!("{{{}}}", pairs.collect::<Fallible<Vec<_>>>()?.join(", ")))
}

pub(super) fn register(engine: &mut Engine) {
    engine
        .register_type_with_name::<Assoc>("assoc")
        .register_fn("assoc", Assoc::default)
        .register_indexer_get(Assoc::get)
        .register_indexer_set(Assoc::set)
        .register_fn("remove", Assoc::remove)
        .register_fn("clear", |assoc: &mut Assoc| *assoc = Assoc::default())
        .register_fn("len", |assoc: &mut Assoc| assoc.entries.len() as i64)
        .register_fn("is_empty", |assoc: &mut Assoc| assoc.entries.is_empty())
        .register_fn("contains", |assoc: &mut Assoc, key: Dynamic| !assoc.get(key).is_unit())
        .register_fn("keys", |assoc: &mut Assoc| assoc.column(|entry| &entry.key))
        .register_fn("values", |assoc: &mut Assoc| assoc.column(|entry| &entry.value))
        .register_fn("to_string", show)
        .register_fn("to_debug", show);
}
