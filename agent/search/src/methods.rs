//! The methods that samples have met, by small numbers.

use jscript_inspect::{is_hidden, is_jdk_loader};
use jscript_jvm::{Jni, MethodId, Tool};
use jscript_plan::{MethodKey, Pattern, TypeFacts, is_interface_proxy, java_type_name};
use rustc_hash::FxHashMap;

const ACC_BRIDGE: u16 = 0x40;
const ACC_NATIVE: u16 = 0x100;

pub type Number = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Jdk,
    Library,
    Own,
}

pub struct Method {
    pub key: MethodKey,
    /// Such as `a.B.c`.
    pub name: String,
    pub origin: Origin,
    /// The JDK's methods are left alone: changing one has most of a program compiled again.
    pub can_be_traced: bool,
    pub is_native: bool,
}

#[derive(Default)]
pub struct Methods {
    all: Vec<Method>,
    numbers: FxHashMap<MethodKey, Number>,
    /// `None` for a method that no stack trace shows.
    frames: FxHashMap<MethodId, Option<Known>>,
}

#[derive(Clone, Copy)]
pub struct Known {
    pub number: Number,
    /// Its frame began before the method was last woven.
    pub is_obsolete: bool,
}

impl Methods {
    /// The id must have just come from a stack.
    pub fn of_frame(
        &mut self,
        tool: &Tool,
        jni: Jni,
        id: MethodId,
        own: &Pattern,
    ) -> Option<Known> {
        if let Some(&known) = self.frames.get(&id) {
            return known;
        }
        let method = jni.frame(|jni| describe(tool, jni, id, own));
        let known =
            method.map(|it| Known { number: self.add(it), is_obsolete: tool.is_obsolete(id) });
        self.frames.insert(id, known);
        known
    }

    pub fn add(&mut self, method: Method) -> Number {
        *self.numbers.entry(method.key.clone()).or_insert_with(|| {
            self.all.push(method);
            self.all.len() as Number - 1
        })
    }

    pub fn number(&self, key: &MethodKey) -> Option<Number> {
        self.numbers.get(key).copied()
    }
}

impl std::ops::Index<Number> for Methods {
    type Output = Method;

    fn index(&self, number: Number) -> &Method {
        &self.all[number as usize]
    }
}

fn describe(tool: &Tool, jni: Jni, id: MethodId, own: &Pattern) -> Option<Method> {
    let declaring = tool.method_class(jni, id)?;
    let class = Some(tool.class_descriptor(declaring)).filter(|it| !is_hidden(it))?;
    let (class, (name, descriptor)) = (java_type_name(&class), tool.method_name(id)?);
    let origin = if is_jdk_loader(tool, jni, tool.loader(jni, declaring)) {
        Origin::Jdk
    } else if is_interface_proxy(&class)
        || own.matches_type(&TypeFacts { name: &class, ..TypeFacts::default() })
    {
        Origin::Own
    } else {
        Origin::Library
    };
    let access = tool.method_access(id);
    let only_passes_on = access & (ACC_BRIDGE | ACC_NATIVE) != 0
        || name.starts_with("access$")
        || jscript_plan::is_generated_helper(&class, &name);
    Some(Method {
        name: format!("{class}.{name}"),
        can_be_traced: origin != Origin::Jdk && !only_passes_on && name != "<clinit>",
        is_native: access & ACC_NATIVE != 0,
        key: MethodKey { class, name, descriptor },
        origin,
    })
}
