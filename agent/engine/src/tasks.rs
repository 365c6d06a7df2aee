//! Follows a task from thread to thread, and fires `task-end` once all its work is done.
//!
//! One thread calls [`hand_off`]. Whichever does the work calls [`begin`] and [`end`] around it.

use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::recorded;
use jscript_bus::{Lease, Tally, lock};
use jscript_plan::{Context, Field, Probe, Read, Root, Step, Value};

use crate::datum::Datum;
use crate::engine::Engine;
use crate::inputs::Inputs;
use crate::rules::{Call, Event, fire_step, keep_piece, read_all, record};
use crate::sites::{CallSite, Later};
use crate::thread::{
    HandOff, LastingCall, Progress, Returned, Saved, Thread, Tree, Work, heap_bytes,
};

/// Tells the nanoseconds that the current thread has spent on the CPU.
pub type CpuClock<'c> = &'c dyn Fn() -> Option<u64>;

/// `None` if the thread has no context, or if there is no room for it, which is counted.
pub fn hand_off(engine: &Engine, thread: &mut Thread, kind: Work) -> Option<HandOff> {
    thread.stack.has_context(engine).then_some(())?;
    let Some(context) = thread.stack.capture_for_hand_off(engine) else {
        engine.bus.count(Tally::Unfollowed, 1);
        return None;
    };
    let at = engine.clock.ticks();
    let own = || (if engine.keeper.is_some() { thread.lane().0 } else { 0 }, at);
    let origin = thread.stack.origin_at(thread.stack.len()).unwrap_or_else(own);
    let number = record::number(engine, thread, recorded::Step::HandOff);
    Some(HandOff { context, kind, holds: false, at, origin, number })
}

pub fn has_context(engine: &Engine, thread: &Thread) -> bool {
    thread.stack.has_context(engine)
}

/// Whether the thread is in a task's root itself, rather than in work that a root has handed off.
pub fn runs_root(thread: &Thread) -> bool {
    thread.stack.has_own_task()
}

/// The tags of the pieces that the thread is in, outermost first.
pub fn tags(thread: &Thread) -> impl DoubleEndedIterator<Item = u8> + ExactSizeIterator {
    thread.stack.pieces().iter().map(|piece| piece.tag)
}

impl HandOff {
    fn tasks(&self) -> impl DoubleEndedIterator<Item = &LastingCall> {
        self.context.lasting.iter().map(|(_, call)| &**call).filter(|call| call.is_task)
    }

    pub fn holds(&self) -> bool {
        self.holds && self.tasks().next().is_some()
    }

    pub fn is_of_same_task(&self, other: &HandOff) -> bool {
        self.tasks().map(std::ptr::from_ref).eq(other.tasks().map(std::ptr::from_ref))
    }

    /// Keeps its tasks from ending until it has been done or released.
    pub fn holding(self, engine: &Engine, thread: &mut Thread) -> Self {
        if !self.holds {
            record::step(engine, thread, recorded::Step::Hold, Some(&self));
        }
        self.held()
    }

    fn held(self) -> Self {
        self.tasks().filter(|_| !self.holds).for_each(|task| lock(&task.progress).holds += 1);
        HandOff { holds: true, ..self }
    }

    /// More work in the same context, which holds nothing open.
    pub fn again(&self, kind: Work) -> Self {
        HandOff {
            context: self.context.clone(),
            number: self.number.clone(),
            kind,
            holds: false,
            ..*self
        }
    }

    /// For work that will not be done, or not again.
    pub fn release(self, engine: &Engine, thread: &mut Thread) {
        if self.holds {
            record::step(engine, thread, recorded::Step::Release, Some(&self));
        }
        self.let_go(engine, thread);
    }

    fn let_go(self, engine: &Engine, thread: &mut Thread) {
        self.tasks().rev().filter(|_| self.holds).for_each(|task| release(engine, thread, task));
    }
}

/// The thread's events have the hand-off's context, or with `None` no context, until [`end`].
/// False if nothing had to change, or nothing could.
pub fn begin(
    engine: &Engine,
    thread: &mut Thread,
    hand_off: Option<HandOff>,
    tag: u8,
    cpu: CpuClock,
) -> bool {
    let is_needed = match &hand_off {
        None => thread.stack.has_context(engine),
        Some(it) => it.kind == Work::Job || !thread.stack.has_only(it),
    };
    if !is_needed || !thread.stack.make_room_for(engine, hand_off.as_ref()) {
        if is_needed {
            engine.bus.count(Tally::Unfollowed, 1);
        }
        hand_off.into_iter().for_each(|it| it.release(engine, thread));
        return false;
    }
    let step = match hand_off.as_ref().map_or(Work::Job, |it| it.kind) {
        Work::Job => recorded::Step::Job,
        Work::Callback => recorded::Step::Callback,
        Work::Continuation => recorded::Step::Continuation,
    };
    record::step_at(engine, thread, step, hand_off.as_ref(), cpu);
    // In a recording, each piece has a hold of its own.
    if let Some(held) = hand_off.as_ref().filter(|it| it.holds) {
        record::step(engine, thread, recorded::Step::Release, Some(held));
    }
    begin_anew(engine, thread, hand_off, tag, cpu);
    true
}

