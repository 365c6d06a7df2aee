//! What every event can tell: its thread, the time, the traced stack and the target's values.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jscript_bus::{Decoder, NameId, NodeId, Words, encode};
use jscript_plan::{Context, Field, Form, Read, Root, Step, Value};

use super::firing::Firing;
use crate::trace::{Name, Trace, monotonic_time, process_cpu_time};
use crate::values::{self, Java};

/// A value, or a number that the host can turn into one.
#[derive(Clone)]
pub enum Datum<'a> {
    Value(Value),
    Name(&'a Name),
    Node(NodeId),
    /// An array of paths.
    Nodes(Vec<NodeId>),
    /// Names, outermost first.
    Stack(Vec<NameId>),
}

impl Datum<'_> {
    pub const NULL: Self = Datum::Value(Value::Unit);

    pub fn into_owned(self) -> Datum<'static> {
        match self {
            Datum::Value(value) => Datum::Value(value),
            Datum::Name(name) => Datum::of(&*name.text),
            Datum::Node(node) => Datum::Node(node),
            Datum::Nodes(nodes) => Datum::Nodes(nodes),
            Datum::Stack(names) => Datum::Stack(names),
        }
    }

    pub fn of(value: impl Into<Value>) -> Self {
        Datum::Value(value.into())
    }

    pub fn encode(&self, words: &mut Words) {
        match self {
            Datum::Value(value) => encode::value(words, value),
            Datum::Name(name) => words.push(encode::name(name.id)),
            Datum::Node(node) => words.push(encode::node(*node)),
            Datum::Nodes(nodes) => encode::nodes(words, nodes),
            Datum::Stack(names) => encode::stack(words, names),
        }
    }

    pub fn into_value(self, trace: &Trace) -> Value {
        match self {
            Datum::Value(value) => value,
            Datum::Name(name) => (*name.text).into(),
            path => {
                let (mut words, mut values) = (Words::new(), Vec::new());
                path.encode(&mut words);
                let _ = Decoder::default().values(trace.bus, &words, &mut values);
                values.pop().unwrap_or_default()
            }
        }
    }
}

impl<'a> Firing<'a, '_> {
    pub fn read(&mut self, read: &Read) -> Datum<'a> {
        let (trace, jni) = (self.trace, self.jni);
        if let Some(datum) = self.subject.read(trace, jni, read) {
            return datum;
        }
        match read {
            Read::Field(field) => Datum::Value(self.field(*field)),
            Read::Target { root: Root::Args, form, .. } => Datum::Value(self.all_arguments(*form)),
            Read::Target { root, steps, form } => {
                Datum::Value(values::take(trace, jni, self.follow(root, steps), *form))
            }
            Read::Context(context) => self.context(*context),
            Read::Stack { innermost } => {
                Datum::Stack(trace.sites.method_names.current_stack(trace, jni, *innermost))
            }
            Read::ProcessCpu => Datum::Value(Value::Float(trace.probes.process_cpu.percent())),
            Read::Retainers | Read::Holds => Datum::Value(Value::Unit),
        }
    }

    pub fn follow(&self, root: &Root, steps: &[Step]) -> Java<'a> {
        let start = match root {
            Root::Static { .. } => values::static_field(self.trace, self.jni, root),
            _ => self.subject.root(self.jni, root),
        };
        let step = |java, step: &Step| match step {
            Step::At(key) => match &**key {
                Read::Target { root, steps, .. } => {
                    values::index(self.trace, self.jni, java, &self.follow(root, steps))
                }
                _ => Java::NULL,
            },
            _ => values::follow(self.trace, self.jni, java, std::slice::from_ref(step)),
        };
        steps.iter().fold(start.unwrap_or(Java::NULL), step)
    }

    fn all_arguments(&self, form: Form) -> Value {
        let arguments = (0..).map_while(|at| self.subject.root(self.jni, &Root::Arg(at)));
        match form {
            Form::Copy | Form::Whole | Form::Items => Value::List(
                arguments.map(|java| values::take(self.trace, self.jni, java, form)).collect(),
            ),
            Form::Len => Value::Int(arguments.count() as i64),
            Form::ClassOf | Form::Id => Value::Unit,
        }
    }

    fn field(&self, field: Field) -> Value {
        let (trace, jni) = (self.trace, self.jni);
        match field {
            Field::Pid => Value::Int(trace.settings.pid.into()),
            Field::Ts => Value::Int(trace.clock.timestamp() as i64),
            Field::Walltime => {
                jscript_plan::walltime(std::time::SystemTime::now(), trace.settings.utc_offset)
            }
            Field::Tid => Value::Int(self.thread.tid as i64),
            Field::ThreadName => {
                let name = trace
                    .tool
                    .current_thread(jni)
                    .and_then(|thread| trace.tool.thread_name(jni, thread));
                name.as_deref().into()
            }
            _ => Value::Unit,
        }
    }

    fn context(&mut self, context: Context) -> Datum<'a> {
        let (trace, stack) = (self.trace, &mut self.thread.stack);
        match context {
            Context::Within(context) => Datum::Value(Value::Bool(stack.depth(Some(context)) > 0)),
            Context::Depth(from) => Datum::of(stack.depth(from) as i64),
            Context::Task(context) => Datum::of(stack.task(context) as i64),
            Context::Path(from) => match stack.node(trace, from) {
                Some(node) => Datum::Node(node),
                None => Datum::Stack(stack.names(from).collect()),
            },
            Context::Caller => stack.caller(trace).map_or(Datum::of(""), Datum::Name),
            Context::Calls(context) => Datum::Value(Value::Calls(stack.calls(trace, context))),
        }
    }
}

/// The target's recent CPU use. The session's thread keeps it fresh, so reading it costs nothing.
#[derive(Default)]
pub struct ProcessCpu {
    wall: AtomicU64,
    cpu: AtomicU64,
    percent: AtomicU64,
}

impl ProcessCpu {
    const WINDOW_NANOS: u64 = 200_000_000;

    pub fn refresh(&self) {
        let now = monotonic_time();
        let before = self.wall.load(Relaxed);
        if before == 0 || now - before >= Self::WINDOW_NANOS {
            let cpu = process_cpu_time();
            let used = cpu - self.cpu.swap(cpu, Relaxed);
            self.wall.store(now, Relaxed);
            if before != 0 {
                self.percent
                    .store((100.0 * used as f64 / (now - before) as f64).to_bits(), Relaxed);
            }
        }
    }

    pub fn percent(&self) -> f64 {
        f64::from_bits(self.percent.load(Relaxed))
    }
}
