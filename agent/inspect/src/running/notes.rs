//! What the signal handler adds to a snapshot: the time, the Java thread, its context and its `self`.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;

use jscript_bus::OsThreads;
use jscript_engine::{Engine, Handle, live};
use jscript_hotspot::{Annotate, Memory};
use jscript_plan::{Text, Value};

use crate::threads::{Glimpse, decode};

// The low byte of a variable's first word. A text has its length above that.
const UNIT: u64 = 0;
const BOOL: u64 = 1;
const INT: u64 = 2;
const FLOAT: u64 = 3;
const CHAR: u64 = 4;
const TEXT: u64 = 5;
const OTHER: u64 = 6;
const LONGEST_TEXT: usize = 16 << 10;

pub struct Notary {
    pub engine: Arc<Engine>,
    pub os_threads: Option<OsThreads<'static>>,
}

impl Annotate for Notary {
    fn notes(&self, memory: &Memory, os_thread: u32, add: &mut dyn FnMut(u64)) {
        let engine = &*self.engine;
        add(engine.clock.timestamp());
        let Some(entry) = self.os_threads.and_then(|table| table.find(os_thread)) else { return };
        let is_virtual = entry.mounted().tid() != 0;
        let thread = if is_virtual { entry.mounted() } else { entry.own() };
        [if is_virtual { thread.tid() } else { 0 }, thread.name()].into_iter().for_each(&mut *add);
        let slot = engine.bus.slot(thread.slot());
        if slot.owner().load(Acquire) != live::owner(engine, thread.tid()) {
            return;
        }
        add(slot.busy().load(Acquire));
        Glimpse::copy(engine, Some(memory), slot, add);
        if !engine.plan.thread_variables.is_empty() {
            // SAFETY: the slot belongs to the Java thread that this signal has interrupted.
            unsafe {
                live::with_thread(Handle::new(engine.number(), 0, thread.slot()), |_, thread| {
                    thread.variables().iter().for_each(|value| write(value, add));
                })
            };
        }
    }
}

/// The bus's own encoding may allocate.
fn write(value: &Value, add: &mut dyn FnMut(u64)) {
    let words = match *value {
        Value::Unit => [UNIT, 0],
        Value::Bool(flag) => [BOOL, flag.into()],
        Value::Int(number) => [INT, number as u64],
        Value::Float(number) => [FLOAT, number.to_bits()],
        Value::Char(letter) => [CHAR, letter.into()],
        Value::Text(ref text) if text.len() <= LONGEST_TEXT => {
            add(TEXT | (text.len() as u64) << 8);
            let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &it| word << 8 | u64::from(it));
            return text.as_bytes().chunks(8).map(word).for_each(add);
        }
        _ => [OTHER, 0],
    };
    words.into_iter().for_each(add);
}

fn read(engine: &Engine, words: &mut impl Iterator<Item = u64>) -> Option<Value> {
    let first = words.next()?;
    if first & 0xFF == TEXT {
        let bytes = words.flat_map(u64::to_le_bytes).take(first as usize >> 8);
        return Some(Value::Text(Text::from_utf8_lossy(&bytes.collect::<Vec<_>>())));
    }
    let bits = words.next()?;
    Some(match first {
        BOOL => Value::Bool(bits != 0),
        INT => Value::Int(bits as i64),
        FLOAT => Value::Float(f64::from_bits(bits)),
        CHAR => Value::Char(char::from_u32(bits as u32)?),
        UNIT => Value::Unit,
        _ => {
            engine.warn_once("self in a sample", || {
                "`cpu-sample` sees () in a `self` variable that holds an object, an array or over \
                 16KiB of text; store a number or a short string"
                    .into()
            });
            Value::Unit
        }
    })
}

#[derive(Default)]
pub struct Notes {
    pub ts: u64,
    /// The id and the name of the virtual thread that was mounted.
    pub mounted: Option<(u64, Value)>,
    pub is_in_probe: bool,
    pub context: Glimpse,
    /// Empty while they are as they began, and inside a probe, which may be changing them.
    pub variables: Vec<Value>,
}

impl Notes {
    pub(super) fn parse(engine: &Engine, words: &[u64]) -> Self {
        let mut words = words.iter().copied();
        let [ts, tid, name, busy] = [(); 4].map(|()| words.next().unwrap_or(0));
        Notes {
            ts,
            mounted: (tid != 0).then(|| (tid, decode(engine, name))),
            is_in_probe: busy != 0,
            context: Glimpse(words.by_ref().take(Glimpse::words(engine)).collect()),
            variables: std::iter::from_fn(|| read(engine, &mut words)).collect(),
        }
    }
}
