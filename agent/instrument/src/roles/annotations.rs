//! Annotations that a class or a method has by way of other annotations or of its supertypes.
//!
//! JVMTI tells no annotations, reflection would load classes, and an annotation's own class may never
//! be loaded. So they are read from the class files that the loaders find.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use jscript_plan::{Alternative, MethodFacts, TypeFacts, java_type_name, proxied_class};
use jscript_weaver::{ClassFile, LoadedPool};
use rustc_hash::FxHashMap;

use super::survey::Survey;
use super::types::{Found, Type};
use super::{ClassKey, merge};
use jscript_bus::lock;
use jscript_jvm::{Jni, Ref, asking};

const INHERITED: &str = "java.lang.annotation.Inherited";
/// Annotations in these packages carry none that tells anything about their bearer.
const PLAIN: [&str; 3] = ["java.", "jdk.", "kotlin."];
const NO_FILE: &str =
    "its loader has no file for it, so only the annotations written on it are known";

thread_local! {
    /// A loader may link classes of its own in order to find a file.
    static IS_READING: Cell<bool> = const { Cell::new(false) };
}

/// `None` for a class that has none, or no file.
#[derive(Default)]
pub struct Annotations(Mutex<FxHashMap<ClassKey, Option<Arc<Written>>>>);

/// The annotations in one class file.
struct Written {
    on_class: Vec<String>,
    /// With the method's name and descriptor.
    on_methods: Vec<(String, String, Vec<String>)>,
}

impl Written {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let file = ClassFile::parse(bytes).ok()?;
        let dotted =
            |names: Vec<String>| names.iter().map(|name| java_type_name(name)).collect::<Vec<_>>();
        let methods = file.methods().iter();
        let methods = methods.map(|it| {
            (it.name.to_string(), it.descriptor.to_string(), dotted(file.method_annotations(it)))
        });
        let on_methods = methods.filter(|(.., annotations)| !annotations.is_empty()).collect();
        Some(Written { on_class: dotted(file.annotations()), on_methods })
    }
}

