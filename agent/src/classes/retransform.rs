//! Weaves and restores classes that are already loaded, in batches that keep each pause short.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use jscript_bus::Tally;
use jscript_bus::control::Note;
use rustc_hash::FxHashSet;

use super::{LoadedClass, hook, skip, warnings};
use crate::jvm::{Event, Jni, Ref};
use crate::lock;
use crate::trace::{Flag, Trace};

const BATCH: usize = 100;

/// Weaves all that matches now, and from here on all that loads. Stops early once `is_wanted`
/// turns false.
pub fn weave_loaded(trace: &Trace, jni: Jni, is_wanted: impl Fn() -> bool) -> Result<(), String> {
    let enable = |event| trace.tool.enable(event).map_err(|error| error.to_string());
    if trace.classes.method_patterns.is_empty() {
        return if trace.values.has_statics() { enable(Event::ClassPrepare) } else { Ok(()) };
    }
    trace.classes.is_weaving.store(true, SeqCst);
    enable(Event::ClassFileLoad)?;
    enable(Event::ClassPrepare)?;
    let patterns: Vec<_> =
        trace.classes.method_patterns.iter().map(|&id| &trace.patterns[id]).collect();
    jni.frame(|jni| {
        let running = warnings::running_methods(trace, jni);
        let linked = trace
            .tool
            .loaded_classes(jni)
            .into_iter()
            .filter(|&class| trace.tool.is_prepared(class));
        let loaded =
            linked.filter_map(|class| LoadedClass::new(&trace.tool, jni, class, &trace.patterns));
        let matching = loaded
            .filter(|class| class.has_match(&trace.tool, &patterns) && claim(trace, jni, class));
        let classes: Vec<_> = matching.map(|loaded| loaded.class).collect();
        for (done, batch) in
            (0..).step_by(BATCH).zip(classes.chunks(BATCH)).take_while(|_| is_wanted())
        {
            trace.note(Note::Progress { done, total: classes.len() });
            weave_batch(trace, batch);
        }
        warnings::about_running_methods(trace, running);
        warnings::about_idle_patterns(trace, jni);
    });
    Ok(())
}

/// Whether the caller is the one to retransform this class.
pub(super) fn claim(trace: &Trace, jni: Jni, loaded: &LoadedClass) -> bool {
    if !trace.tool.is_modifiable(loaded.class) {
        skip(trace, loaded.name.clone(), "the JVM does not let its class change");
        return false;
    }
    // Asked now, since a loader's code should not run in the middle of a retransformation.
    hook::sees_helper(trace, jni, loaded.loader);
    trace.tags.set(&trace.tool, loaded.class, Flag::CLAIMED)
}

pub(super) fn weave_batch(trace: &Trace, classes: &[Ref]) {
    apply(trace, classes, &|name, error| {
        forget_woven(trace, &name);
        skip(trace, name, format!("the JVM refused to change it: {error}"));
    });
}

fn forget_woven(trace: &Trace, class: &str) {
    if lock(&trace.classes.record).woven.contains(class) {
        let methods = trace.sites.methods().filter(|method| *method.class.text == *class);
        trace
            .bus
            .tally(Tally::Methods)
            .fetch_sub(methods.filter(|method| method.uncount()).count() as u64, SeqCst);
        trace.bus.tally(Tally::Classes).fetch_sub(1, SeqCst);
    }
}

/// One refused class fails its whole batch, so a failed batch is halved until that class is alone.
fn apply(trace: &Trace, classes: &[Ref], refused: &dyn Fn(String, crate::jvm::Error)) {
    match (trace.tool.retransform(classes), classes) {
        (Ok(()), _) | (_, []) => {}
        (Err(error), [class]) => refused(trace.tool.class_name(*class), error),
        (Err(_), _) => {
            let (first, second) = classes.split_at(classes.len() / 2);
            [first, second].iter().for_each(|half| apply(trace, half, refused));
        }
    }
}

/// Transforms these classes again, after some of their methods were disarmed.
pub fn reweave(trace: &Trace, jni: Jni, names: &FxHashSet<Arc<str>>) {
    transform_again(trace, jni, |class, name| {
        names.contains(name) && trace.tool.is_prepared(class)
    });
}

pub fn restore(trace: &Trace, jni: Jni) {
    if !trace.classes.is_weaving.swap(false, SeqCst) {
        return;
    }
    // The second round finds a class that was woven just now, and was still on its way in.
    for _ in 0..2 {
        let woven = lock(&trace.classes.record).woven.clone();
        transform_again(trace, jni, |class, name| {
            woven.contains(name) && trace.tags.set(&trace.tool, class, Flag::RESTORED)
        });
    }
}

fn transform_again(trace: &Trace, jni: Jni, is_chosen: impl Fn(Ref, &str) -> bool) {
    jni.frame(|jni| {
        let mut classes = trace.tool.loaded_classes(jni);
        classes.retain(|&class| is_chosen(class, &trace.tool.class_name(class)));
        let refused = |name, error| {
            trace.note(Note::Warning(format!(
                "{name} keeps its probes, though they do nothing more: {error}"
            )));
        };
        // A class that cannot be linked cannot run either, so failing to restore it is no loss.
        let (linked, unlinked): (Vec<_>, Vec<_>) =
            classes.into_iter().partition(|&class| trace.tool.is_prepared(class));
        linked.chunks(BATCH).for_each(|batch| apply(trace, batch, &refused));
        unlinked.chunks(BATCH).for_each(|batch| apply(trace, batch, &|_, _| {}));
    });
}
