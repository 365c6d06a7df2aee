//! Decides which classes to weave, weaves them, and puts them back.
//!
//! A class is woven as it loads. One that was loaded before, or whose supertypes decide the match,
//! is retransformed, but never before the JVM has linked it: that would load other classes.

mod advice;
mod allocation_advice;
mod allocations;
mod app;
mod batches;
mod choices;
mod facts;
mod hook;
mod hot_swaps;
mod listing;
mod loaded;
mod matching;
mod obstacles;
mod parameters;
mod planning;
mod retransform;
mod roles;
mod source_maps;
mod sources;
mod warnings;

use std::hash::BuildHasher;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use jscript_bus::control::Note;
use jscript_plan::{Pattern, PatternId, Plan, Probe, Read, Root, Rule};
use rustc_hash::{FxBuildHasher, FxHashSet};

pub use app::resolve_patterns;
pub use hook::{ClassBytes, prepared, transform};
pub use hot_swaps::HotSwaps;
pub use listing::matching_methods;
pub use loaded::{LoadedClass, is_hidden, is_jdk_loader, source};
pub use retransform::{restore, reweave, weave_loaded, weave_postponed};
pub use roles::{PROXY_MARK, choose, leave};
pub use source_maps::source_line;
pub use sources::tell_frame;
pub use warnings::about_unused_patterns;

use crate::jvm::Weak;
use crate::lock;
use crate::trace::Trace;

pub struct Classes {
    /// The patterns that choose methods.
    method_patterns: Vec<PatternId>,
    /// The alternatives of those that the script wrote.
    choices: Vec<choices::Choice>,
    roles: roles::Roles,
    allocations: allocations::Allocations,
    is_weaving: AtomicBool,
    record: Mutex<Record>,
    parameters: parameters::Parameters,
    planner: Mutex<planning::Planner>,
    source_maps: source_maps::SourceMaps,
}

#[derive(Default)]
struct Record {
    woven: FxHashSet<Arc<str>>,
    /// Classes that the hook saw loading and that are not linked yet, by a hash of name and loader.
    seen_loading: FxHashSet<u64>,
    /// Those of them that it wove. The JVM may not list them yet.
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

impl Classes {
    pub fn new(plan: &Plan, patterns: &[Pattern]) -> Self {
        let of_probes = plan.rules.iter().filter_map(|rule| woven_methods(rule.probe));
        let mut method_patterns: Vec<_> = of_probes.chain(plan.contexts.iter().copied()).collect();
        method_patterns.sort_unstable();
        method_patterns.dedup();
        let choices_of = |&id: &PatternId| {
            let rules = plan.rules.iter().filter(|rule| woven_methods(rule.probe) == Some(id));
            let is_receiver =
                |read: &Read| matches!(read, Read::Target { root: Root::Receiver, .. });
            choices::Choice::all_of(id, &patterns[id], rules.flat_map(Rule::reads).any(is_receiver))
        };
        let choices = method_patterns.iter().flat_map(choices_of).collect();
        method_patterns.extend(crate::probes::locks::concurrent::pattern(plan));
        method_patterns.sort_unstable();
        method_patterns.dedup();
        Classes {
            choices,
            roles: Default::default(),
            method_patterns,
            allocations: allocations::Allocations::new(plan),
            is_weaving: Default::default(),
            record: Default::default(),
            parameters: Default::default(),
            planner: Default::default(),
            source_maps: source_maps::SourceMaps::new(plan),
        }
    }
}

/// The methods that a probe is woven into.
fn woven_methods(probe: Probe) -> Option<PatternId> {
    match probe {
        Probe::MethodEntry { methods }
        | Probe::MethodReturn { methods }
        | Probe::Throw { methods }
        | Probe::Catch { methods }
        | Probe::Line { methods } => Some(methods),
        _ => None,
    }
}

/// Tells the host, once, of something that matches but cannot be traced.
fn skip(trace: &Trace, name: String, reason: impl ToString) {
    if lock(&trace.classes.record).skipped.insert(FxBuildHasher.hash_one(&*name)) {
        trace.note(Note::Skipped { name, reason: reason.to_string() });
    }
}
