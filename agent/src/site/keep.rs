//! `keep()`: passes an event on to the timeline.
//!
//! Lanes must line up with each other and with pauses, so a trace that keeps events runs all
//! threads' clocks as one, and its durations include the probes' own time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jscript_bus::kept::{self, KeptWriter, Subject};
use jscript_bus::{Budget, Bus, Words, encode};
use jscript_plan::{Field, Form, Plan, Probe, Read, Root, Value};
use rustc_hash::FxHashSet;

use super::firing::Firing;
use super::{Call, Datum, Inputs, Passed, Thread, output, quick};
use crate::jvm::{Jni, Ref};
use crate::trace::{Trace, seats};
use crate::values::{self, Java};

/// How long the end of a trace waits for a host that reads nothing.
const PATIENCE: Duration = Duration::from_secs(5);
/// With `--lossless`, a thread waits for the host while less of the budget is left.
const LEAST_ROOM: usize = 256 << 10;

pub struct Keeper {
    writer: KeptWriter<'static>,
    /// Calls are linked to objects only if the script keeps events about objects.
    pub wants_receivers: bool,
    /// For each rule.
    reads: Vec<Vec<Read>>,
}

impl Keeper {
    /// `None` if the plan keeps nothing.
    pub fn new(plan: &Plan, bus: Bus<'static>, budget: Arc<Budget>) -> Option<Self> {
        let mut keeping = plan.rules.iter().filter(|rule| rule.keeps()).peekable();
        keeping.peek()?;
        Some(Keeper {
            writer: KeptWriter::new(bus, budget),

            wants_receivers: keeping.any(|rule| rule.probe.is_about_objects()),
            reads: plan.rules.iter().map(|rule| rule.probe.kept_reads()).collect(),
        })
    }

    /// Passes on what waits, as far as there is room. Tells whether that was everything.
    pub fn flush(&self) -> bool {
        self.writer.flush()
    }

    fn tell(&self, tid: u64, subject: Subject, values: &[Value]) {
        let mut words = Words::new();
        values.iter().for_each(|value| encode::value(&mut words, value));
        self.writer.event(tid, subject, &words);
    }

    #[cold]
    fn name_thread(&self, trace: &Trace, jni: Jni, tid: u64, thread: Option<Ref>) {
        let name = thread.and_then(|thread| trace.tool.thread_name(jni, thread));
        self.tell(tid, Subject::ThreadName, &[name.as_deref().into()]);
    }

    #[inline]
    fn make_room(&self, trace: &Trace) {
        if trace.settings.lossless && trace.budget.left() < LEAST_ROOM && !self.flush() {
            output::wait_for_host(trace, || output::host_progress(trace), || self.flush());
        }
    }

    /// The call of the top frame, unless it has been kept already.
    #[inline]
    fn take_top(&self, trace: &Trace, thread: &mut Thread, duration: u64) -> Option<kept::Call> {
        let depth = thread.stack.len() as u32;
        let frame = thread.stack.keep_top()?;
        let method = &trace.sites.call(frame.site as usize)?.method;
        if method.describe_once() {
            let signature = method.field(Field::Signature).map(|it| it.into_value(trace));
            let (id, name) = (Value::Int(frame.site.into()), (*method.name.text).into());
            let source = method.source.as_deref().into();
            self.tell(thread.tid, Subject::Method, &[id, name, signature.into(), source]);
        }
        let began = frame.began(trace);
        Some(kept::Call::single(depth, frame.site, began, began + duration))
    }
}

/// The time on every thread's clock.
fn now(trace: &Trace) -> u64 {
    trace.clock.to_nanos(trace.clock.since_beginning(trace.clock.ticks()))
}

