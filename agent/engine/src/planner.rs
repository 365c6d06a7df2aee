//! Works out what each matched method needs: which rules, which values, and whether a frame.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::control::{Note, RecordedMethod};
use jscript_bus::{COUNTERS, Feed, NameId, RANGES, RowHead, Words, describe_counter};
use jscript_descriptor::signature_types;
use jscript_plan::{
    CALLS_GATE, Context, Expr, Field, PatternId, Plan, Probe, Read, Root, Rule, Stmt,
};
use jscript_weaver::{Kind, Source};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::counting::feed;
use crate::datum::Datum;
use crate::engine::Engine;
use crate::inputs::{Input, Inputs};
use crate::names::Name;
use crate::program::{Program, Selected, Selection};
use crate::sites::{CallSite, Later, Method, PointKind, PointSite};

/// In place of gate bits: open unless the thread is in a task that is passed over. The helper class
/// repeats it.
const UNLESS_PASSED: u16 = u16::MAX;

/// There is no room for another site within the bound on memory.
pub struct NoRoom;

/// What to weave into one method.
pub struct MethodPlan {
    pub method: Arc<Method>,
    /// Its call site, if its entry calls the agent.
    pub call: Option<usize>,
    /// Its entry skips the agent unless one of these gate bits is set; 0 for always.
    pub gate: u16,
    /// Its entry also skips the agent unless the one primitive that it passes lies in this range.
    pub range: Option<usize>,
    /// Its entry also skips the agent unless a tracer is attached to a USDT probe on methods.
    pub awaits_tracer: bool,
    /// The gate and the number of each inlined counter that its entry adds to.
    pub counts: Vec<(u16, usize)>,
    /// Its rules for places inside it.
    pub inner: Option<Box<Inner>>,
}

pub struct Inner {
    pub lines: Selection,
    pub throws: Selection,
    pub catches: Selection,
    pub hook: Option<usize>,
}

/// Remembers its answers, so that transforming a class again, for whatever reason, gives the same
/// sites, and so that methods with the same needs share one program.
#[derive(Default)]
pub struct Planner {
    methods: FxHashMap<(NameId, u64), Arc<MethodPlan>>,
    /// The call sites that did not depend on their method's name, by what they did depend on.
    models: FxHashMap<u64, Arc<MethodPlan>>,
    points: FxHashMap<(usize, PointKind, u64), usize>,
    programs: FxHashMap<Selection, Vec<Arc<Program>>>,
    counters: Vec<(RowHead, Words)>,
    ranges: Vec<[u64; 2]>,
}

/// A method as its class file declares it, but under the name that results give it.
pub struct Declared<'a> {
    pub class: &'a Name,
    pub name: &'a str,
    pub descriptor: &'a str,
    pub is_static: bool,
    /// Which parameter is `args[0]`; -1 for its receiver.
    pub first_argument: isize,
    /// Where its continuation is, if it can suspend.
    pub continuation: Option<Source>,
    /// Its file and first line.
    pub source: Option<&'a str>,
    /// The patterns that it matches.
    pub patterns: &'a [PatternId],
    /// Those that its lines and handlers match.
    pub inner_patterns: &'a [PatternId],
    /// The number of the hook that wants it.
    pub hook: Option<usize>,
}

impl Declared<'_> {
    fn recorded_as(&self, site: usize) -> RecordedMethod {
        let [class, name, descriptor] =
            [&self.class.text, self.name, self.descriptor].map(String::from);
        RecordedMethod {
            site: site as u32,
            class,
            name,
            descriptor,
            patterns: self.patterns.into(),
            suspends: self.continuation.is_some(),
        }
    }

    fn delegation_mark(&self) -> u32 {
        if self.name == "<init>" { delegation_mark(&self.class.text, self.descriptor) } else { 0 }
    }
}

impl MethodPlan {
    /// The same call site, for another method.
    fn copy_for(
        &self,
        engine: &Engine,
        declared: &Declared,
        method: Method,
    ) -> Result<Self, NoRoom> {
        let method = engine.sites.add_method(method).ok_or(NoRoom)?;
        let model = self.call.and_then(|id| engine.sites.call(id)).ok_or(NoRoom)?;
        let site = CallSite {
            name: method.name.id,
            delegation_mark: declared.delegation_mark(),
            entry: model.entry.clone(),
            exit: model.exit.clone(),
            unwind: model.unwind.clone(),
            later: model.later.clone(),
            method: method.clone(),
            ..*model
        };
        let call = Some(engine.sites.add_call(site).ok_or(NoRoom)?);
        Ok(MethodPlan { method, call, counts: Vec::new(), inner: None, ..*self })
    }
}

