//! Decides where each part of each clause runs.

mod cpu_samples;
mod explain;
mod expressions;
mod fold;
mod kernel;
mod statements;

use std::collections::BTreeSet;

use jscript_plan::table::Origin;
use jscript_plan::{Aggregation, Expr, Needs, Place, Plan, Probe, Rule, Stmt, Value};
use rustc_hash::FxHashMap;

use crate::compiled::{Clause, Fragment};
use crate::compiler::Compiler;
use crate::diagnostic::{Diagnostic, Errors};
use crate::engine::to_value;
use crate::source::Span;
pub use explain::Explanation;
use expressions::Lowering;

pub struct Planned {
    pub plan: Plan,
    /// For each rule that reaches the host, how many of its conditions were tested before.
    pub tested: Vec<Option<usize>>,
    pub places: Vec<Span>,
    pub explanations: Vec<Explanation>,
}

/// What keeps code in the host.
#[derive(Clone, Debug)]
struct Obstacle {
    span: Option<Span>,
    why: String,
}

struct Placement<'a> {
    index: usize,
    clause: &'a Clause,
    probe: Probe,
    span: Span,
    /// The part of the predicate that the site tests.
    predicate: Option<(Expr, Place)>,
    /// How many conditions that is.
    tested: usize,
    action: Result<Vec<Stmt>, Obstacle>,
}

#[derive(Default)]
struct Places {
    spans: Vec<Span>,
    numbers: FxHashMap<Span, Place>,
}

impl Places {
    fn number(&mut self, span: Span) -> Place {
        *self.numbers.entry(span).or_insert_with(|| {
            self.spans.push(span);
            self.spans.len() as Place - 1
        })
    }
}

impl Placement<'_> {
    fn host_fragments(&self) -> impl Iterator<Item = &Fragment> {
        self.clause.fragments_after(self.tested).filter(|_| self.action.is_err())
    }
}

pub fn plan(compiler: &Compiler) -> Result<Planned, Errors> {
    let first_values: Vec<Option<Value>> = (compiler.thread_variables.iter())
        .map(|(_, value)| to_value(value).filter(|value| !matches!(value, Value::List(_))))
        .collect();
    let mut at_site: BTreeSet<usize> =
        (0..first_values.len()).filter(|&index| first_values[index].is_some()).collect();
    // The sampler looks at threads from outside, and cannot reach what their own probes keep.
    let samples =
        |clause: &&Clause| clause.probes.iter().any(|(it, _)| it.info().origin == Origin::Sampler);
    for fragment in compiler.clauses.iter().filter(samples).flat_map(|it| it.fragments_after(0)) {
        at_site = &at_site - &fragment.uses.thread_variables;
    }
    let pinned = pinned_clauses(compiler);
    let mut places = Places::default();
    // A `self` variable lives in one place, so each that the host touches takes its users along.
    let placements = loop {
        let placements = place_all(compiler, &pinned, &at_site, &mut places);
        let in_host = placements.iter().flat_map(Placement::host_fragments);
        let in_host: BTreeSet<usize> =
            in_host.flat_map(|it| &it.uses.thread_variables).copied().collect();
        if at_site.is_disjoint(&in_host) {
            break placements;
        }
        at_site = &at_site - &in_host;
    };
    Errors::collect(placements.iter().map(|it| check_site_only(compiler, it)))?;
    Errors::collect(placements.iter().map(|it| kernel::check_reads(compiler, it)))?;
    Errors::collect(placements.iter().map(|it| cpu_samples::check(compiler, it)))?;
    let mut plan = Plan {
        patterns: compiler.patterns.clone(),
        contexts: compiler.contexts.clone(),
        rules: placements.iter().map(rule).collect(),
        aggregations: compiler.aggregations.iter().filter_map(aggregation).collect(),
        thread_variables: at_site.iter().filter_map(|&index| first_values[index].clone()).collect(),
        search: None,
        same_thread: compiler.options.same_thread,
        needs: Needs::default(),
    };
    plan.needs = Needs::of(&plan);
    plan.add_waits();
    Ok(Planned {
        plan,
        tested: placements.iter().map(|it| it.action.is_err().then_some(it.tested)).collect(),
        places: places.spans,
        explanations: placements.iter().map(|it| explain::explain(compiler, it)).collect(),
    })
}