/// There must be room for the piece.
pub(crate) fn begin_anew(
    engine: &Engine,
    thread: &mut Thread,
    hand_off: Option<HandOff>,
    tag: u8,
    cpu: CpuClock,
) {
    let (hand_off, now) = (hand_off.map(HandOff::held), engine.clock.ticks());
    let job = hand_off.as_ref().filter(|it| it.kind == Work::Job);
    let queued = job.map_or(0, |job| engine.clock.to_nanos(now.saturating_sub(job.at)));
    job.into_iter().flat_map(HandOff::tasks).for_each(|task| lock(&task.progress).queued += queued);
    let cpu_start = own_cpu_time(engine, thread, cpu);
    thread.stack.begin_piece(engine, hand_off, queued, cpu_start, tag);
}

/// Ends the thread's innermost pieces, until so many are left.
pub fn end(engine: &Engine, thread: &mut Thread, left: usize, cpu: CpuClock) {
    while thread.stack.pieces().len() > left
        && let Some(piece) = thread.stack.end_piece(engine)
    {
        record::step_at(engine, thread, recorded::Step::End, None, cpu);
        keep_piece(engine, &piece);
        let cpu_time = cpu_time_since(engine, thread, piece.cpu_start, cpu);
        thread.stack.spend_in_piece(cpu_time.unwrap_or(0));
        let Some(hand_off) = piece.hand_off else { continue };
        for task in hand_off.tasks() {
            let mut progress = lock(&task.progress);
            progress.ended = engine.clock.ticks();
            progress.cpu_time = progress.cpu_time.zip(cpu_time).map(|(sum, more)| sum + more);
        }
        hand_off.let_go(engine, thread);
    }
}

fn own_cpu_time(engine: &Engine, thread: &Thread, cpu: CpuClock) -> Option<u64> {
    engine.plan.needs.stack.task_cpu_time.then(|| thread.stack.own_cpu_time(cpu()))?
}

fn cpu_time_since(
    engine: &Engine,
    thread: &Thread,
    start: Option<u64>,
    cpu: CpuClock,
) -> Option<u64> {
    let start = start?;
    own_cpu_time(engine, thread, cpu)?.checked_sub(start)
}

/// The rules of `task-end` for which the top frame is a task's root, each with the task's number.
fn steps(engine: &Engine, thread: &Thread, later: &Later) -> impl Iterator<Item = (usize, u64)> {
    let opened = thread.stack.top().map_or(0, |top| top.opened);
    later.task_end.steps.iter().enumerate().filter_map(move |(at, step)| {
        let Probe::TaskEnd { methods } = engine.plan.rules[step.rule].probe else { return None };
        let context = engine.plan.context_of(methods)?;
        (opened >> context & 1 != 0).then(|| (at, thread.stack.task(context)))
    })
}

/// A frame has been pushed for a site with rules that may run later.
#[cold]
pub(crate) fn entered(engine: &Engine, thread: &mut Thread, site: &CallSite, cpu: CpuClock) {
    let (Some(later), Some(&top)) = (&site.later, thread.stack.top()) else { return };
    let (is_task, collects) =
        (steps(engine, thread, later).next().is_some(), site.collects(top.opened));
    if !is_task && !collects && !later.suspends {
        return;
    }
    if is_task {
        engine.bus.count(Tally::OpenTasks, 1);
    }
    let progress = Progress { holds: 1, cpu_time: Some(0), ..Progress::default() }.into();
    let (suspends, began) = (later.suspends, engine.clock.ticks());
    let number = engine.keeper.as_ref().map_or(0, |keeper| keeper.next_number());
    let call = LastingCall { site: top.site, is_task, suspends, collects, number, began, progress };
    let cpu_start = is_task.then(|| own_cpu_time(engine, thread, cpu)).flatten();
    thread.stack.mark_top(engine, call, cpu_start);
}

/// The top frame, a task's root, is about to leave the thread that it began on.
pub(crate) fn charge_root(engine: &Engine, thread: &Thread, task: &LastingCall, cpu: CpuClock) {
    let cpu_time = cpu_time_since(engine, thread, thread.stack.top_cpu_start(), cpu);
    let mut progress = lock(&task.progress);
    progress.cpu_time = progress.cpu_time.zip(cpu_time).map(|(sum, more)| sum + more);
}

/// The top frame, a task's root, returns. Its values are copied only if the task goes on.
pub(crate) fn returned<'a>(
    engine: &'a Engine,
    thread: &mut Thread,
    task: &LastingCall,
    inputs: &Inputs,
    call: &Call<'_, 'a>,
) {
    let Some(later) = &call.site.later else { return };
    let (steps, duration) = (steps(engine, thread, later).collect::<Vec<_>>(), call.duration);
    if lock(&task.progress).holds > 1 {
        if let Some(saved) = save(engine, thread, inputs, call, &later.read_at_return) {
            lock(&task.progress).returned = Some(Returned { duration, steps, saved });
            return release(engine, thread, task);
        }
        engine.bus.count(Tally::Unfollowed, 1);
    }
    fire(engine, thread, task, (duration, &steps), inputs, call);
}

