//! Runs the survey for a trace, and has the classes whose roles it changed transformed again.

use jscript_bus::lock;
use jscript_jvm::{Jni, Ref};

use crate::reconcile::{Scope, reconcile};
use crate::roles::{ClassKey, Entry, Survey};
use crate::{Instrument, skip};

/// What a role, a call to follow or a class's annotations take, roughly.
const ITEM_BYTES: usize = 200;

/// Before the loaded classes are woven; [`weave_changed`] follows that.
pub fn survey_loaded(instrument: &Instrument, jni: Jni) {
    survey(instrument, jni, |survey| survey.all_loaded(jni));
}

/// Weaves the classes that have roles which no transformation has read.
pub fn weave_changed(instrument: &Instrument, jni: Jni) {
    let mut unread = Vec::new();
    for (&key, entry) in lock(&instrument.roles.classes).iter_mut() {
        entry.woven = entry.read;
        unread.extend((entry.read != entry.changes).then_some(key));
    }
    weave(instrument, jni, &unread);
}

/// None of the class's code has run yet, nor any that it inherits on one of its objects.
pub fn survey_linked(instrument: &Instrument, jni: Jni, class: Ref) {
    let touched = survey(instrument, jni, |survey| survey.just_linked(jni, class));
    if !touched.is_empty() {
        weave(instrument, jni, &touched);
    }
}

/// Gives the classes whose roles it met.
fn survey(instrument: &Instrument, jni: Jni, run: impl FnOnce(&Survey)) -> Vec<ClassKey> {
    let has_room = || instrument.budget.take(ITEM_BYTES);
    let patterns = (&*instrument.patterns, &*instrument.choices);
    let Some(survey) = Survey::new(&instrument.tool, &instrument.roles, patterns, &has_room) else {
        return Vec::new();
    };
    // Finding a class file runs a loader's code.
    if survey.wants_annotations {
        instrument.threads.muted(jni, || run(&survey))
    } else {
        run(&survey)
    }
    survey.skipped.take().into_iter().for_each(|(name, reason)| skip(instrument, name, reason));
    let mut touched = survey.touched.take();
    touched.sort_unstable();
    touched.dedup();
    touched
}

fn weave(instrument: &Instrument, jni: Jni, keys: &[ClassKey]) {
    let entries = &instrument.roles.classes;
    jni.frame(|jni| {
        let behind = |key: &ClassKey| {
            let entries = lock(entries);
            let Entry { class, changes, .. } =
                entries.get(key).filter(|it| it.woven != it.changes)?;
            Some((*key, *changes, jni.upgrade(class)?))
        };
        let behind: Vec<_> = keys.iter().filter_map(behind).collect();
        let classes: Vec<_> = behind.iter().map(|&(.., class)| class).collect();
        reconcile(instrument, jni, Scope::Changed(&classes));
        for (key, changes, _) in behind {
            lock(entries).entry(key).and_modify(|it| it.woven = it.woven.max(changes));
        }
    });
}
