//! The fast path: timing a call, the commonest job, in as few instructions as it can take.
//!
//! Reading the cycle counter is the floor of a timed probe, but the instructions that follow it run
//! while it does. So a site whose rules have a [`Shape`] says so in its handle, reads the counter
//! before anything else, and then does little. One routine serves all, and the compiler makes an
//! instance of it for each choice of these:
//!
//! - `SHAPE`: one of the commonest, whose rules are then constants, or [`ANY`].
//! - `FRAMED`: whether the call goes on the traced stack. If no rule reads its frame it does not,
//!   and its token is its start. Woven code takes that by itself, unless a rule fires on entry.
//! - `BLOCKING`: whether it may wait, or call any function. A leaf call may not, so it gives up on
//!   a call that opens a context or needs a new path, row or block. The blocking instance gives up
//!   on what is rarer still, which [`crate::calls`] handles. Neither has changed anything by then.
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::recorded::Stamp;
use jscript_bus::{NodeId, RecordHead, Sender, Shortcut, Slot, Writer, encode};

use crate::engine::Engine;
use crate::handle::Handle;
use crate::program::compiled::Sink;
use crate::sites::shapes::{ANY, HISTOGRAM, STREAM, Shape, SinkKind, TREE, Word};
use crate::thread::{Entered, Frame, Thread};
use crate::trace_slots::BusAddress;
use crate::{live, output};

/// Begins a call, or with `ENDS` ends it, by this clock. Gives the token, or what
/// `give_up` gives. `start` is the token of a call without a frame that ends.
///
/// # Safety
/// As for [`live::with_thread`], and `bus` must be the address of the handle's trace slot.
#[inline(always)]
pub unsafe fn leaf<const SHAPE: usize, const FRAMED: bool, const ENDS: bool>(
    (handle, bus, start): (Handle, BusAddress, u64),
    clock: impl Fn() -> u64,
    give_up: impl FnOnce() -> u64,
) -> u64 {
    let reading = clock();
    let run = || {
        // SAFETY: the caller's promise.
        unsafe {
            live::with_thread_at(
                bus,
                handle,
                #[inline(always)]
                |engine: &Engine, thread: &mut Thread, slot: Slot| {
                    let now = thread.meter.begin_fast(slot, reading, &clock);
                    let done = Path::<SHAPE, FRAMED, false>::step::<ENDS>(
                        engine, thread, handle, start, now,
                    )?;
                    Some((done, thread.meter.charge(slot, done.owed)))
                },
            )
        }
    };
    let outcome = catch_unwind(AssertUnwindSafe(run));
    // Even with no state to work on it gives up, so that a leaf call is followed by one that polls.
    outcome.map_or(0, |outcome| outcome.flatten().map_or_else(give_up, |done| finish(handle, done)))
}

/// Goes on where [`leaf`] gave up. `None` if this gives up too. The system's clock is read
/// afresh.
///
/// # Safety
/// As for [`live::with_thread`].
#[inline(always)]
pub unsafe fn blocking<const FRAMED: bool, const ENDS: bool>(
    handle: Handle,
    start: u64,
) -> Option<u64> {
    let step = |engine: &Engine, thread: &mut Thread| {
        let slot = thread.stack.slot;
        let now = match engine.clock.uses_cycles {
            true => thread.meter.began(slot),
            false => thread.meter.begin_at(slot, engine.clock.ticks()),
        };
        let done = Path::<ANY, FRAMED, true>::step::<ENDS>(engine, thread, handle, start, now)?;
        Some((done, thread.meter.charge(slot, done.owed)))
    };
    // SAFETY: the caller's promise.
    match unsafe { live::with_thread(handle, step) } {
        Some(outcome) => outcome.map(|done| finish(handle, done)),
        None => Some(0),
    }
}

#[inline(always)]
fn finish(handle: Handle, (done, is_timed): (Done, bool)) -> u64 {
    if is_timed { sample(handle.0, done.site, done.owed, done.token) } else { done.token }
}