impl Planner {
    /// `None` if the method can neither fire a rule nor change what one reads.
    pub fn method(
        &mut self,
        engine: &Engine,
        declared: &Declared,
    ) -> Result<Option<Arc<MethodPlan>>, NoRoom> {
        let name =
            engine.names.intern(&[&declared.class.text, declared.name].join(".")).ok_or(NoRoom)?;
        let Declared { descriptor, is_static, first_argument, hook, continuation, .. } = declared;
        let shape = (descriptor, is_static, first_argument, hook, continuation.is_some());
        let key =
            (name.id, FxBuildHasher.hash_one((shape, declared.patterns, declared.inner_patterns)));
        if let Some(known) = self.methods.get(&key) {
            return Ok(Some(known.clone()).filter(|known| !known.method.is_disarmed()));
        }
        let method =
            Method::new(name, declared.class.clone(), declared.descriptor, declared.source);
        let model =
            self.models.get(&key.1).filter(|it| *it.method.descriptor == *declared.descriptor);
        let is_by_name = Cell::new(false);
        let planned = match model {
            Some(model) => model.copy_for(engine, declared, method).map(Some),
            None => self.plan(engine, declared, method, &is_by_name),
        };
        let Some(planned) = planned?.map(Arc::new) else { return Ok(None) };
        if !is_by_name.get() && planned.counts.is_empty() && planned.inner.is_none() {
            self.models.entry(key.1).or_insert_with(|| planned.clone());
        }
        if let Some(site) = planned.call.filter(|_| engine.plan.needs.records) {
            engine.note(Note::Recorded(declared.recorded_as(site)));
        }
        self.methods.insert(key, planned.clone());
        Ok(Some(planned))
    }

    /// Sets `is_by_name` if another name might have given another plan.
    fn plan(
        &mut self,
        engine: &Engine,
        declared: &Declared,
        method: Method,
        is_by_name: &Cell<bool>,
    ) -> Result<Option<MethodPlan>, NoRoom> {
        let (plan, needs) = (&engine.plan, &engine.plan.needs.stack);
        let is_here = |probe: Probe| {
            let here =
                if probe.is_on_calls() { declared.patterns } else { declared.inner_patterns };
            probe.woven_methods().is_some_and(|pattern| here.contains(&pattern))
        };
        let named = |field| method.field(field).inspect(|_| is_by_name.set(true));
        let known = |field| named(field).map(|datum| datum.into_value(engine.bus));
        let select = |is_kind: fn(Probe) -> bool| {
            Selection::new(plan, |probe| is_kind(probe) && is_here(probe), &known)
        };
        let mut entries = select(|probe| matches!(probe, Probe::MethodEntry { .. }));
        let returns = select(|probe| matches!(probe, Probe::MethodReturn { .. }));
        let tasks = select(|probe| matches!(probe, Probe::TaskEnd { .. }));
        let ends = Selection([&returns.0[..], &tasks.0].concat());
        let continuation = declared.continuation.filter(|_| needs.follows_suspensions);
        is_by_name.set(is_by_name.get() || declared.hook.is_some());
        let inner = Inner {
            hook: declared.hook,
            lines: select(|probe| matches!(probe, Probe::Line { .. })),
            throws: select(|probe| matches!(probe, Probe::Throw { .. })),
            catches: select(|probe| matches!(probe, Probe::Catch { .. })),
        };
        let has_inner = inner.hook.is_some()
            || [&inner.lines, &inner.throws, &inner.catches].iter().any(|it| !it.is_empty());

        let mut counts = Vec::new();
        // Only the agent can tell a call from its resumption.
        entries.0.retain(|rule| {
            continuation.is_some()
                || self
                    .inline_counts(engine, rule, &named)
                    .map(|more| counts.extend(more))
                    .is_none()
        });

        let matched = plan
            .contexts
            .iter()
            .enumerate()
            .filter(|(_, pattern)| declared.patterns.contains(pattern));
        let contexts = matched.fold(0, |bits, (context, _)| bits | 1 << context);
        let is_calls = |read: &Read| matches!(read, Read::Context(Context::Calls(_)));
        let (reads_calls, collects) = (returns.reads(plan, is_calls), ends.reads(plan, is_calls));
        let opens = contexts & needs.roots | if collects { CALLS_GATE } else { 0 };
        let is_on_stack =
            contexts != 0 || plan.needs.has(|probe| probe.is_on_calls() && is_here(probe));
        let is_read = needs.reads_frames();
        let has_frame = !returns.is_empty() || opens != 0 || (is_on_stack && is_read);
        let has_frame = has_frame || continuation.is_some() && !entries.is_empty();
        let calls_agent = has_frame || !entries.is_empty();
        if !calls_agent && counts.is_empty() && !has_inner {
            return Ok(None);
        }

        let method = engine.sites.add_method(method).ok_or(NoRoom)?;
        counts.iter().for_each(|&(_, counter)| method.feed(counter));
        let can_be_gated = !needs.whole && contexts & needs.roots == 0;
        let gates = entries.gate(plan).zip(returns.gate(plan)).filter(|_| can_be_gated);
        let gate = gates.map_or(0, |(entries, returns)| entries | returns | needs.scopes);
        let gate = match gate {
            0 if engine.draw.plan.is_some() => UNLESS_PASSED,
            UNLESS_PASSED => 0,
            gate => gate,
        };
        let awaits_tracer = opens == 0
            && !is_read
            && continuation.is_none()
            && [&entries, &returns].iter().all(|rules| rules.only_fires_usdt(plan));
        let reads_field = |field| returns.reads(plan, |read| *read == Read::Field(field));
        let has_later = !tasks.is_empty() || continuation.is_some() || reads_calls && needs.follows;
        let later = has_later.then(|| later(plan, &tasks, &ends, continuation.is_some()));
        let inputs = |rules, exit| call_inputs(engine, rules, declared, (exit, continuation));
        // What a call needs after a suspension is read when it begins.
        let read_on_entry = match continuation {
            Some(_) => Selection([&entries.0[..], &ends.0].concat()),
            None => entries.clone(),
        };
        let site = calls_agent.then(|| CallSite {
            name: method.name.id,
            contexts,
            opens,
            has_frame,
            is_timed: needs.times_all
                || reads_field(Field::Duration)
                || returns.reads_event(plan)
                || !tasks.is_empty(),
            reads_cpu_time: reads_field(Field::CpuTime),
            delegation_mark: declared.delegation_mark(),
            entry: self.program(engine, &entries, inputs(&read_on_entry, Exit::None)),
            exit: self.program(engine, &returns, inputs(&ends, Exit::Return)),
            unwind: self.program(engine, &returns, inputs(&ends, Exit::Exception)),
            reads_calls,
            later: later.map(Arc::new),
            method: method.clone(),
        });
        let range = site.as_ref().and_then(|site| self.inline_range(engine, site));
        let call = site.map(|site| engine.sites.add_call(site).ok_or(NoRoom)).transpose()?;
        Ok(Some(MethodPlan {
            method,
            call,
            gate,
            range,
            awaits_tracer,
            counts,
            inner: has_inner.then(|| Box::new(inner)),
        }))
    }

