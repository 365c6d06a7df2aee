//! Finds the application's method that caused an allocation.

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::Stacks;
use crate::classes::is_jdk_loader;
use jscript_engine::Name;
use jscript_jvm::{Frame, Jni, MethodId};

/// Most callers are this near, and a longer walk of the stack costs more.
const FIRST_LOOK: usize = 6;
const DEEPEST_LOOK: usize = 4096;
const ENTRY_BYTES: usize = 160;

pub struct Caller {
    pub name: Name,
    pub descriptor: Box<str>,
    in_jdk: bool,
}

/// `None` stands for a method that no stack trace shows.
#[derive(Default)]
pub struct Callers(RwLock<FxHashMap<MethodId, Option<Arc<Caller>>>>);

impl Stacks {
    /// The nearest frame outside the JDK, or the innermost one if all are inside. Frames for which
    /// `is_part_of_it` holds, given their position, are passed over until one is not.
    pub fn nearest_outside_jdk(
        &self,
        jni: Jni,
        is_part_of_it: impl Fn(usize, &Caller) -> bool,
    ) -> Option<(Arc<Caller>, Frame)> {
        let mut look = FIRST_LOOK;
        loop {
            let frames = self.walk(look);
            let callers = || {
                let shown =
                    frames.iter().filter_map(|&at| Some((self.caller(jni, at.method)?, at)));
                let numbered = shown.enumerate();
                numbered.skip_while(|(at, found)| is_part_of_it(*at, &found.0)).map(|found| found.1)
            };
            let outside = callers().find(|(caller, _)| !caller.in_jdk);
            if outside.is_some() || frames.len() < look || look > DEEPEST_LOOK {
                return outside.or_else(|| callers().next());
            }
            look *= 4;
        }
    }

    /// The frame of the woven method that is firing a probe.
    pub fn firing(&self, jni: Jni, method: &Name) -> Option<Frame> {
        let is_it =
            |at: &Frame| self.caller(jni, at.method).is_some_and(|it| it.name.id == method.id);
        self.walk(FIRST_LOOK).into_iter().find(is_it)
    }

    fn caller(&self, jni: Jni, method: MethodId) -> Option<Arc<Caller>> {
        if let Some(known) =
            self.callers.0.read().unwrap_or_else(PoisonError::into_inner).get(&method)
        {
            return known.clone();
        }
        let caller = jni.frame(|jni| {
            let tool = &self.tool;
            let name = self.get(jni, method)?;
            let in_jdk =
                is_jdk_loader(tool, jni, tool.loader(jni, tool.method_class(jni, method)?));
            Some(Arc::new(Caller { name, descriptor: tool.method_name(method)?.1.into(), in_jdk }))
        });
        if self.engine.budget.take(ENTRY_BYTES) {
            self.callers
                .0
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(method, caller.clone());
        }
        caller
    }
}
