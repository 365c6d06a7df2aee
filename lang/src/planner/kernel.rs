//! What the kernel can test and tell for `syscall` and `off-cpu`.

use jscript_plan::table::Origin;
use jscript_plan::{Context, Expr, Place, Probe, Read, Root, Step};

use super::Placement;
use super::expressions::Lowering;
use crate::compiler::Compiler;
use crate::diagnostic::Diagnostic;

const IN_SELF: &str = "read it in a `method-entry` clause, and keep it in `self`";

impl Lowering<'_> {
    /// The calls of `within` that a kernel probe's predicate starts with, and their number.
    pub fn kernel_gates(mut self, probe: Probe) -> (Option<(Expr, Place)>, usize) {
        if probe.info().origin != Origin::Kernel || !self.compiler.options.pushdown {
            return (None, 0);
        }
        let conditions = &self.clause.conditions;
        let is_gate = |expr: &Expr| matches!(expr, Expr::Read(Read::Context(Context::Within(_))));
        let lowered = conditions.iter().map_while(|it| self.expression(&it.code.tree).ok());
        let gates: Vec<Expr> = lowered.take_while(is_gate).collect();
        let tested = gates.len();
        let place = (tested > 0).then(|| self.places.number(conditions[0].code.span));
        (place.map(|place| (Expr::All(gates, place), place)), tested)
    }
}

/// No code of the agent runs when a kernel probe fires.
pub(super) fn check_reads(compiler: &Compiler, placement: &Placement) -> Result<(), Diagnostic> {
    if placement.probe.info().origin != Origin::Kernel {
        return Ok(());
    }
    for input in &placement.clause.scope.inputs {
        let hint = match input.read {
            Read::Stack { .. } | Read::Frame(_) => "use `path()`, which shows the traced frames",
            Read::Mdc(_) => IN_SELF,
            Read::Target { ref steps, .. } if steps.contains(&Step::OfThread) => IN_SELF,
            Read::ProcessCpu | Read::Target { root: Root::Static { .. }, .. } => {
                "read it in a `tick` clause, and keep it in a global"
            }
            _ => continue,
        };
        let message = format!("the kernel cannot tell `{}`", compiler.sources.quote(input.span));
        return Err(Diagnostic::at(input.span, message).hint(hint));
    }
    Ok(())
}
