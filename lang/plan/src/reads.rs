//! Questions about what a rule does.

use crate::{BinaryOp, Context, Expr, Form, Plan, Probe, Read, Root, Rule, Step, Stmt, Value};

impl Plan {
    /// The rules of `syscall` and `off-cpu`, with their indexes.
    pub fn kernel_rules(&self) -> impl Iterator<Item = (usize, &Rule)> {
        let rules = self.rules.iter().enumerate();
        rules.filter(|(_, rule)| matches!(rule.probe, Probe::Syscall { .. } | Probe::OffCpu { .. }))
    }

    /// What those rules ask of the traced stack, beyond `within`. The agent keeps the answers
    /// ready in this order, and each kernel event carries them.
    pub fn kernel_questions(&self) -> Vec<Context> {
        questions(self.kernel_rules().map(|(_, rule)| rule))
    }

    /// Those, and after them what samples ask, which also look at a thread from outside.
    pub(crate) fn questions(&self) -> Vec<Context> {
        let samples = self.rules.iter().filter(|rule| rule.probe.is_sample());
        questions(self.kernel_rules().map(|(_, rule)| rule).chain(samples))
    }
}

fn questions<'r>(rules: impl Iterator<Item = &'r Rule>) -> Vec<Context> {
    let mut questions = Vec::new();
    for read in rules.flat_map(Rule::reads) {
        match read {
            Read::Context(Context::Within(_)) => {}
            Read::Context(asked) if !questions.contains(asked) => questions.push(*asked),
            _ => {}
        }
    }
    questions
}

impl Rule {
    /// The parts of its predicate that must all hold.
    pub fn conjuncts(&self) -> &[Expr] {
        match &self.predicate {
            None => &[],
            Some((Expr::All(parts, _), _)) => parts,
            Some((whole, _)) => std::slice::from_ref(whole),
        }
    }

    /// Whether the params have made its predicate false.
    pub fn is_never_run(&self) -> bool {
        self.conjuncts().first() == Some(&Expr::Constant(Value::Bool(false)))
    }

    /// Whether its action fires a USDT probe or keeps the event, which read more than they say.
    pub fn reads_event(&self) -> bool {
        fn any_does(stmts: &[Stmt]) -> bool {
            stmts.iter().any(|stmt| match stmt {
                Stmt::If { then, otherwise, .. } => any_does(then) || any_does(otherwise),
                other => matches!(other, Stmt::Usdt | Stmt::Keep),
            })
        }
        any_does(&self.action)
    }

    /// What it reads, by name or by passing the event on.
    pub fn all_reads(&self) -> Vec<Read> {
        let kept = self.reads_event().then(|| self.probe.kept_reads());
        self.reads().into_iter().cloned().chain(kept.into_iter().flatten()).collect()
    }

    /// Everything that its predicate and its action read.
    pub fn reads(&self) -> Vec<&Read> {
        let mut reads = Vec::new();
        self.predicate.iter().for_each(|(predicate, _)| predicate.collect_reads(&mut reads));
        self.action.iter().for_each(|stmt| stmt.collect_reads(&mut reads));
        reads
    }
}

impl Read {
    /// Whether it is a copy of the value at the end of this chain.
    pub fn copies(&self, start: &Root, chain: &[Step]) -> bool {
        matches!(self, Read::Target { root, steps, form: Form::Copy | Form::Whole } if root == start && steps == chain)
    }

    /// Itself, and the chains that it has as keys. A clause that sends it to the host sends those too.
    pub fn with_keys(&self) -> Vec<&Read> {
        let steps = if let Read::Target { steps, .. } = self { &steps[..] } else { &[] };
        let keys = steps.iter().flat_map(|step| match step {
            Step::At(key) => key.with_keys(),
            _ => Vec::new(),
        });
        [self].into_iter().chain(keys).collect()
    }
}

impl Step {
    pub fn field(&self) -> Option<&str> {
        if let Step::Field(name) = self { Some(name) } else { None }
    }
}

impl Stmt {
    fn collect_reads<'a>(&'a self, reads: &mut Vec<&'a Read>) {
        match self {
            Stmt::Aggregate { keys, value, .. } => {
                keys.iter().chain(value).for_each(|expr| expr.collect_reads(reads));
            }
            Stmt::SetThreadVariable(_, expr, _) | Stmt::SetVariable(_, expr) => {
                expr.collect_reads(reads)
            }
            Stmt::If { condition, then, otherwise, .. } => {
                condition.collect_reads(reads);
                then.iter().chain(otherwise).for_each(|stmt| stmt.collect_reads(reads));
            }
            Stmt::Send(sent) | Stmt::Record(sent) => reads.extend(sent),
            Stmt::Usdt | Stmt::Keep | Stmt::Stamp => {}
        }
    }
}

impl Expr {
    fn collect_reads<'a>(&'a self, reads: &mut Vec<&'a Read>) {
        let operands = match self {
            Expr::Read(read) => return reads.extend(read.with_keys()),
            Expr::Constant(_) | Expr::ThreadVariable(_) | Expr::Variable(_) => return,
            Expr::Unary(_, operand, _) => std::slice::from_ref(&**operand),
            Expr::Binary(_, operands, _) => &operands[..],
            Expr::All(operands, _) | Expr::Any(operands, _) => operands,
            Expr::Choose(operands, _) => &operands[..],
        };
        operands.iter().for_each(|operand| operand.collect_reads(reads));
    }

    /// Whether it is surely true or false, with no error: skipping it then changes nothing.
    pub fn is_plain_test(&self) -> bool {
        use BinaryOp::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        match self {
            Expr::Read(Read::Context(Context::Within(_))) => true,
            Expr::Binary(
                Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual,
                operands,
                _,
            ) => {
                match &**operands {
                    // It may be a value that could not be read.
                    [Expr::Read(Read::Mdc(_)), _] => false,
                    [Expr::Read(Read::Target { root, steps, form }), _]
                        if !steps.is_empty()
                            || *form == Form::Len
                            || matches!(root, Root::Static { .. }) =>
                    {
                        false
                    }
                    operands => matches!(
                        operands,
                        [Expr::Read(_) | Expr::ThreadVariable(_), Expr::Constant(_)]
                    ),
                }
            }
            _ => false,
        }
    }
}
