//! Tells the weaver which of the helper's methods to call, and with what.

use std::cell::Cell;

use jscript_plan::{PatternId, Root, TypeFacts};
use jscript_weaver::{Advice, Argument, Call, ClassFile, Local, Method, Point, Source, Wants};

use super::matching::{Matched, match_methods};
use super::roles::ClassRoles;
use super::skip;
use crate::{Instrument, NO_ROOM};
use jscript_bus::lock;
use jscript_engine::planner::{MethodPlan, NoRoom, delegation_mark, exception_input, reads_root};
use jscript_engine::{
    CallSite, Handle, Input, Inputs, PointKind, Program, STREAM, Selection, Stage, TREE,
};

pub struct Adviser<'a> {
    instrument: &'a Instrument,
    file: &'a ClassFile<'a>,
    /// For each method of the file.
    matched: Vec<Option<Matched>>,
    current: usize,
    /// The case of the current method that is being woven; 0 if it has no guard.
    case: Cell<u8>,
    /// The `finally` handlers met so far in the current method.
    handlers: Cell<u64>,
}

impl<'a> Adviser<'a> {
    /// `None` if there is nothing to weave.
    pub fn new(
        instrument: &'a Instrument,
        file: &'a ClassFile<'a>,
        class: (&TypeFacts, &ClassRoles),
        patterns: &[PatternId],
    ) -> Option<Self> {
        let matched = match_methods(instrument, file, class, patterns);
        matched.iter().any(Option::is_some).then_some(Adviser {
            instrument,
            file,
            matched,
            current: 0,
            case: Cell::new(0),
            handlers: Cell::new(0),
        })
    }

    /// How many of these methods of the file were not woven before.
    pub fn count_new(&self, woven: &[usize]) -> u64 {
        let is_new = |Matched { plans, .. }: &&Matched| {
            !plans[1..].iter().any(|(_, plan)| plan.method.is_woven()) && plans[0].1.method.count()
        };
        woven.iter().filter_map(|&at| self.matched[at].as_ref()).filter(is_new).count() as u64
    }

    /// A gate that is shut for calls of any case but the current one.
    fn gate(&self, bits: u16) -> Argument {
        match self.case.get() {
            0 => Argument::Short(bits as i16),
            case => Argument::InCase { case, value: bits as i16 },
        }
    }

    /// The constants that name a call site and its shape.
    fn call_site(&self, plan: &MethodPlan, id: usize) -> [Argument; 3] {
        let shape = self.frameless(plan).map_or(self.framed_shape(id), |id| self.shape(id));
        site_arguments(self.instrument, Handle::site_number(id, shape))
    }

    fn shape(&self, id: usize) -> usize {
        let (shapes, needs) = (&self.instrument.sites.shapes, &self.instrument.plan.needs.stack);
        // The fast path leaves no answers for the kernel.
        if needs.questions.is_empty() { shapes.of(id) } else { 0 }
    }

    /// Frames are timed on the fast path only by the cycle counter.
    fn framed_shape(&self, id: usize) -> usize {
        if self.instrument.clock.uses_cycles { self.shape(id) } else { 0 }
    }

    /// The method's call site, if the fast path serves it and it ends by an exception just as by a return. A
    /// constructor's exception may end its caller too, and a recording stores every exception's class.
    fn plain_site(&self, plan: &MethodPlan) -> Option<usize> {
        let ends_alike =
            plan.method.simple_name() != "<init>" && !self.instrument.plan.needs.records;
        plan.call.filter(|&id| self.shape(id) != 0 && ends_alike)
    }

    /// The same, if it is timed without a frame.
    fn frameless(&self, plan: &MethodPlan) -> Option<usize> {
        let is_frameless = |&id: &usize| {
            self.instrument.sites.shapes.is_frameless(id)
                && (self.instrument.clock.uses_cycles || self.shape(id) != STREAM)
        };
        self.plain_site(plan)
            .filter(|_| !self.instrument.plan.needs.stack.reads_frames())
            .filter(is_frameless)
    }

    /// The arguments with which the helper follows a program's chain. Later rules need its root.
    fn through_fields(&self, site: &CallSite, program: &Program) -> Option<Vec<Argument>> {
        let chain =
            program.chain.filter(|_| self.instrument.follows_fields && site.later.is_none())?;
        Some(vec![Argument::Short(chain.fields as i16), program.inputs.object_argument()?])
    }

