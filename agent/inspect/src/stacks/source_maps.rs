//! The source line of Kotlin's inlined code, which is not the one that the JVM tells.
//!
//! The map between the two is among a class's constants since Kotlin 1.8. Before that it is only an
//! attribute, which the JVM drops, so it is read from the class's file before any probe needs it.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use jscript_plan::Probe;
use jscript_weaver::{ClassFile, LoadedPool, SourceMap};
use rustc_hash::FxHashMap;

use super::Stacks;
use crate::classes::identity;
use jscript_bus::lock;
use jscript_jvm::{Frame, Jni, MethodId, Ref, asking};

const LINE_BYTES: usize = 64;
const MAP_BYTES: usize = 512;

#[derive(Default)]
pub struct SourceMaps {
    /// By the class's identity.
    from_files: Mutex<FxHashMap<u64, Arc<SourceMap>>>,
    /// For CPU samples, which know a class only by its name in the JVM's form.
    by_name: Mutex<FxHashMap<String, Arc<SourceMap>>>,
    /// By a method and a line of its class file.
    lines: RwLock<FxHashMap<(MethodId, u16), Option<u16>>>,
}

impl Stacks {
    /// The one that was read for the class with this identity.
    pub fn source_map_from_file(&self, class: impl FnOnce() -> u64) -> Option<Arc<SourceMap>> {
        let class = self.engine.plan.needs.lines.then(class)?;
        lock(&self.source_maps.from_files).get(&class).cloned()
    }

    /// Runs the code of the class's loader, if only its file has the map.
    pub(crate) fn read_source_map(&self, jni: Jni, class: Ref) {
        let maps = &self.source_maps;
        let read = |jni: Jni| {
            let pool = self.kotlin_pool(class)?;
            LoadedPool::parse(&pool)
                .ok()
                .filter(|it| it.has_inlined_code() && it.source_map().is_none())?;
            let (name, loader) = (self.tool.class_name(class), self.tool.loader(jni, class)?);
            let path = format!("{}.class", name.replace('.', "/"));
            let bytes = self.threads.muted(jni, || asking::resource(jni, loader, &path))?;
            let map = ClassFile::parse(&bytes).ok()?.source_map()?.clone();
            let class = identity(&self.tool, &name, Some(loader));
            self.engine.budget.take(MAP_BYTES).then(|| lock(&maps.from_files).insert(class, map))
        };
        if self.engine.plan.needs.lines {
            jni.frame(read);
            if self.engine.plan.needs.has(|probe| matches!(probe, Probe::CpuSample { .. }))
                && let Some(map) = jni.frame(|jni| self.source_map_of(jni, class))
                && self.engine.budget.take(MAP_BYTES)
            {
                lock(&maps.by_name).insert(self.tool.class_name(class).replace('.', "/"), map);
            }
        }
    }

    pub(crate) fn source_line_in(&self, class: &str, told: u16) -> Option<u16> {
        lock(&self.source_maps.by_name).get(class).map_or(Some(told), |map| map.source_line(told))
    }

    pub fn source_line(&self, jni: Jni, frame: Frame) -> Option<u16> {
        let (lines, told) = (&self.source_maps.lines, self.tool.line(frame)? as u16);
        let key = (frame.method, told);
        if let Some(&known) = lines.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return known;
        }
        let map =
            jni.frame(|jni| self.source_map_of(jni, self.tool.method_class(jni, frame.method)?));
        let line = map.map_or(Some(told), |map| map.source_line(told));
        if self.engine.budget.take(LINE_BYTES) {
            lines.write().unwrap_or_else(PoisonError::into_inner).insert(key, line);
        }
        line
    }

    fn source_map_of(&self, jni: Jni, class: Ref) -> Option<Arc<SourceMap>> {
        let tool = &self.tool;
        let in_pool = LoadedPool::parse(&self.kotlin_pool(class)?).ok()?.source_map();
        let identity = || identity(tool, &tool.class_name(class), tool.loader(jni, class));
        in_pool.map(Arc::new).or_else(|| self.source_map_from_file(identity))
    }

    fn kotlin_pool(&self, class: Ref) -> Option<Vec<u8>> {
        self.tool
            .source_file(class)
            .filter(|file| file.ends_with(".kt") || file.ends_with(".kts"))?;
        self.tool.constant_pool(class)
    }
}
