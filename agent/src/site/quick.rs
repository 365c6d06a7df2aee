//! The common forms of rules on calls: range tests on integers, and one aggregation or one event
//! whose parts are each at hand. They run without building a value or walking an expression.

use jscript_bus::{RecordHead, RowHead, Words, encode};
use jscript_plan::{
    BinaryOp, Buckets, Context, ContextId, Expr, Field, Form, Function, Plan, Probe, Read, Stmt,
    Value,
};
use jscript_usdt::provider::Usdt;

use super::firing::fire_step;
use super::keep::keep_call;
use super::program::Step;
use super::{CallSite, Inputs, Passed, Program, StackNeeds, Thread, output};
use crate::jvm::{Jni, Ref};
use crate::trace::Trace;
use crate::values;

/// One entry to, or exit from, a woven method.
pub struct Call<'a> {
    pub site: &'a CallSite,
    pub inputs: &'a Inputs,
    pub passed: &'a Passed<'a>,
    pub duration: u64,
    pub self_time: u64,
    pub cpu_time: Option<u64>,
    pub exception: Option<Ref<'a>>,
}

/// An integer that every call has at hand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Integer {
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
            Read::Target { root, steps, form: Form::Copy | Form::Whole } if steps.is_empty() => {
                Integer::Passed(inputs.integer_index(root)?)
            }
            _ => return None,
        })
    }

    #[inline(always)]
    fn get(self, thread: &Thread, call: &Call) -> i64 {
        match self {
            Integer::Duration => call.duration as i64,
            Integer::SelfTime => call.self_time as i64,
            Integer::Tid => thread.tid as i64,
            Integer::Depth => thread.stack.depth(None) as i64,
            Integer::DepthFrom(context) => thread.stack.depth(Some(context)) as i64,
            Integer::Task(context) => thread.stack.task(context) as i64,
            Integer::Passed(at) => call.passed.longs[at % call.passed.longs.len()],
        }
    }
}

/// The integers that lie at most `span` above `low`, counting round the ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Range {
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
    pub(super) integer: Integer,
    pub(super) range: Range,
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

    #[inline(always)]
    fn holds(&self, thread: &Thread, call: &Call) -> bool {
        self.range.contains(self.integer.get(thread, call))
    }
}

/// A part of a key or an event.
#[derive(Clone, Copy)]
pub(super) enum Part {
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
            Read::Target { root, steps, form: Form::Copy | Form::Whole } if steps.is_empty() => {
                inputs.string_index(root).map(Part::String)
            }
            _ => None,
        })
    }

    /// The part, if it is one word.
    #[inline(always)]
    fn word(self, trace: &Trace, thread: &mut Thread, call: &Call) -> Option<u64> {
        match self {
            Part::Path => thread.stack.cached_node(trace).map(encode::node),
            Part::Name => Some(encode::name(call.site.name)),
            Part::Integer(integer) => encode::small_int(integer.get(thread, call)),
            Part::Class => Some(encode::name(call.site.method.class.id)),
            Part::String(_) => None,
        }
    }
}

pub struct Action {
    pub(super) parts: Box<[Part]>,
    pub(super) target: Target,
    /// A bit for each part that the host may test, so that a string must not be cut.
    whole_parts: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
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
    /// Nothing to do, unless a tracer is attached to this probe.
    Idle(Option<Usdt>),
}

impl Target {
    /// `integer` counts only for a function that takes one.
    #[inline(always)]
    pub fn finish(&self, trace: &Trace, thread: &mut Thread, words: &[u64], integer: i64) {
        match *self {
            Target::Row { head, value, buckets: None } => {
                output::aggregate(trace, thread, head, words, value.map_or(0, |_| integer as u64));
            }
            Target::Row { head, buckets: Some(ref buckets), .. } => {
                output::sample(trace, thread, head, words, integer, buckets)
            }
            Target::Host { rule } => output::send(trace, thread, RecordHead::Rule(rule), words),
            Target::Keep | Target::Idle(_) => {}
        }
    }
}

