//! What a trace wants woven, and what has been.

use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use jscript_bus::control::Note;
use jscript_bus::lock;
use jscript_engine::{Inputs, Planner, Stage};
use jscript_inspect::Inspector;
use jscript_jvm::Weak;
use jscript_plan::{Pattern, PatternId, Read, Root};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::matcher::Matcher;
use crate::{Carrier, HotSwaps, allocations, carriers, choices, parameters, roles, traced};

/// Methods that a provider wants to hear of, whatever the script names.
pub struct Hook {
    /// A pattern.
    pub methods: Vec<String>,
    /// Given a method's name and descriptor, what to pass at this stage. `None` weaves nothing there.
    pub inputs: fn(Stage, &str, &str) -> Option<Inputs>,
}

pub struct Instrument {
    /// Those that choose methods.
    pub(crate) method_patterns: Vec<PatternId>,
    /// The alternatives of those that the script wrote.
    pub(crate) choices: Vec<choices::Choice>,
    pub(crate) hooks: Vec<Hook>,
    pub(crate) carriers: carriers::Carriers,
    pub(crate) roles: roles::Roles,
    pub(crate) allocations: allocations::Allocations,
    pub(crate) record: Mutex<Record>,
    pub(crate) parameters: parameters::Parameters,
    pub(crate) planner: Mutex<Planner>,
    /// Only if the trace searches.
    pub traced: traced::TracedMethods,
    pub(crate) hot_swaps: Option<Arc<HotSwaps>>,
    /// For the second thread that weaves.
    pub(crate) this: std::sync::Weak<Instrument>,
    matcher: Matcher,
}

impl Deref for Instrument {
    type Target = Matcher;

    fn deref(&self) -> &Matcher {
        &self.matcher
    }
}

/// How what the trace wants has last changed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Wants {
    More,
    Fewer,
    #[default]
    Nothing,
}

#[derive(Default)]
pub(crate) struct Record {
    pub(crate) wants: Wants,
    /// Counts those changes.
    pub(crate) revision: u32,
    /// Each with whether it is among the summary's classes, as one with carriers alone is not.
    pub(crate) woven: FxHashMap<Arc<str>, bool>,
    /// The revision at which each class that is not linked yet was seen loading, by its identity.
    pub(crate) seen_loading: FxHashMap<u64, u32>,
    /// Those of them that were woven. The JVM may not list them yet.
    pub(crate) arriving: FxHashSet<u64>,
    /// Classes that were linked at a moment when they could not be retransformed.
    pub(crate) postponed: Vec<Weak>,
    /// By a hash of the name, since there may be a great many.
    pub(crate) skipped: FxHashSet<u64>,
}

impl Record {
    pub(crate) fn is_skipped(&self, name: &str) -> bool {
        self.skipped.contains(&FxBuildHasher.hash_one(name))
    }
}

impl Instrument {
    /// Make `hot_swaps` before the inspector's JVMTI environment.
    pub fn new(
        inspector: Arc<Inspector>,
        (hooks, carriers): (Vec<Hook>, Vec<Carrier>),
        hot_swaps: Option<Arc<HotSwaps>>,
    ) -> Result<Arc<Self>, String> {
        let (plan, mut patterns) = (&inspector.plan, inspector.patterns.clone());
        let choices_of = |&id: &PatternId| {
            let mut reads = plan.needs.reads(|probe| probe.woven_methods() == Some(id));
            let reads_receiver =
                reads.any(|it| matches!(it, Read::Target { root: Root::Receiver, .. }));
            choices::Choice::all_of(id, &patterns[id], reads_receiver)
        };
        let choices = plan.needs.woven.iter().flat_map(choices_of).collect();
        for hook in &hooks {
            patterns.push(Pattern::parse(&hook.methods).map_err(|error| error.to_string())?);
        }
        let of_hooks = plan.patterns.len()..patterns.len();
        Ok(Arc::new_cyclic(|this| Instrument {
            method_patterns: plan.needs.woven.iter().copied().chain(of_hooks).collect(),
            allocations: allocations::Allocations::new(plan),
            carriers: carriers::Carriers(carriers),
            roles: Default::default(),
            record: Default::default(),
            parameters: Default::default(),
            planner: Default::default(),
            traced: Default::default(),
            this: this.clone(),
            matcher: Matcher { patterns, inspector: inspector.clone() },
            choices,
            hooks,
            hot_swaps,
        }))
    }

    pub(crate) fn want(&self, wants: Wants) {
        let mut record = lock(&self.record);
        (record.wants, record.revision) = (wants, record.revision + 1);
    }

    /// `None` while nothing is wanted.
    pub(crate) fn revision(&self) -> Option<u32> {
        let record = lock(&self.record);
        (record.wants != Wants::Nothing).then_some(record.revision)
    }

    /// The number of the hook that one of these patterns is of.
    pub(crate) fn hook_among(&self, patterns: &[PatternId]) -> Option<usize> {
        patterns.iter().find_map(|id| id.checked_sub(self.plan.patterns.len()))
    }
}

/// Tells the host, once, of something that matches but cannot be traced.
pub(crate) fn skip(instrument: &Instrument, name: String, reason: impl ToString) {
    if lock(&instrument.record).skipped.insert(FxBuildHasher.hash_one(&*name)) {
        instrument.note(Note::Skipped { name, reason: reason.to_string() });
    }
}
