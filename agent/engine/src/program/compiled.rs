//! Rules on calls, compiled: range tests on integers, and one aggregation or one event whose parts
//! are each at hand. They run without building a value or walking an expression.

use jscript_bus::RowHead;
use jscript_plan::{
    BinaryOp, Buckets, Context, ContextId, Expr, Field, Form, Function, Plan, Probe, Read,
    StackNeeds, Stmt, Value,
};
use jscript_usdt::provider::Usdt;

use crate::inputs::Inputs;

/// An integer that every call has at hand.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Integer {
    Duration,
    SelfTime,
    Tid,
    Depth,
    DepthFrom(ContextId),
    Task(ContextId),
    Passed(usize),
}

impl Integer {
    fn new(read: &Read, inputs: &Inputs) -> Option<Self> {
        Some(match read {
            Read::Field(Field::Duration) => Integer::Duration,
            Read::Field(Field::SelfTime) => Integer::SelfTime,
            Read::Field(Field::Tid) => Integer::Tid,
            Read::Context(Context::Depth(None)) => Integer::Depth,
            Read::Context(Context::Depth(Some(context))) => Integer::DepthFrom(*context),
            Read::Context(Context::Task(context)) => Integer::Task(*context),
            Read::Target { root, steps, form: Form::Copy | Form::Whole }
                if inputs.steps_left(root, steps).is_empty() =>
            {
                Integer::Passed(inputs.integer_index(root)?)
            }
            _ => return None,
        })
    }
}

/// The integers that lie at most `span` above `low`, counting round the ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Range {
    low: i64,
    span: u64,
}

impl Range {
    pub const ALL: Range = Range { low: i64::MIN, span: u64::MAX };

    fn between(low: i64, high: i64) -> Self {
        Range { low, span: high.wrapping_sub(low) as u64 }
    }

    #[inline(always)]
    pub fn contains(self, integer: i64) -> bool {
        integer.wrapping_sub(self.low) as u64 <= self.span
    }

    /// The last of the integers from `first` up that it contains without a gap.
    pub fn end_from(self, first: i64) -> Option<i64> {
        let beyond = self.span.checked_sub(first.wrapping_sub(self.low) as u64)?;
        Some(first.saturating_add_unsigned(beyond))
    }

    /// `None` unless what both contain is one stretch that is not empty.
    pub fn and(self, other: Range) -> Option<Range> {
        let high = |range: Range| range.low.checked_add_unsigned(range.span);
        let (low, high) = (self.low.max(other.low), high(self)?.min(high(other)?));
        (low <= high).then(|| Range::between(low, high))
    }
}

pub struct Test {
    pub(crate) integer: Integer,
    pub(crate) range: Range,
}

impl Test {
    pub fn new(conjunct: &Expr, inputs: &Inputs) -> Option<Self> {
        let between = |integer, low, high| Test { integer, range: Range::between(low, high) };
        let (op, read, bound) = match conjunct {
            Expr::Read(Read::Context(Context::Within(context))) => {
                return Some(between(Integer::DepthFrom(*context), 1, i64::MAX));
            }
            Expr::Binary(op, operands, _) => match &**operands {
                [Expr::Read(read), Expr::Constant(Value::Int(bound))] => (op, read, *bound),
                _ => return None,
            },
            _ => return None,
        };
        let (low, high) = match op {
            BinaryOp::Equal => (bound, bound),
            BinaryOp::NotEqual => (bound.wrapping_add(1), bound.wrapping_sub(1)),
            BinaryOp::Less => (i64::MIN, bound.checked_sub(1)?),
            BinaryOp::LessOrEqual => (i64::MIN, bound),
            BinaryOp::Greater => (bound.checked_add(1)?, i64::MAX),
            BinaryOp::GreaterOrEqual => (bound, i64::MAX),
            _ => return None,
        };
        Some(between(Integer::new(read, inputs)?, low, high))
    }

    /// For a test on the first primitive that is passed: the lowest that passes, and how many more do.
    pub fn first_passed_range(&self) -> Option<[u64; 2]> {
        (self.integer == Integer::Passed(0)).then_some([self.range.low as u64, self.range.span])
    }
}

