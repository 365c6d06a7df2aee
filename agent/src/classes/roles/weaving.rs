//! Runs the survey for a trace, and has the classes whose roles it changed transformed again.

use super::{ClassKey, Entry, Survey};
use crate::classes::{LoadedClass, batches, retransform, skip};
use crate::jvm::{Jni, Ref};
use crate::lock;
use crate::trace::Trace;

/// What a role, a call to follow or a class's annotations take, roughly.
const ITEM_BYTES: usize = 200;

/// Before the loaded classes are woven; [`weave_changed`] follows that.
pub fn survey_loaded(trace: &Trace, jni: Jni) {
    survey(trace, jni, |survey| survey.all_loaded(jni));
}

/// Weaves the classes that have roles which no transformation has read.
pub fn weave_changed(trace: &Trace, jni: Jni) {
    let mut unread = Vec::new();
    for (&key, entry) in lock(&trace.classes.roles.classes).iter_mut() {
        entry.woven = entry.read;
        unread.extend((entry.read != entry.changes).then_some(key));
    }
    for batch in unread.chunks(batches::SMALLEST) {
        weave(trace, jni, batch, |classes| retransform::weave_batch(trace, classes));
    }
}

/// None of the class's code has run yet, nor any that it inherits on one of its objects.
pub fn survey_linked(trace: &Trace, jni: Jni, class: Ref) {
    let touched = survey(trace, jni, |survey| survey.just_linked(jni, class));
    if !touched.is_empty() {
        weave(trace, jni, &touched, |classes| retransform::weave_just_linked(trace, jni, classes));
    }
}

/// Gives the classes whose roles it met.
fn survey(trace: &Trace, jni: Jni, run: impl FnOnce(&Survey)) -> Vec<ClassKey> {
    let (classes, has_room) = (&trace.classes, || trace.budget.take(ITEM_BYTES));
    let patterns = (&*trace.patterns, &*classes.choices);
    let Some(survey) = Survey::new(&trace.tool, &classes.roles, patterns, &has_room) else {
        return Vec::new();
    };
    // Finding a class file runs a loader's code.
    if survey.wants_annotations {
        trace.threads.muted(trace, jni, || run(&survey))
    } else {
        run(&survey)
    }
    survey.skipped.take().into_iter().for_each(|(name, reason)| skip(trace, name, reason));
    let mut touched = survey.touched.take();
    touched.sort_unstable_by_key(|key| key.0);
    touched.dedup();
    touched
}

/// A class that another thread is still weaving is woven again, so that this one waits for it.
fn weave(trace: &Trace, jni: Jni, keys: &[ClassKey], retransform: impl FnOnce(&[Ref])) {
    let entries = &trace.classes.roles.classes;
    jni.frame(|jni| {
        let behind = |key: &ClassKey| {
            let entries = lock(entries);
            let Entry { class, changes, .. } =
                entries.get(key).filter(|it| it.woven != it.changes)?;
            Some((*key, *changes, jni.upgrade(class)?))
        };
        let behind: Vec<_> = keys.iter().filter_map(behind).collect();
        let can_change = |&class: &Ref| {
            let loaded = LoadedClass::new(&trace.tool, jni, class, &[]);
            loaded.is_some_and(|it| {
                retransform::claim(trace, jni, &it) || trace.tool.is_modifiable(class)
            })
        };
        let classes: Vec<_> = behind.iter().map(|&(.., class)| class).filter(can_change).collect();
        if !classes.is_empty() {
            retransform(&classes);
        }
        for (key, changes, _) in behind {
            lock(entries).entry(key).and_modify(|it| it.woven = it.woven.max(changes));
        }
    });
}
