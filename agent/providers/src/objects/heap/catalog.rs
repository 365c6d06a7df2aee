//! The loaded classes as a walk of the heap knows them, and the names for its chains.

use jscript_plan::{Link, TypeFacts, java_type_name};
use rustc_hash::FxHashMap;

use super::chains::{self, Label, Subject};
use super::graph::{Node, Via};
use super::walk::tag_of;
use jscript_engine::Name;
use jscript_inspect::Inspector;
use jscript_inspect::{LoadedClass, is_hidden};
use jscript_jvm::{Jni, Ref, Tool, Weak};

/// The classes of the loaders, other than the boot loader, that last as long as the JVM.
const PERMANENT_LOADERS: [&str; 4] = [
    "jdk.internal.loader.ClassLoaders$AppClassLoader",
    "jdk.internal.loader.ClassLoaders$PlatformClassLoader",
    "sun.misc.Launcher$AppClassLoader",
    "sun.misc.Launcher$ExtClassLoader",
];
/// The most fields that are named as folded into one link.
const MOST_LINKING_FIELDS: usize = 4;

pub struct Class {
    /// Weak, or the walk would find our own references.
    handle: Option<Weak>,
    pub name: String,
    pub is_permanent: bool,
    /// The fields of `java.lang.ref.Reference` that keep nothing alive.
    pub weak_fields: Vec<u32>,
}

/// By node. The last stands for classes that are loaded later.
pub struct Catalog(pub Vec<Class>);

impl Catalog {
    /// Tags each class with its node in `tagger`, and shows it to `visit`.
    pub fn new(
        inspector: &Inspector,
        jni: Jni,
        tagger: &Tool,
        mut visit: impl FnMut(&TypeFacts),
    ) -> Self {
        let tool = &inspector.tool;
        let mut classes = Vec::new();
        jni.frame(|jni| {
            let all = tool.loaded_classes(jni);
            let is_reference = |&&class: &&Ref| tool.class_name(class) == "java.lang.ref.Reference";
            let reference = all.iter().find(is_reference).copied();
            for class in all {
                jni.frame(|jni| {
                    let descriptor = tool.class_descriptor(class);
                    let name = java_type_name(&descriptor);
                    match LoadedClass::new(tool, jni, class, &inspector.patterns) {
                        Some(loaded) => visit(&loaded.facts()),
                        None => visit(&TypeFacts { name: &name, ..TypeFacts::default() }),
                    }
                    let loader = tool.loader(jni, class).and_then(|loader| jni.class_of(loader));
                    let lasts = |loader| PERMANENT_LOADERS.contains(&&*tool.class_name(loader));
                    let is_permanent = loader.is_none_or(lasts) && !is_hidden(&descriptor);
                    let weak_fields = reference.map(|it| weak_fields(tool, jni, class, it));
                    tagger.set_tag(class, tag_of(classes.len() as Node));
                    let (handle, weak_fields) = (jni.weak(class), weak_fields.unwrap_or_default());
                    classes.push(Class { handle, name, is_permanent, weak_fields });
                });
            }
        });
        let name = String::from("(a class loaded during the walk)");
        visit(&TypeFacts { name: &name, ..TypeFacts::default() });
        classes.push(Class { handle: None, name, is_permanent: false, weak_fields: Vec::new() });
        Catalog(classes)
    }

    pub fn name(&self, class: Node) -> &str {
        self.0.get(class as usize).map_or("", |class| &class.name)
    }

    pub fn upgrade<'a>(&self, jni: Jni<'a>, class: Node) -> Option<Ref<'a>> {
        jni.upgrade(self.0.get(class as usize)?.handle.as_ref()?)
    }
}

/// The class and its superclasses, `Object` first.
fn lineage<'a>(jni: Jni<'a>, class: Ref<'a>) -> Vec<Ref<'a>> {
    let mut lineage: Vec<_> =
        std::iter::successors(Some(class), |&it| jni.superclass(it)).collect();
    lineage.reverse();
    lineage
}

