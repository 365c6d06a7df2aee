//! A linked class with its supertypes, and which method a call on it runs.

use std::cell::OnceCell;
use std::rc::Rc;

use jscript_plan::{MethodFacts, TypeFacts, is_interface_proxy, java_type_name, proxied_class};
use jscript_weaver::{Invocation, LoadedPool, kotlin_name, signature_kinds};

use super::ClassKey;
use jscript_inspect::{is_hidden, is_jdk_loader};
use jscript_jvm::{Jni, MethodId, Ref, Tool};

const ACC_PRIVATE: u16 = 0x2;
const ACC_STATIC: u16 = 0x8;
const ACC_BRIDGE: u16 = 0x40;
const ACC_ABSTRACT: u16 = 0x400;
const LAMBDA: &str = "$$Lambda";
/// No compiler chains more.
const MOST_BRIDGES: usize = 4;

pub struct Type<'a> {
    tool: &'a Tool,
    pub class: Ref<'a>,
    /// A hidden class's ends before its number.
    pub name: String,
    pub loader: Option<Ref<'a>>,
    pub in_jdk: bool,
    pub is_hidden: bool,
    pub superclass: Option<Rc<Type<'a>>>,
    pub interfaces: Vec<Rc<Type<'a>>>,
    /// All of them: its superclasses, nearest first, and then the interfaces.
    supertypes: Vec<Rc<Type<'a>>>,
    supertype_names: Vec<String>,
    members: OnceCell<Vec<Rc<Member>>>,
}

pub struct Member {
    pub id: MethodId,
    pub name: String,
    pub descriptor: String,
    pub access: u16,
}

/// A method with the type that declares it.
#[derive(Clone)]
pub struct Found<'a> {
    pub owner: Rc<Type<'a>>,
    pub member: Rc<Member>,
}

impl<'a> Type<'a> {
    pub fn new(tool: &'a Tool, jni: Jni<'a>, class: Ref<'a>) -> Rc<Self> {
        Self::among(tool, jni, class, &mut Vec::new())
    }

    /// Interfaces are often reached in several ways, so `known` keeps those that were met.
    fn among(tool: &'a Tool, jni: Jni<'a>, class: Ref<'a>, known: &mut Vec<Rc<Self>>) -> Rc<Self> {
        let descriptor = tool.class_descriptor(class);
        let (mut name, is_hidden) = (java_type_name(&descriptor), is_hidden(&descriptor));
        if let Some(known) = known.iter().find(|it| it.name == name && jni.is_same(it.class, class))
        {
            return known.clone();
        }
        if is_hidden {
            let end = name.find(LAMBDA).map(|at| at + LAMBDA.len()).or(name.rfind('.'));
            name.truncate(end.unwrap_or(name.len()));
        }
        let superclass = jni.superclass(class).map(|it| Self::among(tool, jni, it, known));
        let interfaces = tool.interfaces(jni, class).unwrap_or_default().into_iter();
        let interfaces: Vec<_> = interfaces.map(|it| Self::among(tool, jni, it, known)).collect();
        let mut supertypes = Vec::new();
        for above in superclass.iter().chain(&interfaces).flat_map(Self::lineage) {
            if !supertypes.iter().any(|it| Rc::ptr_eq(it, above)) {
                supertypes.push(above.clone());
            }
        }
        let loader = tool.loader(jni, class);
        let made = Rc::new(Type {
            tool,
            class,
            name,
            loader,
            in_jdk: is_jdk_loader(tool, jni, loader),
            is_hidden,
            superclass,
            interfaces,
            supertype_names: supertypes.iter().map(|it| it.name.clone()).collect(),
            supertypes,
            members: OnceCell::new(),
        });
        known.push(made.clone());
        made
    }

    pub fn key(&self) -> ClassKey {
        ClassKey::new(self.tool, &self.name, self.loader)
    }

