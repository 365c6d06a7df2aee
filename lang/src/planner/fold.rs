//! Builds site expressions, working out at once what is constant.

use jscript_plan::{BinaryOp, Context, Expr, Place, Read, UnaryOp, Value};

pub fn flag(value: bool) -> Expr {
    Expr::Constant(Value::Bool(value))
}

pub fn unary(op: UnaryOp, operand: Expr, place: Place) -> Expr {
    folded(Expr::Unary(op, Box::new(operand), place))
}

pub fn binary(op: BinaryOp, left: Expr, right: Expr, place: Place) -> Expr {
    folded(Expr::Binary(op, Box::new([left, right]), place))
}

/// A constant operation that fails is kept, so that it fails for each event as in the host.
fn folded(expr: Expr) -> Expr {
    expr.fold(&|_| None).map_or(expr, Expr::Constant)
}

/// The operands of `&&` or `||`, flattened and without those that cannot matter.
pub struct Junction {
    /// The value that ends the evaluation: false for `&&`.
    decisive: bool,
    operands: Vec<Expr>,
}

impl Junction {
    pub fn new(decisive: bool) -> Self {
        Junction { decisive, operands: Vec::new() }
    }

    /// Whether nothing that follows can be evaluated.
    pub fn is_decided(&self) -> bool {
        self.operands.last() == Some(&flag(self.decisive))
    }

    pub fn push(&mut self, operand: Expr) {
        match operand {
            Expr::All(operands, _) if !self.decisive => self.operands.extend(operands),
            Expr::Any(operands, _) if self.decisive => self.operands.extend(operands),
            _ if operand == flag(!self.decisive) => {}
            _ => self.operands.push(operand),
        }
    }

    pub fn finish(mut self, place: Place) -> Expr {
        match self.operands.as_slice() {
            [] => flag(!self.decisive),
            operands if self.is_decided() && operands.iter().all(is_sure_bool) => {
                flag(self.decisive)
            }
            [only] if is_bool(only) => self.operands.swap_remove(0),
            _ if self.decisive => Expr::Any(self.operands, place),
            _ => Expr::All(self.operands, place),
        }
    }
}

/// Whether it gives a bool if it gives anything.
fn is_bool(expr: &Expr) -> bool {
    use BinaryOp::*;
    match expr {
        Expr::Binary(op, ..) => {
            matches!(op, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Matches)
        }
        Expr::Unary(UnaryOp::Not, ..) | Expr::All(..) | Expr::Any(..) => true,
        _ => is_sure_bool(expr),
    }
}

/// Whether it gives a bool and cannot fail.
fn is_sure_bool(expr: &Expr) -> bool {
    matches!(expr, Expr::Constant(Value::Bool(_)) | Expr::Read(Read::Context(Context::Within(_))))
}
