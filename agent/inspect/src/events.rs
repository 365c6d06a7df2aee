//! Answers the engine's questions about an event, by looking into the target.

use jscript_bus::{NameId, Words};
use jscript_engine::{CallEvent, Datum, Event, Inputs, Place, Primitives, Program, Thread};
use jscript_jvm::{Jni, Ref, char_value};
use jscript_plan::{Field, Form, Read, Root, Step, Value};
use jscript_weaver::Kind;

use crate::inspector::Inspector;
use crate::values::{self, Java};

/// What happened: the part of an event that its kind of probe knows.
pub trait Subject<'a> {
    /// Asked first, for every read. `None` leaves it to the target, the thread and the clock.
    fn read(&self, _: &'a Inspector, _: Jni<'a>, _: &Read) -> Option<Datum<'a>> {
        None
    }

    /// Where a chain of fields starts, if the event has that value.
    fn root(&self, _: Jni<'a>, _: &Inputs, _: &Root) -> Option<Java<'a>> {
        None
    }

    /// The thread that it is about, unless that is the current one.
    fn other_thread(&self) -> Option<Ref<'_>> {
        None
    }
}

/// An event with no fields of its own.
impl Subject<'_> for () {}

/// A subject, with the means to look at it.
pub struct Seen<'a, 's, S> {
    inspector: &'a Inspector,
    jni: Jni<'a>,
    subject: &'s S,
}

impl Inspector {
    #[inline(always)]
    pub fn see<'a, 's, S>(&'a self, jni: Jni<'a>, subject: &'s S) -> Seen<'a, 's, S> {
        Seen { inspector: self, jni, subject }
    }

    /// Runs a program for one event.
    pub fn fire<'a>(
        &'a self,
        jni: Jni<'a>,
        thread: &mut Thread,
        program: &Program,
        subject: &impl Subject<'a>,
    ) {
        jscript_engine::fire(self, thread, program, &self.see(jni, subject));
    }
}

impl<'a, S: Subject<'a>> Seen<'a, '_, S> {
    fn on_thread(&self, read: impl FnOnce(Ref) -> Java<'a>) -> Java<'a> {
        match self.subject.other_thread() {
            Some(thread) => read(thread),
            None => self.inspector.tool.current_thread(self.jni).map_or(Java::NULL, read),
        }
    }

    fn follow(&self, inputs: &Inputs, root: &Root, steps: &[Step]) -> Java<'a> {
        let (values, jni) = (&self.inspector.values, self.jni);
        let start = match root {
            Root::Static { .. } => values::static_field(values, jni, root),
            _ => self.subject.root(jni, inputs, root),
        };
        let step = |java, step: &Step| match step {
            Step::At(key) => match &**key {
                Read::Target { root, steps, .. } => {
                    values::index(values, jni, java, &self.follow(inputs, root, steps))
                }
                _ => Java::NULL,
            },
            Step::OfThread => self.on_thread(|it| values::of_thread(values, jni, java, it)),
            _ => values::follow(values, jni, java, std::slice::from_ref(step)),
        };
        inputs.steps_left(root, steps).iter().fold(start.unwrap_or(Java::NULL), step)
    }

    fn all_arguments(&self, inputs: &Inputs, form: Form) -> Value {
        let arguments = (0..).map_while(|at| self.subject.root(self.jni, inputs, &Root::Arg(at)));
        let take = |java| values::take(&self.inspector.values, self.jni, java, form);
        match form {
            Form::Copy | Form::Whole | Form::Items => Value::List(arguments.map(take).collect()),
            Form::Len => Value::Int(arguments.count() as i64),
            Form::ClassOf | Form::Id => Value::Unit,
        }
    }
}

impl<'a, S: Subject<'a>> Event<'a> for Seen<'a, '_, S> {
    fn read(&self, inputs: &Inputs, read: &Read) -> Option<Datum<'a>> {
        let (inspector, jni) = (self.inspector, self.jni);
        if let Some(datum) = self.subject.read(inspector, jni, read) {
            return Some(datum);
        }
        let take = |root, steps, form| {
            values::take(&inspector.values, jni, self.follow(inputs, root, steps), form)
        };
        Some(Datum::Value(match read {
            Read::Target { root: Root::Args, form, .. } => self.all_arguments(inputs, *form),
            Read::Target { root, steps, form } => take(root, steps, *form),
            Read::Field(Field::Thrown) => take(&Root::Exception, &[], Form::ClassOf),
            // The field, since `getMessage` may be the application's.
            Read::Field(Field::Message) => {
                take(&Root::Exception, &[Step::Field("detailMessage".into())], Form::Whole)
            }
            Read::Field(Field::CalledFrom) => inspector.stacks.called_from(jni),
            Read::Field(Field::ThreadName) => inspector.threads.current_name(jni).as_deref().into(),
            Read::Frame(pattern) => inspector.stacks.current_match(jni, *pattern),
            Read::Mdc(key) => {
                let found = self.on_thread(|it| values::mdc(&inspector.values, jni, key, it));
                values::take(&inspector.values, jni, found, Form::Whole)
            }
            Read::Stack { innermost } => {
                return Some(Datum::Stack(inspector.stacks.current_stack(jni, *innermost)));
            }
            _ => return None,
        }))
    }

    fn unless_object(&self, inputs: &Inputs, root: &Root, steps: &[Step]) -> Option<Value> {
        if let Java::Plain(value) = self.follow(inputs, root, steps) { Some(value) } else { None }
    }
}

/// The arguments of one call to the helper.
pub struct Passed<'a> {
    pub primitives: Primitives,
    pub objects: [Option<Ref<'a>>; 4],
}

impl Passed<'_> {
    pub const NONE: Passed<'static> = Passed { primitives: Primitives::NONE, objects: [None; 4] };
}

impl<'a> Subject<'a> for Passed<'a> {
    fn root(&self, jni: Jni<'a>, inputs: &Inputs, root: &Root) -> Option<Java<'a>> {
        let Place { input, index, is_packed } = inputs.place(root)?;
        let bits = match (input.kind, is_packed) {
            (Kind::Object, true) => {
                return Some(Java::of(
                    jni.object_element(self.objects[1]?, index),
                    input.is_string,
                ));
            }
            (Kind::Object, false) => return Some(Java::of(self.objects[index], input.is_string)),
            (_, true) => match jni.primitive_element(self.objects[0]?, Kind::Long, index) {
                Value::Int(bits) => bits,
                _ => return None,
            },
            (_, false) => self.primitives.longs[index],
        };
        Some(Java::Plain(match input.kind {
            Kind::Boolean => Value::Bool(bits != 0),
            Kind::Char => char_value(bits as u16),
            Kind::Float | Kind::Double => Value::Float(f64::from_bits(bits as u64)),
            _ => Value::Int(bits),
        }))
    }
}

impl<'a> CallEvent<'a> for Seen<'a, '_, Passed<'a>> {
    #[inline(always)]
    fn primitives(&self) -> &Primitives {
        &self.subject.primitives
    }

    fn encode_string(&self, index: usize, is_whole: bool, words: &mut Words) -> Option<()> {
        self.subject.objects[index]
            .map(|text| values::encode_string(self.jni, text, is_whole, words))
    }

    fn cpu_time(&self) -> Option<u64> {
        self.inspector.tool.current_cpu_time()
    }

    fn real_stack(&self) -> Vec<NameId> {
        self.inspector.real_stack(self.jni)
    }
}
