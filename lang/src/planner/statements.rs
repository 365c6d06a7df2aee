//! From a clause's predicate and action to those of the probe site.

use jscript_plan::{Context, Expr, Function, Place, Read, Root, Stmt, Value};
use rhai::{FlowControl, FnCallExpr, OpAssignment, Position};

use super::expressions::{Lowered, Lowering, binary_op, index_argument};
use super::fold::{self, Junction, flag};
use crate::intrinsics;

const MAX_VARIABLES: usize = 16;

impl Lowering<'_> {
    /// The predicate for the site, how many conditions it covers, and the action.
    pub fn clause(mut self) -> (Option<(Expr, Place)>, usize, Lowered<Vec<Stmt>>) {
        let clause = self.clause;
        let (mut all, mut tested, mut obstacle) = (Junction::new(false), 0, None);
        while tested < clause.conditions.len() && !all.is_decided() && obstacle.is_none() {
            match self.expression(&clause.conditions[tested].code.tree) {
                Ok(condition) => {
                    all.push(condition);
                    tested += 1;
                }
                Err(found) => obstacle = Some(found),
            }
        }
        let action = match (obstacle, &clause.action.code.tree) {
            (Some(obstacle), _) => Err(obstacle),
            (None, rhai::Expr::Stmt(block)) if !all.is_decided() => self.block(block.statements()),
            _ => Ok(Vec::new()),
        };
        let spans = clause.conditions[..tested].iter().map(|condition| condition.code.span);
        let predicate = spans.reduce(|first, last| first.to(last)).and_then(|span| {
            let place = self.places.number(span);
            Some((all.finish(place), place)).filter(|(predicate, _)| *predicate != flag(true))
        });
        (predicate, tested, action)
    }

    fn block(&mut self, statements: &[rhai::Stmt]) -> Lowered<Vec<Stmt>> {
        let outer = self.variables.len();
        let lowered: Lowered<Vec<_>> = statements.iter().map(|it| self.statement(it)).collect();
        self.variables.truncate(outer);
        Ok(lowered?.concat())
    }

    fn statement(&mut self, statement: &rhai::Stmt) -> Lowered<Vec<Stmt>> {
        use rhai::Stmt as Rhai;
        Ok(match statement {
            Rhai::Noop(_) => Vec::new(),
            Rhai::Block(block) => self.block(block.statements())?,
            Rhai::If(flow, at) => self.branch(flow, *at)?,
            Rhai::FnCall(call, at) => vec![self.effect(call, *at)?],
            Rhai::Expr(expr) => match &**expr {
                rhai::Expr::FnCall(call, at) => vec![self.effect(call, *at)?],
                other => {
                    self.expression(other).and(self.refuse(other.position(), "has no effect"))?
                }
            },
            Rhai::Var(declaration, _, at) => {
                let value = self.stored(&declaration.1)?;
                if self.variable_count == MAX_VARIABLES {
                    return self.refuse(*at, "is one variable too many for the site");
                }
                self.variables.push((declaration.0.name.to_string(), self.variable_count));
                self.variable_count += 1;
                vec![Stmt::SetVariable(self.variable_count - 1, value)]
            }
            Rhai::Assignment(assignment) => {
                let (operator, sides) = &**assignment;
                vec![self.assignment(operator, &sides.lhs, &sides.rhs)?]
            }
            other => self.refuse(other.position(), "is a statement that runs only in the host")?,
        })
    }

    fn branch(&mut self, flow: &FlowControl, at: Position) -> Lowered<Vec<Stmt>> {
        let (body, branch) = (flow.body.statements(), flow.branch.statements());
        match self.expression(&flow.expr)? {
            Expr::Constant(Value::Bool(taken)) => self.block(if taken { body } else { branch }),
            condition => {
                let (then, otherwise) = (self.block(body)?, self.block(branch)?);
                Ok(vec![Stmt::If { condition, then, otherwise, place: self.place(at) }])
            }
        }
    }

    /// The value of a block that holds one expression or one `if`.
    pub fn block_value(&mut self, statements: &[rhai::Stmt], at: Position) -> Lowered<Expr> {
        match statements {
            [] => Ok(Expr::Constant(Value::Unit)),
            [rhai::Stmt::Expr(expr)] => self.expression(expr),
            [rhai::Stmt::FnCall(call, at)] => {
                self.expression(&rhai::Expr::FnCall(call.clone(), *at))
            }
            [rhai::Stmt::If(flow, at)] => {
                let (body, branch) = (flow.body.statements(), flow.branch.statements());
                match self.expression(&flow.expr)? {
                    Expr::Constant(Value::Bool(taken)) => {
                        self.block_value(if taken { body } else { branch }, *at)
                    }
                    test => {
                        let parts =
                            [test, self.block_value(body, *at)?, self.block_value(branch, *at)?];
                        Ok(Expr::Choose(Box::new(parts), self.place(*at)))
                    }
                }
            }
            _ => self.refuse(at, "starts statements where the site takes only a value"),
        }
    }

    fn effect(&mut self, call: &FnCallExpr, at: Position) -> Lowered<Stmt> {
        match (call.name.as_str(), index_argument(call)) {
            (intrinsics::KEEP, _) => Ok(Stmt::Keep),
            (intrinsics::USDT, _) => Ok(Stmt::Usdt),
            (intrinsics::AGGREGATE, Some(aggregation)) => {
                let keys = call.args[1..].iter().map(|argument| self.expression(argument));
                let mut keys = keys.collect::<Lowered<Vec<Expr>>>()?;
                let shape = self.compiler.aggregations[aggregation].shape.as_ref();
                let is_count = shape.is_some_and(|shape| shape.function == Function::Count);
                let value = keys.pop_if(|_| !is_count);
                Ok(Stmt::Aggregate { aggregation, keys, value, place: self.place(at) })
            }
            _ => self.call(call, at).and(self.refuse(at, "has no effect")),
        }
    }

    fn assignment(
        &mut self,
        operator: &OpAssignment,
        target: &rhai::Expr,
        value: &rhai::Expr,
    ) -> Lowered<Stmt> {
        let (old, at) = (self.expression(target)?, operator.position());
        let mut value = self.stored(value)?;
        if let Some((.., symbol)) = operator.get_op_assignment_info() {
            let Some(op) = binary_op(symbol) else {
                return self.refuse(at, "runs only in the host");
            };
            value = fold::binary(op, old.clone(), value, self.place(at));
        }
        match old {
            Expr::Variable(number) => Ok(Stmt::SetVariable(number, value)),
            Expr::ThreadVariable(slot) => Ok(Stmt::SetThreadVariable(slot, value, self.place(at))),
            _ => self.refuse(at, "runs only in the host"),
        }
    }

    /// A value for a variable. Arrays stay in the host, where `+=` on one means `push`.
    fn stored(&mut self, value: &rhai::Expr) -> Lowered<Expr> {
        match self.expression(value)? {
            lowered if may_be_array(&lowered) => self.refuse(
                value.position(),
                "is an array, and only the host keeps those in variables",
            ),
            lowered => Ok(lowered),
        }
    }
}

fn may_be_array(expr: &Expr) -> bool {
    match expr {
        Expr::Read(read) => matches!(
            read,
            Read::Context(Context::Path(_))
                | Read::Stack { .. }
                | Read::Retainers
                | Read::Holds
                | Read::Target { root: Root::Args, .. }
        ),
        Expr::Choose(parts, _) => parts[1..].iter().any(may_be_array),
        Expr::Binary(jscript_plan::BinaryOp::Add, sides, _) => sides.iter().all(may_be_array),
        _ => false,
    }
}
