//! Works out what is constant, for the planner and again for each place in the target's code.

use crate::{Expr, Read, Value, ops};

impl Expr {
    /// Its value, if the `known` reads settle that without an error.
    pub fn fold(&self, known: &dyn Fn(&Read) -> Option<Value>) -> Option<Value> {
        let first_that_is = |decisive: bool, parts: &[Expr]| {
            for part in parts {
                match part.fold(known)? {
                    Value::Bool(flag) if flag == decisive => return Some(Value::Bool(decisive)),
                    Value::Bool(_) => {}
                    _ => return None,
                }
            }
            Some(Value::Bool(!decisive))
        };
        match self {
            Expr::Constant(value) => Some(value.clone()),
            Expr::Read(read) => known(read),
            Expr::Unary(op, operand, _) => ops::unary(*op, &operand.fold(known)?).ok(),
            Expr::Binary(op, operands, _) => {
                ops::binary(*op, &operands[0].fold(known)?, &operands[1].fold(known)?).ok()
            }
            Expr::All(parts, _) => first_that_is(false, parts),
            Expr::Any(parts, _) => first_that_is(true, parts),
            Expr::Choose(..) | Expr::ThreadVariable(_) | Expr::Variable(_) => None,
        }
    }
}
