//! The source line of Kotlin's inlined code, which is not the one that the JVM tells.
//!
//! The map between the two is among a class's constants since Kotlin 1.8. Before that it is only an
//! attribute, which the JVM drops, so it is read from the class's file before any probe needs it.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use jscript_plan::{Field, Plan, Probe, Read, Rule};
use jscript_weaver::{ClassFile, LoadedPool, SourceMap};
use rustc_hash::FxHashMap;

use super::hook::identity;
use crate::jvm::{Frame, Jni, MethodId, Ref, asking};
use crate::lock;
use crate::trace::Trace;

const LINE_BYTES: usize = 64;
const MAP_BYTES: usize = 512;

pub struct SourceMaps {
    are_needed: bool,
    /// By the class's identity.
    from_files: Mutex<FxHashMap<u64, Arc<SourceMap>>>,
    /// By a method and a line of its class file.
    lines: RwLock<FxHashMap<(MethodId, u16), Option<u16>>>,
}

impl SourceMaps {
    pub fn new(plan: &Plan) -> Self {
        let is_line = |read: &Read| matches!(read, Read::Field(Field::Line | Field::CalledFrom));
        let needs_lines = |rule: &Rule| {
            matches!(rule.probe, Probe::Line { .. }) || rule.reads().into_iter().any(is_line)
        };
        let (from_files, lines) = Default::default();
        SourceMaps { are_needed: plan.rules.iter().any(needs_lines), from_files, lines }
    }

    /// The one that was read for the class with this identity.
    pub fn of_file(&self, class: impl FnOnce() -> u64) -> Option<Arc<SourceMap>> {
        let class = self.are_needed.then(class)?;
        lock(&self.from_files).get(&class).cloned()
    }
}

pub fn read_for_loaded(trace: &Trace, jni: Jni) {
    if trace.classes.source_maps.are_needed {
        jni.frame(|jni| {
            trace.tool.loaded_classes(jni).into_iter().for_each(|class| read_for(trace, jni, class))
        });
    }
}

/// Runs the code of the class's loader, if only its file has the map.
pub fn read_for(trace: &Trace, jni: Jni, class: Ref) {
    let maps = &trace.classes.source_maps;
    let read = |jni: Jni| {
        let pool = kotlin_pool(trace, class)?;
        LoadedPool::parse(&pool)
            .ok()
            .filter(|it| it.has_inlined_code() && it.source_map().is_none())?;
        let (name, loader) = (trace.tool.class_name(class), trace.tool.loader(jni, class)?);
        let path = format!("{}.class", name.replace('.', "/"));
        let bytes = trace.threads.muted(trace, jni, || asking::resource(jni, loader, &path))?;
        let map = ClassFile::parse(&bytes).ok()?.source_map()?.clone();
        let class = identity(&trace.tool, &name, Some(loader));
        trace.budget.take(MAP_BYTES).then(|| lock(&maps.from_files).insert(class, map))
    };
    if maps.are_needed {
        jni.frame(read);
    }
}

pub fn source_line(trace: &Trace, jni: Jni, frame: Frame) -> Option<u16> {
    let (lines, told) = (&trace.classes.source_maps.lines, trace.tool.line(frame)? as u16);
    let key = (frame.method, told);
    if let Some(&known) = lines.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
        return known;
    }
    let map = jni.frame(|jni| source_map(trace, jni, frame.method));
    let line = map.map_or(Some(told), |map| map.source_line(told));
    if trace.budget.take(LINE_BYTES) {
        lines.write().unwrap_or_else(PoisonError::into_inner).insert(key, line);
    }
    line
}

fn source_map(trace: &Trace, jni: Jni, method: MethodId) -> Option<Arc<SourceMap>> {
    let (tool, class) = (&trace.tool, trace.tool.method_class(jni, method)?);
    let in_pool = LoadedPool::parse(&kotlin_pool(trace, class)?).ok()?.source_map();
    let identity = || identity(tool, &tool.class_name(class), tool.loader(jni, class));
    in_pool.map(Arc::new).or_else(|| trace.classes.source_maps.of_file(identity))
}

fn kotlin_pool(trace: &Trace, class: Ref) -> Option<Vec<u8>> {
    trace.tool.source_file(class).filter(|file| file.ends_with(".kt") || file.ends_with(".kts"))?;
    trace.tool.constant_pool(class)
}
