//! What a plan asks of the traced stack, which decides the frames that can be left off it.

use serde::{Deserialize, Serialize};

use crate::{
    BinaryOp, Context, ContextId, Expr, Field, MAX_CONTEXTS, Plan, Probe, Read, Rule, Value,
};

/// The bit of a thread's gate that is set while `calls()` is being recorded. The other bits are
/// those of the context patterns.
pub const CALLS_GATE: u16 = 1 << MAX_CONTEXTS;

/// The bit that is set in a task that a budget passes over. No context has it in such a plan.
pub const PASSED_GATE: u16 = CALLS_GATE >> 1;

/// How a budget may trace only some tasks, and each of those wholly.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sampled {
    /// The gate bit of the plan's one root.
    pub root: u16,
    /// The bit that a task goes without if it is passed over: that one, or else the one for
    /// `calls()`, if the rules are on roots alone.
    pub withheld: u16,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StackNeeds {
    /// Some rule reads frames that no pattern bounds, as `depth()` and `caller` do.
    pub whole: bool,
    /// Gate bits under which every frame is read.
    pub scopes: u16,
    /// Contexts whose outermost frame matters: all but those only given to `calls()`.
    pub roots: u16,
    /// Contexts whose tasks are numbered.
    pub numbered: u16,
    /// Every frame needs its duration, not only those whose rules read it.
    pub times_all: bool,
    /// A call context goes along with work that is handed off.
    pub follows: bool,
    /// A call that suspends is one call.
    pub follows_suspensions: bool,
    /// Some rule reads the CPU time of whole tasks.
    pub task_cpu_time: bool,
    /// Only if leaving out a task changes nothing of the others.
    pub sampled: Option<Sampled>,
    /// The first path that the plan reads. Each frame remembers its node of this one.
    pub cached_path: Option<Option<ContextId>>,
    /// What kernel probes and samples ask, which is answered at every push and pop.
    pub questions: Vec<Context>,
}

impl StackNeeds {
    pub(super) fn of(plan: &Plan) -> Self {
        let mut needs = StackNeeds { questions: plan.questions(), ..StackNeeds::default() };
        needs.roots = plan.search.as_ref().map_or(0, |search| search.roots);
        for rule in &plan.rules {
            let inside = required_context(rule.conjuncts());
            rule.reads().into_iter().for_each(|read| needs.add(read, inside));
            needs.add_task_end(plan, rule);
        }
        let rules = || plan.rules.iter().filter(|rule| !rule.is_never_run());
        let has_context = |rule: &Rule| {
            matches!(rule.probe, Probe::TaskEnd { .. })
                || rule.reads().iter().any(|read| matches!(read, Read::Context(_)))
        };
        needs.follows = !plan.same_thread && rules().any(has_context);
        needs.follows_suspensions =
            needs.follows || !plan.same_thread && rules().any(|rule| rule.probe.is_on_calls());
        needs.sampled = needs.find_sampled(plan);
        needs
    }

    fn find_sampled(&self, plan: &Plan) -> Option<Sampled> {
        let (root, context) = (self.roots, self.roots.trailing_zeros() as usize);
        let has_one_root = root.count_ones() == 1 && !self.whole && plan.search.is_none();
        (has_one_root && plan.contexts.len() < MAX_CONTEXTS).then_some(())?;
        let is_woven = |rule: &&Rule| {
            rule.probe.woven_methods().is_some() || rule.probe.types_and_makers().is_some()
        };
        let woven = || plan.rules.iter().filter(|rule| !rule.is_never_run()).filter(is_woven);
        let (methods, depth) =
            (plan.contexts[context], Expr::Read(Read::Context(Context::Depth(Some(context)))));
        let is_outermost = |test: &Expr| matches!(test, Expr::Binary(BinaryOp::Equal, sides, _) if sides[0] == depth && sides[1] == Expr::Constant(Value::Int(1)));
        let is_on_root = |rule: &Rule| {
            rule.probe == Probe::TaskEnd { methods }
                || rule.probe == Probe::MethodReturn { methods }
                    && rule.conjuncts().first().is_some_and(is_outermost)
        };
        let is_inside = |rule: &Rule| required_context(rule.conjuncts()) == Some(context);
        if self.scopes & CALLS_GATE != 0 && woven().all(is_on_root) {
            return Some(Sampled { root, withheld: CALLS_GATE });
        }
        let is_in_task = |rule: &Rule| is_inside(rule) || rule.probe == Probe::TaskEnd { methods };
        let has_callees = woven().any(is_inside) && self.scopes & CALLS_GATE == 0;
        (has_callees && woven().all(is_in_task)).then_some(Sampled { root, withheld: root })
    }

    fn add_task_end(&mut self, plan: &Plan, rule: &Rule) {
        let Probe::TaskEnd { methods } = rule.probe else { return };
        let context = plan.context_of(methods).map_or(0, |context| 1 << context);
        let reads = |field| rule.reads().contains(&&Read::Field(field));
        self.roots |= context;
        self.numbered |= if reads(Field::Task) { context } else { 0 };
        self.task_cpu_time |= reads(Field::CpuTime);
    }

    /// Gate bits, one of which is set while a thread has a context to hand on; 0 if it may have one
    /// without. `None` if contexts are not handed on.
    pub fn context_gate(&self) -> Option<u16> {
        let bits = self.roots | self.scopes | self.sampled.map_or(0, |_| PASSED_GATE);
        // Woven code has another use for all bits at once.
        self.follows.then_some(if self.whole || bits == u16::MAX { 0 } else { bits })
    }

    /// Whether a rule reads frames other than its own and the roots of contexts.
    pub fn reads_frames(&self) -> bool {
        self.whole || self.scopes != 0
    }

    fn add(&mut self, read: &Read, inside: Option<ContextId>) {
        match *read {
            Read::Context(Context::Within(context)) => self.roots |= 1 << context,
            Read::Context(Context::Task(context)) => {
                self.roots |= 1 << context;
                self.numbered |= 1 << context;
            }
            Read::Context(Context::Depth(from)) => self.read_frames(from),
            Read::Context(Context::Path(from)) => {
                self.read_frames(from);
                self.cached_path.get_or_insert(from);
            }
            Read::Context(Context::Caller) => self.read_frames(None),
            Read::Context(Context::Calls(_)) => {
                self.scopes |= CALLS_GATE;
                self.times_all = true;
            }
            Read::Field(Field::SelfTime) => {
                self.read_frames(inside);
                self.times_all = true;
            }
            _ => {}
        }
    }

    fn read_frames(&mut self, from: Option<ContextId>) {
        match from {
            Some(context) => {
                self.roots |= 1 << context;
                self.scopes |= 1 << context;
            }
            None => self.whole = true,
        }
    }
}

/// A context outside which these conjuncts are false, with no error on the way.
pub fn required_context<'a>(conjuncts: impl IntoIterator<Item = &'a Expr>) -> Option<ContextId> {
    conjuncts.into_iter().take_while(|part| part.is_plain_test()).find_map(|part| match part {
        Expr::Read(Read::Context(Context::Within(context))) => Some(*context),
        _ => None,
    })
}
