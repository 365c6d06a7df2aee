//! A thread's call context, as seen from outside its probes: by a sampler, or by a signal handler.
//!
//! The thread may be changing its traced stack just then, so this reads only what it publishes for the
//! kernel's probes: its gate, and its ready answers.

use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::{Decoder, NO_ANSWER, Slot};
use jscript_engine::{Datum, Engine, live};
use jscript_hotspot::Memory;
use jscript_plan::{Context, Value};

/// The gate, then an answer for each of the plan's questions. Empty outside every traced call.
#[derive(Clone, Default)]
pub struct Glimpse(pub(crate) Vec<u64>);

impl Glimpse {
    pub fn of(engine: &Engine, memory: Option<&Memory>, tid: u64) -> Self {
        let mut words = Vec::new();
        if let Some(slot) = live::slot_of(engine, tid) {
            Self::copy(engine, memory, engine.bus.slot(slot), &mut |word| words.push(word));
        }
        Glimpse(words)
    }

    pub(crate) fn words(engine: &Engine) -> usize {
        1 + engine.plan.needs.stack.questions.len()
    }

    /// The answers are freed when the thread ends, so the kernel reads them.
    pub(crate) fn copy(
        engine: &Engine,
        memory: Option<&Memory>,
        slot: Slot,
        add: &mut dyn FnMut(u64),
    ) {
        add(slot.gate().load(Relaxed));
        let answers = (slot.answers().load(Relaxed)..).step_by(size_of::<u64>());
        for address in answers.take(Self::words(engine) - 1) {
            add(memory.and_then(|memory| memory.word(address)).unwrap_or(NO_ANSWER));
        }
    }

    /// `None` if the answer is that of an empty stack.
    pub fn answer(&self, engine: &Engine, question: Context) -> Option<Datum<'static>> {
        let (gate, answers) = self.0.split_first()?;
        if let Context::Within(context) = question {
            return Some(Datum::Value(Value::Bool(gate >> context & 1 != 0)));
        }
        let at = engine.plan.needs.stack.questions.iter().position(|&it| it == question)?;
        answers.get(at).filter(|&&word| word != 0).map(|&word| Datum::Value(decode(engine, word)))
    }
}

/// A value that is one word long.
pub(crate) fn decode(engine: &Engine, word: u64) -> Value {
    let mut values = Vec::new();
    let _ = Decoder::default().values(engine.bus, &[word], &mut values);
    values.pop().unwrap_or_default()
}
