//! Runs a script's clauses in the host and keeps its aggregations.
//!
//! It knows nothing of probes or of where an [`Event`] comes from.

mod builtins;
mod effects;
mod faults;
mod rows;
mod search;
mod tables;
mod threads;

use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;

use jscript_lang::engine::{Allowance, Fault, Machine, to_dynamic};
use jscript_lang::{HostRule, Program, Span, intrinsics};
use jscript_plan::table::Origin;
use jscript_plan::{HandOffs, Key, Place, Plan, Probe, Read, Rule, SearchProgress, Stats, Value};
use jscript_view::{Aggregation, Error, Options, Output, Summary, View};
use rhai::Dynamic;

use effects::Effects;
use faults::Faults;
use tables::Tables;
pub use threads::Thread;
use threads::Threads;

/// One firing of a rule. Every source gives these.
#[derive(Default)]
pub struct Event {
    /// Its index in the plan.
    pub rule: usize,
    pub thread: Thread,
    /// One for each read that the rule sends.
    pub inputs: Vec<Value>,
}

impl Event {
    /// Of `BEGIN`, `END` or `tick`, which fire on no thread.
    pub fn in_host(rule: usize, inputs: Vec<Value>) -> Self {
        Event { rule, inputs, ..Event::default() }
    }
}

pub struct Executor {
    program: Program,
    effects: Rc<RefCell<Effects>>,
    allowances: Vec<Allowance>,
    /// For each rule, whether its events end with the wait of a call that was handed off.
    tell_waits: Vec<bool>,
    threads: Threads,
    faults: Faults,
    /// Whether the target has sent an event that may be part of the results.
    has_events: bool,
}

/// The views that a script may show, for [`Output::open`].
pub fn views(program: &Program) -> Vec<View> {
    program.views().iter().filter_map(|name| View::from_name(name)).collect()
}

impl Executor {
    pub fn new(mut program: Program, output: Output) -> Self {
        let tables = Tables::new(&program.plan().aggregations);
        let effects = Effects {
            tables,
            output: Some(output),
            output_error: None,
            exit_code: None,
            searches: Vec::new(),
        };
        let effects = Rc::new(RefCell::new(effects));
        builtins::register(program.machine.engine_mut(), &effects);
        let allowances = program.plan().rules.iter().map(|rule| match rule.probe.info().origin {
            Origin::Host => Allowance::Report,
            _ => Allowance::Event,
        });
        Executor {
            allowances: allowances.collect(),
            tell_waits: program.plan().rules.iter().map(Rule::sends_wait).collect(),
            threads: Threads::new(&program.thread_variables),
            faults: Faults::new(program.plan().rules.len()),
            has_events: false,
            program,
            effects,
        }
    }

    pub fn plan(&self) -> &Plan {
        self.program.plan()
    }

    pub fn reads(&self, rule: usize) -> Vec<Read> {
        self.plan().rules[rule].reads().into_iter().cloned().collect()
    }

    /// Runs a rule on one event, and leaves its inputs empty. After `exit()` only `END` and the
    /// walk of the heap before it run. An event that fits no rule is counted as an error.
    pub fn fire(&mut self, event: &mut Event) {
        if self.tell_waits.get(event.rule) == Some(&true) {
            let wait = event.inputs.pop();
            self.effects.borrow_mut().tables.queued = wait.as_ref().and_then(HandOffs::value_of);
            self.run(event);
            self.effects.borrow_mut().tables.queued = None;
        } else {
            self.run(event);
        }
    }

    #[inline(always)]
    fn run(&mut self, event: &mut Event) {
        let (rule, thread, inputs) = (event.rule, event.thread, event.inputs.drain(..));
        let planned = self.program.plan().rules.get(rule);
        self.has_events = self.has_events
            || planned.is_some_and(|planned| match planned.probe {
                // Even a JVM that fails to start has threads. What counts is whether they are kept.
                Probe::Sample { .. } => self.program.plan().aggregations.is_empty(),
                probe => probe.info().origin != Origin::Host,
            });
        let is_last =
            |probe| matches!(probe, Probe::Survivor { .. } | Probe::Object { .. } | Probe::End);
        if self.is_done() && planned.is_none_or(|planned| !is_last(planned.probe)) {
            return;
        }
        let Program { machine, host_rules, .. } = &mut self.program;
        let host_rule = host_rules.get(rule).and_then(Option::as_ref);
        let Some(host_rule) = host_rule.filter(|it| it.inputs.len() == inputs.len()) else {
            return self.damaged("an event");
        };
        if self.faults.is_switched_off(rule) {
            return;
        }
        for (input, value) in host_rule.inputs.iter().zip(inputs) {
            let mut value = match value {
                Value::Path(path) if input.is_only_a_key => Dynamic::from(path),
                other => to_dynamic(other),
            };
            machine.swap(&input.variable, &mut value);
        }
        if let Some(name) = &host_rule.probe_name {
            machine.swap(intrinsics::PROBE, &mut name.clone());
        }
        let allowance = self.allowances[rule];
        let run = |machine: &mut Machine| run(machine, host_rule, allowance);
        if let Err(fault) = self.threads.run_on(thread, machine, host_rule, run) {
            self.flush_before_showing(Some(fault.span));
            self.faults.in_host(&self.program, rule, &fault);
        }
    }

