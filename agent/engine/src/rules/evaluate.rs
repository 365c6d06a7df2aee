//! Evaluates any rule, by walking its expressions.

use jscript_bus::{RecordHead, RowHead, Words};
use jscript_plan::{
    BinaryOp, Expr, Field, Form, Function, HandOffs, Place, Read, Root, RowPart, Stmt, Value, ops,
};

use super::event::Event;
use crate::datum::Datum;
use crate::engine::Engine;
use crate::inputs::Inputs;
use crate::output;
use crate::program::{Program, Step};
use crate::thread::Thread;

const NO_ROOM_FOR_VARIABLE: &str =
    "the threads' `self` variables would pass the bound on memory; store less, or raise --memory";

/// Runs a program for one event.
pub fn fire<'a>(engine: &'a Engine, thread: &mut Thread, program: &Program, event: &dyn Event<'a>) {
    let inputs = &program.inputs;
    program.steps.iter().for_each(|step| fire_step(engine, thread, inputs, step, 0, event));
}

/// Runs one rule, of whose conjuncts the first `passed` are known to hold.
#[inline(never)]
pub fn fire_step<'a>(
    engine: &'a Engine,
    thread: &mut Thread,
    inputs: &Inputs,
    step: &Step,
    passed: usize,
    event: &dyn Event<'a>,
) {
    let mut firing = Firing { engine, thread, inputs, event, variables: Vec::new() };
    if let Err(fault) = firing.rule(step, passed) {
        engine.error(fault.0, fault.1);
    }
}

/// The values for a clause that fires in the host.
pub fn evaluate_detached<'a>(engine: &'a Engine, event: &dyn Event<'a>, reads: &[Read]) -> Words {
    let (thread, inputs) = (&mut Thread::detached(engine, 0), Inputs::NONE);
    Firing { engine, thread, inputs, event, variables: Vec::new() }.encode_all(reads)
}

/// The answers to some reads, to keep for later.
pub fn read_all<'a>(
    engine: &'a Engine,
    thread: &mut Thread,
    event: &dyn Event<'a>,
    reads: &[Read],
) -> Box<[Datum<'static>]> {
    let mut firing = Firing { engine, thread, inputs: Inputs::NONE, event, variables: Vec::new() };
    reads.iter().map(|read| firing.read(read).into_owned()).collect()
}

/// Boxed, so that results stay small.
type Fault = Box<(Place, String)>;

pub(super) struct Firing<'a, 'f> {
    pub engine: &'a Engine,
    pub thread: &'f mut Thread,
    pub inputs: &'f Inputs,
    pub event: &'f dyn Event<'a>,
    variables: Vec<Value>,
}

