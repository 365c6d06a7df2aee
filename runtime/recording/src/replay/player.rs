//! Turns each stretch's items into entries, exits and other events.

use std::io;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::control::Note;
use jscript_bus::recorded;
use jscript_bus::{RINGS, Ring, Tally};
use jscript_engine::planner::MethodPlan;
use jscript_engine::{Inputs, Primitives, Program, Step, Thread, fire_step};
use jscript_plan::{Field, Plan, Value};

use super::answers::{Answers, Setting};
use super::coverage::{self, Lack, Listener};
use super::hand_offs::HandOffs;
use super::stage::Stage;
use super::tracks::{Call, Track, Tracks};
use crate::names::has_traced_stack;
use crate::reading::Recording;
use crate::reading::stretch::{Details, Exit, Item, Kind, Method, OPEN, Stretch};

/// Ctrl-C is heard after so many events.
const TURN: usize = 1 << 16;

/// Why playing has stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pause {
    /// The host has events or rows to take.
    Sent,
    /// It has had its turn.
    Rest,
    /// The next event is not before the time that was given.
    Reached,
    Ended,
}

pub struct Replay {
    pub recording: Recording,
    /// For the user.
    pub remarks: Vec<String>,
    span: Range<u64>,
    /// Before the stage, whose memory they are counted in.
    hand_offs: HandOffs,
    stage: Stage,
    setting: Setting,
    /// For each probe of the catalog.
    listeners: Vec<Vec<(Listener, Step)>>,
    wanted: Vec<bool>,
    /// Whether the script has `self` variables, which last as long as their thread.
    has_variables: bool,
    tracks: Tracks,
    stretch: Stretch,
    /// The stretch's next item, and its threads and methods.
    next: usize,
    threads: Vec<usize>,
    methods: Vec<Option<Arc<MethodPlan>>>,
    is_read: bool,
}

impl Replay {
    /// Plays the events within `span`, whose end counts only if it is before the recording's. The
    /// engine's results go to `memory`.
    pub fn new(
        recording: Recording,
        (plan, has_variables): (&Plan, bool),
        span: Range<u64>,
        memory: OwnedFd,
    ) -> Result<io::Result<Self>, Lack> {
        let catalog = &recording.catalog;
        let coverage = coverage::check(catalog, plan)?;
        let stage = match Stage::new(catalog, plan, span.start, memory) {
            Ok(stage) => stage,
            Err(error) => return Ok(Err(error)),
        };
        let with_step = |listener: Listener| {
            let program = Program::of(plan, |probe| probe == plan.rules[listener.rule].probe);
            let step = program.steps.into_iter().find(|step| step.rule == listener.rule);
            step.map(|step| (listener, step))
        };
        let listeners = coverage
            .listeners
            .into_iter()
            .map(|all| all.into_iter().filter_map(with_step).collect());
        let listeners: Vec<Vec<_>> = listeners.collect();
        let wanted = catalog.about.probes.iter().zip(&listeners).map(|(probe, listeners)| {
            !listeners.is_empty() || probe.is_on_calls() && !plan.needs.woven.is_empty()
        });
        Ok(Ok(Replay {
            remarks: coverage.notes,
            setting: Setting::new(&stage.engine, catalog, coverage.unrecorded),
            wanted: wanted.collect(),
            recording,
            span,
            stage,
            listeners,
            has_variables,
            hand_offs: HandOffs::default(),
            tracks: Tracks::new(),
            stretch: Stretch::default(),
            next: 0,
            threads: Vec::new(),
            methods: Vec::new(),
            is_read: false,
        }))
    }

    /// That of the last event, in the recording's time.
    pub fn time(&self) -> u64 {
        self.stage.engine.clock.ticks()
    }

    pub fn set_time(&self, time: u64) {
        self.stage.engine.clock.set(time);
    }

    pub fn walltime(&self) -> Value {
        self.setting.walltime(&self.stage.engine)
    }

    /// Plays the events before this time, until the host is needed.
    pub fn play(&mut self, before: u64) -> Pause {
        let (bus, before) = (self.stage.engine.bus, before.min(self.span.end));
        let sent = || (0..RINGS).map(|ring| Ring::new(bus, ring).end()).sum::<u64>();
        let (sent_before, can_send) = (sent(), self.stage.engine.plan.needs.ring);
        for _ in 0..TURN {
            let item = self.stretch.items.get(self.next).copied();
            if item.is_none() && !self.is_read {
                self.load();
                return Pause::Sent;
            }
            let (end, track) = self.tracks.next_end();
            match item.map_or(end, |item| item.time.min(end)) {
                time if time >= self.span.end || time == OPEN => return Pause::Ended,
                time if time >= before => return Pause::Reached,
                _ => {}
            }
            match item.filter(|item| item.time < end) {
                Some(item) => self.begin(item),
                None => self.end_call(track),
            }
            if can_send && sent() != sent_before || bus.tally(Tally::Crowded).load(Relaxed) != 0 {
                return Pause::Sent;
            }
        }
        Pause::Rest
    }

