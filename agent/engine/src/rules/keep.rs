//! `keep()`: passes an event on to the timeline.
//!
//! Lanes must line up with each other and with pauses, so a trace that keeps events runs all
//! threads' clocks as one, and its durations include the probes' own time.

use std::time::{Duration, Instant};

use jscript_bus::kept::{self, KeptWriter, Subject};
use jscript_bus::{Words, encode};
use jscript_plan::{Field, Form, Probe, Read, Root, Value};
use rustc_hash::FxHashSet;

use super::compiled::{Call, would_keep};
use super::evaluate::Firing;
use super::event::Event;
use crate::datum::Datum;
use crate::engine::Engine;
use crate::inputs::{Inputs, Primitives};
use crate::output;
use crate::thread::{Piece, Thread};

/// How long the end of a trace waits for a host that reads nothing.
const PATIENCE: Duration = Duration::from_secs(5);
/// With `--lossless`, a thread waits for the host while less of the budget is left.
const LEAST_ROOM: usize = 256 << 10;

fn tell(keeper: &KeptWriter, tid: u64, subject: Subject, values: &[Value]) {
    let mut words = Words::new();
    values.iter().for_each(|value| encode::value(&mut words, value));
    keeper.event(tid, subject, &words);
}

#[inline]
fn make_room(engine: &Engine, keeper: &KeptWriter) {
    if engine.settings.lossless && engine.budget.left() < LEAST_ROOM && !keeper.flush() {
        output::wait_for_host(engine, || output::host_progress(engine), || keeper.flush());
    }
}

/// The call of the top frame, unless it has been kept already.
#[inline]
fn take_top(
    engine: &Engine,
    keeper: &KeptWriter,
    thread: &mut Thread,
    duration: u64,
) -> Option<kept::Call> {
    let depth = thread.lane().1 as u32;
    let frame = thread.stack.keep_top()?;
    let method = &engine.sites.call(frame.site as usize)?.method;
    if method.describe_once() {
        let signature = method.field(Field::Signature).map(|it| it.into_value(engine.bus));
        let (id, name) = (Value::Int(frame.site.into()), (*method.name.text).into());
        let source = method.source.as_deref().into();
        tell(keeper, thread.tid, Subject::Method, &[id, name, signature.into(), source]);
    }
    let began = frame.began(engine);
    Some(kept::Call::single(depth, frame.site, began, began + duration))
}

/// The time on every thread's clock.
pub(super) fn now(engine: &Engine) -> u64 {
    engine.clock.to_nanos(engine.clock.since_beginning(engine.clock.ticks()))
}

/// Notes a kept call, if it is one of the outermost of a piece of work.
#[inline]
fn note_in_piece(engine: &Engine, thread: &mut Thread, lane: u64, call: &kept::Call) {
    let Some(piece) = thread.stack.handed_piece() else { return };
    match &mut piece.kept {
        Some(kept) if kept[0] == lane => kept[2] = call.end,
        _ => {
            keep_piece(engine, piece);
            piece.kept = Some([lane, call.start, call.end].into());
        }
    }
}

/// Tells the timeline where a piece's calls came from.
pub fn keep_piece(engine: &Engine, piece: &Piece) {
    if let (Some(keeper), Some(kept), Some(hand_off)) =
        (&engine.keeper, &piece.kept, &piece.hand_off)
    {
        let ([lane, start, end], (from, at)) = (**kept, hand_off.origin);
        let at = engine.clock.to_nanos(engine.clock.since_beginning(at));
        let values = [from, at, start, end, piece.queued].map(|it| Value::Int(it as i64));
        tell(keeper, lane, Subject::HandOff, &values);
    }
}

/// Keeps the call that is ending.
#[inline(never)]
pub fn keep_call(
    engine: &Engine,
    thread: &mut Thread,
    duration: u64,
    inputs: &Inputs,
    event: &dyn Event,
) {
    let Some(keeper) = &engine.keeper else { return };
    let Some(mut call) = take_top(engine, keeper, thread, duration) else { return };
    let value =
        |read| event.read(inputs, &read).map_or(Value::Unit, |it| it.into_value(engine.bus));
    let of = |root, form| match inputs.place(&root) {
        Some(_) => value(Read::Target { root, steps: Vec::new(), form }),
        None => Value::Unit,
    };
    let thrown = of(Root::Exception, Form::ClassOf);
    call.thrown = thrown.as_text().map(|class| engine.names.intern_or_unknown(class).id);
    if engine.plan.needs.receivers
        && let Value::Int(id) = of(Root::Receiver, Form::Id)
    {
        call.receiver = id as u64;
    }
    make_room(engine, keeper);
    let lane = thread.lane().0;
    note_in_piece(engine, thread, lane, &call);
    let unnamed = keeper.call(lane, &call);
    if unnamed.thread && lane == thread.tid {
        tell(keeper, thread.tid, Subject::ThreadName, &[value(Read::Field(Field::ThreadName))]);
    }
    if unnamed.receiver {
        let values = [Value::Int(call.receiver as i64), of(Root::Receiver, Form::ClassOf)];
        tell(keeper, thread.tid, Subject::Receiver, &values);
    }
}