/// Times the probe that has just ended, and passes its token on.
#[cold]
#[inline(never)]
extern "C" fn sample(handle: u64, site: u32, owed: u64, token: u64) -> u64 {
    let time = |engine: &Engine, thread: &mut Thread| {
        let ended = engine.clock.ticks();
        if let Some(site) = engine.sites.call(site as usize) {
            thread.meter.sample_fast(engine, &site.method, ended, owed);
        }
    };
    // SAFETY: this thread has just run a probe with the handle.
    let _ = catch_unwind(AssertUnwindSafe(|| unsafe { live::with_thread(Handle(handle), time) }));
    // If its callers knew the result, they would keep it in a register and not jump here.
    std::hint::black_box(token)
}

/// A probe that has been dealt with.
#[derive(Clone, Copy)]
struct Done {
    token: u64,
    site: u32,
    /// The ticks of an earlier probe, which it answers for as well.
    owed: u64,
}

/// A call that has ended.
#[derive(Clone, Copy)]
struct Ended {
    site: u32,
    node: NodeId,
    duration: i64,
    /// Its depth, and when it ended.
    end: (usize, i64),
}

impl Ended {
    #[inline(always)]
    fn of(engine: &Engine, frame: &Frame, depth: usize, now: i64) -> Self {
        let duration = frame.duration(engine, now) as i64;
        Ended { site: frame.site, node: frame.node, duration, end: (depth, now) }
    }

    /// `None` if the key has no word.
    #[inline(always)]
    fn word(self, engine: &Engine, key: Word) -> Option<u64> {
        match key {
            Word::None => None,
            Word::Name => Some(encode::name(engine.sites.shapes.site(self.site as usize).0)),
            Word::Path => Some(encode::node(self.node)),
            Word::Duration => Some(encode::duration(self.duration)),
        }
    }
}

/// `now` is always the thread's own time.
#[derive(Clone, Copy)]
struct Path<'e, const SHAPE: usize, const FRAMED: bool, const BLOCKING: bool> {
    engine: &'e Engine,
    number: usize,
    /// `None` where `SHAPE` tells all that is needed, which spares a load.
    shape: Option<&'e Shape>,
}

