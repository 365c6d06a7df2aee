//! Whether one of the JDK's proxies wraps an object of a certain class. Its own class only tells
//! which interfaces it has, so its handler's fields are searched.

use std::sync::Mutex;

use jscript_plan::is_interface_proxy;

use jscript_bus::lock;
use jscript_inspect::values::uncached_field;
use jscript_jvm::{Jni, Ref, Tool, Weak};

/// From Spring's handler to the object that has the bean.
const SPRING: [&str; 2] = ["advised", "targetSource"];
const DEEPEST: usize = 3;
/// A service has few proxies of one interface; beyond these, each call searches.
const REMEMBERED: usize = 16;

pub(super) struct Wrapped {
    pub class: Weak,
    answers: Mutex<Vec<(Weak, bool)>>,
}

impl Wrapped {
    pub fn new(class: Weak) -> Self {
        Wrapped { class, answers: Mutex::default() }
    }

    pub fn is_in(&self, tool: &Tool, jni: Jni, proxy: Ref) -> bool {
        let mut answers = lock(&self.answers);
        if let Some(&(_, answer)) = answers.iter().find(|(known, _)| jni.refers_to(known, proxy)) {
            return answer;
        }
        let answer = jni.frame(|jni| self.search(tool, jni, proxy, DEEPEST)).unwrap_or(false);
        answers.retain(|(known, _)| !jni.is_cleared(known));
        if answers.len() < REMEMBERED {
            answers.extend(jni.weak(proxy).map(|proxy| (proxy, answer)));
        }
        answer
    }

    fn search(&self, tool: &Tool, jni: Jni, proxy: Ref, depth: usize) -> Option<bool> {
        let handler = uncached_field(tool, jni, proxy, "h")?;
        let holder =
            SPRING.iter().try_fold(handler, |it, name| uncached_field(tool, jni, it, name));
        let holder = holder.unwrap_or(handler);
        let classes = std::iter::successors(jni.class_of(holder), |&class| jni.superclass(class));
        let fields = classes.flat_map(|class| tool.fields(class)).filter(|field| !field.is_static);
        let is_proxy = |object| {
            jni.class_of(object).is_some_and(|it| is_interface_proxy(&tool.class_name(it)))
        };
        Some(fields.filter_map(|field| jni.object_field(holder, &field)).any(|held| {
            jni.is_instance(held, &self.class)
                || (depth > 1
                    && is_proxy(held)
                    && self.search(tool, jni, held, depth - 1) == Some(true))
        }))
    }
}
