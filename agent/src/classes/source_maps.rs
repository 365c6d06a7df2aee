//! The source line of a real frame, which for Kotlin's inlined code is not the one that the JVM tells.

use std::sync::{PoisonError, RwLock};

use jscript_weaver::{LoadedPool, SourceMap};
use rustc_hash::FxHashMap;

use crate::jvm::{Frame, Jni, MethodId};
use crate::trace::Trace;

const ENTRY_BYTES: usize = 64;

/// By a method and a line of its class file.
#[derive(Default)]
pub struct SourceLines(RwLock<FxHashMap<(MethodId, u16), Option<u16>>>);

pub fn source_line(trace: &Trace, jni: Jni, frame: Frame) -> Option<u16> {
    let (lines, told) = (&trace.classes.source_lines.0, trace.tool.line(frame)? as u16);
    let key = (frame.method, told);
    if let Some(&known) = lines.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
        return known;
    }
    let map = jni.frame(|jni| source_map(trace, jni, frame.method));
    let line = map.map_or(Some(told), |map| map.source_line(told));
    if trace.budget.take(ENTRY_BYTES) {
        lines.write().unwrap_or_else(PoisonError::into_inner).insert(key, line);
    }
    line
}

fn source_map(trace: &Trace, jni: Jni, method: MethodId) -> Option<SourceMap> {
    let class = trace.tool.method_class(jni, method)?;
    trace.tool.source_file(class).filter(|file| file.ends_with(".kt") || file.ends_with(".kts"))?;
    LoadedPool::parse(&trace.tool.constant_pool(class)?).ok()?.source_map()
}
