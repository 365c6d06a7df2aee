//! Lists the loaded methods that a pattern matches, for `jscript probes`.

use jscript_bus::control::Match;
use jscript_plan::{MethodFacts, Pattern, TypeFacts, java_signature, java_type_name};
use jscript_weaver::ClassFile;

use super::obstacles::obstacle;
use super::{LoadedClass, source};
use crate::jvm::{Jni, Tool, calls};

const ACC_ABSTRACT: u16 = 0x400;
const ACC_BRIDGE: u16 = 0x40;

/// Changes nothing in the JVM.
pub fn matching_methods(jni: Jni, tool: &Tool, pattern: &Pattern) -> Vec<Match> {
    let mut matches = Vec::new();
    for class in tool.loaded_classes(jni) {
        jni.frame(|jni| {
            let loaded = LoadedClass::new(tool, jni, class, std::slice::from_ref(pattern));
            if let Some(loaded) = loaded.filter(|loaded| loaded.has_match(tool, &[pattern])) {
                add_matches(jni, tool, pattern, &loaded, &mut matches);
            }
        });
    }
    matches.sort_by(|a, b| (&a.name, &a.source).cmp(&(&b.name, &b.source)));
    matches
}

fn add_matches(
    jni: Jni,
    tool: &Tool,
    pattern: &Pattern,
    loaded: &LoadedClass,
    matches: &mut Vec<Match>,
) {
    // Annotations are only in the class file; the JDK's tell which methods are intrinsics.
    let wants_annotations = pattern.needs_annotations() || loaded.in_jdk;
    let bytes =
        wants_annotations.then(|| calls::class_file(jni, loaded.class, &loaded.name)).flatten();
    let file = bytes.as_deref().and_then(|bytes| ClassFile::parse(bytes).ok());
    let dotted =
        |names: Vec<String>| names.iter().map(|name| java_type_name(name)).collect::<Vec<_>>();
    let class_annotations =
        file.as_ref().map(|file| dotted(file.annotations())).unwrap_or_default();
    let class = TypeFacts { annotations: &class_annotations, ..loaded.facts() };
    let source = source(tool, jni, loaded.class);
    for id in tool.methods(loaded.class) {
        let (Some((name, descriptor)), access) = (tool.method_name(id), tool.method_access(id))
        else {
            continue;
        };
        let annotations = file.as_ref().and_then(|file| {
            let method = file
                .methods()
                .iter()
                .find(|method| method.name == name && method.descriptor == descriptor)?;
            Some(dotted(file.method_annotations(method)))
        });
        let annotations = &annotations.unwrap_or_default();
        let method = MethodFacts {
            name: &name,
            descriptor: &descriptor,
            is_bridge: access & ACC_BRIDGE != 0,
            annotations,
        };
        if access & ACC_ABSTRACT == 0 && pattern.matches_method(&class, &method) {
            matches.push(Match {
                name: format!("{}.{name}{}", loaded.name, java_signature(&descriptor)),
                source: source.clone(),
                obstacle: obstacle(&class, &method, access).map(Into::into),
            });
        }
    }
}