impl Action {
    pub fn new(plan: &Plan, needs: &StackNeeds, rule: usize, inputs: &Inputs) -> Option<Self> {
        fn read(expr: &Expr) -> Option<&Read> {
            if let Expr::Read(read) = expr { Some(read) } else { None }
        }
        let part = |read| Part::new(read, needs, inputs);
        let bare = |target| Action { parts: Box::default(), target, whole_parts: 0 };
        let is_whole = |read: &Read| matches!(read, Read::Target { form: Form::Whole, .. });
        match &plan.rules[rule].action[..] {
            [Stmt::Keep] if matches!(plan.rules[rule].probe, Probe::MethodReturn { .. }) => {
                Some(bare(Target::Keep))
            }
            [] => Some(bare(Target::Idle(None))),
            [Stmt::Usdt] => {
                Some(bare(Target::Idle(super::usdt::probe_for(plan.rules[rule].probe))))
            }
            [Stmt::Send(reads)] => Some(Action {
                parts: reads.iter().map(part).collect::<Option<_>>()?,
                target: Target::Host { rule: rule as u32 },
                whole_parts: reads
                    .iter()
                    .rfold(0, |bits, read| bits << 1 | u64::from(is_whole(read))),
            }),
            [Stmt::Aggregate { aggregation, keys, value, .. }] => Some(Action {
                parts: keys.iter().map(|key| part(read(key)?)).collect::<Option<_>>()?,
                whole_parts: 0,
                target: Target::Row {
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

    /// `None`, and nothing is done, if this call's parts have no quick form after all.
    #[inline(always)]
    fn run<'a>(
        &self,
        trace: &Trace,
        jni: Jni<'a>,
        thread: &mut Thread,
        call: &Call<'a>,
    ) -> Option<()> {
        // Each length gets its own copy of the table's code, free of loops.
        match *self.parts {
            [] if matches!(self.target, Target::Keep) => {
                keep_call(trace, jni, thread, call.duration, call)
            }
            [] if matches!(self.target, Target::Idle(Some(usdt)) if usdt.is_watched()) => {
                return None;
            }
            [] => self.finish(trace, thread, call, &[]),
            [Part::String(_)] => match call.passed.tiny_text() {
                Some(words) => self.finish(trace, thread, call, &words),
                None => self.run_long(trace, jni, thread, call)?,
            },
            [part] => {
                let word = part.word(trace, thread, call)?;
                self.finish(trace, thread, call, &[word]);
            }
            _ => self.run_long(trace, jni, thread, call)?,
        }
        Some(())
    }

    #[inline(never)]
    fn run_long(&self, trace: &Trace, jni: Jni, thread: &mut Thread, call: &Call) -> Option<()> {
        let mut words = Words::new();
        for (nth, &part) in self.parts.iter().enumerate() {
            match part {
                Part::String(at) => {
                    let bytes: &[u64; 4] = bytemuck::cast_ref(&call.passed.longs);
                    let has_bytes =
                        |len: u8| encode::overlapping_ascii(&mut words, len.into(), bytes);
                    if !call.passed.text_len.is_some_and(has_bytes) {
                        let is_whole = self.whole_parts >> nth & 1 != 0;
                        values::encode_string(jni, call.passed.objects[at]?, is_whole, &mut words);
                    }
                }
                _ => words.push(part.word(trace, thread, call)?),
            }
        }
        self.finish(trace, thread, call, &words);
        Some(())
    }

    #[inline(always)]
    fn finish(&self, trace: &Trace, thread: &mut Thread, call: &Call, words: &[u64]) {
        let integer = match self.target {
            Target::Row { value: Some(value), .. } => value.get(thread, call),
            _ => 0,
        };
        self.target.finish(trace, thread, words, integer);
    }
}

/// Runs a program for one call.
#[inline(always)]
pub fn run<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    program: &Program,
    call: &Call<'a>,
) {
    for step in &program.steps {
        if step.tests.iter().all(|test| test.holds(thread, call)) {
            act(trace, jni, thread, step, call);
        }
    }
}

/// Whether a call would be kept if it ended now, as far as that is known without its values.
pub fn would_keep(thread: &Thread, call: &Call) -> bool {
    let holds =
        |test: &Test| !matches!(test.integer, Integer::Passed(_)) && test.holds(thread, call);
    call.site.exit.steps.iter().any(|step| {
        matches!(step.action, Some(Action { target: Target::Keep, .. }))
            && step.tests.iter().all(holds)
    })
}

/// Kept apart, so that a test that fails costs none of its registers or stack.
#[inline(never)]
fn act<'a>(trace: &'a Trace, jni: Jni<'a>, thread: &mut Thread, step: &Step, call: &Call<'a>) {
    if step.action.as_ref().and_then(|action| action.run(trace, jni, thread, call)).is_none() {
        fire_step(trace, jni, thread, step, step.tests.len(), call);
    }
}
