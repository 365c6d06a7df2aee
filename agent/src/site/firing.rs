//! Evaluates any rule, by walking its expressions.

use jscript_bus::{RecordHead, RowHead, Words};
use jscript_plan::{BinaryOp, Expr, Form, Function, Place, Read, Root, Stmt, Value, cut_key, ops};

use super::program::Step;
use super::{Datum, Program, Thread, output};
use crate::jvm::Jni;
use crate::trace::Trace;
use crate::values::Java;

/// What happened: the part of an event that its kind of probe knows.
pub trait Subject<'a> {
    /// Asked first, for every read. `None` leaves it to the thread, the clock and the target.
    fn read(&self, trace: &'a Trace, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>>;

    /// Where a chain of fields starts, if the event has that value.
    fn root(&self, _jni: Jni<'a>, _root: &Root) -> Option<Java<'a>> {
        None
    }
}

/// An event with no fields of its own.
impl<'a> Subject<'a> for () {
    fn read(&self, _: &'a Trace, _: Jni<'a>, _: &Read) -> Option<Datum<'a>> {
        None
    }
}

/// Runs a program for one event.
pub fn fire<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    program: &Program,
    subject: &dyn Subject<'a>,
) {
    program.steps.iter().for_each(|step| fire_step(trace, jni, thread, step, 0, subject));
}

/// Runs one rule, of whose conjuncts the first `passed` are known to hold.
#[inline(never)]
pub fn fire_step<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    step: &Step,
    passed: usize,
    subject: &dyn Subject<'a>,
) {
    let mut firing = Firing { trace, jni, thread, subject, variables: Vec::new() };
    if let Err(fault) = firing.rule(step, passed) {
        trace.faults.error(trace, fault.0, fault.1);
    }
}

/// The values for a clause that fires in the host.
pub fn evaluate_detached(trace: &Trace, jni: Jni, reads: &[Read]) -> Words {
    let thread = &mut Thread::detached(trace, 0);
    Firing { trace, jni, thread, subject: &(), variables: Vec::new() }.encode_all(reads)
}

/// The answers to some reads, to keep for later.
pub fn read_all<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    subject: &dyn Subject<'a>,
    reads: &[Read],
) -> Box<[Datum<'static>]> {
    let mut firing = Firing { trace, jni, thread, subject, variables: Vec::new() };
    reads.iter().map(|read| firing.read(read).into_owned()).collect()
}

/// Boxed, so that results stay small.
const NO_ROOM_FOR_VARIABLE: &str =
    "the threads' `self` variables would pass the bound on memory; store less, or raise --memory";

type Fault = Box<(Place, String)>;

pub(super) struct Firing<'a, 'f> {
    pub trace: &'a Trace,
    pub jni: Jni<'a>,
    pub thread: &'f mut Thread,
    pub subject: &'f dyn Subject<'a>,
    variables: Vec<Value>,
}

impl<'a> Firing<'a, '_> {
    fn rule(&mut self, step: &Step, passed: usize) -> Result<(), Fault> {
        let rule = &self.trace.plan.rules[step.rule];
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
                self.aggregate(*aggregation, keys, value.as_ref(), *place)?;
            }
            Stmt::SetThreadVariable(index, expr, place) => {
                let value = self.value(expr)?;
                let set = self.thread.set_variable(&self.trace.budget, *index, value);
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
            Stmt::Send(reads) => {
                let words = self.encode_all(reads);
                output::send(self.trace, self.thread, RecordHead::Rule(rule as u32), &words);
            }
            // `Probes::new` refuses a plan that has these.
            Stmt::Usdt => self.usdt(self.trace.plan.rules[rule].probe),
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
        aggregation: usize,
        keys: &[Expr],
        value: Option<&Expr>,
        place: Place,
    ) -> Result<(), Fault> {
        let mut key = Words::new();
        for part in keys {
            let mut part = self.datum(part)?;
            if let Datum::Value(Value::Text(text)) = &mut part {
                cut_key(text);
            }
            part.encode(&mut key);
        }
        let function = self.trace.plan.aggregations[aggregation].function;
        let head = RowHead::new(aggregation as u16);
        let (head, bits) = match (value.map(|value| self.value(value)).transpose()?, function) {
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
        output::aggregate(self.trace, self.thread, head, &key, bits);
        Ok(())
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
            Expr::Read(read) => self.read(read).into_value(self.trace),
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
                ) if *root != Root::Args => match self.follow(root, steps) {
                    Java::Plain(value) => {
                        ops::binary(*op, &value, &Value::Unit).map_err(at(place))?
                    }
                    _ => Value::Bool(*op == BinaryOp::NotEqual),
                },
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