    /// Adds a row that was aggregated at a probe site. One that fits no aggregation of the plan is
    /// counted as an error.
    pub fn merge(&mut self, aggregation: usize, key: Vec<Key>, stats: Stats) {
        if !self.effects.borrow_mut().tables.merge(aggregation, key, &stats) {
            self.damaged("a row");
        }
    }

    /// Empties every aggregation.
    pub fn start_afresh(&mut self) {
        let tables = &mut self.effects.borrow_mut().tables;
        (0..tables.all().len()).for_each(|index| tables.clear(index));
    }

    /// For `search()`.
    pub fn set_searches(&mut self, searches: Vec<SearchProgress>) {
        self.effects.borrow_mut().searches = searches;
    }

    /// Counts `count` run-time errors at a probe site, and shows the first from each place.
    pub fn site_error(&mut self, place: Place, message: &str, count: u64) {
        let span = self.program.span_of(place);
        self.flush_before_showing(span);
        self.faults.add(&self.program, span, message, count);
    }

    /// Frees the `self` variables of a thread that has ended.
    pub fn forget_thread(&mut self, thread: Thread) {
        self.threads.forget(thread);
    }

    /// What the script gave to `exit`, once it has called that.
    pub fn exit_code(&self) -> Option<i32> {
        self.effects.borrow().exit_code
    }

    /// Whether the trace should stop: the script has called `exit`, or the output has failed.
    pub fn is_done(&self) -> bool {
        let effects = self.effects.borrow();
        effects.exit_code.is_some() || effects.output_error.is_some()
    }

    /// An event has gone to the timeline.
    pub fn note_kept(&mut self) {
        self.has_events = true;
    }

    /// Whether any probe has fired in the target, or any aggregation has had a row.
    pub fn has_results(&self) -> bool {
        self.has_events || self.effects.borrow().tables.has_had_rows()
    }

    /// How many run-time errors there have been.
    pub fn errors(&self) -> u64 {
        self.faults.count()
    }

    /// Updates that were counted under an overflow row.
    pub fn overflowed(&self) -> u64 {
        self.effects.borrow().tables.overflowed()
    }

    pub fn aggregations(&self) -> Ref<'_, [Aggregation]> {
        Ref::map(self.effects.borrow(), |effects| effects.tables.all())
    }

    pub fn output(&mut self) -> RefMut<'_, Output> {
        RefMut::map(self.effects.borrow_mut(), |effects| {
            effects.output.as_mut().expect("only `finish` takes the output")
        })
    }

    /// Passes on what the script has printed so far. Call it whenever events pause.
    pub fn flush(&mut self) {
        self.effects.borrow_mut().write(|output, _| output.flush());
    }

    /// To be called after `END`. Prints the aggregations that the script left alone, adds the
    /// errors and overflows to `summary`, and completes the output. [`Error::Closed`] is no fault.
    pub fn finish(self, summary: &mut Summary) -> Result<(), Error> {
        let mut effects = self.effects.borrow_mut();
        for &index in self.program.unread() {
            effects.write(|output, tables| {
                output.show(View::Table, &tables.all()[index], &Options::default())
            });
        }
        summary.errors += self.faults.count();
        summary.overflowed += effects.tables.overflowed();
        match (effects.output_error.take(), effects.output.take()) {
            (None, Some(output)) => output.finish(summary),
            (error, _) => error.map_or(Ok(()), Err),
        }
    }

    fn flush_before_showing(&mut self, error: Option<Span>) {
        if self.faults.is_new(error) {
            self.flush();
        }
    }

    #[cold]
    fn damaged(&mut self, what: &str) {
        let message = format!("the target sent {what} that does not fit the script");
        self.faults.add(&self.program, None, &message, 1);
    }
}

fn run(machine: &mut Machine, rule: &HostRule, allowance: Allowance) -> Result<(), Fault> {
    for condition in &rule.conditions {
        if !machine.test(condition, allowance)? {
            return Ok(());
        }
    }
    machine.run(&rule.action, allowance).map(drop)
}