/// The clauses that stay at the site even without pushdown: those that call `usdt()` or `keep()`,
/// CPU samples that read `self`, and those that share `self` variables with them.
fn pinned_clauses(compiler: &Compiler) -> Vec<bool> {
    let uses = |clause: &'_ Clause| -> BTreeSet<usize> {
        clause.fragments_after(0).flat_map(|it| &it.uses.thread_variables).copied().collect()
    };
    let mut shared = BTreeSet::new();
    loop {
        let is_pinned = |it: &Clause| {
            it.site_only().is_some()
                || cpu_samples::reads_self(it)
                || !uses(it).is_disjoint(&shared)
        };
        let pinned = compiler.clauses.iter().filter(|clause| is_pinned(clause));
        let all: BTreeSet<usize> = pinned.flat_map(uses).collect();
        if all == shared {
            return compiler.clauses.iter().map(is_pinned).collect();
        }
        shared = all;
    }
}

fn place_all<'a>(
    compiler: &'a Compiler,
    pinned: &[bool],
    at_site: &BTreeSet<usize>,
    places: &mut Places,
) -> Vec<Placement<'a>> {
    let mut placements = Vec::new();
    for (index, clause) in compiler.clauses.iter().enumerate() {
        for &(probe, span) in &clause.probes {
            let (predicate, tested, action) = match ban(compiler, probe, pinned[index]) {
                _ if clause.is_off => {
                    let never = (fold::flag(false), places.number(span));
                    (Some(never), clause.conditions.len(), Ok(Vec::new()))
                }
                Some(why) => {
                    let (gates, tested) =
                        Lowering::new(compiler, clause, probe, at_site, places).kernel_gates(probe);
                    (gates, tested, Err(Obstacle { span: None, why: why.into() }))
                }
                None => Lowering::new(compiler, clause, probe, at_site, places).clause(),
            };
            placements.push(Placement { index, clause, probe, span, predicate, tested, action });
        }
    }
    placements
}

/// Why nothing of a rule can run at a probe site.
fn ban(compiler: &Compiler, probe: Probe, is_pinned: bool) -> Option<&'static str> {
    match probe.info().origin {
        Origin::Host => Some("this probe fires there"),
        Origin::Kernel => Some("the kernel sends each event there"),
        _ if compiler.options.dumps => Some("thread dumps are read there"),
        _ if !compiler.options.pushdown && !is_pinned => Some("--no-pushdown was given"),
        _ => None,
    }
}

fn check_site_only(compiler: &Compiler, placement: &Placement) -> Result<(), Diagnostic> {
    let (Some(span), Err(obstacle)) = (placement.clause.site_only(), &placement.action) else {
        return Ok(());
    };
    let call = compiler.sources.quote(span);
    let message = format!("`{call}` works only at the probe site, but this clause needs the host");
    Err(Diagnostic::at(span, message)
        .hint(explain::reason(compiler, obstacle))
        .hint(format!("give `{call}` a clause of its own")))
}

fn rule(placement: &Placement) -> Rule {
    let Placement { index, clause, probe, tested, .. } = *placement;
    let action = placement.action.clone().unwrap_or_else(|_| {
        let inputs = clause.inputs_after(tested).into_iter();
        vec![Stmt::Send(inputs.map(|input| clause.scope.inputs[input].read.clone()).collect())]
    });
    Rule { clause: index, probe, predicate: placement.predicate.clone(), action }
}

fn aggregation(known: &crate::compiler::Aggregation) -> Option<Aggregation> {
    let shape = known.shape.as_ref()?;
    let (name, keys) = (known.name.clone(), shape.keys.clone());
    Some(Aggregation {
        name,
        function: shape.function,
        unit: known.unit,
        keys,
        inclusive: known.inclusive,
    })
}
