//! Makes the woven methods the wanted ones: at the start, for a class that is linked later, when
//! methods are added or disarmed, and at the end.
//!
//! A transformation always weaves what is wanted at that moment. So all that is left to decide is
//! which classes are out of date, and each class's tag tells the revision that it was brought to.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use jscript_bus::control::Note;
use jscript_bus::{Tally, lock};
use jscript_inspect::{LoadedClass, identity};
use jscript_jvm::{Error, Jni, Ref, calls};
use jscript_plan::Pattern;

use crate::loaders::{check_loader, describe};
use crate::retransform::{Refused, apply, is_redefining};
use crate::{Instrument, Wants, batches, hot_swaps, skip};

/// How long restoring waits for a class that was woven on its way in. It may never arrive.
const PATIENCE: Duration = Duration::from_secs(1);

/// The classes to look at.
#[derive(Clone, Copy)]
pub enum Scope<'s> {
    /// All, for as long as this holds.
    Loaded(&'s dyn Fn() -> bool),
    /// Those of these names, which may have gained methods or lost them.
    Named(&'s BTreeSet<String>),
    /// One of whose code none has run yet.
    Linked(Ref<'s>),
    /// Some whose methods have got new roles.
    Changed(&'s [Ref<'s>]),
    /// Those that were out of date on a thread that could not change them.
    Postponed,
}

pub fn reconcile(instrument: &Instrument, jni: Jni, scope: Scope) {
    let (wants, revision) = {
        let record = lock(&instrument.record);
        (record.wants, record.revision)
    };
    let (pass, start) = (Pass { instrument, wants, revision }, Instant::now());
    loop {
        jni.frame(|jni| pass.over(jni, scope));
        let is_restoring = wants == Wants::Nothing && matches!(scope, Scope::Loaded(_));
        if !is_restoring
            || lock(&instrument.record).arriving.is_empty()
            || start.elapsed() > PATIENCE
        {
            return;
        }
        std::thread::sleep(PATIENCE / 10);
    }
}

struct Pass<'i> {
    instrument: &'i Instrument,
    wants: Wants,
    revision: u32,
}

