//! Narrows the plan to the rules that can fire at one place, and to the tests still open there.

mod chain;
pub mod compiled;

use jscript_plan::{
    ContextId, Expr, Field, Plan, Probe, Read, Rule, Stmt, Value, required_context,
};

use crate::inputs::Inputs;
pub use chain::{CHAIN_ENDS, Chain};
use compiled::{Action, Test};

/// A rule, and which of its conjuncts remain to be tested.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selected {
    pub rule: usize,
    open: Vec<usize>,
}

impl Selected {
    pub fn conjuncts<'p>(&self, plan: &'p Plan) -> impl Iterator<Item = &'p Expr> {
        self.open.iter().map(|&at| &plan.rules[self.rule].conjuncts()[at])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selection(pub Vec<Selected>);

impl Selection {
    /// One rule for each clause that has a `wanted` probe, unless the `known` fields refute it.
    pub fn new(
        plan: &Plan,
        wanted: impl Fn(Probe) -> bool,
        known: &dyn Fn(Field) -> Option<Value>,
    ) -> Self {
        let mut rules: Vec<_> =
            plan.rules.iter().enumerate().filter(|(_, rule)| wanted(rule.probe)).collect();
        rules.dedup_by_key(|(_, rule)| rule.clause);
        let select =
            |(index, rule)| Some(Selected { rule: index, open: open_conjuncts(rule, known)? });
        Selection(rules.into_iter().filter_map(select).collect())
    }

    /// The same, less those that an object of this class cannot fire.
    pub fn of_class(plan: &Plan, class: &str, wanted: impl Fn(Probe) -> bool) -> Self {
        Selection::new(plan, wanted, &|field| (field == Field::Class).then(|| class.into()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn rules<'p>(&self, plan: &'p Plan) -> impl Iterator<Item = &'p Rule> {
        self.0.iter().map(|selected| &plan.rules[selected.rule])
    }

    pub fn reads(&self, plan: &Plan, wanted: impl Fn(&Read) -> bool) -> bool {
        self.rules(plan).any(|rule| rule.reads().into_iter().any(&wanted))
    }

    /// Whether a rule passes the whole event on, by `usdt()` or `keep()`.
    pub fn reads_event(&self, plan: &Plan) -> bool {
        self.rules(plan).any(Rule::reads_event)
    }

    /// Whether running these rules makes no difference unless a tracer is attached.
    pub fn only_fires_usdt(&self, plan: &Plan) -> bool {
        self.0.iter().all(|selected| {
            plan.rules[selected.rule].action == [Stmt::Usdt]
                && selected.conjuncts(plan).all(Expr::is_plain_test)
        })
    }

    /// Gate bits, one of which is set whenever a rule can fire; `None` if one always can.
    pub fn gate(&self, plan: &Plan) -> Option<u16> {
        let bit = |context: ContextId| 1 << context;
        self.0
            .iter()
            .try_fold(0, |gate, rule| Some(gate | bit(required_context(rule.conjuncts(plan))?)))
    }
}

/// `None` if the predicate is surely false.
fn open_conjuncts(rule: &Rule, known: &dyn Fn(Field) -> Option<Value>) -> Option<Vec<usize>> {
    let (mut open, mut may_fail) = (Vec::new(), false);
    for (at, conjunct) in rule.conjuncts().iter().enumerate() {
        match fold(conjunct, known) {
            Some(Value::Bool(true)) => {}
            Some(Value::Bool(false)) if !may_fail => return None,
            _ => {
                may_fail |= !conjunct.is_plain_test();
                open.push(at);
            }
        }
    }
    Some(open)
}

/// The expression's value, if the known fields settle it without an error.
fn fold(expr: &Expr, known: &dyn Fn(Field) -> Option<Value>) -> Option<Value> {
    expr.fold(&|read| if let Read::Field(field) = read { known(*field) } else { None })
}

pub struct Step {
    pub rule: usize,
    pub conjuncts: Box<[Expr]>,
    /// The leading conjuncts that have a compiled form.
    pub tests: Box<[Test]>,
    /// The action's compiled form, if all conjuncts have one too.
    pub action: Option<Action>,
}

#[derive(Default)]
pub struct Program {
    pub steps: Box<[Step]>,
    pub inputs: Inputs,
    /// Its cost is high and varies, so it is timed at every firing rather than sampled.
    pub is_heavy: bool,
    /// What woven code may follow from the only value that it passes.
    pub chain: Option<Chain>,
    /// For each of [`CHAIN_ENDS`], if there is a chain.
    variants: Box<[Program]>,
}

impl Program {
    /// For a place in woven code.
    pub fn new(plan: &Plan, selection: &Selection, inputs: Inputs) -> Self {
        let step = |selected: &Selected| {
            let conjuncts: Box<[Expr]> = selected.conjuncts(plan).cloned().collect();
            let tests: Box<[Test]> =
                conjuncts.iter().map_while(|part| Test::new(part, &inputs)).collect();
            let action =
                (tests.len() == conjuncts.len()).then(|| Action::new(plan, selected.rule, &inputs));
            Step { rule: selected.rule, conjuncts, tests, action: action.flatten() }
        };
        let is_heavy = selection.reads(plan, |read| match read {
            Read::Target { root, .. } => {
                inputs.primitive_index(root).or(inputs.string_index(root)).is_none()
            }
            Read::Field(field) => matches!(
                field,
                Field::CalledFrom | Field::CpuTime | Field::ThreadName | Field::Walltime
            ),
            Read::Context(_) => false,
            _ => true,
        });
        // A probe that bpftrace watches traps into the kernel.
        let is_heavy =
            is_heavy || selection.rules(plan).any(|rule| rule.action.contains(&Stmt::Usdt));
        let rules: Vec<_> = selection.rules(plan).collect();
        let chain = inputs.start_of_chain().and_then(|root| Chain::common_to(plan, &rules, root));
        let ends = chain.iter().flat_map(|it| CHAIN_ENDS.map(|end| inputs.after(it.len, end)));
        let variants = ends.map(|inputs| Program::new(plan, selection, inputs)).collect();
        Program { steps: selection.0.iter().map(step).collect(), inputs, is_heavy, chain, variants }
    }

    /// The one for what woven code has found at the chain's end. With 0 it has followed nothing.
    #[inline(always)]
    pub(crate) fn variant(&self, end: usize) -> &Program {
        self.variants.get(end.wrapping_sub(1)).unwrap_or(self)
    }

    /// The one for a chain that ends in an integer, or with no chain this one.
    pub(crate) fn for_integer(&self) -> &Program {
        self.variants.iter().find(|it| it.inputs.has_integer()).unwrap_or(self)
    }

    /// For a probe that JVMTI reports.
    pub fn of(plan: &Plan, wanted: impl Fn(Probe) -> bool) -> Self {
        let selection = Selection::new(plan, wanted, &|_| None);
        Program::new(plan, &selection, Inputs::default())
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether the `known` reads are enough to make every rule's predicate false.
    pub fn is_refuted(&self, known: &dyn Fn(&Read) -> Option<Value>) -> bool {
        let is_false = |part: &Expr| part.fold(known) == Some(Value::Bool(false));
        self.steps.iter().all(|step| step.conjuncts.iter().any(is_false))
    }
}
