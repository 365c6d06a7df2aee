//! Explains, once the loaded classes are woven, why a trace may stay silent.

use std::collections::BTreeSet;

use jscript_bus::control::Note;
use jscript_plan::{Probe, nearest_names};

use super::LoadedClass;
use crate::jvm::{Jni, Tool};
use crate::lock;
use crate::trace::Trace;

const DEEPEST_LOOK: usize = 512;
const NAMES_SHOWN: usize = 3;

/// The names of the methods that some thread is in.
pub fn running_methods(trace: &Trace, jni: Jni) -> BTreeSet<String> {
    let on_calls = |probe| matches!(probe, Probe::MethodEntry { .. } | Probe::MethodReturn { .. });
    if !trace.plan.rules.iter().any(|rule| on_calls(rule.probe))
        && trace.plan.contexts.is_empty()
        && trace.classes.allocations.is_empty()
    {
        return BTreeSet::new();
    }
    let methods: rustc_hash::FxHashSet<_> =
        trace.tool.running_methods(jni, DEEPEST_LOOK).into_iter().collect();
    let name = |method| {
        let class = trace.tool.class_name(trace.tool.method_class(jni, method)?);
        Some(format!("{class}.{}", trace.tool.method_name(method)?.0))
    };
    methods.into_iter().filter_map(name).collect()
}

pub fn about_running_methods(trace: &Trace, running: BTreeSet<String>) {
    let woven =
        trace.sites.methods().filter(|method| method.is_woven()).map(|method| &*method.name.text);
    let names: BTreeSet<_> = woven.filter(|name| running.contains(*name)).collect();
    if names.is_empty() {
        return;
    }
    let mut list = names.iter().take(NAMES_SHOWN).copied().collect::<Vec<_>>().join(", ");
    if names.len() > NAMES_SHOWN {
        list += &format!(" and {} more", names.len() - NAMES_SHOWN);
    }
    trace.note(Note::Remark(format!("already running, so seen only when next called: {list}")));
}

pub fn about_idle_patterns(trace: &Trace, jni: Jni) {
    let matched = lock(&trace.classes.record).matched_patterns.clone();
    // An empty pattern is a param that was left out.
    let is_idle =
        |&&id: &&usize| !matched.contains(&id) && !trace.plan.patterns[id].concat().is_empty();
    let idle: Vec<_> = trace.classes.method_patterns.iter().filter(is_idle).collect();
    if idle.is_empty() || trace.settings.is_launch {
        return;
    }
    let names = loaded_names(&trace.tool, jni);
    for &pattern in idle {
        trace.note(no_match(&trace.plan.patterns[pattern], &names));
    }
}

/// Warns of the memory probes' patterns of types that no loaded class matches.
pub fn about_idle_types(trace: &Trace, jni: Jni) {
    let types = |probe| match probe {
        Probe::Object { types } => Some(types),
        _ => crate::probes::memory::alloc::patterns(probe).map(|(types, _)| types),
    };
    let mut idle: BTreeSet<_> = trace.plan.rules.iter().filter_map(|it| types(it.probe)).collect();
    // Annotations are not known here, and the JVM loads an array's class only when it makes one.
    idle.retain(|&id| {
        let text = trace.plan.patterns[id].concat();
        !text.is_empty() && !text.contains("[]") && !trace.patterns[id].needs_annotations()
    });
    if idle.is_empty() || trace.settings.is_launch {
        return;
    }
    let mut names = Vec::new();
    for class in trace.tool.loaded_classes(jni) {
        let Some(class) = LoadedClass::new(&trace.tool, jni, class, &trace.patterns) else {
            continue;
        };
        idle.retain(|&id| !trace.patterns[id].matches_type(&class.facts()));
        if idle.is_empty() {
            return;
        }
        names.push(class.name);
    }
    for id in idle {
        trace.note(unmatched("class", &trace.plan.patterns[id], names.iter()));
    }
}

pub fn no_match(pattern: &[String], loaded: &BTreeSet<String>) -> Note {
    unmatched("method", pattern, loaded.iter())
}

fn unmatched<'a>(what: &str, pattern: &[String], loaded: impl Iterator<Item = &'a String>) -> Note {
    let mut warning = format!("`{}` matches no {what} yet", pattern.join(", "));
    let near = nearest_names(pattern, loaded.map(String::as_str), NAMES_SHOWN);
    if !near.is_empty() {
        warning += &format!("; the nearest loaded names are {}", near.join(", "));
    }
    Note::Warning(warning)
}

/// All classes, and the methods of those outside the JDK.
pub fn loaded_names(tool: &Tool, jni: Jni) -> BTreeSet<String> {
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