    /// The site for a place inside a method.
    pub fn point(
        &mut self,
        engine: &Engine,
        method: &Arc<Method>,
        kind: PointKind,
        rules: &Selection,
        inputs: Inputs,
        place: u64,
    ) -> Result<usize, NoRoom> {
        let program = self.program(engine, rules, inputs);
        let key = (
            Arc::as_ptr(method) as usize,
            kind,
            FxBuildHasher.hash_one((Arc::as_ptr(&program), place)),
        );
        if let Some(&known) = self.points.get(&key) {
            return Ok(known);
        }
        let id = engine
            .sites
            .add_point(PointSite { method: method.clone(), kind, program })
            .ok_or(NoRoom)?;
        self.points.insert(key, id);
        Ok(id)
    }

    fn program(&mut self, engine: &Engine, rules: &Selection, inputs: Inputs) -> Arc<Program> {
        let programs = self.programs.entry(rules.clone()).or_default();
        programs.iter().find(|program| program.inputs == inputs).cloned().unwrap_or_else(|| {
            let program = Arc::new(Program::new(&engine.plan, rules, inputs));
            programs.push(program.clone());
            program
        })
    }

    /// The gates and counters for a rule that only counts, under keys that are `known` already.
    pub fn inline_counts<'a>(
        &mut self,
        engine: &Engine,
        rule: &Selected,
        known: &dyn Fn(Field) -> Option<Datum<'a>>,
    ) -> Option<Vec<(u16, usize)>> {
        let gate = match rule.conjuncts(&engine.plan).collect::<Vec<_>>()[..] {
            [] => 0,
            [Expr::Read(Read::Context(Context::Within(context)))] => 1 << context,
            _ => return None,
        };
        let count = |stmt: &Stmt| {
            let only_counts = matches!(stmt, Stmt::Aggregate { value: None, .. });
            let Feed { head, key, .. } = feed(&engine.plan, stmt, known).filter(|_| only_counts)?;
            Some((gate, self.counter(engine, head, key)?))
        };
        engine.plan.rules[rule.rule].action.iter().map(count).collect()
    }

    /// For a site whose one rule tests an integer argument or field, and that needs no frame otherwise.
    fn inline_range(&mut self, engine: &Engine, site: &CallSite) -> Option<usize> {
        let ([step], false) = (&*site.entry.for_integer().steps, site.has_frame) else {
            return None;
        };
        let range = step.tests.iter().find_map(|test| test.first_passed_range())?;
        let index =
            self.ranges.iter().position(|known| *known == range).unwrap_or(self.ranges.len());
        if index == self.ranges.len() && index < RANGES {
            engine
                .bus
                .range(index)
                .iter()
                .zip(range)
                .for_each(|(cell, bound)| cell.store(bound, Relaxed));
            self.ranges.push(range);
        }
        (index < RANGES).then_some(index)
    }

    /// `None` once all counters are taken.
    fn counter(&mut self, engine: &Engine, head: RowHead, key: Words) -> Option<usize> {
        if let Some(known) =
            self.counters.iter().position(|(known, words)| *known == head && *words == key)
        {
            return Some(known);
        }
        let new = self.counters.len();
        (new < COUNTERS && describe_counter(engine.bus, new, head, &key)).then(|| {
            self.counters.push((head, key));
            new
        })
    }
}

