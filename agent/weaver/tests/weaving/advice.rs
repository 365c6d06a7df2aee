//! Advice for the two helpers in `tests/java/weaving`.

use jscript_weaver::{Advice, Argument, Call, Kind, Method, Point, Source, Wants, signature_kinds};

pub const SILENT: &str = "weaving/Silent";
pub const LOG: &str = "weaving/Log";

fn call(method: &'static str, arguments: Vec<Argument>) -> Call {
    Call { method, arguments, sets_token: method == "enter", token: 0 }
}

/// One array for the primitives and one for the objects.
fn arrays(values: impl IntoIterator<Item = (Source, Kind)>) -> [Argument; 2] {
    let (objects, numbers): (Vec<_>, _) =
        values.into_iter().partition(|(_, kind)| *kind == Kind::Object);
    let sources = |values: Vec<(Source, Kind)>| values.into_iter().map(|value| value.0).collect();
    [Argument::Longs(sources(numbers)), Argument::Objects(sources(objects))]
}

#[derive(Default)]
struct Signature {
    parameters: Vec<(Source, Kind)>,
    result: Option<Kind>,
}

impl Signature {
    fn of(method: &Method) -> Self {
        let (parameters, result) = signature_kinds(&method.descriptor).unwrap_or_default();
        Self { parameters: (0..).map(Source::Parameter).zip(parameters).collect(), result }
    }
}

fn locals(point: Point) -> Vec<(Source, Kind)> {
    let Point::Line { locals, .. } = point else { return Vec::new() };
    locals.iter().map(|it| (Source::Local { slot: it.slot, kind: it.kind }, it.kind)).collect()
}

/// Calls `Silent` at every point, and reads every value there is.
#[derive(Default)]
pub struct Everything(Signature);

impl Advice for Everything {
    fn begin(&mut self, method: &Method) -> Option<Wants> {
        self.0 = Signature::of(method);
        Some(Wants { lines: true, allocations: true, invocations: true })
    }

    fn calls(&mut self, point: Point) -> Vec<Call> {
        let (this, top) = (Some(Source::This), Some(Source::Top));
        let [numbers, objects] = arrays(self.0.parameters.clone());
        let pass = |value| call("pass", vec![Argument::Short(-300), Argument::Token, value]);
        match point {
            Point::Entry => {
                vec![call(
                    "enter",
                    vec![Argument::Short(7), Argument::Object(this), numbers, objects],
                )]
            }
            Point::Return | Point::Unwind => {
                let both = Argument::Objects(vec![Source::This, Source::Top]);
                let (number, object) = (Argument::Long(top), Argument::Object(top));
                vec![
                    pass(number.clone()),
                    call("leave", vec![Argument::Token, Argument::Line, number, object, both]),
                    call("read", vec![numbers, objects]),
                ]
            }
            Point::Line { .. } => vec![call("read", arrays(locals(point)).into())],
            Point::Handler { .. } | Point::Allocation { .. } => vec![pass(Argument::Object(top))],
            Point::Invocation { .. } => vec![call(
                "read",
                vec![numbers, Argument::Objects(vec![Source::Callee, Source::Top])],
            )],
            Point::BeforeDelegation { .. }
            | Point::AfterDelegation { .. }
            | Point::Construction { .. } => {
                vec![pass(Argument::Object(this)), pass(Argument::OwnClass)]
            }
        }
    }
}

/// Calls `Log` in the methods of those names.
pub struct Logging {
    methods: &'static [&'static str],
    wants: Wants,
    signature: Signature,
    is_static: bool,
}

impl Logging {
    pub fn of(methods: &'static [&'static str], wants: Wants) -> Self {
        Self { methods, wants, signature: Signature::default(), is_static: true }
    }
}

impl Advice for Logging {
    fn begin(&mut self, method: &Method) -> Option<Wants> {
        (self.signature, self.is_static) = (Signature::of(method), method.is_static());
        self.methods.contains(&&*method.name).then_some(self.wants)
    }

    fn calls(&mut self, point: Point) -> Vec<Call> {
        let this = (!self.is_static).then_some((Source::This, Kind::Object));
        let passed = || this.into_iter().chain(self.signature.parameters.clone());
        let object = (Source::Top, Kind::Object);
        let result = self.signature.result.map(|kind| (Source::Top, kind));
        let (number, values): (_, Vec<_>) = match point {
            Point::Entry => (0, passed().collect()),
            Point::Return => (1, passed().chain(result).collect()),
            Point::Unwind => (2, this.into_iter().chain([object]).collect()),
            Point::Handler { typed } => (if typed { 3 } else { 4 }, vec![object]),
            Point::BeforeDelegation { .. } => (5, this.into_iter().collect()),
            Point::AfterDelegation { .. } => (6, this.into_iter().collect()),
            Point::Construction { .. } => return Vec::new(),
            Point::Line { .. } => (7, locals(point)),
            Point::Allocation { .. } | Point::Invocation { .. } => (8, vec![object]),
        };
        let [numbers, objects] = arrays(values);
        vec![call("log", vec![Argument::Short(number), Argument::Line, numbers, objects])]
    }
}
