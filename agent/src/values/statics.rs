//! `static_field`. Its class is found among the loaded ones, now or when it is linked later.

use std::sync::{PoisonError, RwLock};

use jscript_bus::control::Note;
use jscript_plan::{Plan, Read, Root};

use super::Java;
use super::layout::all_fields;
use crate::jvm::{Field, Jni, Ref, Weak};
use crate::trace::Trace;

pub struct Static {
    root: Root,
    /// The newest class of that name, so that a redeployed application's is the one read.
    found: RwLock<Option<(Weak, Field)>>,
}

pub fn of(plan: &Plan) -> Vec<Static> {
    let mut statics = Vec::<Static>::new();
    for read in plan.rules.iter().flat_map(|rule| rule.reads()) {
        if let Read::Target { root: root @ Root::Static { .. }, .. } = read
            && !statics.iter().any(|known| known.root == *root)
        {
            statics.push(Static { root: root.clone(), found: RwLock::new(None) });
        }
    }
    statics
}

pub fn find_statics(trace: &Trace, jni: Jni) {
    if !trace.values.has_statics() {
        return;
    }
    jni.frame(|jni| {
        let linked = trace
            .tool
            .loaded_classes(jni)
            .into_iter()
            .filter(|&class| trace.tool.is_prepared(class));
        linked.for_each(|class| notice_class(trace, jni, class));
    });
    for wanted in &trace.values.statics {
        let is_missing =
            wanted.found.read().is_ok_and(|found| found.is_none()) && !trace.settings.is_launch;
        if let (true, Root::Static { class, field }) = (is_missing, &wanted.root) {
            trace.note(Note::Warning(format!("no loaded class {class} has a static field `{field}`; it reads as null until one does")));
        }
    }
}

pub fn notice_class(trace: &Trace, jni: Jni, class: Ref) {
    if !trace.values.has_statics() {
        return;
    }
    let name = trace.tool.class_name(class);
    for wanted in &trace.values.statics {
        let Root::Static { class: wanted_class, field } = &wanted.root else { continue };
        let outer = name.strip_suffix(wanted_class.as_str());
        if outer.is_some_and(|outer| {
            outer.is_empty() || (outer.ends_with(['.', '$']) && !wanted_class.contains('.'))
        }) {
            let field = all_fields(&trace.tool, jni, class)
                .into_iter()
                .rfind(|known| known.is_static && *known.name == **field);
            if let Some(found) = field.and_then(|field| Some((jni.weak(class)?, field))) {
                *wanted.found.write().unwrap_or_else(PoisonError::into_inner) = Some(found);
            }
        }
    }
}

pub fn static_field<'a>(trace: &Trace, jni: Jni<'a>, root: &Root) -> Option<Java<'a>> {
    let found = trace.values.statics.iter().find(|known| known.root == *root)?.found.read().ok()?;
    let (class, field) = found.as_ref()?;
    Some(Java::field(jni, jni.upgrade(class)?, field))
}