/// A part of a key or an event.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Integer(Integer),
    Name,
    Class,
    /// The path that frames remember.
    Path,
    /// A string among the passed objects.
    String(usize),
}

impl Part {
    fn new(read: &Read, needs: &StackNeeds, inputs: &Inputs) -> Option<Self> {
        Integer::new(read, inputs).map(Part::Integer).or_else(|| match read {
            Read::Field(Field::Name) => Some(Part::Name),
            Read::Field(Field::Class) => Some(Part::Class),
            Read::Context(Context::Path(from)) if needs.cached_path == Some(*from) => {
                Some(Part::Path)
            }
            Read::Target { root, steps, form: Form::Copy | Form::Whole }
                if inputs.steps_left(root, steps).is_empty() =>
            {
                inputs.string_index(root).map(Part::String)
            }
            _ => None,
        })
    }
}

pub struct Action {
    pub(crate) parts: Box<[Part]>,
    pub(crate) sink: Sink,
    /// A bit for each part that the host may test, so that a string must not be cut.
    pub(crate) whole_parts: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sink {
    Row {
        head: RowHead,
        value: Option<Integer>,
        buckets: Option<Buckets>,
    },
    Host {
        rule: u32,
    },
    /// The timeline, for a call that is ending.
    Keep,
    /// A recording.
    Stamp {
        rule: u32,
        is_exit: bool,
    },
    /// Nothing to do, unless a tracer is attached to this probe.
    Idle(Option<Usdt>),
}

impl Action {
    pub fn new(plan: &Plan, rule: usize, inputs: &Inputs) -> Option<Self> {
        fn read(expr: &Expr) -> Option<&Read> {
            if let Expr::Read(read) = expr { Some(read) } else { None }
        }
        let part = |read| Part::new(read, &plan.needs.stack, inputs);
        let bare = |sink| Action { parts: Box::default(), sink, whole_parts: 0 };
        let is_whole = |read: &Read| matches!(read, Read::Target { form: Form::Whole, .. });
        match &plan.rules[rule].action[..] {
            [Stmt::Keep] if matches!(plan.rules[rule].probe, Probe::MethodReturn { .. }) => {
                Some(bare(Sink::Keep))
            }
            [Stmt::Stamp] => {
                let is_exit = matches!(plan.rules[rule].probe, Probe::MethodReturn { .. });
                Some(bare(Sink::Stamp { rule: rule as u32, is_exit }))
            }
            [] => Some(bare(Sink::Idle(None))),
            [Stmt::Usdt] => Some(bare(Sink::Idle(usdt_of(plan.rules[rule].probe)))),
            [Stmt::Send(reads)] => Some(Action {
                parts: reads.iter().map(part).collect::<Option<_>>()?,
                sink: Sink::Host { rule: rule as u32 },
                whole_parts: reads
                    .iter()
                    .rfold(0, |bits, read| bits << 1 | u64::from(is_whole(read))),
            }),
            [Stmt::Aggregate { aggregation, keys, value, .. }] => Some(Action {
                parts: keys.iter().map(|key| part(read(key)?)).collect::<Option<_>>()?,
                whole_parts: 0,
                sink: Sink::Row {
                    head: RowHead::new(*aggregation as u16),
                    value: match value {
                        Some(value) => Some(Integer::new(read(value)?, inputs)?),
                        None => None,
                    },
                    buckets: match plan.aggregations[*aggregation].function {
                        Function::Histogram(buckets) => Some(buckets),
                        _ => None,
                    },
                },
            }),
            _ => None,
        }
    }
}

pub fn usdt_of(probe: Probe) -> Option<Usdt> {
    match probe {
        Probe::MethodEntry { .. } => Some(Usdt::MethodEntry),
        Probe::MethodReturn { .. } => Some(Usdt::MethodReturn),
        Probe::Alloc { .. } => Some(Usdt::Alloc),
        Probe::Gc => Some(Usdt::Gc),
        _ => None,
    }
}
