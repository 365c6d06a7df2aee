//! Lists virtual threads, which JVMTI does not. The JDK keeps them in sets for `Thread.dump_to_file`:
//! one for each executor, one for each structured scope, and one for the rest.

use std::iter::successors;

use jscript_inspect::Inspector;
use jscript_jvm::{Field, Jni, Ref, Weak, asking, jdk_version};
use rustc_hash::FxHashMap;

const FIRST_JDK: u32 = 21;
/// What each kind of container calls its set.
const SETS: [&str; 3] = ["VTHREADS", "virtualThreads", "threads"];
const UNTRACKED: &str = "this JVM was started with -Djdk.trackAllThreads=false, so virtual threads that \
                         wait are sampled only if an executor or a scope started them";

/// Reads the fields of the JDK's classes by name.
#[derive(Default)]
pub struct Fields(FxHashMap<(String, &'static str), Option<Field>>);

impl Fields {
    fn find(
        &mut self,
        inspector: &Inspector,
        jni: Jni,
        class: Ref,
        name: &'static str,
    ) -> Option<&Field> {
        let tool = &inspector.tool;
        let search = || {
            // From the top down, since an application's subclass may reuse a name.
            let classes: Vec<_> = successors(Some(class), |&it| jni.superclass(it)).collect();
            classes.into_iter().rev().flat_map(|it| tool.fields(it)).find(|it| &*it.name == name)
        };
        let known = self.0.entry((tool.class_descriptor(class), name));
        known.or_insert_with(search).as_ref()
    }

    /// `None` for a null, and if the object has no such field. Only for classes of the boot loader,
    /// whose names are unique.
    pub fn get<'a>(
        &mut self,
        inspector: &Inspector,
        jni: Jni<'a>,
        object: Ref,
        name: &'static str,
    ) -> Option<Ref<'a>> {
        let class = jni.class_of(object).filter(|&it| inspector.tool.loader(jni, it).is_none())?;
        let field = self.find(inspector, jni, class, name)?;
        jni.object_field(if field.is_static { class } else { object }, field)
    }
}

pub struct VirtualThreads {
    containers: Weak,
    /// `VirtualThread`, and its fields.
    class: Weak,
    carrier: Field,
    scopes: Field,
    fields: Fields,
}

impl VirtualThreads {
    /// `None` if this JVM has none.
    pub fn new(inspector: &Inspector, jni: Jni) -> Option<Self> {
        (jdk_version() >= FIRST_JDK).then_some(())?;
        let tool = &inspector.tool;
        let is_it = |&class: &Ref| tool.class_descriptor(class) == "Ljava/lang/VirtualThread;";
        let class = tool.loaded_classes(jni).into_iter().find(is_it)?;
        jscript_jvm::calls::link(jni, class);
        let mut fields = Fields::default();
        Some(VirtualThreads {
            containers: jni.weak(asking::thread_containers(jni)?)?,
            class: jni.weak(class)?,
            carrier: fields.find(inspector, jni, class, "carrierThread")?.clone(),
            scopes: fields.find(inspector, jni, class, "headStackableScopes")?.clone(),
            fields,
        })
    }

    pub fn is_mounted(&self, jni: Jni, thread: Ref) -> bool {
        jni.object_field(thread, &self.carrier).is_some()
    }

    pub fn list(&mut self, inspector: &Inspector, jni: Jni) -> Option<Vec<Weak>> {
        let (containers, class) = (jni.upgrade(&self.containers)?, jni.upgrade(&self.class)?);
        if !inspector.tool.is_initialised(class) {
            return None;
        }
        let mut of_class = |name| {
            jni.object_field(containers, self.fields.find(inspector, jni, containers, name)?)
        };
        let (root, registry) = (of_class("ROOT_CONTAINER")?, of_class("CONTAINER_REGISTRY")?);
        if self.set_of(inspector, jni, root).is_none() {
            inspector.warn_once("untracked threads", || UNTRACKED.into());
        }
        let mut pending = Vec::from_iter(jni.weak(root));
        each_member(jni, registry, |jni, reference| {
            let container = self.fields.get(inspector, jni, reference, "referent");
            pending.extend(container.and_then(|it| jni.weak(it)));
        });
        for thread in inspector.tool.all_threads(jni) {
            self.add_scopes(inspector, jni, thread, &mut pending);
        }
        let mut threads = Vec::new();
        while let Some(container) = pending.pop() {
            jni.frame(|jni| {
                let set = self.set_of(inspector, jni, jni.upgrade(&container)?)?;
                each_member(jni, set, |jni, thread| {
                    if jni.class_of(thread).is_some_and(|it| jni.is_same(it, class)) {
                        self.add_scopes(inspector, jni, thread, &mut pending);
                        threads.extend(jni.weak(thread));
                    }
                });
                Some(())
            });
        }
        Some(threads)
    }

    fn set_of<'a>(
        &mut self,
        inspector: &Inspector,
        jni: Jni<'a>,
        container: Ref,
    ) -> Option<Ref<'a>> {
        let owner = self.fields.get(inspector, jni, container, "flock").unwrap_or(container);
        SETS.iter().find_map(|name| self.fields.get(inspector, jni, owner, name))
    }

    /// A structured scope is known only to the thread that opened it.
    fn add_scopes(&mut self, inspector: &Inspector, jni: Jni, thread: Ref, to: &mut Vec<Weak>) {
        let outer = |&scope: &Ref| self.fields.get(inspector, jni, scope, "previous");
        to.extend(
            successors(jni.object_field(thread, &self.scopes), outer).filter_map(|it| jni.weak(it)),
        );
    }
}

fn each_member(jni: Jni, set: Ref, mut visit: impl FnMut(Jni, Ref)) {
    let Some(members) = asking::members(jni, set) else { return };
    for at in 0..jni.array_len(members) {
        jni.frame(|jni| jni.object_element(members, at).map(|member| visit(jni, member)));
    }
}