    fn entry(&self, plan: &MethodPlan, site: Option<&CallSite>) -> Vec<Call> {
        let enter = plan.call.zip(site).map(|(id, site)| {
            let gate = self.gate(plan.gate);
            if site.suspends() {
                let site_number = Handle::suspending_site_number(id);
                let arguments =
                    site_arguments(self.instrument, site_number).into_iter().chain([gate]);
                let arguments = arguments.chain(site.entry.inputs.arguments());
                return Call { sets_token: true, ..call("enter", arguments) };
            }
            let inputs = &site.entry.inputs;
            let range = |it: Option<usize>| Argument::Short(it.map_or(-1, |it| it as i16));
            let is_few = !inputs.is_empty() && inputs.text_argument().is_none();
            let few = inputs.few_arguments().filter(|_| is_few);
            let passed = match (self.through_fields(site, &site.entry), few) {
                (Some(chain), _) => [vec![range(plan.range)], chain].concat(),
                // A range for a chain's end says nothing of its start.
                (_, Some([long, object])) => {
                    vec![range(plan.range.filter(|_| site.entry.chain.is_none())), long, object]
                }
                _ => values(inputs),
            };
            let arguments = self.call_site(plan, id).into_iter().chain([gate]).chain(passed);
            let method = match self.frameless(plan) {
                Some(_) if self.instrument.clock.uses_cycles => "start",
                Some(_) => "startMonotonic",
                None if plan.awaits_tracer && inputs.is_empty() => "enterIfWatched",
                None => "enter",
            };
            Call { method, arguments: arguments.collect(), sets_token: true, token: 0 }
        });
        // After `enter`, which may open a counter's gate.
        let counts = plan.counts.iter().map(|&(gate, counter)| {
            let [high, middle, _] = site_arguments(self.instrument, 0);
            call("count", [high, middle, self.gate(gate), Argument::Short(counter as i16)])
        });
        enter.into_iter().chain(counts).collect()
    }

    fn reach(
        &self,
        plan: &MethodPlan,
        kind: PointKind,
        rules: &Selection,
        inputs: Inputs,
        line: Argument,
    ) -> Option<Call> {
        if rules.is_empty() && !matches!(kind, PointKind::Hook(..)) {
            return None;
        }
        // Handlers of one method differ in their place, which tells one throw from the next.
        let place = if kind == PointKind::Finally {
            self.handlers.replace(self.handlers.get() + 1)
        } else {
            0
        };
        let values = inputs.arguments();
        let site = lock(&self.instrument.planner).point(
            self.instrument,
            &plan.method,
            kind,
            rules,
            inputs,
            place,
        );
        let site =
            site.map_err(|NoRoom| skip(self.instrument, plan.method.full_name(), NO_ROOM)).ok()?;
        // An exception counts as shown even where no rule's predicate holds.
        let gate =
            rules.gate(&self.instrument.plan).filter(|_| kind == PointKind::Line).unwrap_or(0);
        let arguments =
            site_arguments(self.instrument, site).into_iter().chain([self.gate(gate), line]);
        Some(call("reach", arguments.chain(values)))
    }

    fn exception(&self, plan: &MethodPlan, kind: PointKind) -> Option<Call> {
        let inner = plan.inner.as_ref()?;
        let mut rules = inner.throws.clone();
        if kind == PointKind::Catch {
            rules.0.extend(inner.catches.0.iter().cloned());
        }
        self.reach(plan, kind, &rules, [exception_input()].into_iter().collect(), Argument::Line)
    }

    fn hook(&self, plan: &MethodPlan, point: Point) -> Option<Call> {
        let (number, method) = (plan.inner.as_ref()?.hook?, &plan.method);
        let stage = match point {
            Point::Entry => Stage::Begin,
            Point::Return => Stage::Return,
            Point::Unwind => Stage::Unwind,
            _ => return None,
        };
        let inputs = (self.instrument.hooks[number].inputs)(
            stage,
            method.simple_name(),
            &method.descriptor,
        )?;
        self.reach(
            plan,
            PointKind::Hook(number, stage),
            &Selection::default(),
            inputs,
            Argument::Short(0),
        )
    }

    fn line(&self, plan: &MethodPlan, line: u16, locals: &[Local]) -> Option<Call> {
        let rules = &plan.inner.as_ref()?.lines;
        let input = |&Local { ref name, slot, kind }| Input {
            root: Root::Local(name.clone()),
            source: Source::Local { slot, kind },
            kind,
            is_string: false,
        };
        let inputs = locals
            .iter()
            .map(input)
            .filter(|input| reads_root(self.instrument, rules, &input.root));
        self.reach(plan, PointKind::Line, rules, inputs.collect(), Argument::Short(line as i16))
    }
}

/// The three constants that name a site; see the helper class.
pub(super) fn site_arguments(instrument: &Instrument, site: usize) -> [Argument; 3] {
    let both = u64::from(instrument.number()) << 24 | site as u64;
    [32, 16, 0].map(|shift| Argument::Short((both >> shift) as i16))
}

pub(super) fn call(method: &'static str, arguments: impl IntoIterator<Item = Argument>) -> Call {
    Call { method, arguments: arguments.into_iter().collect(), sets_token: false, token: 0 }
}

fn values(inputs: &Inputs) -> Vec<Argument> {
    match inputs.text_argument() {
        Some(text) => vec![text],
        None if inputs.is_empty() => Vec::new(),
        None => inputs.arguments(),
    }
}

fn with_token(method: &'static str, arguments: impl IntoIterator<Item = Argument>) -> Call {
    call(method, [Argument::Token].into_iter().chain(arguments))
}

/// What a frame can tell without passing values. The helper class repeats these numbers.
enum Signal {
    Return = 0,
    Handler = 1,
    Unwind = 2,
    FastReturn = 3,
    TreeReturn = 4,
}