/// Keeps the call that is ending.
#[inline(never)]
pub fn keep_call<'a>(
    trace: &Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    duration: u64,
    subject: &dyn super::Subject<'a>,
) {
    let Some(keeper) = &trace.keeper else { return };
    let Some(mut call) = keeper.take_top(trace, thread, duration) else { return };
    let object = |root| subject.root(jni, &root).and_then(|java| java.object());
    let class_of = |object| values::take(trace, jni, Java::of(object, false), Form::ClassOf);
    if let exception @ Some(_) = object(Root::Exception) {
        let name = class_of(exception).as_text().and_then(|class| trace.names.intern(class));
        call.thrown = Some(name.map_or(trace.names.unknown.id, |name| name.id));
    }
    let receiver = if keeper.wants_receivers { object(Root::Receiver) } else { None };
    call.receiver = receiver.map_or(0, |receiver| trace.tags.id(&trace.tool, receiver));

    keeper.make_room(trace);
    let unnamed = keeper.writer.call(thread.tid, &call);
    if unnamed.thread {
        keeper.name_thread(trace, jni, thread.tid, trace.tool.current_thread(jni));
    }
    if unnamed.receiver {
        let id = Value::Int(call.receiver as i64);
        keeper.tell(thread.tid, Subject::Receiver, &[id, class_of(receiver)]);
    }
}

impl Firing<'_, '_> {
    pub fn keep(&mut self, rule: usize) {
        let (trace, jni, tid) = (self.trace, self.jni, self.thread.tid);
        let Some(keeper) = &trace.keeper else { return };
        let probe = trace.plan.rules[rule].probe;
        let own = |field| match self.subject.read(trace, jni, &Read::Field(field)) {
            Some(Datum::Value(Value::Int(nanos))) => Some(nanos as u64),
            _ => None,
        };
        if let Probe::MethodReturn { .. } = probe {
            let duration = own(Field::Duration).unwrap_or(0);
            return keep_call(trace, jni, self.thread, duration, self.subject);
        }
        // The cycle counter drifts from the clock of `ts`, so only an event's age is taken from that.
        let age = own(Field::Ts).map_or(0, |ts| trace.clock.timestamp().saturating_sub(ts));
        let ts = Datum::of(now(trace).saturating_sub(age) as i64);
        let mut words = Words::new();
        for read in &keeper.reads[rule] {
            match read {
                Read::Field(Field::Ts) => ts.encode(&mut words),
                _ => self.read(read).encode(&mut words),
            }
        }
        keeper.make_room(trace);
        let is_unnamed = keeper.writer.event(tid, Subject::Rule(rule as u32), &words);
        if is_unnamed && matches!(probe, Probe::Alloc { .. }) {
            keeper.name_thread(trace, jni, tid, trace.tool.current_thread(jni));
        }
    }
}

/// Stops the trace, keeps the calls that are still running, and passes on all that waits.
pub fn finish_keeping(trace: &Trace, jni: Jni) {
    let Some(keeper) = &trace.keeper else { return };
    let mut busy = FxHashSet::default();
    for mut thread in seats::stop_threads(trace) {
        keep_unfinished(trace, keeper, &mut thread, &mut busy);
    }
    for thread in trace.tool.all_threads(jni) {
        if let Some(tid) = trace.probes.threads.tid(jni, thread).filter(|tid| busy.contains(tid)) {
            keeper.name_thread(trace, jni, tid, Some(thread));
        }
    }
    let (mut seen, mut since) = (output::host_progress(trace), Instant::now());
    while !keeper.flush() {
        std::thread::sleep(Duration::from_millis(1));
        if output::host_progress(trace) != seen {
            (seen, since) = (output::host_progress(trace), Instant::now());
        } else if since.elapsed() > PATIENCE {
            return keeper.writer.abandon();
        }
    }
}

/// Without them a hung task would be missing, and its callees would seem to have no caller.
fn keep_unfinished(trace: &Trace, keeper: &Keeper, thread: &mut Thread, busy: &mut FxHashSet<u64>) {
    let now = now(trace);
    while let Some(&frame) = thread.stack.top() {
        let Some(site) = trace.sites.call(frame.site as usize) else { return };
        let duration = now.saturating_sub(frame.began(trace));
        let (inputs, passed, cpu_time, exception) = (Inputs::NONE, &Passed::NONE, None, None);
        let self_time = duration.saturating_sub(frame.in_callees);
        let ending = Call { site, inputs, passed, duration, self_time, cpu_time, exception };
        if quick::would_keep(thread, &ending)
            && let Some(call) = keeper.take_top(trace, thread, duration)
        {
            keeper.writer.call(thread.tid, &kept::Call { thrown: Some(kept::UNFINISHED), ..call });
            busy.insert(thread.tid);
        }
        thread.stack.pop(trace, duration);
    }
}
