//! Keeps the woven methods the ones that a trace wants.
//!
//! A class is woven as it loads. For one that was loaded before, or whose supertypes decide the
//! match, or when the trace comes to want something else, [`reconcile`] has it transformed again.
//! That is never before the JVM has linked it, since it would load other classes.

mod advice;
mod allocation_advice;
mod allocations;
mod app;
mod batches;
mod carriers;
mod choices;
mod facts;
mod hot_swaps;
mod layered;
mod listing;
mod loaders;
mod matching;
mod obstacles;
mod parameters;
mod reconcile;
mod retransform;
mod roles;
mod surveying;
mod traced;
mod transform;
mod warnings;

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use jscript_bus::control::Note;
use jscript_bus::lock;
use jscript_engine::{Inputs, Planner, Stage};
use jscript_inspect::Inspector;
use jscript_jvm::{Event, Jni, Ref, Weak};
use jscript_plan::{Pattern, PatternId, Read, Root};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub use app::resolve_patterns;
pub use carriers::{At, Carrier, When};
pub use hot_swaps::HotSwaps;
pub use listing::matching_methods;
use reconcile::{Scope, reconcile};
pub use roles::{choose, leave};
pub use traced::Traced;
pub use transform::transform;
pub use warnings::about_unused_patterns;

const NO_ROOM: &str =
    "tracing it would pass the bound on memory; raise --memory or narrow the pattern";

/// Methods that a provider wants to hear of, whatever the script names.
pub struct Hook {
    /// A pattern.
    pub methods: Vec<String>,
    /// Given a method's name and descriptor, what to pass at this stage. `None` weaves nothing there.
    pub inputs: fn(Stage, &str, &str) -> Option<Inputs>,
}

pub struct Instrument {
    /// The plan's patterns, and then those of the hooks.
    patterns: Vec<Pattern>,
    /// Those that choose methods.
    method_patterns: Vec<PatternId>,
    /// The alternatives of those that the script wrote.
    choices: Vec<choices::Choice>,
    hooks: Vec<Hook>,
    carriers: carriers::Carriers,
    roles: roles::Roles,
    allocations: allocations::Allocations,
    record: Mutex<Record>,
    parameters: parameters::Parameters,
    planner: Mutex<Planner>,
    /// Only if the trace searches.
    pub traced: traced::TracedMethods,
    hot_swaps: Option<Arc<HotSwaps>>,
    /// For the second thread that weaves.
    this: std::sync::Weak<Instrument>,
    inspector: Arc<Inspector>,
}

impl Deref for Instrument {
    type Target = Inspector;

    fn deref(&self) -> &Inspector {
        &self.inspector
    }
}

/// How what the trace wants has last changed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Wants {
    More,
    Fewer,
    #[default]
    Nothing,
}

#[derive(Default)]
struct Record {
    wants: Wants,
    /// Counts those changes.
    revision: u32,
    /// Each with whether it is among the summary's classes, as one with carriers alone is not.
    woven: FxHashMap<Arc<str>, bool>,
    /// The revision at which each class that is not linked yet was seen loading, by its identity.
    seen_loading: FxHashMap<u64, u32>,
    /// Those of them that were woven. The JVM may not list them yet.
    arriving: FxHashSet<u64>,
    /// Classes that were linked at a moment when they could not be retransformed.
    postponed: Vec<Weak>,
    /// By a hash of the name, since there may be a great many.
    skipped: FxHashSet<u64>,
}

impl Record {
    fn is_skipped(&self, name: &str) -> bool {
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
            inspector: inspector.clone(),
            patterns,
            choices,
            hooks,
            hot_swaps,
        }))
    }

    /// Weaves all that matches now, and from here on all that loads. Stops early once `is_wanted`
    /// turns false.
    pub fn start(&self, jni: Jni, is_wanted: &dyn Fn() -> bool) -> Result<(), String> {
        jni.frame(|jni| warnings::about_idle_types(self, jni));
        if self.method_patterns.is_empty() && self.allocations.is_empty() {
            return Ok(());
        }
        self.allocations.prepare(self, jni);
        self.want(Wants::More);
        self.hot_swaps.iter().try_for_each(HotSwaps::enable)?;
        self.tool.enable(Event::ClassFileLoad)?;
        self.tool.enable(Event::ClassPrepare)?;
        jni.frame(|jni| {
            let running = warnings::running_methods(self, jni);
            surveying::survey_loaded(self, jni);
            reconcile(self, jni, Scope::Loaded(is_wanted));
            surveying::weave_changed(self, jni);
            warnings::about_running_methods(self, running);
            warnings::about_breakpoints(self);
            warnings::about_idle_patterns(self, jni);
        });
        Ok(())
    }

    /// The JVM has linked a class, and none of its code has run yet.
    pub fn linked(&self, jni: Jni, class: Ref) {
        if self.revision().is_some() {
            surveying::survey_linked(self, jni, class);
            reconcile(self, jni, Scope::Linked(class));
        }
    }

    /// Weaves the classes that could not be woven when they were linked.
    pub fn catch_up(&self, jni: Jni) {
        reconcile(self, jni, Scope::Postponed);
    }

    /// The patterns have come to match other methods of these classes.
    pub fn reweave(&self, jni: Jni, classes: &BTreeSet<String>) {
        if self.revision().is_some() {
            self.want(Wants::More);
            self.traced.forget(classes);
            reconcile(self, jni, Scope::Named(classes));
        }
    }

    /// Takes the probes out of the methods that have been disarmed.
    pub fn remove_disarmed(&self, jni: Jni) {
        if self.revision().is_some() {
            self.want(Wants::Fewer);
            reconcile(self, jni, Scope::Loaded(&|| true));
        }
    }

    /// Puts every class back.
    pub fn stop(&self, jni: Jni) {
        if self.revision().is_some() {
            self.want(Wants::Nothing);
            reconcile(self, jni, Scope::Loaded(&|| true));
        }
    }

    fn want(&self, wants: Wants) {
        let mut record = lock(&self.record);
        (record.wants, record.revision) = (wants, record.revision + 1);
    }

    /// `None` while nothing is wanted.
    fn revision(&self) -> Option<u32> {
        let record = lock(&self.record);
        (record.wants != Wants::Nothing).then_some(record.revision)
    }

    /// The number of the hook that one of these patterns is of.
    fn hook_among(&self, patterns: &[PatternId]) -> Option<usize> {
        patterns.iter().find_map(|id| id.checked_sub(self.plan.patterns.len()))
    }
}

/// Tells the host, once, of something that matches but cannot be traced.
fn skip(instrument: &Instrument, name: String, reason: impl ToString) {
    if lock(&instrument.record).skipped.insert(FxBuildHasher.hash_one(&*name)) {
        instrument.note(Note::Skipped { name, reason: reason.to_string() });
    }
}