/// They share one method, since each that a class calls adds four constants for HotSpot to merge.
fn signal(instrument: &Instrument, signal: Signal) -> Call {
    with_token("signal", [Argument::Short((instrument.slot.index() as i16) << 8 | signal as i16)])
}

fn passing_exception(mut signal: Call) -> Call {
    signal.arguments.insert(0, Argument::Exception);
    signal
}

fn delegate(mark: u32) -> Call {
    with_token("delegate", [mark >> 16, mark].map(|half| Argument::Short(half as i16)))
}

impl Advice for Adviser<'_> {
    fn begin(&mut self, method: &Method) -> Option<Wants> {
        let is_it =
            |known: &Method| known.name == method.name && known.descriptor == method.descriptor;
        // Methods are begun in the order of the file.
        self.current += self.file.methods()[self.current..].iter().position(is_it)?;
        self.handlers.set(0);
        let plans = &self.matched[self.current].as_ref()?.plans;
        let mut inner = plans.iter().filter_map(|(_, plan)| plan.inner.as_ref());
        Some(Wants { lines: inner.any(|inner| !inner.lines.is_empty()), ..Wants::default() })
    }

    fn calls(&mut self, point: Point) -> Vec<Call> {
        let Some(Matched { plans, guard }) = &self.matched[self.current] else { return Vec::new() };
        let Some(guard) = guard else { return self.calls_of(&plans[0].1, point) };
        // Token 0 holds the guard's choice, and each case has the token of its number.
        let (site, mut calls) = (site_arguments(self.instrument, guard.id), Vec::new());
        if let Point::Entry = point {
            let receiver = Argument::Object(Some(Source::This));
            calls.push(Call {
                sets_token: true,
                ..call("choose", site.iter().cloned().chain([receiver]))
            });
        }
        for &(case, ref plan) in plans {
            self.case.set(case);
            calls.extend(
                self.calls_of(plan, point).into_iter().map(|call| Call { token: case, ..call }),
            );
        }
        self.case.set(0);
        if guard.sees_exits && matches!(point, Point::Return | Point::Unwind) {
            calls.push(with_token("leave", site));
        }
        calls
    }
}

impl Adviser<'_> {
    fn calls_of(&self, plan: &MethodPlan, point: Point) -> Vec<Call> {
        let site = plan.call.and_then(|id| self.instrument.sites.call(id));
        let frameless = self.frameless(plan);
        let stop = if self.instrument.clock.uses_cycles { "stop" } else { "stopMonotonic" };
        let stop = || frameless.map(|id| with_token(stop, self.call_site(plan, id)));
        let framed = site.filter(|site| site.has_frame && frameless.is_none());
        let returned = || match plan.call.map_or(0, |id| self.framed_shape(id)) {
            0 => signal(self.instrument, Signal::Return),
            TREE => signal(self.instrument, Signal::TreeReturn),
            _ => signal(self.instrument, Signal::FastReturn),
        };
        let unwind = |site: &CallSite| match site.unwind.inputs.object_argument() {
            _ if site.suspends() => with_token("unwind", site.unwind.inputs.arguments()),
            _ if self.plain_site(plan).is_some_and(|id| self.framed_shape(id) != 0) => {
                passing_exception(returned())
            }
            _ if site.unwind.inputs.is_empty() => {
                passing_exception(signal(self.instrument, Signal::Unwind))
            }
            Some(exception) => with_token("unwind", [exception]),
            None => with_token("unwind", site.unwind.inputs.arguments()),
        };
        let exit = |site: &CallSite| match site.exit.inputs.is_empty() {
            true => returned(),
            false => with_token(
                "exit",
                self.through_fields(site, &site.exit).unwrap_or_else(|| values(&site.exit.inputs)),
            ),
        };
        // `Object`'s constructor can neither throw nor call anything.
        let marks = |class: &str| framed.filter(|_| class != "java/lang/Object");
        let hook = self.hook(plan, point);
        let calls = match point {
            Point::Entry => return self.entry(plan, site).into_iter().chain(hook).collect(),
            Point::Return => [framed.map(exit), stop()],
            Point::Unwind => {
                [self.exception(plan, PointKind::Unwind), framed.map(unwind).or_else(stop)]
            }
            Point::Handler { typed } => [
                framed.map(|_| signal(self.instrument, Signal::Handler)),
                self.exception(plan, if typed { PointKind::Catch } else { PointKind::Finally }),
            ],
            Point::BeforeDelegation { class, descriptor } => [
                marks(class)
                    .map(|_| delegate(delegation_mark(&class.replace('/', "."), descriptor))),
                None,
            ],
            Point::AfterDelegation { class } => [marks(class).map(|_| delegate(0)), None],
            Point::Line { line, locals } => [self.line(plan, line, locals), None],
            Point::Construction { .. } | Point::Allocation { .. } | Point::Invocation { .. } => {
                [None, None]
            }
        };
        hook.into_iter().chain(calls.into_iter().flatten()).collect()
    }
}