    fn load(&mut self) {
        // Two at once would double the memory.
        (self.stretch, self.next) = (Stretch::default(), 0);
        let Some(stretch) = self.recording.next(self.span.start, &self.wanted) else {
            self.is_read = true;
            return;
        };
        let calls = self.tracks.all.iter_mut().flat_map(|track| &mut track.calls);
        let time = self.stage.engine.clock.ticks();
        for call in calls.filter(|call| stretch.follows_gap && call.end == OPEN) {
            (call.end, call.exit) = (time, Exit::Lost);
        }
        if stretch.follows_gap {
            (0..self.tracks.all.len()).for_each(|track| _ = self.tracks.turn_to(track));
        }
        self.tracks.sweep(|track| {
            if !self.has_variables
                && let Some(slot) = track.slot.take()
            {
                self.stage.release(track.thread.tid, slot);
            }
        });
        self.threads = stretch.threads.iter().map(|it| self.tracks.find_or_add(it)).collect();
        self.methods = stretch.methods.iter().map(|it| self.stage.plan(it)).collect();
        self.stretch = stretch;
    }

    #[inline(always)]
    fn begin(&mut self, item: Item) {
        self.next += 1;
        let track = self.threads[item.thread as usize];
        match item.kind {
            Kind::Call(exit) => self.begin_call(item, exit, track),
            Kind::Step(step) => self.step(item, step, track),
            Kind::Event if item.time >= self.span.start => self.fire(item, track),
            Kind::Event => {}
            Kind::ThreadGone => {
                let track = self.tracks.turn_to(track);
                track.calls.clear();
                track.pieces.clear();
                if let Some(slot) = track.slot.take() {
                    self.stage.release(track.thread.tid, slot);
                }
            }
        }
    }

    #[inline(always)]
    fn begin_call(&mut self, item: Item, exit: Exit, track: usize) {
        self.tracks.all[track].entered = item.time;
        let Some(plan) = &self.methods[item.subject as usize] else { return };
        let Track { thread, slot, calls, .. } = self.tracks.turn_to(track);
        let details = self.stretch.details_of(&item);
        // An earlier chunk has begun it.
        if calls.last().is_some_and(|last| last.start >= item.time)
            && let Ok(at) = calls.binary_search_by_key(&item.time, |call| call.start)
            && let call @ Call { end: OPEN, .. } = &mut calls[at]
        {
            (call.end, call.details, call.exit) = (item.end, details.cloned(), exit);
            return;
        }
        if item.end < self.span.start {
            return;
        }
        if slot.is_none() {
            *slot = self.stage.admit(thread.tid);
        }
        let Some(slot) = slot else { return };
        self.stage.engine.clock.set(item.time);
        let event = answers(&self.stage, &self.setting, details.map(|it| &**it), &thread.name);
        let token = self.stage.enter(slot, plan, &Answers { on_entry: true, ..event });
        let end = item.end.min(calls.last().map_or(OPEN, |caller| caller.end));
        calls.push(Call {
            start: item.time,
            end,
            token,
            details: details.cloned(),
            exit,
            is_queued: false,
        });
    }

    #[inline(always)]
    fn end_call(&mut self, track: usize) {
        let Track { thread, slot, calls, .. } = self.tracks.turn_to(track);
        let Some((call, slot)) = calls.pop().filter(|call| call.token != 0).zip(slot.as_ref())
        else {
            return;
        };
        self.stage.engine.clock.set(call.end);
        match call.exit {
            Exit::Lost => return self.stage.lose(slot, call.token),
            Exit::Suspended if self.stage.engine.plan.needs.stack.follows_suspensions => {
                return self.stage.suspend(slot, call.token);
            }
            _ => {}
        }
        let mut event = answers(&self.stage, &self.setting, call.details.as_deref(), &thread.name);
        let value = |name| call.details.as_ref()?.get(name, false);
        // The only integer that the engine expects to be passed.
        if let Some(&Value::Int(result)) = value("retval") {
            event.primitives.longs[0] = result;
        }
        let has_thrown = call.details.is_some() && value(Field::Thrown.name()).is_some();
        self.stage.exit(slot, call.token, has_thrown, &event);
    }