impl<'e, const SHAPE: usize, const FRAMED: bool, const BLOCKING: bool>
    Path<'e, SHAPE, FRAMED, BLOCKING>
{
    #[inline(always)]
    fn step<const ENDS: bool>(
        engine: &'e Engine,
        thread: &mut Thread,
        handle: Handle,
        start: u64,
        now: i64,
    ) -> Option<Done> {
        let number = if SHAPE == ANY { handle.shape() } else { SHAPE };
        let shape = match SHAPE {
            TREE | HISTOGRAM => None,
            _ => Some(engine.sites.shapes.get(number)?),
        };
        let path = Self { engine, number, shape };
        match ENDS {
            true => path.end(thread, handle, start, now),
            false => path.begin(thread, handle, now).map(|token| Done {
                token,
                site: handle.middle() as u32,
                owed: 0,
            }),
        }
    }

    /// Gives the token.
    #[inline(always)]
    fn begin(self, thread: &mut Thread, handle: Handle, now: i64) -> Option<u64> {
        let (engine, site) = (self.engine, handle.middle());
        if !FRAMED {
            self.announce(thread, site, (0, now))?;
            // Sending may wait for the host, which is no part of the call. A token is never 0.
            return Some((if BLOCKING { thread.now(engine) } else { now }) as u64 | 1);
        }
        let ((name, opens), stack) = (engine.sites.shapes.site(site), &mut thread.stack);
        let has_room =
            if SHAPE == TREE { stack.is_within_reach() } else { stack.can_push_plainly() };
        let mark = stack.slot.delegate().load(Relaxed);
        if !has_room {
            return None;
        } else if BLOCKING {
            return self.open(thread, handle, mark, now);
        } else if mark != 0 || SHAPE != TREE && stack.would_open(opens) {
            return None;
        }
        let (is_in_scope, mut node) = (self.is_in_scope(thread, 1), 0);
        if is_in_scope && self.sink_and_key().1 == Word::Path {
            node = engine.paths.as_ref()?.known_child(thread.stack.top_node()?, name)?;
        }
        self.announce(thread, site, (thread.stack.len() + 1, now))?;
        let depth = thread.stack.push_plain(site, name, node, now)?;
        Some(handle.with_depth(depth, is_in_scope).0)
    }

    /// Pushes a frame that may open a context, follow a delegating constructor or need a new path.
    #[inline(always)]
    fn open(self, thread: &mut Thread, handle: Handle, mark: u64, now: i64) -> Option<u64> {
        let (engine, site, shape) = (self.engine, handle.middle(), self.shape?);
        let (name, opens) = engine.sites.shapes.site(site);
        // A task's root takes the general way, and its token then does too.
        if thread.stack.would_open(opens) && engine.sites.call(site)?.later.is_some() {
            return None;
        }
        if mark != 0 {
            (mark == u64::from(engine.sites.call(site)?.delegation_mark)).then_some(())?;
            thread.stack.slot.delegate().store(0, Relaxed);
        }
        let entered = if mark == 0 { Entered::ByCall } else { Entered::ByDelegation };
        thread.stack.push_frame(engine, site, name, opens, entered, now);
        let (depth, is_in_scope) = (thread.stack.len(), self.is_in_scope(thread, 0));
        if is_in_scope && self.number == TREE {
            thread.stack.reach(shape.context, shape.depth.end_from(1));
        }
        let needs_node = is_in_scope && shape.key == Word::Path;
        let token = match needs_node && thread.stack.cached_node(engine).is_none() {
            false => handle.with_depth(depth, is_in_scope),
            true => Handle::new(handle.trace(), depth, handle.slot()),
        };
        self.announce(thread, site, (depth, now)).map(|()| token.0)
    }

    #[inline(always)]
    fn end(self, thread: &mut Thread, handle: Handle, start: u64, now: i64) -> Option<Done> {
        let engine = self.engine;
        let is_in_scope = !FRAMED || SHAPE == TREE || handle.is_in_scope();
        let is_started_by_woven_code = !FRAMED && self.number != STREAM;
        let owed = if is_started_by_woven_code { thread.meter.reading_cost() } else { 0 };
        let ended = if !FRAMED {
            // The thread's clock is only right on average, so it may have run backwards.
            let span = now.wrapping_sub(start as i64).wrapping_sub(owed as i64);
            let duration = engine.clock.span_to_nanos(span).max(0);
            Ended { site: handle.middle() as u32, node: 0, duration, end: (0, now) }
        } else if BLOCKING {
            let frame = thread.stack.top().filter(|_| thread.stack.len() == handle.middle())?;
            let ended = Ended::of(engine, frame, handle.middle(), now);
            thread.stack.pop_frame(ended.duration as u64);
            ended
        } else {
            // The frame stays unless its call could be reported.
            let depth =
                if SHAPE == TREE { handle.depth_if_in_scope_of(TREE) } else { handle.middle() };
            let site = thread.stack.pop_plain(
                depth,
                #[inline(always)]
                |frame| {
                    let ended = Ended::of(engine, frame, depth, now);
                    if is_in_scope {
                        self.try_report(&mut thread.writer, &mut thread.sender, ended)?;
                    }
                    Some(ended.duration as u64)
                },
            );
            return site.map(|site| Done { token: 0, site, owed });
        };
        if is_in_scope && self.try_report(&mut thread.writer, &mut thread.sender, ended).is_none() {
            BLOCKING.then(|| report(engine, thread, self.number, ended))?;
        }
        Some(Done { token: 0, site: ended.site, owed })
    }

    /// A histogram's key is settled by the site, whether it is the name or nothing.
    #[inline(always)]
    fn sink_and_key(self) -> (SinkKind, Word) {
        match (SHAPE, self.shape) {
            (STREAM, _) => (SinkKind::Host, Word::Duration),
            (_, Some(shape)) => (shape.kind, shape.key),
            (TREE, None) => (SinkKind::Durations, Word::Path),
            (_, None) => (SinkKind::Samples, Word::Name),
        }
    }

    /// Whether a frame passes the tests that do not need its duration. It is the top one, or with
    /// `above` at 1 the next.
    #[inline(always)]
    fn is_in_scope(self, thread: &Thread, above: usize) -> bool {
        self.shape.and_then(|shape| Some((shape, shape.context?))).is_none_or(|(shape, context)| {
            let (depth, task) = thread.stack.depth_and_task(context, above);
            shape.depth.contains(depth as i64) && shape.task.contains(task as i64)
        })
    }

    /// Runs the rule on entry, if there is one.
    #[inline(always)]
    fn announce(self, thread: &mut Thread, site: usize, start: (usize, i64)) -> Option<()> {
        if FRAMED && self.sink_and_key().0 == SinkKind::Stamp {
            let (rule, word) = stamp(self.engine, false, site as u32, start);
            return self.send(thread, rule, Some(word));
        }
        let Some((rule, word)) = self.shape.and_then(|shape| shape.on_entry) else {
            return Some(());
        };
        let name =
            (word != Word::None).then(|| encode::name(self.engine.sites.shapes.site(site).0));
        self.send(thread, rule, name)
    }

    #[inline(always)]
    fn send(self, thread: &mut Thread, rule: u32, word: Option<u64>) -> Option<()> {
        if BLOCKING {
            output::send(self.engine, thread, RecordHead::Rule(rule), word.as_slice());
            return Some(());
        }
        append(&mut thread.sender, rule, word)
    }

    /// Runs the rule on return, if that takes no call.
    #[inline(always)]
    fn try_report(
        self,
        writer: &mut Writer,
        sender: &mut Sender<'static>,
        ended: Ended,
    ) -> Option<()> {
        let ((kind, key), tables, duration) =
            (self.sink_and_key(), &self.engine.tables, ended.duration);
        let shortcut = || shortcut(self.number, key, ended);
        match kind {
            _ if SHAPE == ANY && !self.shape?.duration.contains(duration) => Some(()),
            SinkKind::Count => tables.try_add(writer, shortcut()?, 0),
            SinkKind::Durations => tables.try_add(writer, shortcut()?, duration),
            SinkKind::Samples => tables.try_add_sample(writer, shortcut()?, duration),
            SinkKind::Host => append(sender, self.shape?.rule, ended.word(self.engine, key)),
            SinkKind::Stamp => {
                let (rule, word) = stamp(self.engine, true, ended.site, ended.end);
                append(sender, rule, Some(word))
            }
        }
    }
}

