//! `frame(pattern)`: the innermost frame of the real stack that matches.

use std::sync::{PoisonError, RwLock};

use jscript_plan::{MethodFacts, PatternId, Value};
use jscript_weaver::kotlin_name;
use rustc_hash::FxHashMap;

use super::{MAX_FRAMES, Stacks};
use crate::classes::LoadedClass;
use jscript_engine::Name;
use jscript_jvm::{Frame, Jni, MethodId};

/// A longer walk of the stack costs more, so it grows by need.
const FIRST_LOOK: usize = 16;
const ENTRY_BYTES: usize = 32;

#[derive(Default)]
pub struct Matches(RwLock<FxHashMap<(MethodId, PatternId), bool>>);

impl Stacks {
    /// Such as `a.B.c:12`, on the current thread.
    pub fn current_match(&self, jni: Jni, pattern: PatternId) -> Value {
        let mut look = FIRST_LOOK;
        loop {
            let frames = self.walk(look);
            let found = self.first_match(jni, &frames, pattern);
            if found != Value::Unit || frames.len() < look || look >= MAX_FRAMES {
                return found;
            }
            look *= 4;
        }
    }

    /// The same among any thread's frames, innermost first.
    pub fn first_match(&self, jni: Jni, frames: &[Frame], pattern: PatternId) -> Value {
        let found = frames.iter().find(|&&frame| self.is_match(jni, frame, pattern));
        let place = |&frame: &Frame| Some(self.place(jni, &self.get(jni, frame.method)?, frame));
        found.and_then(place).unwrap_or_default()
    }

    fn is_match(&self, jni: Jni, frame: Frame, pattern: PatternId) -> bool {
        let (known, key) = (&self.matches.0, (frame.method, pattern));
        if let Some(&is_match) = known.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return is_match;
        }
        let is_written = |name: Name| !self.is_plumbing(&(name, frame));
        let is_match = self.get(jni, frame.method).is_some_and(is_written)
            && jni.frame(|jni| self.fits(jni, frame.method, pattern)) == Some(true);
        if self.engine.budget.take(ENTRY_BYTES) {
            known.write().unwrap_or_else(PoisonError::into_inner).insert(key, is_match);
        }
        is_match
    }

    fn fits(&self, jni: Jni, method: MethodId, pattern: PatternId) -> Option<bool> {
        let (tool, pattern) = (&self.tool, &self.engine.patterns[pattern]);
        let class = tool.method_class(jni, method)?;
        let class = LoadedClass::new(tool, jni, class, std::slice::from_ref(pattern))?;
        let (name, descriptor) = tool.method_name(method)?;
        let kotlin_name = Some(kotlin_name(&name, tool.method_access(method)));
        let facts =
            MethodFacts { name: &name, descriptor: &descriptor, kotlin_name, ..Default::default() };
        Some(pattern.matches_method(&class.facts(), &facts))
    }
}
