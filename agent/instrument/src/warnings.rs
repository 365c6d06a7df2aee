//! Explains, once the loaded classes are woven, why a trace may stay silent.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use jscript_bus::control::Note;
use jscript_plan::{Alias, Alternative, Probe, nearest_names};

use super::choices::Choice;
use crate::Instrument;
use jscript_bus::lock;
use jscript_inspect::LoadedClass;
use jscript_jvm::{Jni, Tool, Vm};

const DEEPEST_LOOK: usize = 512;
/// The JVM sets aside room for the deepest look at each, and its allocator keeps that.
const THREADS_AT_ONCE: usize = 256;
const NAMES_SHOWN: usize = 3;

/// The names of the methods that some thread is in.
pub fn running_methods(instrument: &Instrument, jni: Jni) -> BTreeSet<String> {
    let (plan, has_allocations) = (&instrument.plan, !instrument.allocations.is_empty());
    let sees_calls = plan.needs.has(Probe::is_on_calls) || !plan.contexts.is_empty();
    // A busy service is always in its entry points.
    if !(sees_calls || has_allocations) || plan.search.as_ref().is_some_and(|it| it.finds_entries) {
        return BTreeSet::new();
    }
    let name = |method| {
        let class = instrument.tool.class_name(instrument.tool.method_class(jni, method)?);
        Some(format!("{class}.{}", instrument.tool.method_name(method)?.0))
    };
    let (mut seen, mut names) = (rustc_hash::FxHashSet::default(), BTreeSet::new());
    for threads in instrument.tool.all_threads(jni).chunks(THREADS_AT_ONCE) {
        let frames = instrument.tool.stacks(threads, DEEPEST_LOOK).into_iter().flat_map(|it| it.1);
        names.extend(frames.map(|it| it.method).filter(|&it| seen.insert(it)).filter_map(name));
    }
    names
}

pub fn about_running_methods(instrument: &Instrument, running: BTreeSet<String>) {
    let woven = instrument
        .sites
        .methods()
        .filter(|method| method.is_woven())
        .map(|method| &*method.name.text);
    let names: BTreeSet<_> = woven.filter(|name| running.contains(*name)).collect();
    if names.is_empty() {
        return;
    }
    let mut list = names.iter().take(NAMES_SHOWN).copied().collect::<Vec<_>>().join(", ");
    if names.len() > NAMES_SHOWN {
        list += &format!(" and {} more", names.len() - NAMES_SHOWN);
    }
    instrument
        .note(Note::Remark(format!("already running, so seen only when next called: {list}")));
}

pub fn about_breakpoints(instrument: &Instrument) {
    if Vm::can_be_debugged() && !lock(&instrument.record).woven.is_empty() {
        let remark = "the JVM clears a debugger's breakpoints in the traced classes, now and when the \
                      trace ends; set them again afterwards";
        instrument.note(Note::Remark(remark.into()));
    }
}

pub fn about_idle_patterns(instrument: &Instrument, jni: Jni) {
    if !instrument.settings.is_launch {
        tell_idle(instrument, jni, "matches no method yet");
        about_idle_entry(instrument);
    }
}

/// Each of its alternatives may well match nothing, but not all, unless a search is to add to them.
fn about_idle_entry(instrument: &Instrument) {
    let uses_entry = |id: usize| instrument.patterns[id].uses(Alias::Entry);
    let mut choices = instrument.choices.iter().filter(|it| uses_entry(it.pattern)).peekable();
    if instrument.plan.search.is_none()
        && choices.peek().is_some()
        && !choices.any(Choice::has_matched)
    {
        let warning = "`:entry` matches no method yet: this JVM runs no framework that \
                       `jscript show entry` lists; `why` finds where its work begins";
        instrument.note(Note::Warning(warning.into()));
    }
}