impl Pass<'_> {
    fn over<'a>(&self, jni: Jni<'a>, scope: Scope<'a>) {
        let instrument = self.instrument;
        let mut classes = match scope {
            Scope::Loaded(_) | Scope::Named(_) => instrument.tool.loaded_classes(jni),
            Scope::Linked(class) => vec![class],
            Scope::Changed(classes) => classes.into(),
            Scope::Postponed => {
                let postponed = std::mem::take(&mut lock(&instrument.record).postponed);
                postponed.iter().filter_map(|class| jni.upgrade(class)).collect()
            }
        };
        let batch = batches::size(classes.len());
        classes.retain(|&class| match scope {
            Scope::Loaded(_) => self.takes_loaded(jni, class),
            Scope::Named(names) => {
                let tool = &instrument.tool;
                (tool.is_prepared(class) && names.contains(&tool.class_name(class)))
                    && describe(instrument, jni, class).is_some_and(|it| self.takes(jni, &it))
            }
            Scope::Linked(_) => self.takes_linked(jni, class),
            Scope::Changed(_) => {
                let loaded = LoadedClass::new(&instrument.tool, jni, class, &[]);
                // One that another thread is still weaving is woven again, so that this one waits for it.
                loaded
                    .is_some_and(|it| self.takes(jni, &it) || instrument.tool.is_modifiable(class))
            }
            Scope::Postponed => true,
        });
        let refused: Refused = match scope {
            Scope::Loaded(goes_on) if self.wants == Wants::More => {
                return batches::weave_all(
                    instrument,
                    jni,
                    &classes,
                    (batch, left_unwoven),
                    goes_on,
                );
            }
            Scope::Loaded(_) => left_woven,
            _ if !classes.is_empty() && is_redefining(instrument) => {
                let classes: Vec<_> = classes.iter().filter_map(|&class| jni.weak(class)).collect();
                return lock(&instrument.record).postponed.extend(classes);
            }
            _ => left_unwoven,
        };
        classes.chunks(batch).for_each(|batch| apply(instrument, batch, refused));
    }

    /// When methods go, all woven classes are taken. A changed class loses its profile, and an
    /// unchanged caller would be compiled again at once, without it, and stay slow for good.
    fn takes_loaded(&self, jni: Jni, class: Ref) -> bool {
        let (instrument, tool) = (self.instrument, &self.instrument.tool);
        if self.wants == Wants::More {
            let loaded =
                tool.is_prepared(class).then(|| describe(instrument, jni, class)).flatten();
            return loaded
                .is_some_and(|it| self.may_match(jni, &it, false) && self.takes(jni, &it));
        }
        let name = tool.class_name(class);
        if !lock(&instrument.record).woven.contains_key(&*name) {
            return false;
        }
        if self.wants == Wants::Nothing {
            let identity = identity(tool, &name, tool.loader(jni, class));
            lock(&instrument.record).arriving.remove(&identity);
            // Retransforming would link it too, but with the locks of its whole batch held.
            if !tool.is_prepared(class) {
                calls::link(jni, class);
            }
        }
        // A class that cannot be linked cannot run either.
        tool.is_prepared(class) && instrument.tags.advance(tool, class, self.revision)
    }

    fn takes_linked(&self, jni: Jni, class: Ref) -> bool {
        let Some(loaded) = describe(self.instrument, jni, class) else { return false };
        let identity = identity(&self.instrument.tool, &loaded.name, loaded.loader);
        let seen_at = {
            let mut record = lock(&self.instrument.record);
            record.arriving.remove(&identity);
            record.seen_loading.remove(&identity)
        };
        self.may_match(jni, &loaded, seen_at == Some(self.revision)) && self.takes(jni, &loaded)
    }

    /// If it `was_seen` loading, only its supertypes can tell anything new.
    fn may_match(&self, jni: Jni, loaded: &LoadedClass, was_seen: bool) -> bool {
        let instrument = self.instrument;
        let patterns = instrument.method_patterns.iter().map(|&id| &instrument.patterns[id]);
        let undecided = |pattern: &&Pattern| !was_seen || pattern.needs_supertypes();
        loaded.has_match(&instrument.tool, &patterns.filter(undecided).collect::<Vec<_>>())
            || instrument.allocations.may_be_in(instrument, loaded, was_seen)
            || !was_seen && instrument.carriers.are_in(instrument, jni, loaded)
    }

    /// Whether this thread is the one to bring the class to this revision.
    fn takes(&self, jni: Jni, loaded: &LoadedClass) -> bool {
        let instrument = self.instrument;
        if !instrument.tool.is_modifiable(loaded.class) {
            skip(instrument, loaded.name.clone(), "the JVM does not let its class change");
            return false;
        }
        // Asked now, since a loader's code should not run in the middle of a retransformation.
        let _ = check_loader(instrument, jni, loaded.loader);
        instrument.parameters.remember(instrument, jni, loaded);
        // Once nothing is wanted, the class is left for the pass that restores it.
        self.wants != Wants::Nothing
            && instrument.tags.advance(&instrument.tool, loaded.class, self.revision)
    }
}

fn left_unwoven(instrument: &Instrument, name: String, error: Error) {
    let was_counted = {
        let record = lock(&instrument.record);
        record.woven.get(&*name) == Some(&true) && !record.is_skipped(&name)
    };
    if was_counted {
        let methods = instrument.sites.methods().filter(|method| *method.class.text == *name);
        let counted = methods.filter(|method| method.uncount()).count();
        instrument.bus.tally(Tally::Methods).fetch_sub(counted as u64, SeqCst);
        instrument.bus.tally(Tally::Classes).fetch_sub(1, SeqCst);
    }
    match instrument.hot_swaps.is_some() && error.is_about_modifiers() {
        true => skip(instrument, name, hot_swaps::SWAPPED),
        false => skip(instrument, name, format!("the JVM refused to change it: {error}")),
    }
}

fn left_woven(instrument: &Instrument, name: String, error: Error) {
    // A class that refused its probes in the first place has none.
    if !lock(&instrument.record).is_skipped(&name) {
        let warning = format!("{name} keeps its probes, though they do nothing more: {error}");
        instrument.note(Note::Warning(warning));
    }
}
