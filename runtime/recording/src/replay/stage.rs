//! An engine in this process, driven as woven code and providers would drive it.
#![allow(unsafe_code)]

use std::io::{self, Read as _};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::control::{Inbox, Message, Note, Settings};
use jscript_engine::live::{self, Live};
use jscript_engine::planner::{Declared, MethodPlan};
use jscript_engine::{
    Clock, Engine, Handle, Outbox, Planner, Source, Thread, calls, finish_keeping,
};
use jscript_plan::{Pattern, Plan};
use rustc_hash::FxHashMap;

use super::answers::Answers;
use super::patterns::Matcher;
use crate::reading::catalog::Catalog;
use crate::reading::stretch::Method;

/// No target is there to spare, and only what is used costs anything.
const MEMORY: usize = 2 << 30;

pub struct Stage {
    live: Live,
    pub engine: Arc<Engine>,
    planner: Planner,
    /// For each pattern of the plan.
    matchers: Vec<Matcher>,
    planned: FxHashMap<Rc<Method>, Option<Arc<MethodPlan>>>,
    notes: (UnixStream, Inbox),
}

/// A thread's place in the engine. Only [`Stage::admit`] makes one.
pub struct Slot(usize);

impl Stage {
    /// `ts` counts from `since`.
    pub fn new(catalog: &Catalog, plan: &Plan, since: u64, memory: OwnedFd) -> io::Result<Self> {
        let mut plan = plan.clone();
        // As for the kernel's events: it keeps every event in the rings, where the host sees it at once.
        plan.needs.kernel = true;
        let settings = Settings {
            pid: catalog.about.pid,
            utc_offset: catalog.utc_offset,
            cycle_counter: false,
            is_launch: false,
            lossless: false,
            budget: None,
            memory: MEMORY,
            spare_memory: 0,
        };
        let patterns =
            plan.patterns.iter().map(|it| Pattern::parse(it).unwrap_or_default()).collect();
        let matchers = plan.patterns.iter().map(|it| Matcher::of_calls(catalog, it)).collect();
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let (clock, outbox) = (Clock::fake_from(since), Arc::new(Outbox::new(theirs)));
        let engine = Engine::new(plan, patterns, settings, clock, memory, outbox);
        let engine = Arc::new(engine.map_err(io::Error::other)?);
        let live = Live::new(engine.clone());
        live.arm();
        let (planner, planned, inbox) = Default::default();
        Ok(Stage { live, engine, planner, matchers, planned, notes: (ours, inbox) })
    }

    /// `None` if the script has no use for its calls.
    pub fn plan(&mut self, method: &Rc<Method>) -> Option<Arc<MethodPlan>> {
        if let Some(known) = self.planned.get(method) {
            return known.clone();
        }
        let woven = self.engine.plan.needs.woven.iter().copied();
        let patterns: Vec<_> = woven.filter(|&id| self.matchers[id].matches(method)).collect();
        let source = method.file.as_ref().map(|file| match method.line {
            Some(line) => format!("{file}:{line}"),
            None => file.clone(),
        });
        let declared = Declared {
            class: &self.engine.names.intern_or_unknown(&method.class),
            name: &method.name,
            descriptor: &method.descriptor,
            is_static: false,
            // Past them all, so that the engine asks for each argument rather than expect it passed.
            first_argument: isize::MAX,
            source: source.as_deref(),
            patterns: &patterns,
            inner_patterns: &[],
            hook: None,
            continuation: method.suspends.then_some(Source::This),
        };
        let planned = self.planner.method(&self.engine, &declared).unwrap_or_else(|_| {
            let (name, reason) = (method.full_name(), "there are too many methods".into());
            self.engine.note(Note::Skipped { name, reason });
            None
        });
        self.planned.entry(method.clone()).or_insert(planned).clone()
    }

    /// `None`, and the event is counted as dropped, if there are too many threads.
    pub fn admit(&self, tid: u64) -> Option<Slot> {
        live::claim(&self.engine, tid).map(Slot)
    }

    pub fn release(&self, tid: u64, _: Slot) {
        // SAFETY: this thread plays all those of the recording, one at a time.
        unsafe { live::release(&self.engine, tid, &|| None) }
    }

    #[inline(always)]
    pub fn on<T: Default>(&self, slot: &Slot, body: impl FnOnce(&Engine, &mut Thread) -> T) -> T {
        // SAFETY: as in `release`, and `admit` has claimed the slot.
        unsafe { live::with_thread(self.handle(slot, 0), body) }.unwrap_or_default()
    }

    #[inline(always)]
    fn handle(&self, slot: &Slot, middle: usize) -> Handle {
        Handle::new(self.engine.number(), middle, slot.0)
    }

    /// Gives the frame's token, or 0 if it has none.
    #[inline(always)]
    pub fn enter(&self, slot: &Slot, plan: &MethodPlan, event: &Answers) -> u64 {
        let shared = self.engine.bus.slot(slot.0);
        let is_open = |gate: u16| gate == 0 || shared.gate().load(Relaxed) & u64::from(gate) != 0;
        let enter = |site| {
            self.on(slot, |it, thread| calls::enter(it, thread, self.handle(slot, site), event))
        };
        let token = plan.call.filter(|_| is_open(plan.gate)).map_or(0, enter);
        for &(_, counter) in plan.counts.iter().filter(|&&(gate, _)| is_open(gate)) {
            let counter = &shared.counters()[counter];
            counter.store(counter.load(Relaxed) + 1, Relaxed);
        }
        token
    }

    #[inline(always)]
    pub fn exit(&self, slot: &Slot, token: u64, has_thrown: bool, event: &Answers) {
        self.on(slot, |engine, thread| match has_thrown {
            true => calls::unwind(engine, thread, Handle(token), event),
            false => calls::exit(engine, thread, Handle(token), event),
        });
    }

    /// The token's frame leaves its thread, and its call goes on.
    pub fn suspend(&self, slot: &Slot, token: u64) {
        self.on(slot, |engine, thread| calls::suspend(engine, thread, Handle(token), &|| None));
    }

    /// Drops the token's frame, and counts it as lost.
    pub fn lose(&self, slot: &Slot, token: u64) {
        let caller = self.handle(slot, Handle(token).middle() - 1);
        self.on(slot, |engine, thread| calls::recover(engine, thread, caller));
    }

    /// Keeps the calls that are still in progress. Nothing fires after this.
    pub fn stop(&self, names: impl Iterator<Item = (u64, String)>) {
        finish_keeping(&self.engine, self.live.stop_threads(), names);
    }

    pub fn take_note(&mut self) -> Option<Note> {
        let (socket, inbox) = &mut self.notes;
        loop {
            if let Some(Message::Note(note)) = inbox.take().ok()? {
                return Some(note);
            }
            self.engine.outbox.flush();
            let mut received = [0; 4096];
            let len = socket.read(&mut received).ok().filter(|&len| len > 0)?;
            inbox.extend(&received[..len]);
        }
    }
}
