//! What `cpu-sample` can tell. Its rules run a little later than the sample, on a copy.

use jscript_plan::{Probe, Read, Step, Stmt};

use super::Placement;
use crate::compiled::Clause;
use crate::compiler::Compiler;
use crate::diagnostic::Diagnostic;

/// Only the site has a thread's `self` variables as they were at the sample.
pub(super) fn reads_self(clause: &Clause) -> bool {
    clause.probes.iter().any(|(probe, _)| matches!(probe, Probe::CpuSample { .. }))
        && clause.fragments_after(0).any(|it| !it.uses.thread_variables.is_empty())
}

pub(super) fn check(compiler: &Compiler, placement: &Placement) -> Result<(), Diagnostic> {
    if !matches!(placement.probe, Probe::CpuSample { .. }) {
        return Ok(());
    }
    for input in &placement.clause.scope.inputs {
        let is_of_thread = match &input.read {
            Read::Target { steps, .. } => steps.contains(&Step::OfThread),
            read => matches!(read, Read::Mdc(_)),
        };
        if is_of_thread {
            let message =
                format!("`cpu-sample` cannot tell `{}`", compiler.sources.quote(input.span));
            return Err(Diagnostic::at(input.span, message)
                .hint("read it in a `method-entry` clause, and keep it in a `self` variable"));
        }
    }
    let needs_host = placement.host_fragments().any(|it| !it.uses.thread_variables.is_empty());
    match &placement.action {
        Ok(action) if sets_self(action) => {
            Err(Diagnostic::at(placement.span, "`cpu-sample` can read `self`, but not change it")
                .hint("count in an aggregation, as in `@samples[tid] = count();`"))
        }
        Err(obstacle) if needs_host => {
            let message =
                "`cpu-sample` reads `self` only at the probe site, but this clause needs the host";
            Err(Diagnostic::at(placement.span, message)
                .hint(super::explain::reason(compiler, obstacle))
                .hint("use `self` as an aggregation's key, or first in the predicate, and in no host clause"))
        }
        _ => Ok(()),
    }
}

fn sets_self(stmts: &[Stmt]) -> bool {
    stmts.iter().any(|stmt| match stmt {
        Stmt::If { then, otherwise, .. } => sets_self(then) || sets_self(otherwise),
        other => matches!(other, Stmt::SetThreadVariable(..)),
    })
}
