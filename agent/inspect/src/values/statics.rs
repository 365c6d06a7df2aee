//! `static_field`. Its classes are found among the loaded ones, now or when they are linked later.
//! Several loaders may each have one, as after a redeployment, and then the probed code decides.

use std::sync::{PoisonError, RwLock};

use jscript_bus::control::Note;
use jscript_plan::{Root, Value};

use super::Java;
use super::layout::all_fields;
use crate::classes::is_jdk_loader;
use crate::values::Values;
use jscript_jvm::{Field, Frame, Jni, Ref, Weak};

/// How far down the stack to look for code that sees one of the classes.
const DEEPEST_LOOK: usize = 64;
const MOST_PARENTS: usize = 32;

pub struct Static {
    root: Root,
    found: RwLock<Vec<Found>>,
}

struct Found {
    class: Weak,
    field: Field,
    /// It is the JDK's or on the class path, so no redeployment replaces it.
    is_permanent: bool,
}

#[derive(Clone)]
struct Candidate<'a> {
    class: Ref<'a>,
    field: Field,
}

pub fn of(named: &[Root], implied: &[Root]) -> Vec<Static> {
    let wanted = |root: &Root| Static { root: root.clone(), found: RwLock::default() };
    named.iter().chain(implied).map(wanted).collect()
}

pub fn find_statics(values: &Values, jni: Jni) {
    if !values.has_statics() {
        return;
    }
    jni.frame(|jni| {
        let linked = values
            .tool
            .loaded_classes(jni)
            .into_iter()
            .filter(|&class| values.tool.is_prepared(class));
        linked.for_each(|class| notice_class(values, jni, class));
    });
    if values.engine.settings.is_launch {
        return;
    }
    let is_missing = |wanted: &Static| wanted.found.read().is_ok_and(|found| found.is_empty());
    let warn = |text: String| values.engine.note(Note::Warning(text));
    let (named, of_mdc) = values.statics.split_at(values.statics.len() - values.mdc_stores.len());
    for wanted in named.iter().filter(|it| is_missing(it)) {
        if let Root::Static { class, field } = &wanted.root {
            warn(format!(
                "no loaded class {class} has a static field `{field}`; it reads as null until one does"
            ));
        }
    }
    if !of_mdc.is_empty() && of_mdc.iter().all(is_missing) {
        warn("neither SLF4J's MDC nor Log4j 2's ThreadContext is loaded; `mdc` reads as null until one is".into());
    }
}

pub fn notice_class(values: &Values, jni: Jni, class: Ref) {
    if !values.has_statics() {
        return;
    }
    let tool = &values.tool;
    let name = tool.class_name(class);
    for wanted in &values.statics {
        let Root::Static { class: wanted_class, field } = &wanted.root else { continue };
        let is_named = name.strip_suffix(wanted_class.as_str()).is_some_and(|outer| {
            outer.is_empty() || (outer.ends_with(['.', '$']) && !wanted_class.contains('.'))
        });
        if !is_named {
            continue;
        }
        let is_it = |known: &Field| known.is_static && *known.name == **field;
        let field = all_fields(tool, jni, class).into_iter().rfind(is_it);
        let Some((field, weak)) = field.zip(jni.weak(class)) else { continue };
        // The class path's loader is the one whose own class is the JDK's and is private to it.
        let loader = tool.loader(jni, class);
        let is_permanent = is_jdk_loader(tool, jni, loader)
            || loader.and_then(|it| jni.class_of(it)).is_some_and(|it| {
                tool.class_name(it).ends_with("$AppClassLoader") && tool.loader(jni, it).is_none()
            });
        let mut found = wanted.found.write().unwrap_or_else(PoisonError::into_inner);
        found.retain(|known| !jni.is_cleared(&known.class) && !jni.refers_to(&known.class, class));
        found.push(Found { class: weak, field, is_permanent });
    }
}