impl Firing<'_, '_> {
    /// A time that the event itself tells.
    pub fn own_nanos(&self, field: Field) -> Option<u64> {
        match self.event.read(self.inputs, &Read::Field(field)) {
            Some(Datum::Value(Value::Int(nanos))) => Some(nanos as u64),
            _ => None,
        }
    }

    /// When the event happened, on every thread's clock.
    pub fn time(&self) -> u64 {
        // The cycle counter drifts from the clock of `ts`, so only an event's age is taken from that.
        let age =
            self.own_nanos(Field::Ts).map(|ts| self.engine.clock.timestamp().saturating_sub(ts));
        now(self.engine).saturating_sub(age.unwrap_or(0))
    }

    pub fn keep(&mut self, rule: usize) {
        let (engine, tid) = (self.engine, self.thread.tid);
        let Some(keeper) = &engine.keeper else { return };
        let probe = engine.plan.rules[rule].probe;
        if let Probe::MethodReturn { .. } = probe {
            let duration = self.own_nanos(Field::Duration).unwrap_or(0);
            return keep_call(engine, self.thread, duration, self.inputs, self.event);
        }
        let ts = Datum::of(self.time() as i64);
        let mut words = Words::new();
        for read in &engine.kept_reads[rule] {
            match read {
                Read::Field(Field::Ts) => ts.encode(&mut words),
                _ => self.read(read).cut().encode(&mut words),
            }
        }
        make_room(engine, keeper);
        let is_unnamed = keeper.event(tid, Subject::Rule(rule as u32), &words);
        if is_unnamed && matches!(probe, Probe::Alloc { .. }) {
            let name = self.read(&Read::Field(Field::ThreadName)).into_value(engine.bus);
            tell(keeper, tid, Subject::ThreadName, &[name]);
        }
    }
}

/// Keeps the calls that these threads are still in, and passes on all that waits. `names` are those
/// of the live threads, by id.
pub fn finish_keeping(
    engine: &Engine,
    threads: Vec<Thread>,
    names: impl Iterator<Item = (u64, String)>,
) {
    let Some(keeper) = &engine.keeper else { return };
    let kept =
        |mut thread: Thread| keep_unfinished(engine, keeper, &mut thread).then_some(thread.tid);
    let busy: FxHashSet<_> = threads.into_iter().filter_map(kept).collect();
    for (tid, name) in names.filter(|(tid, _)| busy.contains(tid)) {
        tell(keeper, tid, Subject::ThreadName, &[name.as_str().into()]);
    }
    let (mut seen, mut since) = (output::host_progress(engine), Instant::now());
    while !keeper.flush() {
        std::thread::sleep(Duration::from_millis(1));
        if output::host_progress(engine) != seen {
            (seen, since) = (output::host_progress(engine), Instant::now());
        } else if since.elapsed() > PATIENCE {
            return keeper.abandon();
        }
    }
}

/// Without them a hung task would be missing, and its callees would seem to have no caller. Tells
/// whether there were any.
fn keep_unfinished(engine: &Engine, keeper: &KeptWriter, thread: &mut Thread) -> bool {
    let (now, mut has_kept) = (now(engine), false);
    loop {
        while thread.stack.len() == thread.stack.base()
            && let Some(piece) = thread.stack.end_piece(engine)
        {
            keep_piece(engine, &piece);
        }
        let Some(&frame) = thread.stack.top() else { return has_kept };
        let Some(site) = engine.sites.call(frame.site as usize) else { return has_kept };
        let duration = now.saturating_sub(frame.began(engine));
        let self_time = duration.saturating_sub(frame.in_callees);
        let ending = Call { duration, self_time, ..Call::new(site, &Primitives::NONE, &()) };
        if would_keep(thread, &ending)
            && let Some(call) = take_top(engine, keeper, thread, duration)
        {
            let lane = thread.lane().0;
            note_in_piece(engine, thread, lane, &call);
            keeper.call(lane, &kept::Call { thrown: Some(kept::UNFINISHED), ..call });
            has_kept = true;
        }
        thread.stack.pop(engine, duration);
    }
}
