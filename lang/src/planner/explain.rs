//! What `jscript check` says of each clause.

use std::ops::Range;

use super::fold::flag;
use super::{Obstacle, Placement};
use crate::compiler::Compiler;

/// Where a clause runs for one of its probes.
pub struct Explanation {
    /// The probe's bytes in the script.
    pub span: Range<usize>,
    /// The script's name, the line and the probe.
    pub heading: String,
    /// The place, then any details.
    pub lines: Vec<String>,
}

pub(super) fn explain(compiler: &Compiler, placement: &Placement) -> Explanation {
    let (sources, span) = (&compiler.sources, placement.span);
    Explanation {
        span: span.start..span.end,
        heading: format!("{}:{}: {}", sources.0[0].name, sources.line(span), sources.quote(span)),
        lines: lines(compiler, placement),
    }
}

fn lines(compiler: &Compiler, placement: &Placement) -> Vec<String> {
    let Placement { clause, tested, predicate, action, .. } = placement;
    let quote = |span| compiler.sources.quote(span);
    let obstacle = match action {
        Err(obstacle) => obstacle,
        Ok(_) if predicate.as_ref().is_some_and(|(test, _)| *test == flag(false)) => {
            return vec!["never runs: its predicate is false with these params".into()];
        }
        Ok(_) => return vec!["runs at the probe site".into()],
    };
    let mut lines = vec![format!("runs in the host: {}", reason(compiler, obstacle))];
    if predicate.is_some() {
        let tests: Vec<_> =
            clause.conditions[..*tested].iter().map(|it| quote(it.code.span)).collect();
        lines.push(format!("tested first at the probe site: {}", tests.join(" && ")));
    }
    let inputs = clause.inputs_after(*tested).into_iter();
    let inputs: Vec<_> = inputs.map(|input| quote(clause.scope.inputs[input].span)).collect();
    if !inputs.is_empty() {
        lines.push(format!("each event carries: {}", inputs.join(", ")));
    }
    lines
}

pub(super) fn reason(compiler: &Compiler, Obstacle { span, why }: &Obstacle) -> String {
    let sources = &compiler.sources;
    match *span {
        Some(span) => format!("`{}` (line {}) {why}", sources.quote(span), sources.line(span)),
        None => why.clone(),
    }
}