    pub fn facts(&self) -> TypeFacts<'_> {
        let (name, in_jdk, supertypes) = (&self.name, self.in_jdk, &self.supertype_names);
        TypeFacts { name, in_jdk, supertypes, annotations: &[] }
    }

    pub fn is_interface(&self) -> bool {
        self.superclass.is_none() && self.name != "java.lang.Object"
    }

    pub fn is_lambda(&self) -> bool {
        self.is_hidden && self.name.ends_with(LAMBDA)
    }

    pub fn is_proxy(&self) -> bool {
        let proxied = proxied_class(&self.name).zip(self.superclass.as_ref());
        let is_subclass = proxied.is_some_and(|(name, above)| name == above.name);
        !self.is_hidden && (is_subclass || is_interface_proxy(&self.name))
    }

    pub fn is_a(&self, other: &Type) -> bool {
        self.name == other.name || self.supertype_names.contains(&other.name)
    }

    /// Itself first.
    pub fn lineage(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::once(self).chain(&self.supertypes)
    }

    /// Itself first.
    pub fn superclasses(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |class| class.superclass.as_ref())
    }

    /// Those that it declares.
    pub fn methods(self: &Rc<Self>) -> impl Iterator<Item = Found<'a>> {
        self.members().iter().map(|member| Found { owner: self.clone(), member: member.clone() })
    }

    fn members(&self) -> &[Rc<Member>] {
        let member = |id| {
            let (name, descriptor) = self.tool.method_name(id)?;
            Some(Rc::new(Member { id, name, descriptor, access: self.tool.method_access(id) }))
        };
        self.members
            .get_or_init(|| self.tool.methods(self.class).into_iter().filter_map(member).collect())
    }

    pub fn declared(self: &Rc<Self>, name: &str, descriptor: &str) -> Option<Found<'a>> {
        let is_it = |it: &&Rc<Member>| it.name == name && it.descriptor == descriptor;
        Some(Found { owner: self.clone(), member: self.members().iter().find(is_it)?.clone() })
    }

    /// As the JVM selects a method (JVMS 5.4.6), but past a proxy's own. It may be abstract.
    pub fn select(self: &Rc<Self>, name: &str, descriptor: &str) -> Option<Found<'a>> {
        let declared =
            |it: &Rc<Self>| it.declared(name, descriptor).filter(|it| !it.member.is_private());
        let in_classes = self.superclasses().skip(self.is_proxy().into()).find_map(declared);
        in_classes.or_else(|| {
            let interfaces = self.supertypes.iter().filter(|it| it.is_interface());
            let all: Vec<_> =
                interfaces.filter_map(declared).filter(|it| !it.member.is_static()).collect();
            let is_overridden = |it: &Found| {
                all.iter().any(|other| other.owner.supertype_names.contains(&it.owner.name))
            };
            all.iter()
                .filter(|it| !is_overridden(it))
                .min_by_key(|it| it.member.is_abstract())
                .cloned()
        })
    }

    /// The method that has the code for such a call, and the bridges before it, outermost first.
    pub fn implementation(
        self: &Rc<Self>,
        name: &str,
        descriptor: &str,
    ) -> Option<(Found<'a>, Vec<MethodId>)> {
        let (mut found, mut bridges) = (self.select(name, descriptor)?, Vec::new());
        while found.member.is_bridge() && !found.owner.is_hidden && bridges.len() < MOST_BRIDGES {
            let named = |call: &Invocation| {
                found.owner.lineage().find(|it| it.name == call.class.replace('/', ".")).cloned()
            };
            let next = found.calls().iter().rev().find_map(|call| {
                let start =
                    named(call).map(|named| if call.is_virtual { self.clone() } else { named })?;
                start.select(&call.name, &call.descriptor)
            });
            let Some(next) = next else { break };
            bridges.push(std::mem::replace(&mut found, next).member.id);
        }
        Some((found, bridges))
    }
}

impl Member {
    pub fn is_private(&self) -> bool {
        self.access & ACC_PRIVATE != 0
    }

    pub fn is_static(&self) -> bool {
        self.access & ACC_STATIC != 0
    }

    pub fn is_bridge(&self) -> bool {
        self.access & ACC_BRIDGE != 0
    }

    pub fn is_abstract(&self) -> bool {
        self.access & ACC_ABSTRACT != 0
    }

    /// Whether a subclass has it too.
    pub fn is_inherited(&self) -> bool {
        !self.is_private() && !self.name.starts_with('<')
    }

    pub fn arity(&self) -> isize {
        signature_kinds(&self.descriptor).map_or(0, |(parameters, _)| parameters.len() as isize)
    }

    pub fn facts(&self) -> MethodFacts<'_> {
        // Only Kotlin puts a dash into a name.
        let kotlin_name = self.name.contains('-').then(|| kotlin_name(&self.name, self.access));
        let (name, descriptor) = (&self.name, &self.descriptor);
        MethodFacts { name, descriptor, kotlin_name, is_bridge: self.is_bridge(), annotations: &[] }
    }
}

impl Found<'_> {
    pub fn is(&self, other: &Found) -> bool {
        self.member.id == other.member.id
    }

    /// What its code calls.
    pub fn calls(&self) -> Vec<Invocation> {
        let tool = self.owner.tool;
        let read = || {
            let (pool, code) =
                (tool.constant_pool(self.owner.class)?, tool.bytecode(self.member.id)?);
            Some(LoadedPool::parse(&pool).ok()?.invocations(&code))
        };
        read().unwrap_or_default()
    }
}