/// A launched JVM has loaded nothing when its trace begins, so it is told when that ends.
pub fn about_unused_patterns(instrument: &Instrument, jni: Jni) {
    if instrument.settings.is_launch {
        jni.frame(|jni| tell_idle(instrument, jni, "matched no method"));
    }
}

fn tell_idle(instrument: &Instrument, jni: Jni, verdict: &str) {
    let notes = about_idle_choices(&instrument.tool, jni, instrument.choices.iter(), verdict);
    notes.into_iter().for_each(|note| instrument.note(note));
}

/// One warning for each alternative that has matched no method.
pub fn about_idle_choices<'a>(
    tool: &Tool,
    jni: Jni,
    choices: impl Iterator<Item = &'a Choice>,
    verdict: &str,
) -> Vec<Note> {
    let idle = choices.filter(|choice| !choice.has_matched()).map(|choice| &choice.alternative);
    let idle: BTreeMap<_, _> =
        idle.filter(|it| !it.is_optional()).map(|it| (&it.text, it)).collect();
    let names = LazyCell::new(|| loaded_names(tool, jni));
    let warn = |idle: &Alternative| {
        // Offering the very name that was typed would help nobody.
        let (spelled, others): (Vec<_>, Vec<_>) = names.iter().partition(|name| idle.spells(name));
        match spelled.first() {
            Some(name) => {
                Note::Warning(format!("`{}` {verdict}: no code for {name} is loaded", idle.text))
            }
            None => unmatched(verdict, idle, others.into_iter()),
        }
    };
    idle.into_values().map(warn).collect()
}

/// Warns of each alternative of the memory probes' patterns of types that no loaded class matches.
pub fn about_idle_types(instrument: &Instrument, jni: Jni) {
    let types = |probe| match probe {
        Probe::Object { types } => Some(types),
        _ => probe.types_and_makers().map(|(types, _)| types),
    };
    let patterns = instrument.plan.needs.each().filter_map(types);
    let all = patterns.flat_map(|id| instrument.patterns[id].alternatives());
    let all = all.filter(|it| !it.is_optional());
    // Annotations are not known here, and the JVM loads an array's class only when it makes one.
    let known = all.filter(|it| !it.text.contains("[]") && !it.pattern.needs_annotations());
    let mut idle: BTreeMap<_, _> = known.map(|it| (it.text.clone(), it)).collect();
    if idle.is_empty() || instrument.settings.is_launch {
        return;
    }
    let mut names = Vec::new();
    for class in instrument.tool.loaded_classes(jni) {
        let Some(class) = LoadedClass::new(&instrument.tool, jni, class, &instrument.patterns)
        else {
            continue;
        };
        idle.retain(|_, it| !it.pattern.matches_type(&class.facts()));
        if idle.is_empty() {
            return;
        }
        names.push(class.name);
    }
    idle.values()
        .for_each(|it| instrument.note(unmatched("matches no class yet", it, names.iter())));
}

fn unmatched<'a>(
    verdict: &str,
    idle: &Alternative,
    loaded: impl Iterator<Item = &'a String>,
) -> Note {
    let mut warning = format!("`{}` {verdict}", idle.text);
    let text = std::slice::from_ref(&idle.text);
    let near = nearest_names(text, loaded.map(String::as_str), NAMES_SHOWN);
    if !near.is_empty() {
        warning += &format!("; the nearest loaded names are {}", near.join(", "));
    }
    Note::Warning(warning)
}

/// All classes, and the methods of those outside the JDK.
fn loaded_names(tool: &Tool, jni: Jni) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let classes = tool.loaded_classes(jni).into_iter();
    for loaded in classes.filter_map(|class| LoadedClass::new(tool, jni, class, &[])) {
        if !loaded.in_jdk {
            let methods =
                tool.methods(loaded.class).into_iter().filter_map(|id| tool.method_name(id));
            names.extend(methods.map(|(method, _)| format!("{}.{method}", loaded.name)));
        }
        if !loaded.name.ends_with("[]") {
            names.insert(loaded.name);
        }
    }
    names
}
