//! `jscript record`: passes every event on to the host, with its time on the clock of `keep()`.

use std::sync::Arc;

use jscript_bus::recorded::{Move, Stamp, Step, THREAD_NAME, begin_values};
use jscript_bus::{RecordHead, Words};
use jscript_plan::{Field, Probe, Read, Root};

use super::evaluate::Firing;
use super::event::Event;
use super::keep::now;
use crate::engine::Engine;
use crate::inputs::Inputs;
use crate::numbers::Number;
use crate::output;
use crate::thread::{HandOff, Thread};

/// A thread tells its name before its first event.
#[inline]
pub fn introduce(engine: &Engine, thread: &mut Thread, inputs: &Inputs, event: &dyn Event) {
    if !thread.sender.has_sent() {
        let mut words = Words::new();
        event.read(inputs, &Read::Field(Field::ThreadName)).inspect(|it| it.encode(&mut words));
        output::send(engine, thread, RecordHead::Rule(THREAD_NAME), &words);
    }
}

/// A number for the context that the thread gives away in this step.
pub fn number(engine: &Engine, thread: &mut Thread, step: Step) -> Option<Arc<Number>> {
    engine.plan.needs.records.then_some(())?;
    for id in engine.hand_offs.take_spent() {
        send_move(engine, thread, Step::Forget, id, 0);
    }
    let number = engine.hand_offs.next();
    send_move(engine, thread, step, number.id, 0);
    Some(Arc::new(number))
}

#[inline]
pub fn step(engine: &Engine, thread: &mut Thread, step: Step, of: Option<&HandOff>) {
    step_at(engine, thread, step, of, &|| None);
}

/// For a piece's beginning or end, whose CPU time a script may read.
#[inline]
pub fn step_at(
    engine: &Engine,
    thread: &mut Thread,
    step: Step,
    of: Option<&HandOff>,
    cpu: &dyn Fn() -> Option<u64>,
) {
    if engine.plan.needs.records {
        let id = of.and_then(|it| it.number.as_ref()).map_or(0, |number| number.id);
        let cpu = engine.plan.needs.stack.task_cpu_time.then(cpu).flatten();
        send_move(engine, thread, step, id, cpu.unwrap_or(0));
    }
}

#[inline(never)]
fn send_move(engine: &Engine, thread: &mut Thread, step: Step, id: u64, cpu: u64) {
    let time = now(engine);
    let (level, depth) = (thread.stack.pieces().len() as u32, thread.stack.len() as u32);
    let (rule, words) = Move { step, time, id, level, depth, cpu }.encode();
    output::send(engine, thread, RecordHead::Rule(rule), &words);
}

/// The top frame's site and depth.
fn frame(thread: &Thread) -> (u32, u32) {
    (thread.stack.top().map_or(0, |top| top.site), thread.stack.len() as u32)
}

/// The top frame's call begins, or has ended after `duration`.
#[inline(never)]
pub fn stamp(
    engine: &Engine,
    thread: &mut Thread,
    (rule, duration): (u32, Option<u64>),
    inputs: &Inputs,
    event: &dyn Event,
) {
    let Some(began) = thread.stack.top().map(|top| top.began(engine)) else { return };
    let (time, (site, depth)) = (began + duration.unwrap_or(0), frame(thread));
    introduce(engine, thread, inputs, event);
    if inputs.place(&Root::Exception).is_some() {
        let mut words = begin_values(time, (site, depth));
        event.read(inputs, &Read::Field(Field::Thrown)).inspect(|it| it.encode(&mut words));
        output::send(engine, thread, RecordHead::Rule(rule), &words);
    }
    let (rule, word) = Stamp { is_exit: duration.is_some(), site, depth, time }.encode();
    output::send(engine, thread, RecordHead::Rule(rule), &[word]);
}

impl Firing<'_, '_> {
    pub fn stamp(&mut self, rule: usize) {
        let is_exit = matches!(self.engine.plan.rules[rule].probe, Probe::MethodReturn { .. });
        let duration = is_exit.then(|| self.own_nanos(Field::Duration).unwrap_or(0));
        stamp(self.engine, self.thread, (rule as u32, duration), self.inputs, self.event);
    }

    pub fn record(&mut self, rule: usize, reads: &[Read]) {
        let (engine, mut words) = (self.engine, begin_values(self.time(), frame(self.thread)));
        if !self.thread.sender.has_sent() && engine.plan.rules[rule].probe.info().has_thread() {
            introduce(engine, self.thread, self.inputs, self.event);
        }
        reads.iter().for_each(|read| self.read(read).encode(&mut words));
        output::send(engine, self.thread, RecordHead::Rule(rule as u32), &words);
    }
}