impl<'a> Firing<'a, '_> {
    fn rule(&mut self, step: &Step, passed: usize) -> Result<(), Fault> {
        let rule = &self.engine.plan.rules[step.rule];
        let place = rule.predicate.as_ref().map_or(0, |&(_, place)| place);
        for conjunct in &step.conjuncts[passed..] {
            if !self.test(conjunct, place)? {
                return Ok(());
            }
        }
        self.block(step.rule, &rule.action)
    }

    fn block(&mut self, rule: usize, stmts: &[Stmt]) -> Result<(), Fault> {
        stmts.iter().try_for_each(|stmt| self.stmt(rule, stmt))
    }

    fn stmt(&mut self, rule: usize, stmt: &Stmt) -> Result<(), Fault> {
        match stmt {
            Stmt::Aggregate { aggregation, keys, value, place } => {
                self.aggregate((rule, *aggregation), keys, value.as_ref(), *place)?;
            }
            Stmt::SetThreadVariable(index, expr, place) => {
                let value = self.value(expr)?;
                let set = self.thread.set_variable(&self.engine.budget, *index, value);
                set.map_err(|_| Box::new((*place, NO_ROOM_FOR_VARIABLE.into())))?;
            }
            Stmt::SetVariable(index, expr) => {
                let value = self.value(expr)?;
                self.variables.resize(self.variables.len().max(index + 1), Value::Unit);
                self.variables[*index] = value;
            }
            Stmt::If { condition, then, otherwise, place } => {
                let branch = if self.test(condition, *place)? { then } else { otherwise };
                self.block(rule, branch)?;
            }
            Stmt::Keep => self.keep(rule),
            Stmt::Record(reads) => self.record(rule, reads),
            Stmt::Stamp => self.stamp(rule),
            Stmt::Send(reads) => {
                let words = self.encode_all(reads);
                output::send(self.engine, self.thread, RecordHead::Rule(rule as u32), &words);
            }
            Stmt::Usdt => self.usdt(self.engine.plan.rules[rule].probe),
        }
        Ok(())
    }

    fn encode_all(&mut self, reads: &[Read]) -> Words {
        let mut words = Words::new();
        reads.iter().for_each(|read| self.read(read).encode(&mut words));
        words
    }

    fn aggregate(
        &mut self,
        (rule, aggregation): (usize, usize),
        keys: &[Expr],
        value: Option<&Expr>,
        place: Place,
    ) -> Result<(), Fault> {
        let (mut key, mut has_path) = (Words::new(), false);
        for part in keys {
            let part = self.datum(part)?.cut();
            has_path |=
                matches!(part, Datum::Node(_) | Datum::Stack(_) | Datum::Value(Value::Path(_)));
            part.encode(&mut key);
        }
        let function = self.engine.plan.aggregations[aggregation].function;
        let head = RowHead::new(aggregation as u16);
        let value = value.map(|value| self.value(value)).transpose()?;
        if has_path && self.engine.plan.rules[rule].tells_hand_offs(&self.engine.plan) {
            self.count_hand_off(aggregation, &key, value.as_ref());
        }
        let (head, bits) = match (value, function) {
            (None, _) => (head, 0),
            (Some(Value::Int(number)), Function::Histogram(buckets)) => {
                (head.in_bucket(buckets.index_of(number)), number as u64)
            }
            (Some(Value::Int(number)), _) => (head, number as u64),
            (Some(Value::Float(number)), Function::Histogram(buckets)) => {
                (head.of_floats().in_bucket(buckets.index_of_float(number)), number.to_bits())
            }
            (Some(Value::Float(number)), _) => (head.of_floats(), number.to_bits()),
            (Some(other), _) => {
                return Err(Box::new((
                    place,
                    format!("{}() needs a number, not {other}", function.name()),
                )));
            }
        };
        output::aggregate(self.engine, self.thread, head, &key, bits);
        Ok(())
    }

    /// Notes that a row's event is a call that was handed off, if it is.
    fn count_hand_off(&mut self, aggregation: usize, key: &[u64], value: Option<&Value>) {
        let Datum::Value(Value::Int(queued)) = self.read(&Read::Field(Field::Queued)) else {
            return;
        };
        let value = value.and_then(HandOffs::value_of).unwrap_or(0);
        for (part, value) in [(RowPart::HandedOff, value), (RowPart::Queued, queued as u64)] {
            let head = RowHead::new(part.of(aggregation) as u16);
            output::aggregate(self.engine, self.thread, head, key, value);
        }
    }

    fn test(&mut self, expr: &Expr, place: Place) -> Result<bool, Fault> {
        match self.value(expr)? {
            Value::Bool(flag) => Ok(flag),
            other => {
                Err(Box::new((place, format!("a condition must be true or false, not {other}"))))
            }
        }
    }

    /// As [`Self::value`], but a name or a path stays a number.
    fn datum(&mut self, expr: &Expr) -> Result<Datum<'a>, Fault> {
        match expr {
            Expr::Read(read) => Ok(self.read(read)),
            _ => self.value(expr).map(Datum::Value),
        }
    }

    fn value(&mut self, expr: &Expr) -> Result<Value, Fault> {
        let at = |place: &Place| {
            let place = *place;
            move |message| Box::new((place, message))
        };
        Ok(match expr {
            Expr::Constant(value) => value.clone(),
            Expr::Read(read) => self.read(read).into_value(self.engine.bus),
            Expr::ThreadVariable(index) => self.thread.variables[*index].clone(),
            Expr::Variable(index) => self.variables.get(*index).cloned().unwrap_or_default(),
            Expr::Unary(op, operand, place) => {
                ops::unary(*op, &self.value(operand)?).map_err(at(place))?
            }
            Expr::Binary(op, operands, place) => match (op, &**operands) {
                // Whether an object is null is known without copying it.
                (
                    BinaryOp::Equal | BinaryOp::NotEqual,
                    [
                        Expr::Read(Read::Target { root, steps, form: Form::Copy | Form::Whole }),
                        Expr::Constant(Value::Unit),
                    ],
                ) if *root != Root::Args => {
                    match self.event.unless_object(self.inputs, root, steps) {
                        Some(value) => ops::binary(*op, &value, &Value::Unit).map_err(at(place))?,
                        None => Value::Bool(*op == BinaryOp::NotEqual),
                    }
                }
                (_, [left, Expr::Constant(right)]) => {
                    ops::binary(*op, &self.value(left)?, right).map_err(at(place))?
                }
                (_, [left, right]) => {
                    ops::binary(*op, &self.value(left)?, &self.value(right)?).map_err(at(place))?
                }
            },
            Expr::All(parts, place) => Value::Bool(!self.any_is(false, parts, *place)?),
            Expr::Any(parts, place) => Value::Bool(self.any_is(true, parts, *place)?),
            Expr::Choose(parts, place) => {
                let [condition, then, otherwise] = &**parts;
                let chosen = if self.test(condition, *place)? { then } else { otherwise };
                self.value(chosen)?
            }
        })
    }

    fn any_is(&mut self, wanted: bool, parts: &[Expr], place: Place) -> Result<bool, Fault> {
        for part in parts {
            if self.test(part, place)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
