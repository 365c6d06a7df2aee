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
    if !trace.plan.rules.iter().any(|rule| on_calls(rule.probe)) && trace.plan.contexts.is_empty() {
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
    let idle: Vec<_> =
        trace.classes.method_patterns.iter().filter(|id| !matched.contains(id)).collect();
    if idle.is_empty() || trace.settings.is_launch {
        return;
    }
    let names = loaded_names(&trace.tool, jni);
    for &pattern in idle {
        trace.note(no_match(&trace.plan.patterns[pattern], &names));
    }
}

pub fn no_match(pattern: &[String], loaded: &BTreeSet<String>) -> Note {
    let mut warning = format!("`{}` matches no method yet", pattern.join(", "));
    let near = nearest_names(pattern, loaded.iter().map(String::as_str), NAMES_SHOWN);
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
