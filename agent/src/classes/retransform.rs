//! Weaves and restores classes that are already loaded, in batches that keep each pause short.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use jscript_bus::Tally;
use jscript_bus::control::Note;

use super::{LoadedClass, batches, hook, hot_swaps, roles, skip, source_maps, warnings};
use crate::jvm::{Event, Frame, Jni, Ref, Vm, Weak, calls};
use crate::lock;
use crate::trace::{Flag, Trace};

/// How long restoring waits for a class that was woven on its way in. It may never arrive.
const PATIENCE: Duration = Duration::from_secs(1);
const BREAKPOINTS: &str = "the JVM clears a debugger's breakpoints in the traced classes, now and \
                           when the trace ends; set them again afterwards";
/// The native methods through which Java agents change classes.
const REDEFINERS: [&str; 2] = ["retransformClasses0", "redefineClasses0"];

thread_local! {
    static IS_RETRANSFORMING: Cell<bool> = const { Cell::new(false) };
}

/// Whether the current thread is retransforming for a trace.
pub(super) fn is_by_us() -> bool {
    IS_RETRANSFORMING.get()
}

/// Weaves all that matches now, and from here on all that loads. Stops early once `is_wanted`
/// turns false.
pub fn weave_loaded(trace: &Trace, jni: Jni, is_wanted: impl Fn() -> bool) -> Result<(), String> {
    let enable = |event| trace.tool.enable(event).map_err(|error| error.to_string());
    jni.frame(|jni| warnings::about_idle_types(trace, jni));
    source_maps::read_for_loaded(trace, jni);
    if trace.classes.method_patterns.is_empty() && trace.classes.allocations.is_empty() {
        return if trace.values.has_statics() { enable(Event::ClassPrepare) } else { Ok(()) };
    }
    trace.classes.allocations.prepare(trace, jni);
    trace.classes.is_weaving.store(true, SeqCst);
    if let Some(swaps) = &trace.hot_swaps {
        swaps.tool().route_classes_to_hot_swaps().map_err(|error| error.to_string())?;
    }
    enable(Event::ClassFileLoad)?;
    enable(Event::ClassPrepare)?;
    let patterns: Vec<_> =
        trace.classes.method_patterns.iter().map(|&id| &trace.patterns[id]).collect();
    jni.frame(|jni| {
        let running = warnings::running_methods(trace, jni);
        roles::survey_loaded(trace, jni);
        let all = trace.tool.loaded_classes(jni);
        let batch = batches::size(all.len());
        let linked = all.into_iter().filter(|&class| trace.tool.is_prepared(class));
        let loaded =
            linked.filter_map(|class| LoadedClass::new(&trace.tool, jni, class, &trace.patterns));
        let matches = |class: &LoadedClass| {
            class.has_match(&trace.tool, &patterns)
                || trace.classes.allocations.may_be_in(trace, class, false)
        };
        let matching = loaded.filter(|class| matches(class) && claim(trace, jni, class));
        batches::weave_all(trace, jni, &matching.collect::<Vec<_>>(), batch, &is_wanted);
        roles::weave_changed(trace, jni);
        warnings::about_running_methods(trace, running);
        if Vm::can_be_debugged() && !lock(&trace.classes.record).woven.is_empty() {
            trace.note(Note::Remark(BREAKPOINTS.into()));
        }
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
    let _ = hook::check_loader(trace, jni, loaded.loader);
    trace.classes.parameters.remember(trace, jni, loaded);
    trace.tags.set(&trace.tool, loaded.class, Flag::CLAIMED)
}

/// Weaves what a class needs before any of its code runs. A thread that links it in the course of redefining
/// classes may hold its lock, and would wait for itself; the session's thread then steps in.
pub(super) fn weave_just_linked(trace: &Trace, jni: Jni, classes: &[Ref]) {
    let redefines = |frame: &Frame| {
        let name = || trace.tool.method_name(frame.method);
        frame.location < 0 && name().is_some_and(|(name, _)| REDEFINERS.contains(&&*name))
    };
    if IS_RETRANSFORMING.get()
        || trace.sites.method_names.walk(trace, trace.tool.current_depth()).iter().any(redefines)
    {
        let classes: Vec<_> = classes.iter().filter_map(|&class| jni.weak(class)).collect();
        lock(&trace.classes.record).postponed.extend(classes);
    } else {
        weave_batch(trace, classes);
    }
}

pub fn weave_postponed(trace: &Trace, jni: Jni) {
    let postponed = std::mem::take(&mut lock(&trace.classes.record).postponed);
    postponed.chunks(batches::SMALLEST).for_each(|batch| weave_if_alive(trace, jni, batch));
}

pub(super) fn weave_if_alive(trace: &Trace, jni: Jni, classes: &[Weak]) {
    jni.frame(|jni| {
        let classes: Vec<_> = classes.iter().filter_map(|class| jni.upgrade(class)).collect();
        if !classes.is_empty() {
            weave_batch(trace, &classes);
        }
    });
}

pub(super) fn weave_batch(trace: &Trace, classes: &[Ref]) {
    apply(trace, classes, &|name, error| {
        forget_woven(trace, &name);
        match trace.hot_swaps.is_some() && error.is_about_modifiers() {
            true => skip(trace, name, hot_swaps::SWAPPED),
            false => skip(trace, name, format!("the JVM refused to change it: {error}")),
        }
    });
}

fn forget_woven(trace: &Trace, class: &str) {
    let is_counted = {
        let record = lock(&trace.classes.record);
        record.woven.contains(class) && !record.is_skipped(class)
    };
    if is_counted {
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
    let was_retransforming = IS_RETRANSFORMING.replace(true);
    let outcome = trace.tool.retransform(classes);
    IS_RETRANSFORMING.set(was_retransforming);
    match (outcome, classes) {
        (Ok(()), _) | (_, []) => {}
        (Err(error), _) if error.is_wrong_phase() => {}
        (Err(error), [class]) => refused(trace.tool.class_name(*class), error),
        (Err(_), _) => {
            let (first, second) = classes.split_at(classes.len() / 2);
            [first, second].iter().for_each(|half| apply(trace, half, refused));
        }
    }
}

/// Transforms all woven classes again, after some methods were disarmed. A changed class loses its
/// profile. An unchanged caller would be compiled again at once, without it, and stay slow for good.
pub fn reweave(trace: &Trace, jni: Jni) {
    let woven = lock(&trace.classes.record).woven.clone();
    transform_again(trace, jni, |_, class, name| {
        woven.contains(name) && trace.tool.is_prepared(class)
    });
}

pub fn restore(trace: &Trace, jni: Jni) {
    if !trace.classes.is_weaving.swap(false, SeqCst) {
        return;
    }
    let (woven, start) = (lock(&trace.classes.record).woven.clone(), Instant::now());
    loop {
        transform_again(trace, jni, |jni, class, name| {
            if !(woven.contains(name) && trace.tags.set(&trace.tool, class, Flag::RESTORED)) {
                return false;
            }
            let identity = hook::identity(&trace.tool, name, trace.tool.loader(jni, class));
            lock(&trace.classes.record).arriving.remove(&identity);
            // Retransforming would link it too, but with the locks of its whole batch held.
            if !trace.tool.is_prepared(class) {
                calls::link(jni, class);
            }
            // A class that cannot be linked cannot run either.
            trace.tool.is_prepared(class)
        });
        if lock(&trace.classes.record).arriving.is_empty() || start.elapsed() > PATIENCE {
            return;
        }
        std::thread::sleep(PATIENCE / 10);
    }
}

fn transform_again(trace: &Trace, jni: Jni, is_chosen: impl Fn(Jni, Ref, &str) -> bool) {
    jni.frame(|jni| {
        let mut classes = trace.tool.loaded_classes(jni);
        let batch = batches::size(classes.len());
        classes.retain(|&class| is_chosen(jni, class, &trace.tool.class_name(class)));
        let refused = |name: String, error| {
            // A class that refused its probes in the first place has none.
            if !lock(&trace.classes.record).is_skipped(&name) {
                trace.note(Note::Warning(format!(
                    "{name} keeps its probes, though they do nothing more: {error}"
                )));
            }
        };
        classes.chunks(batch).for_each(|batch| apply(trace, batch, &refused));
    });
}