    #[inline(never)]
    fn step(&mut self, item: Item, step: recorded::Step, track: usize) {
        let Track { thread, slot, calls, entered, pieces } = &mut self.tracks.all[track];
        let engine = &*self.stage.engine;
        let is_played = match step {
            recorded::Step::Open => {
                calls.last().is_some_and(|it| it.start == *entered && it.token != 0)
            }
            _ => item.time >= self.span.start,
        };
        if !is_played || !engine.plan.needs.stack.follows_suspensions {
            return;
        }
        if slot.is_none() {
            *slot = self.stage.admit(thread.tid);
        }
        let Some(slot) = slot else { return };
        engine.clock.set(item.time);
        let details = self.stretch.details_of(&item).map(|it| &**it);
        let event = answers(&self.stage, &self.setting, details, &thread.name);
        let what = (step, item.end, item.subject);
        self.stage
            .on(slot, |engine, state| self.hand_offs.step((engine, state), pieces, what, &event));
    }

    fn fire(&mut self, item: Item, track: usize) {
        let Some(listeners) = self.listeners.get(item.subject as usize) else { return };
        let Some((first, _)) = listeners.first() else { return };
        let (engine, details) =
            (&*self.stage.engine, self.stretch.details_of(&item).map(|it| &**it));
        let is_on_thread = has_traced_stack(engine.plan.rules[first.rule].probe);
        let subject = details
            .and_then(|it| Method::of_subject(first.field, it.get(first.field, false)?.as_text()?));
        let matches = |it: &Listener| {
            it.matcher.as_ref().zip(subject.as_ref()).map(|(it, subject)| it.matches(subject))
        };
        // A clause runs once for an event, though two of its probes have each stored it.
        let has_run = |listener: &Listener| {
            let rule = &engine.plan.rules[listener.rule];
            let mut others = self
                .listeners
                .iter()
                .enumerate()
                .flat_map(|(at, all)| all.iter().map(move |it| (at, &it.0)));
            others.any(|(at, other)| {
                let earlier = &engine.plan.rules[other.rule];
                let is_sure = at == item.subject as usize && !other.is_narrower;
                other.rule < listener.rule
                    && earlier.clause == rule.clause
                    && earlier.probe.info().name == rule.probe.info().name
                    && (is_sure || matches(other) == Some(true))
            })
        };
        let Track { thread, slot, .. } = &mut self.tracks.all[track];
        let event =
            Answers { is_on_thread, ..answers(&self.stage, &self.setting, details, &thread.name) };
        let run = |state: &mut Thread| {
            for (listener, step) in listeners {
                if (!listener.is_narrower || matches(listener) != Some(false)) && !has_run(listener)
                {
                    fire_step(engine, state, Inputs::NONE, step, 0, &event);
                }
            }
        };
        engine.clock.set(item.time);
        if is_on_thread && slot.is_none() {
            *slot = self.stage.admit(thread.tid);
        }
        match slot.as_ref().filter(|_| is_on_thread) {
            Some(slot) => self.stage.on(slot, |_, state| run(state)),
            None => run(&mut Thread::detached(engine, thread.tid)),
        }
    }

    /// The chunks of rows for the host, if the tables are filling or `is_forced`. They must be read,
    /// and then given to [`Self::recycle`].
    pub fn collect(&self, is_forced: bool) -> Option<Vec<u32>> {
        let engine = &self.stage.engine;
        (is_forced || engine.bus.tally(Tally::Crowded).load(Relaxed) != 0)
            .then(|| engine.tables.collect())
    }

    pub fn recycle(&self, chunks: Vec<u32>) {
        self.stage.engine.tables.recycle(chunks);
    }

    pub fn take_note(&mut self) -> Option<Note> {
        self.stage.take_note()
    }

    /// Passes on what `keep()` has kept, as far as there is room, and tells whether that was all.
    pub fn flush(&self) -> bool {
        self.stage.engine.keeper.as_ref().is_none_or(|keeper| keeper.flush())
    }

    /// After [`Self::flush`]. Nothing fires from here on.
    pub fn stop(&self) {
        let threads = self.tracks.all.iter().map(|track| &track.thread);
        self.stage.stop(threads.filter_map(|it| Some((it.tid, it.name.as_deref()?.into()))));
    }
}

#[inline(always)]
fn answers<'e>(
    stage: &'e Stage,
    setting: &'e Setting,
    details: Option<&'e Details>,
    thread_name: &'e Option<std::rc::Rc<str>>,
) -> Answers<'e> {
    let (engine, thread_name, primitives) =
        (&*stage.engine, thread_name.as_deref(), Primitives::NONE);
    Answers {
        engine,
        setting,
        details,
        thread_name,
        on_entry: false,
        is_on_thread: true,
        primitives,
    }
}