pub fn static_field<'a>(values: &Values, jni: Jni<'a>, root: &Root) -> Option<Java<'a>> {
    let Root::Static { class, field } = root else { return None };
    let found = values.statics.iter().find(|known| known.root == *root)?.found.read().ok()?;
    if let [Found { class, field, is_permanent: true }] = &found[..] {
        return Some(Java::field(jni, jni.upgrade(class)?, field));
    }
    let upgrade =
        |it: &Found| Some(Candidate { class: jni.upgrade(&it.class)?, field: it.field.clone() });
    let loaded: Vec<_> = found.iter().filter_map(upgrade).collect();
    drop(found);
    let warn = |problem: &str, message: String| {
        values.engine.warn_once(&format!("{problem} {class}.{field}"), || message);
    };
    if loaded.is_empty() {
        return None;
    }
    let search = Search { values, jni };
    match &search.visible(loaded)[..] {
        [only] => Some(Java::field(jni, only.class, &only.field)),
        [] => {
            warn(
                "foreign",
                format!(
                    "the loaded class {class} is another class loader's; `{field}` reads as null until \
                 the probed code loads its own"
                ),
            );
            None
        }
        several => {
            let reason =
                format!("{class}.{field} is ambiguous: {} such classes are loaded", several.len());
            warn(
                "ambiguous",
                format!(
                    "{reason}; give the package too, or read it in a probe on code that uses the one you mean"
                ),
            );
            Some(Java::Plain(Value::unknown(&reason)))
        }
    }
}

#[derive(Clone, Copy)]
struct Search<'t, 'a> {
    values: &'t Values,
    jni: Jni<'a>,
}

impl<'a> Search<'_, 'a> {
    /// Those that the probed code sees. A library may see none, and then its callers decide.
    fn visible(self, mut loaded: Vec<Candidate<'a>>) -> Vec<Candidate<'a>> {
        for frames in [1, DEEPEST_LOOK] {
            for loader in self.loaders_on_stack(frames) {
                if let Some(seen) = self.defined_for(loader, &loaded) {
                    return seen;
                }
                loaded.retain(|it| !self.is_other_deployment(loader, it.class));
            }
            if loaded.is_empty() {
                break;
            }
        }
        loaded
    }

    /// Innermost first, without the boot loader.
    fn loaders_on_stack(self, frames: usize) -> Vec<Ref<'a>> {
        let (Search { values, jni }, tool) = (self, &self.values.tool);
        let frames = values.stacks.current_frames(jni, frames).into_iter();
        let loader =
            |(_, frame): (_, Frame)| tool.loader(jni, tool.method_class(jni, frame.method)?);
        let mut loaders: Vec<_> = frames.filter_map(loader).collect();
        loaders.dedup_by(|one, other| jni.is_same(*one, *other));
        loaders
    }

    /// Those that the loader has defined, or else the nearest of its parents.
    fn defined_for(self, loader: Ref<'a>, loaded: &[Candidate<'a>]) -> Option<Vec<Candidate<'a>>> {
        self.with_parents(loader).find_map(|loader| {
            let is_own = |it: &&Candidate| {
                self.values
                    .tool
                    .loader(self.jni, it.class)
                    .is_some_and(|it| self.jni.is_same(it, loader))
            };
            Some(loaded.iter().filter(is_own).cloned().collect::<Vec<_>>())
                .filter(|it| !it.is_empty())
        })
    }

    /// Whether the class's loader is of the probed one's kind, and neither lies below that one nor
    /// has lent it the class.
    fn is_other_deployment(self, probed: Ref<'a>, class: Ref<'a>) -> bool {
        let (jni, tool) = (self.jni, &self.values.tool);
        let Some(loader) = tool.loader(jni, class) else { return false };
        let kinds = jni.class_of(loader).zip(jni.class_of(probed));
        kinds.is_some_and(|(one, other)| jni.is_same(one, other))
            && !self.with_parents(loader).any(|it| jni.is_same(it, probed))
            && !tool.has_resolved(jni, probed, class)
    }

    fn with_parents(self, loader: Ref<'a>) -> impl Iterator<Item = Ref<'a>> {
        let parent = move |&loader: &Ref<'a>| {
            let layout = self.values.layouts.of(self.values, self.jni, loader)?;
            self.jni.object_field(loader, layout.inherited_field("parent")?)
        };
        std::iter::successors(Some(loader), parent).take(MOST_PARENTS)
    }
}
