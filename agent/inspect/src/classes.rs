//! What patterns need to know of a class that the JVM has loaded.

use std::hash::BuildHasher;

use jscript_plan::{MethodFacts, Pattern, TypeFacts, java_type_name};
use jscript_weaver::kotlin_name;
use rustc_hash::FxBuildHasher;

use jscript_jvm::{Jni, MethodId, Ref, Tool, asking};

const ACC_BRIDGE: u16 = 0x40;
const ACC_ABSTRACT: u16 = 0x400;
/// The classes of the loaders, other than the boot loader, whose classes belong to the JDK.
const JDK_LOADERS: [&str; 4] = [
    "Ljdk/internal/loader/ClassLoaders$PlatformClassLoader;",
    "Lsun/misc/Launcher$ExtClassLoader;",
    "Ljdk/internal/reflect/DelegatingClassLoader;",
    "Lsun/reflect/DelegatingClassLoader;",
];

pub struct LoadedClass<'a> {
    pub class: Ref<'a>,
    pub name: String,
    pub loader: Option<Ref<'a>>,
    pub in_jdk: bool,
    /// Empty unless a pattern needs them.
    pub supertypes: Vec<String>,
}

impl<'a> LoadedClass<'a> {
    /// `None` for a hidden class.
    pub fn new(tool: &Tool, jni: Jni<'a>, class: Ref<'a>, patterns: &[Pattern]) -> Option<Self> {
        let descriptor =
            Some(tool.class_descriptor(class)).filter(|descriptor| !is_hidden(descriptor))?;
        let loader = tool.loader(jni, class);
        let mut supertypes = Vec::new();
        if patterns.iter().any(Pattern::needs_supertypes) {
            jni.frame(|jni| add_supertypes(tool, jni, class, &mut supertypes));
        }
        let in_jdk = is_jdk_loader(tool, jni, loader);
        Some(LoadedClass { class, name: java_type_name(&descriptor), loader, in_jdk, supertypes })
    }

    /// Annotations are in the class's bytes, which only a transformation gets to see.
    pub fn facts(&self) -> TypeFacts<'_> {
        TypeFacts {
            name: &self.name,
            in_jdk: self.in_jdk,
            supertypes: &self.supertypes,
            annotations: &[],
        }
    }

    /// Whether transforming this prepared class may find a match. Retransforming throws away
    /// compiled code, so this is worth a look at each method.
    pub fn has_match(&self, tool: &Tool, patterns: &[&Pattern]) -> bool {
        let facts = self.facts();
        let mut possible: Vec<_> =
            patterns.iter().filter(|pattern| pattern.may_match_methods_of(&facts)).collect();
        if possible.is_empty() {
            return false;
        }
        let mut mentioned = match possible.iter().any(|pattern| pattern.needs_annotations()) {
            true => mentioned_types(&tool.constant_pool(self.class).unwrap_or_default()),
            false => Vec::new(),
        };
        mentioned.retain(|name| possible.iter().any(|pattern| pattern.asks_for(name)));
        possible.retain(|it| {
            !it.needs_annotations() || it.may_match_methods_if(&facts, !mentioned.is_empty())
        });
        let matches = |method: &MethodId| {
            let access = tool.method_access(*method);
            let named = (access & ACC_ABSTRACT == 0).then(|| tool.method_name(*method));
            let Some((name, descriptor)) = named.flatten() else { return false };
            let is_bridge = access & ACC_BRIDGE != 0;
            let with = |annotations| MethodFacts {
                name: &name,
                descriptor: &descriptor,
                // It may not be Kotlin's; the class file will tell.
                kotlin_name: Some(kotlin_name(&name, access)),
                is_bridge,
                annotations,
            };
            // Any one of the types that the class mentions may be an annotation of the method.
            let mut guesses = std::iter::once(&[][..]).chain(mentioned.chunks(1));
            guesses.any(|guess| {
                possible.iter().any(|pattern| pattern.matches_method(&facts, &with(guess)))
            })
        };
        !possible.is_empty() && tool.methods(self.class).iter().any(matches)
    }
}

fn add_supertypes(tool: &Tool, jni: Jni, class: Ref, names: &mut Vec<String>) {
    let is_array = || tool.class_descriptor(class).starts_with('[');
    let interfaces = tool.interfaces(jni, class).or_else(|| is_array().then(Vec::new));
    let interfaces = interfaces.unwrap_or_else(|| asking::interfaces(jni, class));
    for supertype in jni.superclass(class).into_iter().chain(interfaces) {
        let name = tool.class_name(supertype);
        if !names.contains(&name) {
            names.push(name);
            add_supertypes(tool, jni, supertype, names);
        }
    }
}

/// The constants of a pool that have the form of a class's descriptor, and perhaps a few more.
pub fn mentioned_types(pool: &[u8]) -> Vec<String> {
    let descriptor_at = |at: usize| {
        let [1, high, low, b'L', ..] = pool[at..] else { return None };
        let text = pool.get(at + 3..at + 3 + usize::from(u16::from_be_bytes([high, low])))?;
        text.ends_with(b";").then(|| java_type_name(&String::from_utf8_lossy(text)))
    };
    (0..pool.len()).filter_map(descriptor_at).collect()
}

pub fn is_jdk_loader(tool: &Tool, jni: Jni, loader: Option<Ref>) -> bool {
    let Some(loader) = loader else { return true };
    jni.frame(|jni| {
        jni.class_of(loader)
            .is_some_and(|class| JDK_LOADERS.contains(&&*tool.class_descriptor(class)))
    })
}

/// Whether stack traces leave out the class with this descriptor: the helper, or one that the JVM
/// made for a lambda or a method handle. Those end in `.0x…`, or before JDK 15 in `/` and digits.
pub fn is_hidden(descriptor: &str) -> bool {
    let Some(name) = descriptor.trim_start_matches('[').strip_prefix('L') else { return false };
    let name = name.trim_end_matches(';');
    let is_numbered = name.rsplit_once('/').is_some_and(|(_, last)| last.parse::<i64>().is_ok());
    name.contains('.') || is_numbered || is_helper(name)
}

/// The same by the name that HotSpot keeps, which before JDK 15 does not say.
pub(crate) fn is_hidden_symbol(name: &str) -> bool {
    let form = name.strip_prefix("java/lang/invoke/LambdaForm$");
    name.contains("+0x")
        || name.contains("$$Lambda$")
        || form.is_some_and(|kind| kind.ends_with("MH") || kind == "VH")
        || is_helper(name)
}

/// The helper of any build of the agent.
fn is_helper(internal_name: &str) -> bool {
    internal_name.starts_with("java/lang/invoke/Jscript")
}

/// A hash of a class's name and loader.
pub fn identity(tool: &Tool, name: &str, loader: Option<Ref>) -> u64 {
    FxBuildHasher.hash_one((name, loader.map(|loader| tool.identity_hash(loader))))
}