/// A class's fields as a heap walk numbers them: those of all its interfaces, then those of its
/// lineage. Each comes with the class that declares it.
fn numbered_fields<'a>(tool: &Tool, jni: Jni<'a>, class: Ref<'a>) -> Vec<(Ref<'a>, Box<str>)> {
    let lineage = lineage(jni, class);
    let (mut interfaces, mut pending) = (Vec::new(), lineage.clone());
    while let Some(subtype) = pending.pop() {
        for interface in tool.interfaces(jni, subtype).unwrap_or_default() {
            if !interfaces.iter().any(|&known| jni.is_same(known, interface)) {
                interfaces.push(interface);
                pending.push(interface);
            }
        }
    }
    let fields = |owner| tool.fields(owner).into_iter().map(move |field| (owner, field.name));
    interfaces.into_iter().chain(lineage).flat_map(fields).collect()
}

fn weak_fields<'a>(tool: &Tool, jni: Jni<'a>, class: Ref<'a>, reference: Ref) -> Vec<u32> {
    if !lineage(jni, class).into_iter().any(|ancestor| jni.is_same(ancestor, reference)) {
        return Vec::new();
    }
    let is_weak = |(owner, name): &(Ref, Box<str>)| {
        matches!(&**name, "referent" | "discovered") && jni.is_same(*owner, reference)
    };
    let fields = numbered_fields(tool, jni, class);
    (0..).zip(&fields).filter(|(_, field)| is_weak(field)).map(|(index, _)| index).collect()
}

/// Puts links into words.
pub struct Namer<'a> {
    inspector: &'a Inspector,
    jni: Jni<'a>,
    catalog: &'a Catalog,
    methods: &'a FxHashMap<u16, Name>,
    fields: FxHashMap<Node, Vec<Box<str>>>,
}

impl<'a> Namer<'a> {
    pub fn new(
        inspector: &'a Inspector,
        jni: Jni<'a>,
        catalog: &'a Catalog,
        methods: &'a FxHashMap<u16, Name>,
    ) -> Self {
        Namer { inspector, jni, catalog, methods, fields: FxHashMap::default() }
    }

    pub fn link(&mut self, link: &chains::Link) -> String {
        let class = &match link.step.subject {
            Subject::InstanceOf(class) => self.catalog.name(class).into(),
            Subject::Class(class) => format!("class {}", self.catalog.name(class)),
        };
        let via = &link.step.label.map(|label| self.label(label)).unwrap_or_default();
        let mut fields: Vec<_> = link.linked_by.iter().map(|&label| self.label(label)).collect();
        if fields.len() > MOST_LINKING_FIELDS {
            fields.splice(MOST_LINKING_FIELDS.., ["…".into()]);
        }
        Link { via, class, is_new: link.step.is_new, linked_by: &fields.join(", ") }.to_string()
    }

    fn label(&mut self, (via, owner): Label) -> String {
        let class = self.catalog.name(owner);
        match via {
            Via::Field(index) => self.field(owner, index).into(),
            Via::Element => "[]".into(),
            Via::StaticField(index) => format!("static {class}.{}", self.field(owner, index)),
            Via::Thread => "thread".into(),
            Via::Local(index) => {
                let name = self.methods.get(&index);
                name.map_or("local".into(), |name| format!("local in {}", name.text))
            }
            Via::Jni => "native code".into(),
            Via::Jvm => "JVM".into(),
            Via::Class => "its class".into(),
            Via::Loader => format!("loader of {class}"),
            Via::Constant => format!("constant of {class}"),
        }
    }

    fn field(&mut self, class: Node, index: u16) -> &str {
        let names = self.fields.entry(class).or_insert_with(|| {
            self.jni.frame(|jni| {
                let class = self.catalog.upgrade(jni, class);
                let fields = class.map(|class| numbered_fields(&self.inspector.tool, jni, class));
                fields.into_iter().flatten().map(|(_, name)| name).collect()
            })
        });
        names.get(usize::from(index)).map_or("?", |name| name)
    }
}
