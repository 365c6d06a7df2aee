//! Runs the program of a call: its compiled parts directly, and the rest through the evaluator.

use jscript_bus::{Words, encode};
use jscript_plan::{Field, Read, Root, Value};

use super::evaluate::fire_step;
use super::event::{CallEvent, Event};
use super::keep::keep_call;
use super::record::stamp;
use crate::datum::Datum;
use crate::engine::Engine;
use crate::inputs::{Inputs, Primitives};
use crate::program::compiled::{Action, Integer, Part, Sink, Test};
use crate::program::{Program, Step};
use crate::sites::CallSite;
use crate::thread::Thread;

/// One entry to, or exit from, a woven method.
pub struct Call<'e, 'a> {
    pub site: &'a CallSite,
    pub primitives: &'e Primitives,
    pub duration: u64,
    pub self_time: u64,
    pub cpu_time: Option<u64>,
    /// Only for the outermost calls of work that was handed off.
    pub queued: Option<u64>,
    pub event: &'e dyn CallEvent<'a>,
}

impl<'e, 'a> Call<'e, 'a> {
    /// One that has taken no time.
    #[inline(always)]
    pub fn new(
        site: &'a CallSite,
        primitives: &'e Primitives,
        event: &'e dyn CallEvent<'a>,
    ) -> Self {
        Call { site, primitives, duration: 0, self_time: 0, cpu_time: None, queued: None, event }
    }
}

impl<'a> Event<'a> for Call<'_, 'a> {
    fn read(&self, inputs: &Inputs, read: &Read) -> Option<Datum<'a>> {
        let own = match *read {
            Read::Field(Field::Duration) => Some(Datum::of(self.duration as i64)),
            Read::Field(Field::SelfTime) => Some(Datum::of(self.self_time as i64)),
            Read::Field(Field::CpuTime) => Some(Datum::of(self.cpu_time.map(|it| it as i64))),
            Read::Field(Field::Queued) => Some(Datum::of(self.queued.map(|it| it as i64))),
            Read::Field(field) => self.site.method.field(field),
            _ => None,
        };
        own.or_else(|| self.event.read(inputs, read))
    }

    fn unless_object(
        &self,
        inputs: &Inputs,
        root: &Root,
        steps: &[jscript_plan::Step],
    ) -> Option<Value> {
        self.event.unless_object(inputs, root, steps)
    }
}

impl Integer {
    #[inline(always)]
    fn get(self, thread: &Thread, call: &Call) -> i64 {
        match self {
            Integer::Duration => call.duration as i64,
            Integer::SelfTime => call.self_time as i64,
            Integer::Tid => thread.tid as i64,
            Integer::Depth => thread.stack.depth(None) as i64,
            Integer::DepthFrom(context) => thread.stack.depth(Some(context)) as i64,
            Integer::Task(context) => thread.stack.task(context) as i64,
            Integer::Passed(at) => call.primitives.longs[at % call.primitives.longs.len()],
        }
    }
}

impl Test {
    #[inline(always)]
    fn holds(&self, thread: &Thread, call: &Call) -> bool {
        self.range.contains(self.integer.get(thread, call))
    }
}

impl Part {
    /// The part, if it is one word.
    #[inline(always)]
    fn word(self, engine: &Engine, thread: &mut Thread, call: &Call) -> Option<u64> {
        match self {
            Part::Path => thread.stack.cached_node(engine).map(encode::node),
            Part::Name => Some(encode::name(call.site.name)),
            Part::Integer(integer) => encode::small_int(integer.get(thread, call)),
            Part::Class => Some(encode::name(call.site.method.class.id)),
            Part::String(_) => None,
        }
    }
}

impl Action {
    /// `None`, and nothing is done, if this call's parts have no compiled form after all.
    #[inline(always)]
    fn run<'a>(
        &self,
        engine: &Engine,
        thread: &mut Thread,
        inputs: &Inputs,
        call: &Call<'_, 'a>,
    ) -> Option<()> {
        // Each length gets its own copy of the table's code, free of loops.
        match *self.parts {
            [] if matches!(self.sink, Sink::Keep) => {
                keep_call(engine, thread, call.duration, inputs, call)
            }
            [] if matches!(self.sink, Sink::Idle(Some(usdt)) if usdt.is_watched()) => {
                return None;
            }
            [] => match self.sink {
                Sink::Stamp { rule, is_exit } => {
                    stamp(engine, thread, (rule, is_exit.then_some(call.duration)), inputs, call)
                }
                _ => self.finish(engine, thread, call, &[]),
            },
            [Part::String(_)] => match call.primitives.tiny_text() {
                Some(words) => self.finish(engine, thread, call, &words),
                None => self.run_long(engine, thread, call)?,
            },
            [part] => {
                let word = part.word(engine, thread, call)?;
                self.finish(engine, thread, call, &[word]);
            }
            _ => self.run_long(engine, thread, call)?,
        }
        Some(())
    }

    #[inline(never)]
    fn run_long(&self, engine: &Engine, thread: &mut Thread, call: &Call) -> Option<()> {
        let mut words = Words::new();
        for (nth, &part) in self.parts.iter().enumerate() {
            match part {
                Part::String(at) => {
                    let bytes: &[u64; 4] = bytemuck::cast_ref(&call.primitives.longs);
                    let has_bytes =
                        |len: u8| encode::overlapping_ascii(&mut words, len.into(), bytes);
                    if !call.primitives.text_len.is_some_and(has_bytes) {
                        let is_whole = self.whole_parts >> nth & 1 != 0;
                        call.event.encode_string(at, is_whole, &mut words)?;
                    }
                }
                _ => words.push(part.word(engine, thread, call)?),
            }
        }
        self.finish(engine, thread, call, &words);
        Some(())
    }

    #[inline(always)]
    fn finish(&self, engine: &Engine, thread: &mut Thread, call: &Call, words: &[u64]) {
        let integer = match self.sink {
            Sink::Row { value: Some(value), .. } => value.get(thread, call),
            _ => 0,
        };
        self.sink.finish(engine, thread, words, integer);
    }
}

/// Runs a program for one call.
#[inline(always)]
pub fn run<'a>(engine: &'a Engine, thread: &mut Thread, program: &Program, call: &Call<'_, 'a>) {
    for step in &program.steps {
        if step.tests.iter().all(|test| test.holds(thread, call)) {
            act(engine, thread, &program.inputs, step, call);
        }
    }
}

/// Whether a call would be kept if it ended now, as far as that is known without its values.
pub fn would_keep(thread: &Thread, call: &Call) -> bool {
    let holds =
        |test: &Test| !matches!(test.integer, Integer::Passed(_)) && test.holds(thread, call);
    call.site.exit.steps.iter().any(|step| {
        matches!(step.action, Some(Action { sink: Sink::Keep, .. })) && step.tests.iter().all(holds)
    })
}

/// Kept apart, so that a test that fails costs none of its registers or stack.
#[inline(never)]
fn act<'a>(
    engine: &'a Engine,
    thread: &mut Thread,
    inputs: &Inputs,
    step: &Step,
    call: &Call<'_, 'a>,
) {
    if step.action.as_ref().and_then(|action| action.run(engine, thread, inputs, call)).is_none() {
        fire_step(engine, thread, inputs, step, step.tests.len(), call);
    }
}
