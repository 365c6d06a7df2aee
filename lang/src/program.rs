//! A compiled script: the plan for the sources of events, and the code for the host.

use jscript_plan::{Place, Plan};
use rhai::Dynamic;

use crate::compiled::Clause;
use crate::compiler::{Compiler, intern};
use crate::diagnostic::Diagnostic;
use crate::engine::{Code, Machine};
use crate::intrinsics;
use crate::planner::{Explanation, Planned};
use crate::source::{Sources, Span};

pub struct Program {
    plan: Plan,
    explanations: Vec<Explanation>,
    views: Vec<&'static str>,
    unread: Vec<usize>,
    places: Vec<Span>,
    sources: Sources,
    /// Holds the globals, and a variable for each input and each `self` variable.
    pub machine: Machine,
    /// For each rule of the plan, what the host does with its events, if it sends any.
    pub host_rules: Vec<Option<HostRule>>,
    /// The machine's name for each `self` variable, and its first value.
    pub thread_variables: Vec<(String, Dynamic)>,
}

pub struct HostRule {
    /// One for each value that the rule sends.
    pub inputs: Vec<Input>,
    /// The value for [`intrinsics::PROBE`], if the code reads it.
    pub probe_name: Option<Dynamic>,
    /// The indexes of the `self` variables that the code uses.
    pub thread_variables: Vec<usize>,
    /// What is left of the predicate.
    pub conditions: Vec<Code>,
    pub action: Code,
}

pub struct Input {
    pub variable: String,
    /// The code only passes it on as a key, so a path need not become an array.
    pub is_only_a_key: bool,
}

impl Program {
    pub(crate) fn new(compiler: Compiler, planned: Planned) -> Self {
        let Compiler { sources, mut machine, clauses, aggregations, mut views, .. } = compiler;
        let Planned { plan, tested, places, explanations } = planned;
        let unread: Vec<usize> =
            (0..aggregations.len()).filter(|&index| !aggregations[index].is_read).collect();
        if !unread.is_empty() {
            intern(&mut views, "table");
        }
        let thread_variables: Vec<_> = (compiler.thread_variables.into_iter().enumerate())
            .map(|(index, (_, first))| (format!("{}{index}", intrinsics::THREAD_VARIABLE), first))
            .collect();
        // Rhai looks for a name from the last declared, so the commonest come last.
        let inputs = clauses.iter().map(|clause| clause.scope.inputs.len()).max().unwrap_or(0);
        let names = thread_variables.iter().map(|(name, _)| name.clone());
        let names = names.chain((0..inputs).rev().map(input_variable));
        for name in std::iter::once(intrinsics::PROBE.into()).chain(names) {
            machine.declare(&name, Dynamic::UNIT);
        }
        let host_rules = (plan.rules.iter().zip(tested))
            .map(|(rule, tested)| {
                Some(host_rule(&clauses[rule.clause], rule.probe.info().name, tested?))
            })
            .collect();
        Program {
            plan,
            explanations,
            views,
            unread,
            places,
            sources,
            machine,
            host_rules,
            thread_variables,
        }
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Where each clause runs, and what keeps it in the host.
    pub fn explanations(&self) -> &[Explanation] {
        &self.explanations
    }

    /// The same as text.
    pub fn explain(&self) -> String {
        let text = |it: &Explanation| format!("{}\n    {}\n", it.heading, it.lines.join("\n    "));
        self.explanations.iter().map(text).collect()
    }

    /// The names of the views that the script may show, with `table` for [`Program::unread`].
    pub fn views(&self) -> &[&'static str] {
        &self.views
    }

    /// The aggregations that the script neither reads nor shows.
    pub fn unread(&self) -> &[usize] {
        &self.unread
    }

    /// Whether the word is anywhere in the text of the script or its modules.
    pub fn mentions(&self, word: &str) -> bool {
        let is_apart = |letter: char| !letter.is_alphanumeric() && letter != '_';
        self.sources.0.iter().any(|source| source.text.split(is_apart).any(|it| it == word))
    }

    pub fn span_of(&self, place: Place) -> Option<Span> {
        self.places.get(place as usize).copied()
    }

    /// A run-time error, with the line of the script that it happened on.
    pub fn report(&self, span: Option<Span>, message: &str, hint: &str) -> String {
        let mut error = Diagnostic::nowhere(message).hint(hint);
        error.span = span;
        error.render(&self.sources)
    }
}

fn input_variable(index: usize) -> String {
    format!("{}{index}", intrinsics::INPUT)
}

fn host_rule(clause: &Clause, probe: &'static str, tested: usize) -> HostRule {
    let uses = || clause.fragments_after(tested).map(|fragment| &fragment.uses);
    let mut thread_variables = Vec::new();
    for &variable in uses().flat_map(|uses| &uses.thread_variables) {
        intern(&mut thread_variables, variable);
    }
    let input = |index: usize| Input {
        variable: input_variable(index),
        is_only_a_key: clause.scope.inputs[index].plain_uses == 0,
    };
    HostRule {
        inputs: clause.inputs_after(tested).into_iter().map(input).collect(),
        probe_name: uses().any(|uses| uses.probe_name).then(|| probe.into()),
        thread_variables,
        conditions: clause.conditions[tested..].iter().map(|it| it.code.clone()).collect(),
        action: clause.action.code.clone(),
    }
}