#[inline(always)]
fn stamp(engine: &Engine, is_exit: bool, site: u32, (depth, now): (usize, i64)) -> (u32, u64) {
    let time = engine.clock.to_nanos(now.max(0) as u64);
    Stamp { is_exit, site, depth: depth as u32, time }.encode()
}

/// Each length gets its own code, free of loops.
#[inline(always)]
fn append(sender: &mut Sender<'static>, rule: u32, word: Option<u64>) -> Option<()> {
    match word {
        None => sender.append(rule, &[]),
        Some(word) => sender.append(rule, &[word]),
    }
}

/// Finds the row by a small number that settles its key, if there is one.
#[inline(always)]
fn shortcut(table: usize, key: Word, ended: Ended) -> Option<Shortcut> {
    match key {
        Word::None | Word::Name => Some(Shortcut { table, id: ended.site }),
        Word::Path => Some(Shortcut { table, id: ended.node }),
        Word::Duration => None,
    }
}

/// Runs the rule on return, for a call that has passed its tests.
#[inline(never)]
fn report(engine: &Engine, thread: &mut Thread, number: usize, ended: Ended) {
    let Some(&Shape { key, sink, .. }) = engine.sites.shapes.get(number) else { return };
    let (word, duration) = (ended.word(engine, key), ended.duration);
    match (sink, shortcut(number, key, ended)) {
        (Sink::Row { head, value, buckets }, Some(shortcut)) => {
            let (key, value) = (word.as_slice(), value.map_or(0, |_| duration));
            output::aggregate_by_shortcut(
                engine,
                thread,
                shortcut,
                head,
                key,
                value,
                buckets.as_ref(),
            );
        }
        (Sink::Stamp { .. }, _) => {
            let (rule, word) = stamp(engine, true, ended.site, ended.end);
            output::send(engine, thread, RecordHead::Rule(rule), &[word]);
        }
        _ => sink.finish(engine, thread, word.as_slice(), duration),
    }
}