impl Survey<'_> {
    /// Those written on it, the `@Inherited` ones of its superclasses, and what all those carry.
    pub(super) fn class_annotations(&self, jni: Jni, class: &Rc<Type>) -> Vec<String> {
        let mut all = Vec::new();
        for (level, bearer) in class.superclasses().enumerate() {
            let Some(written) = self.written_on(jni, bearer) else { continue };
            let passes_down = |name: &&String| {
                level == 0 || self.on_annotation(jni, bearer, name).iter().any(|it| it == INHERITED)
            };
            let own = written.on_class.iter().filter(passes_down).cloned().collect();
            merge(&mut all, self.with_carried(jni, bearer, own));
        }
        all
    }

    pub(super) fn method_annotations(
        &self,
        jni: Jni,
        Found { owner, member }: &Found,
    ) -> Vec<String> {
        let Some(written) = self.written_on(jni, owner) else { return Vec::new() };
        let own =
            written.on_methods.iter().find(|it| it.0 == member.name && it.1 == member.descriptor);
        own.map_or(Vec::new(), |(.., own)| self.with_carried(jni, owner, own.clone()))
    }

    /// Those anywhere in it or its superclasses, with what they carry.
    pub(super) fn annotations_in(&self, jni: Jni, class: &Rc<Type>) -> Vec<String> {
        let mut all = Vec::new();
        for bearer in class.superclasses() {
            let (Some(written), mut own) = (self.written_on(jni, bearer), Vec::new()) else {
                continue;
            };
            let on_methods = written.on_methods.iter().flat_map(|it| &it.2);
            merge(&mut own, written.on_class.iter().chain(on_methods).cloned());
            merge(&mut all, self.with_carried(jni, bearer, own));
        }
        all
    }

    /// Notes those that patterns ask for and that the class file does not show.
    pub(super) fn add_indirect_annotations(&self, jni: Jni, class: &Rc<Type>) {
        if !self.wants_annotations || class.is_hidden || proxied_class(&class.name).is_some() {
            return;
        }
        let indirect = |mut all: Vec<String>, own: &[String]| {
            all.retain(|name| {
                !own.contains(name) && self.patterns.iter().any(|it| it.asks_for(name))
            });
            Some(all).filter(|all| !all.is_empty())
        };
        let written = self.written_on(jni, class);
        let own = written.as_ref().map_or(&[][..], |it| &it.on_class);
        if let Some(more) = indirect(self.class_annotations(jni, class), own) {
            self.change_class(jni, class, |roles| merge(&mut roles.annotations, more));
        }
        for (name, descriptor, own) in written.iter().flat_map(|it| &it.on_methods) {
            let more = indirect(self.with_carried(jni, class, own.clone()), own);
            if let Some((found, more)) =
                more.and_then(|more| Some((class.declared(name, descriptor)?, more)))
            {
                self.change_method(jni, &found, |roles| merge(&mut roles.annotations, more));
            }
        }
    }

    /// The type's methods that have the annotation and that others implement: an interface's, and
    /// abstract ones.
    pub(super) fn annotated_promises<'a>(
        &self,
        jni: Jni,
        alternative: &Alternative,
        named: &Rc<Type<'a>>,
    ) -> Vec<Found<'a>> {
        let Some(written) = self.written_on(jni, named) else { return Vec::new() };
        let fits = |annotations: &[String]| {
            alternative
                .names_member(&TypeFacts { annotations, ..named.facts() }, &MethodFacts::default())
        };
        let mut methods: Vec<_> =
            match named.is_interface() && fits(&self.class_annotations(jni, named)) {
                true => named.methods().collect(),
                false => {
                    let annotated = written
                        .on_methods
                        .iter()
                        .filter(|it| fits(&self.with_carried(jni, named, it.2.clone())));
                    annotated
                        .filter_map(|(name, descriptor, _)| named.declared(name, descriptor))
                        .collect()
                }
            };
        methods.retain(|Found { member, .. }| {
            member.is_inherited()
                && !member.is_static()
                && (named.is_interface() || member.is_abstract())
        });
        methods
    }

    fn with_carried(&self, jni: Jni, bearer: &Type, mut all: Vec<String>) -> Vec<String> {
        let mut next = 0;
        while let Some(name) = all.get(next) {
            let carried = self.on_annotation(jni, bearer, name);
            merge(
                &mut all,
                carried.into_iter().filter(|it| !it.starts_with("java.lang.annotation.")),
            );
            next += 1;
        }
        all
    }

    fn on_annotation(&self, jni: Jni, bearer: &Type, name: &str) -> Vec<String> {
        let loader = bearer.loader.filter(|_| !PLAIN.iter().any(|it| name.starts_with(it)));
        let written =
            loader.and_then(|loader| self.remembered(name, loader, || read(jni, loader, name)));
        written.map_or(Vec::new(), |it| it.on_class.clone())
    }

    fn written_on(&self, jni: Jni, class: &Type) -> Option<Arc<Written>> {
        let loader =
            class.loader.filter(|_| self.wants_annotations && !class.in_jdk && !class.is_hidden)?;
        self.remembered(&class.name, loader, || {
            let pool = self.tool.constant_pool(class.class)?;
            LoadedPool::parse(&pool).ok().filter(|it| it.has_text("RuntimeVisibleAnnotations"))?;
            let written = read(jni, loader, &class.name);
            if written.is_none() && proxied_class(&class.name).is_none() {
                self.skipped.borrow_mut().push((class.name.clone(), NO_FILE));
            }
            written
        })
    }

    fn remembered(
        &self,
        name: &str,
        loader: Ref,
        find: impl FnOnce() -> Option<Written>,
    ) -> Option<Arc<Written>> {
        let (all, key) = (&self.roles.annotations.0, ClassKey::new(self.tool, name, Some(loader)));
        if let Some(known) = lock(all).get(&key) {
            return known.clone();
        }
        if IS_READING.replace(true) {
            return None;
        }
        let written = find().map(Arc::new);
        IS_READING.set(false);
        if (self.has_room)() {
            lock(all).insert(key, written.clone());
        }
        written
    }
}

fn read(jni: Jni, loader: Ref, class: &str) -> Option<Written> {
    Written::parse(&asking::resource(jni, loader, &format!("{}.class", class.replace('.', "/")))?)
}
