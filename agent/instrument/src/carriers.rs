//! Weaves the methods that hand work from thread to thread. They are no part of what a script traces.

use jscript_inspect::{Inspector, LoadedClass};
use jscript_jvm::Jni;
use jscript_plan::ops::glob_matches;
use jscript_weaver::{Advice, Argument, Call, ClassFile, Method, Point, Source, Wants};

/// Above those of a method's own probes.
const TOKEN: u8 = 0x80;
/// The helper class repeats these.
const NO_GATE: i16 = -1;
const NO_KIND: i16 = -1;

/// One place to weave. The agent knows it by its number in the list.
#[derive(Clone, Copy)]
pub struct Carrier {
    /// A glob; or after a `+`, how the name of the class or of a superclass ends.
    pub class: &'static str,
    /// A glob for the start of its name and descriptor.
    pub method: &'static str,
    /// Unless this is empty, the class must have one of these methods too.
    pub beside: &'static [&'static str],
    pub at: At,
    pub when: When,
    /// A job, its pool, and any other object.
    pub passes: [Option<Source>; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub enum At {
    Entry,
    Return,
    Unwind,
    /// Both of those.
    Exit,
    /// Before it calls a method of this name, with one object.
    Call(&'static str),
}

/// Unless this holds, woven code skips the agent.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    /// The thread has a call context.
    InContext,
    /// Some work of this kind is waiting.
    Awaited(u8),
    Either(u8),
    /// The agent asked for it when the method began.
    Begun,
}

fn is_named(wanted: &str, name: &str, descriptor: &str) -> bool {
    let (own, start) = wanted.split_at(wanted.find('(').unwrap_or(wanted.len()));
    own == name && glob_matches(&format!("{start}*"), descriptor)
}

impl Carrier {
    fn is_in(&self, class: &str) -> bool {
        match (self.class.strip_prefix('*'), self.class.strip_suffix('*')) {
            (Some(end), _) => class.ends_with(end),
            (_, Some(start)) => class.starts_with(start),
            _ => class == self.class,
        }
    }
}

pub struct Carriers(pub Vec<Carrier>);

impl Carriers {
    /// Whether transforming this prepared class would weave any.
    pub fn are_in(&self, inspector: &Inspector, jni: Jni, loaded: &LoadedClass) -> bool {
        let tool = &inspector.tool;
        let extends = |end: &str| {
            jni.frame(|jni| {
                let mut lineage =
                    std::iter::successors(Some(loaded.class), |&it| jni.superclass(it));
                lineage.any(|class| tool.class_name(class).ends_with(end))
            })
        };
        let may_be =
            |it: &&Carrier| it.class.strip_prefix('+').map_or(it.is_in(&loaded.name), extends);
        let possible: Vec<_> = self.0.iter().filter(may_be).collect();
        !possible.is_empty()
            && tool.methods(loaded.class).into_iter().filter_map(|it| tool.method_name(it)).any(
                |(name, descriptor)| {
                    let is_there = |wanted: &str| is_named(wanted, &name, &descriptor);
                    possible.iter().any(|it| it.beside.is_empty() && is_there(it.method))
                },
            )
    }

    /// Those that a class file may have, by their numbers. Its superclasses are not known yet, so
    /// the method's name must do; the agent finds no job there unless it is an override.
    pub fn possible(&self, class: &str, bytes: &[u8]) -> Vec<(usize, Carrier)> {
        let may_be = |(_, it): &(usize, Carrier)| match it.class.starts_with('+') {
            true => it
                .method
                .split_once('(')
                .is_some_and(|(name, _)| memchr::memmem::find(bytes, name.as_bytes()).is_some()),
            false => it.is_in(class),
        };
        self.0.iter().copied().enumerate().filter(may_be).collect()
    }
}

pub struct CarrierAdviser {
    /// Those of the class, and of the current method.
    of_class: Vec<(usize, Carrier)>,
    current: Vec<(usize, Carrier)>,
    /// The constants that name the trace.
    trace: [Argument; 2],
    gate: i16,
    returns_boolean: bool,
}

impl CarrierAdviser {
    /// `None` if there is nothing to weave.
    pub fn new(
        inspector: &Inspector,
        file: &ClassFile,
        mut of_class: Vec<(usize, Carrier)>,
        [high, middle, _]: [Argument; 3],
    ) -> Option<Self> {
        let has = |wanted: &str| {
            file.methods().iter().any(|it| is_named(wanted, &it.name, &it.descriptor))
        };
        of_class.retain(|(_, it)| {
            has(it.method) && (it.beside.is_empty() || it.beside.iter().any(|it| has(it)))
        });
        let gate = inspector.plan.needs.stack.context_gate().map_or(NO_GATE, |gate| gate as i16);
        let (current, trace) = (Vec::new(), [high, middle]);
        (!of_class.is_empty()).then_some(CarrierAdviser {
            of_class,
            current,
            trace,
            gate,
            returns_boolean: false,
        })
    }

    fn call(&self, &(number, carrier): &(usize, Carrier)) -> Call {
        let (gate, kind) = match carrier.when {
            When::InContext | When::Begun => (self.gate, NO_KIND),
            When::Awaited(kind) => (NO_GATE, kind.into()),
            When::Either(kind) => (self.gate, kind.into()),
        };
        let [number, gate, kind] = [number as i16, gate, kind].map(Argument::Short);
        let (method, mut arguments) = match carrier.when {
            When::Begun => ("carryOn", vec![Argument::Token, number]),
            _ => ("carry", self.trace.iter().cloned().chain([number, gate, kind]).collect()),
        };
        let tells_result = carrier.at == At::Return && self.returns_boolean;
        arguments.push(Argument::Long(tells_result.then_some(Source::Top)));
        arguments.extend(carrier.passes.map(Argument::Object));
        // Only what begins a method may change what its exit needs.
        let token =
            if carrier.at == At::Entry || carrier.when == When::Begun { TOKEN } else { TOKEN + 1 };
        Call { method, arguments, sets_token: carrier.when != When::Begun, token }
    }
}

impl Advice for CarrierAdviser {
    fn begin(&mut self, method: &Method) -> Option<Wants> {
        let is_here =
            |(_, it): &&(usize, Carrier)| is_named(it.method, &method.name, &method.descriptor);
        self.current = self.of_class.iter().filter(is_here).copied().collect();
        self.returns_boolean = method.descriptor.ends_with(")Z");
        let invocations = self.current.iter().any(|(_, it)| matches!(it.at, At::Call(_)));
        (!self.current.is_empty()).then_some(Wants { invocations, ..Wants::default() })
    }

    fn calls(&mut self, point: Point) -> Vec<Call> {
        let is_here = |(_, it): &&(usize, Carrier)| match (it.at, point) {
            (At::Entry, Point::Entry) => true,
            (At::Return | At::Exit, Point::Return) | (At::Unwind | At::Exit, Point::Unwind) => true,
            (At::Call(wanted), Point::Invocation { name }) => wanted == name,
            _ => false,
        };
        self.current.iter().filter(is_here).map(|it| self.call(it)).collect()
    }
}