pub(crate) fn release(engine: &Engine, thread: &mut Thread, task: &LastingCall) {
    let mut progress = lock(&task.progress);
    progress.holds -= 1;
    let is_over = progress.holds == 0;
    let Some(Returned { duration, steps, saved }) = progress.returned.take_if(|_| is_over) else {
        return;
    };
    let duration = duration.max(engine.clock.to_nanos(progress.ended.saturating_sub(task.began)));
    drop(progress);
    if let Some(later) = engine.sites.call(task.site as usize).and_then(|site| site.later.as_ref())
    {
        let root = Recalled { reads: &later.read_at_return, saved: &saved, rest: &() };
        fire(engine, thread, task, (duration, &steps), Inputs::NONE, &root);
    }
}

fn fire<'a>(
    engine: &'a Engine,
    thread: &mut Thread,
    task: &LastingCall,
    (duration, steps): (u64, &[(usize, u64)]),
    inputs: &Inputs,
    root: &dyn Event<'a>,
) {
    let Some(later) = engine.sites.call(task.site as usize).and_then(|site| site.later.as_ref())
    else {
        return;
    };
    if engine.is_of_earlier_round(task.began) {
        return;
    }
    engine.bus.tally(Tally::OpenTasks).fetch_sub(1, Relaxed);
    let mut progress = lock(&task.progress);
    let (cpu_time, queued, tree) = (progress.cpu_time, progress.queued, progress.tree.take());
    drop(progress);
    for &(at, number) in steps {
        let ended = Ended { engine, duration, cpu_time, queued, number, tree: tree.as_ref(), root };
        fire_step(engine, thread, inputs, &later.task_end.steps[at], 0, &ended);
    }
}

struct Ended<'e, 'a> {
    engine: &'e Engine,
    duration: u64,
    cpu_time: Option<u64>,
    queued: u64,
    number: u64,
    /// `None` if the root's own thread has it all.
    tree: Option<&'e Tree>,
    root: &'e dyn Event<'a>,
}

impl<'a> Event<'a> for Ended<'_, 'a> {
    fn read(&self, inputs: &Inputs, read: &Read) -> Option<Datum<'a>> {
        Some(match *read {
            Read::Field(Field::Duration) => Datum::of(self.duration as i64),
            Read::Field(Field::CpuTime) => Datum::of(self.cpu_time.map(|it| it as i64)),
            Read::Field(Field::Queued) => Datum::of(self.queued as i64),
            Read::Field(Field::Task) => Datum::of(self.number as i64),
            Read::Context(Context::Calls(context)) => {
                Datum::Value(Value::Calls(self.tree?.of_only_call(self.engine, context)))
            }
            _ => return self.root.read(inputs, read),
        })
    }

    fn unless_object(&self, inputs: &Inputs, root: &Root, steps: &[Step]) -> Option<Value> {
        self.root.unless_object(inputs, root, steps)
    }
}

/// `None` if there is no room for the answers.
pub(crate) fn save<'a>(
    engine: &'a Engine,
    thread: &mut Thread,
    inputs: &Inputs,
    event: &dyn Event<'a>,
    reads: &[Read],
) -> Option<Saved> {
    let data = read_all(engine, thread, &WithInputs(inputs, event), reads);
    let bytes = |datum: &Datum| if let Datum::Value(value) = datum { heap_bytes(value) } else { 0 };
    let mut room = Lease::new(&engine.budget);
    room.resize(size_of_val(&*data) + data.iter().map(bytes).sum::<usize>())
        .then(|| Saved { data, _room: room })
}

struct WithInputs<'e, 'a>(&'e Inputs, &'e dyn Event<'a>);

impl<'a> Event<'a> for WithInputs<'_, 'a> {
    fn read(&self, _: &Inputs, read: &Read) -> Option<Datum<'a>> {
        self.1.read(self.0, read)
    }
}

/// An event of which some reads were answered earlier.
pub(crate) struct Recalled<'e, 'a> {
    pub reads: &'e [Read],
    pub saved: &'e Saved,
    pub rest: &'e dyn Event<'a>,
}

impl Recalled<'_, '_> {
    fn find(&self, wanted: impl Fn(&Read) -> bool) -> Option<&Datum<'static>> {
        self.reads.iter().position(wanted).and_then(|at| self.saved.data.get(at))
    }
}

impl<'a> Event<'a> for Recalled<'_, 'a> {
    fn read(&self, inputs: &Inputs, read: &Read) -> Option<Datum<'a>> {
        self.find(|it| it == read).cloned().or_else(|| self.rest.read(inputs, read))
    }

    fn unless_object(&self, inputs: &Inputs, wanted: &Root, chain: &[Step]) -> Option<Value> {
        match self.find(|read| read.copies(wanted, chain)) {
            Some(Datum::Value(Value::Object(_))) => None,
            Some(Datum::Value(value)) => Some(value.clone()),
            _ => self.rest.unless_object(inputs, wanted, chain),
        }
    }
}
