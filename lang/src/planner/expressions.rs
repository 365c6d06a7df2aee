//! From Rhai's expressions to those of the probe site, where they have a counterpart.

use std::collections::BTreeSet;

use jscript_plan::table::Origin;
use jscript_plan::{BinaryOp, Context, Expr, Field, Place, Probe, Read, UnaryOp, Value, ops};
use rhai::{FnCallExpr, Position};

use super::fold::{self, Junction};
use super::{Obstacle, Places};
use crate::compiled::Clause;
use crate::compiler::Compiler;
use crate::engine::to_value;
use crate::intrinsics;

pub(super) type Lowered<T> = Result<T, Obstacle>;

const BINARY: [BinaryOp; 14] = {
    use BinaryOp::*;
    [
        Add,
        Subtract,
        Multiply,
        Divide,
        Remainder,
        BitAnd,
        BitOr,
        BitXor,
        Equal,
        NotEqual,
        Less,
        LessOrEqual,
        Greater,
        GreaterOrEqual,
    ]
};
const MAX_ALTERNATIVES: usize = 64;

pub(super) struct Lowering<'a> {
    pub compiler: &'a Compiler,
    pub clause: &'a Clause,
    probe: Probe,
    /// The `self` variables that live at the site.
    at_site: &'a BTreeSet<usize>,
    pub places: &'a mut Places,
    /// The action's variables in scope, each with its number.
    pub variables: Vec<(String, usize)>,
    pub variable_count: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(
        compiler: &'a Compiler,
        clause: &'a Clause,
        probe: Probe,
        at_site: &'a BTreeSet<usize>,
        places: &'a mut Places,
    ) -> Self {
        Lowering { compiler, clause, probe, at_site, places, variables: vec![], variable_count: 0 }
    }

    pub fn place(&mut self, position: Position) -> Place {
        let span = self.compiler.machine.map.span(position);
        self.places.number(span.unwrap_or(self.clause.action.code.span))
    }

    pub fn refuse<T>(&self, position: Position, why: &str) -> Lowered<T> {
        Err(Obstacle { span: self.compiler.machine.map.span(position), why: why.into() })
    }

    pub fn expression(&mut self, expr: &rhai::Expr) -> Lowered<Expr> {
        use rhai::Expr as Rhai;
        if let Some(value) = self.constant(expr).filter(|it| !matches!(it, Value::List(_))) {
            return Ok(Expr::Constant(value));
        }
        match expr {
            Rhai::Variable(variable, _, at) => self.variable(&variable.1, *at),
            Rhai::FnCall(call, at) => self.call(call, *at),
            Rhai::And(operands, at) => self.junction(false, operands, *at),
            Rhai::Or(operands, at) => self.junction(true, operands, *at),
            Rhai::Coalesce(operands, at) => self.coalesce(operands, *at),
            Rhai::Stmt(block) => self.block_value(block.statements(), block.position()),
            Rhai::InterpolatedString(parts, at) => {
                let place = self.place(*at);
                if parts.len() > MAX_ALTERNATIVES {
                    return self.refuse(*at, "starts a string of too many parts");
                }
                parts.iter().try_fold(Expr::Constant("".into()), |text, part| {
                    Ok(match self.expression(part)? {
                        Expr::Constant(Value::Text(more)) if more.is_empty() => text,
                        more => fold::binary(BinaryOp::Add, text, more, place),
                    })
                })
            }
            Rhai::Dot(pair, _, at) => match &pair.rhs {
                Rhai::MethodCall(call, at) => self.method(&pair.lhs, call, *at),
                _ => self.expression(&pair.lhs).and(self.refuse(*at, "looks inside a copy")),
            },
            Rhai::Index(pair, _, at) => {
                self.expression(&pair.lhs).and(self.refuse(*at, "looks inside a copy"))
            }
            other => self.refuse(other.position(), "makes a value that only Rhai has"),
        }
    }

    fn constant(&self, expr: &rhai::Expr) -> Option<Value> {
        match expr {
            rhai::Expr::FnCall(call, _) if call.name == intrinsics::CONSTANT => {
                to_value(&self.compiler.machine.constant(index_argument(call)?)?)
            }
            rhai::Expr::Array(items, _) => {
                items.iter().map(|item| self.constant(item)).collect::<Option<_>>().map(Value::List)
            }
            rhai::Expr::FnCall(..) | rhai::Expr::InterpolatedString(..) => None,
            _ => to_value(&expr.get_literal_value(None)?),
        }
    }

    pub fn variable(&self, name: &str, at: Position) -> Lowered<Expr> {
        let numbered = |prefix| name.strip_prefix(prefix)?.parse::<usize>().ok();
        if let Some((_, number)) = self.variables.iter().rfind(|(known, _)| known == name) {
            Ok(Expr::Variable(*number))
        } else if name == intrinsics::PROBE {
            Ok(Expr::Constant(self.probe.info().name.into()))
        } else if let Some(index) = numbered(intrinsics::INPUT) {
            match &self.clause.scope.inputs[index].read {
                Read::Context(Context::Calls(_)) => self.refuse(at, "is a tree for the views"),
                read => Ok(Expr::Read(read.clone())),
            }
        } else if let Some(index) = numbered(intrinsics::THREAD_VARIABLE) {
            match self.at_site.iter().position(|known| *known == index) {
                Some(slot) if self.probe.info().origin == Origin::Thread => {
                    Ok(Expr::ThreadVariable(slot))
                }
                Some(_) => self.refuse(at, "belongs to another thread than the sampler"),
                None => {
                    self.refuse(at, "lives in the host: it is no plain value, or is used there")
                }
            }
        } else {
            self.refuse(at, "is a global, and those live in the host; a `const` or `self` need not")
        }
    }

    pub fn call(&mut self, call: &FnCallExpr, at: Position) -> Lowered<Expr> {
        let place = self.place(at);
        match (call.name.as_str(), call.args.as_slice()) {
            (name, _) if self.is_own(name) => self.refuse(at, "is a function of the script"),
            ("!", [operand]) => Ok(fold::unary(UnaryOp::Not, self.expression(operand)?, place)),
            ("-", [operand]) => Ok(fold::unary(UnaryOp::Negate, self.expression(operand)?, place)),
            ("matches", [text, glob]) => self.binary(BinaryOp::Matches, text, glob, place),
            ("contains", [list, item]) => self.membership(list, item, at),
            (symbol, [left, right]) if binary_op(symbol).is_some() => {
                self.binary(binary_op(symbol).unwrap_or(BinaryOp::Add), left, right, place)
            }
            (intrinsics::CONSTANT, _) => self.refuse(at, "is a value that only Rhai has"),
            (intrinsics::COPY, _) => self.refuse(at, "is taken apart as an array"),
            _ => self.refuse(at, "runs only in the host"),
        }
    }

    fn is_own(&self, function: &str) -> bool {
        self.compiler.main_file().functions.iter().any(|it| it.name.text == function)
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        a: &rhai::Expr,
        b: &rhai::Expr,
        place: Place,
    ) -> Lowered<Expr> {
        Ok(fold::binary(op, self.expression(a)?, self.expression(b)?, place))
    }

    /// `matches`, and the tests on a name that a glob can stand for.
    fn method(&mut self, receiver: &rhai::Expr, call: &FnCallExpr, at: Position) -> Lowered<Expr> {
        let place = self.place(at);
        let (before, after) = match (call.name.as_str(), call.args.as_slice()) {
            (name, _) if self.is_own(name) => {
                return self.refuse(at, "is a function of the script");
            }
            ("matches", [glob]) => return self.binary(BinaryOp::Matches, receiver, glob, place),
            ("starts_with", [_]) => ("", "*"),
            ("ends_with", [_]) => ("*", ""),
            ("contains", [_]) => ("*", "*"),
            _ => return self.refuse(at, "runs only in the host"),
        };
        match (self.expression(receiver)?, self.constant(&call.args[0])) {
            (text, Some(Value::Text(part))) if is_always_text(&text) && !part.contains('*') => {
                let glob = Expr::Constant(format!("{before}{part}{after}").as_str().into());
                Ok(fold::binary(BinaryOp::Matches, text, glob, place))
            }
            _ => self.refuse(at, "runs only in the host, but `matches(text, glob)` need not"),
        }
    }

    /// `item in [a, b]`
    fn membership(&mut self, list: &rhai::Expr, item: &rhai::Expr, at: Position) -> Lowered<Expr> {
        let (item, place) = (self.expression(item)?, self.place(at));
        match self.constant(list) {
            Some(Value::List(values)) if values.len() <= MAX_ALTERNATIVES && is_simple(&item) => {
                let mut any = Junction::new(true);
                for value in values {
                    any.push(fold::binary(
                        BinaryOp::Equal,
                        item.clone(),
                        Expr::Constant(value),
                        place,
                    ));
                }
                Ok(any.finish(place))
            }
            _ => self.refuse(at, "runs at the site only on a field and a short, constant array"),
        }
    }

    fn junction(&mut self, decisive: bool, operands: &[rhai::Expr], at: Position) -> Lowered<Expr> {
        let mut junction = Junction::new(decisive);
        for operand in operands {
            if !junction.is_decided() {
                junction.push(self.expression(operand)?);
            }
        }
        Ok(junction.finish(self.place(at)))
    }

    fn coalesce(&mut self, operands: &[rhai::Expr], at: Position) -> Lowered<Expr> {
        let [first, rest @ ..] = operands else { return Ok(Expr::Constant(Value::Unit)) };
        let (first, place) = (self.expression(first)?, self.place(at));
        if rest.is_empty() {
            return Ok(first);
        } else if !is_simple(&first) {
            return self.refuse(at, "runs at the site only after a field or a variable");
        }
        let is_null =
            fold::binary(BinaryOp::Equal, first.clone(), Expr::Constant(Value::Unit), place);
        Ok(Expr::Choose(Box::new([is_null, self.coalesce(rest, at)?, first]), place))
    }
}

pub(super) fn binary_op(symbol: &str) -> Option<BinaryOp> {
    BINARY.into_iter().find(|op| ops::symbol(*op) == symbol)
}

/// The number that the rewriter gave an intrinsic as its first argument.
pub(super) fn index_argument(call: &FnCallExpr) -> Option<usize> {
    match call.args.first()? {
        rhai::Expr::IntegerConstant(index, _) => usize::try_from(*index).ok(),
        _ => None,
    }
}

/// Whether evaluating it twice is harmless.
fn is_simple(expr: &Expr) -> bool {
    matches!(expr, Expr::Constant(_) | Expr::Read(_) | Expr::Variable(_) | Expr::ThreadVariable(_))
}

fn is_always_text(expr: &Expr) -> bool {
    use Field::*;
    matches!(
        expr,
        Expr::Constant(Value::Text(_))
            | Expr::Read(Read::Context(Context::Caller))
            | Expr::Read(Read::Field(Name | Class | Method | Signature | ThreadName | State))
    )
}
