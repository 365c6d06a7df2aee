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
mod instrument;
mod layered;
mod listing;
mod loaders;
mod matcher;
mod matching;
mod obstacles;
mod own_changes;
mod parameters;
mod reconcile;
mod retransform;
mod roles;
mod surveying;
mod traced;
mod transform;
mod warnings;

use std::collections::BTreeSet;

use jscript_engine::{Handle, Thread};
use jscript_jvm::{Event, Jni, Ref};

pub use app::resolve_patterns;
pub use carriers::{At, Carrier, When};
pub use hot_swaps::HotSwaps;
pub use instrument::{Hook, Instrument};
use instrument::{Wants, skip};
pub use listing::matching_methods;
use obstacles::NO_ROOM;
use reconcile::{Scope, reconcile};
pub use roles::leave;
pub use traced::Traced;
pub use transform::transform;
pub use warnings::about_unused_patterns;

impl Instrument {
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
}

/// Tells, at the entry of a call, which case of its method it is.
pub fn choose(
    instrument: &Instrument,
    jni: Jni,
    thread: &mut Thread,
    handle: Handle,
    receiver: Option<Ref>,
) -> u64 {
    roles::choose(instrument, &instrument.roles, jni, thread, handle, receiver)
}
