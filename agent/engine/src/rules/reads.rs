//! What the engine itself can tell of an event: its thread, the time and the traced stack.

use std::time::SystemTime;

use jscript_plan::{Context, Field, Read, Value, walltime};

use super::evaluate::Firing;
use crate::datum::Datum;

impl<'a> Firing<'a, '_> {
    pub fn read(&mut self, read: &Read) -> Datum<'a> {
        let engine = self.engine;
        if let Some(datum) = self.event.read(self.inputs, read) {
            return datum;
        }
        Datum::Value(match read {
            Read::Context(context) => return self.context(*context),
            Read::Field(Field::Pid) => Value::Int(engine.settings.pid.into()),
            Read::Field(Field::Ts) => Value::Int(engine.clock.timestamp() as i64),
            Read::Field(Field::Walltime) => walltime(SystemTime::now(), engine.settings.utc_offset),
            Read::Field(Field::Tid) => Value::Int(self.thread.tid as i64),
            Read::ProcessCpu => Value::Float(engine.process_cpu.percent()),
            Read::Recorded(_) => Value::Bool(true),
            _ => Value::Unit,
        })
    }

    fn context(&mut self, context: Context) -> Datum<'a> {
        let (engine, stack) = (self.engine, &mut self.thread.stack);
        match context {
            Context::Within(context) => Datum::Value(Value::Bool(stack.depth(Some(context)) > 0)),
            Context::Depth(from) => Datum::of(stack.depth(from) as i64),
            Context::Task(context) => Datum::of(stack.task(context) as i64),
            Context::Path(from) => match stack.node(engine, from) {
                Some(node) => Datum::Node(node),
                None => Datum::Stack(stack.names(from).collect()),
            },
            Context::Caller => stack.caller(engine).map_or(Datum::of(""), Datum::Name),
            Context::Calls(context) => Datum::Value(Value::Calls(stack.calls(engine, context))),
        }
    }
}
