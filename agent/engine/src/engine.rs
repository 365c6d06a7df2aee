//! A plan, and the state that all threads share while they run it.

use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64};
use std::sync::{Arc, Mutex};

use jscript_bus::control::{Message, Note, Settings};
use jscript_bus::kept::KeptWriter;
use jscript_bus::{Blocks, Budget, Bus, PathTree, Ring, Tables, Tally};
use jscript_plan::{MAX_CONTEXTS, Pattern, Place, Plan, Read};
use rustc_hash::FxHashMap;

use crate::clock::{Clock, ProcessCpu};
use crate::counting::Counting;
use crate::draw::Draw;
use crate::faults::Faults;
use crate::names::Names;
use crate::numbers::Numbers;
use crate::outbox::Outbox;
use crate::sites::Sites;
use crate::trace_slots::TraceSlot;

/// What tables, threads and sites get however low the bound on memory is set.
const LEAST_BUDGET: usize = 1 << 20;
/// The thread directory, the tables' reserve and other parts of a fixed size.
const FIXED_BYTES: usize = 5 << 20;

pub struct Engine {
    pub plan: Plan,
    pub settings: Settings,
    /// The plan's patterns, with `:app` resolved.
    pub patterns: Vec<Pattern>,
    pub clock: Clock,
    pub process_cpu: ProcessCpu,
    pub bus: Bus<'static>,
    pub budget: Arc<Budget>,
    /// Set aside, before the budget, for the objects that `free` and `survivor` follow.
    pub bytes_for_objects: usize,
    pub names: Names,
    /// Only if the plan reads paths.
    pub paths: Option<PathTree<'static>>,
    pub tables: Tables<'static>,
    pub(crate) blocks: Blocks<'static>,
    /// For each context pattern, the tasks begun so far.
    pub(crate) tasks: [AtomicU64; MAX_CONTEXTS],
    /// The gate bits that a new frame may set.
    pub(crate) may_open: AtomicU16,
    pub(crate) hand_offs: Numbers,
    /// In ticks. What began earlier belongs to a round of the search that is over.
    pub(crate) round_began: AtomicU64,
    /// Only if the plan keeps events.
    pub keeper: Option<KeptWriter<'static>>,
    /// What `keep()` reads, for each rule.
    pub(crate) kept_reads: Vec<Vec<Read>>,
    pub sites: Sites,
    pub counting: Counting,
    pub draw: Draw,
    /// Whether `--budget` has disarmed a method.
    pub(crate) is_cut: AtomicBool,
    /// Whether a search is still trying out methods.
    pub(crate) is_on_trial: AtomicBool,
    pub(crate) tasks_in_round: AtomicU64,
    /// Spent, since the overhead was last reckoned, in probes that belong to no method.
    pub other_ticks: AtomicU64,
    pub(crate) thread_slots: Mutex<ThreadSlots>,
    pub(crate) faults: Faults,
    pub outbox: Arc<Outbox>,
    /// Last, so that the memory is blanked after all that points into it is gone.
    pub slot: TraceSlot,
}

#[derive(Default)]
pub(crate) struct ThreadSlots {
    pub by_tid: FxHashMap<u64, u32>,
    pub free: Vec<u32>,
    pub highest: usize,
}

impl Engine {
    pub fn new(
        plan: Plan,
        patterns: Vec<Pattern>,
        settings: Settings,
        clock: Clock,
        memory: OwnedFd,
        outbox: Arc<Outbox>,
    ) -> Result<Self, String> {
        let ((slot, bus), needs) = (TraceSlot::take(memory)?, &plan.needs);
        let fixed = FIXED_BYTES
            + usize::from(needs.ring) * Ring::BYTES
            + usize::from(needs.paths) * PathTree::BYTES;
        let (left, quarter) = (settings.memory.saturating_sub(fixed), settings.memory / 4);
        // Objects give way first, since a trace without room for its methods sees nothing.
        let bytes_for_objects = usize::from(needs.follows_objects)
            * left.saturating_sub(quarter).clamp(quarter, 2 * quarter);
        let budget =
            Arc::new(Budget::new(left.saturating_sub(bytes_for_objects).max(LEAST_BUDGET)));
        if let Some(pattern) = patterns.first().filter(|_| needs.records) {
            outbox.send(&Message::Note(Note::App(pattern.app_packages().into())));
        }
        Ok(Engine {
            // The kernel's events find their place among a thread's others by its ring alone.
            blocks: Blocks::new(bus, (!needs.kernel).then(|| budget.clone())),
            keeper: needs.timeline.then(|| KeptWriter::new(bus, budget.clone())),
            kept_reads: plan.rules.iter().map(|rule| rule.probe.kept_reads()).collect(),
            names: Names::new(bus, budget.clone()),
            paths: needs.paths.then(|| PathTree::new(bus)),
            tables: Tables::new(bus, budget.clone()),
            sites: Sites::new(budget.clone()),
            draw: Draw::new(settings.budget.and(needs.stack.sampled), clock.ticks()),
            process_cpu: Default::default(),
            counting: Default::default(),
            tasks: Default::default(),
            hand_offs: Default::default(),
            round_began: Default::default(),
            may_open: AtomicU16::new(u16::MAX),
            is_cut: Default::default(),
            is_on_trial: Default::default(),
            tasks_in_round: Default::default(),
            other_ticks: Default::default(),
            thread_slots: Default::default(),
            faults: Default::default(),
            plan,
            settings,
            patterns,
            clock,
            bus,
            budget,
            bytes_for_objects,
            outbox,
            slot,
        })
    }

    /// The trace's number, which is never used again.
    pub fn number(&self) -> u32 {
        self.slot.number
    }

    pub fn is_armed(&self) -> bool {
        self.slot.is_armed()
    }

    pub fn note(&self, note: Note) {
        self.outbox.send(&Message::Note(note));
    }

    /// Warns unless there was a warning on this topic. Topics come from the plan, so they are few.
    pub fn warn_once(&self, topic: &str, message: impl FnOnce() -> String) {
        if self.faults.is_first_on(topic) {
            self.note(Note::Warning(message()));
        }
    }

    pub(crate) fn error(&self, place: Place, message: String) {
        self.bus.count(Tally::Errors, 1);
        if self.faults.is_first_at(place) {
            self.note(Note::Error { place, message });
        }
    }
}