/// Names a constructor in 32 bits that are never all 0.
pub fn delegation_mark(class: &str, descriptor: &str) -> u32 {
    (FxBuildHasher.hash_one((class, descriptor)) >> 16) as u32 | 1
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    None,
    Return,
    Exception,
}

/// Whether these rules read a value that starts at this root.
pub fn reads_root(engine: &Engine, rules: &Selection, wanted: &Root) -> bool {
    rules.reads(&engine.plan, |read| match read {
        Read::Target { root, .. } => {
            root == wanted || matches!((root, wanted), (Root::Args, Root::Arg(_)))
        }
        _ => false,
    })
}

pub fn exception_input() -> Input {
    Input { root: Root::Exception, source: Source::Top, kind: Kind::Object, is_string: false }
}

fn later(plan: &Plan, tasks: &Selection, ends: &Selection, suspends: bool) -> Later {
    let reads = |rules: &Selection, wanted: fn(&Read) -> bool| {
        rules.rules(plan).flat_map(Rule::reads).filter(|read| wanted(read)).cloned().collect()
    };
    let is_of_root = |read: &Read| {
        use Field::*;
        let of_task =
            matches!(read, Read::Field(Duration | CpuTime | Queued | Task | Ts | Walltime));
        !of_task && !matches!(read, Read::Context(Context::Calls(_)))
    };
    let is_of_frame = |read: &Read| {
        matches!(read, Read::Field(Field::CalledFrom))
            || matches!(read, Read::Target { root: Root::Arg(_) | Root::Args | Root::Receiver, .. })
    };
    Later {
        task_end: Program::new(plan, tasks, Inputs::default()),
        read_at_return: reads(tasks, is_of_root),
        suspends,
        read_at_entry: reads(ends, is_of_frame),
    }
}

fn call_inputs(
    engine: &Engine,
    rules: &Selection,
    declared: &Declared,
    (exit, continuation): (Exit, Option<Source>),
) -> Inputs {
    let input = |root, source, descriptor: &str| Input {
        root,
        source,
        kind: Kind::of(descriptor.as_bytes()).unwrap_or(Kind::Object),
        is_string: descriptor == "Ljava/lang/String;",
    };
    let (parameters, result) = signature_types(declared.descriptor).unwrap_or_default();
    let parameters = parameters.into_iter().enumerate();
    let parameters = parameters.map(|(at, descriptor)| (Source::Parameter(at), descriptor));
    let passed = [(Source::This, "L")].into_iter().chain(parameters);
    let arguments = passed
        .filter(|&(source, _)| source == Source::This || Some(source) != continuation)
        .skip(1usize.saturating_add_signed(declared.first_argument))
        .enumerate()
        .map(|(at, (source, descriptor))| input(Root::Arg(at), source, descriptor));
    let receiver = (!declared.is_static).then(|| input(Root::Receiver, Source::This, "L"));
    let retval =
        (exit == Exit::Return && result != "V").then(|| input(Root::Retval, Source::Top, result));
    let keeps_receiver = exit != Exit::None
        && engine.plan.needs.receivers
        && rules.rules(&engine.plan).any(|rule| rule.keeps());
    let read = arguments.chain(receiver).chain(retval).filter(|input| {
        reads_root(engine, rules, &input.root)
            || (input.root == Root::Receiver && keeps_receiver)
            || (input.root == Root::Retval && continuation.is_some())
    });
    let read = read.chain(continuation.map(|source| input(Root::Continuation, source, "L")));
    // Even with no rule here, a delegating constructor's rules may need the exception.
    read.chain((exit == Exit::Exception).then(exception_input)).collect()
}
