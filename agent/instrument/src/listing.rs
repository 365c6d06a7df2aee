//! Lists the loaded methods that a pattern matches, for `jscript probes`.

use jscript_bus::control::{Match, Note};
use jscript_plan::{MethodFacts, Pattern, TypeFacts, java_signature, java_type_name};
use jscript_weaver::{ClassFile, LoadedPool};

use super::choices::Choice;
use super::facts::FileFacts;
use super::obstacles::obstacle;
use super::roles::{ClassKey, ClassRoles, Roles, Survey};
use super::warnings;
use jscript_inspect::LoadedClass;
use jscript_jvm::{Jni, Tool, calls};

const ACC_ABSTRACT: u16 = 0x400;
const ACC_BRIDGE: u16 = 0x40;

/// With a warning for each alternative that matches nothing. Changes nothing in the JVM.
pub fn matching_methods(jni: Jni, tool: &Tool, pattern: &Pattern) -> (Vec<Match>, Vec<Note>) {
    let patterns = std::slice::from_ref(pattern);
    let choices: Vec<_> = Choice::all_of(0, pattern, false).collect();
    let (mut matches, roles) = (Vec::new(), Roles::default());
    if let Some(survey) = Survey::new(tool, &roles, (patterns, &choices), &|| true) {
        survey.all_loaded(jni);
        let skipped = survey.skipped.take().into_iter();
        matches.extend(skipped.map(|(name, why)| Match {
            name,
            source: None,
            obstacle: Some(why.into()),
        }));
    }
    for class in tool.loaded_classes(jni) {
        jni.frame(|jni| {
            let Some(loaded) = LoadedClass::new(tool, jni, class, patterns) else { return };
            let roles = roles.read(ClassKey::new(tool, &loaded.name, loaded.loader));
            if roles.is_some() || loaded.has_match(tool, &[pattern]) {
                let roles = &roles.unwrap_or_default();
                add_matches(jni, tool, (pattern, &choices), (&loaded, roles), &mut matches);
            }
        });
    }
    matches.sort_by(|a, b| (&a.name, &a.source).cmp(&(&b.name, &b.source)));
    matches.dedup_by(|a, b| a.obstacle.is_some() && (&a.name, &a.source) == (&b.name, &b.source));
    (matches, warnings::about_idle_choices(tool, jni, choices.iter(), "matches no method yet"))
}

fn add_matches(
    jni: Jni,
    tool: &Tool,
    (pattern, choices): (&Pattern, &[Choice]),
    (loaded, roles): (&LoadedClass, &ClassRoles),
    matches: &mut Vec<Match>,
) {
    let is_kotlin = |pool: Vec<u8>| {
        LoadedPool::parse(&pool).is_ok_and(|pool| pool.has_text("Lkotlin/Metadata;"))
    };
    // Annotations are only in the class file; the JDK's tell which methods are intrinsics.
    let wants_file = pattern.needs_annotations()
        || loaded.in_jdk
        || tool.constant_pool(loaded.class).is_some_and(is_kotlin);
    let bytes = wants_file.then(|| calls::class_file(jni, loaded.class, &loaded.name)).flatten();
    let file = bytes.as_deref().and_then(|bytes| ClassFile::parse(bytes).ok());
    let in_file = file.as_ref().map(|file| (file.methods(), FileFacts::new(file)));
    let class_annotations = file.iter().flat_map(ClassFile::annotations);
    let class_annotations = class_annotations.map(|name| java_type_name(&name));
    let class_annotations: Vec<_> = class_annotations.chain(roles.annotations.clone()).collect();
    let class = TypeFacts { annotations: &class_annotations, ..loaded.facts() };
    let source = jscript_inspect::values::class_source(tool, jni, loaded.class);
    for id in tool.methods(loaded.class) {
        let (Some((name, descriptor)), access) = (tool.method_name(id), tool.method_access(id))
        else {
            continue;
        };
        let roles = roles.of(&name, &descriptor);
        let declared = in_file.as_ref().and_then(|(methods, facts)| {
            let method =
                methods.iter().find(|it| it.name == name && it.descriptor == descriptor)?;
            Some((method, facts, facts.annotations(method, roles)))
        });
        let method = match &declared {
            Some((method, facts, annotations)) => facts.of(method, annotations),
            None => MethodFacts {
                name: &name,
                descriptor: &descriptor,
                is_bridge: access & ACC_BRIDGE != 0,
                ..MethodFacts::default()
            },
        };
        let names = roles.map(|roles| roles.names()).unwrap_or_default();
        let is_named = access & ACC_ABSTRACT == 0
            && pattern.matches_method(&class, &method)
            && !roles.is_some_and(|it| it.is_mistaken_by(0, choices, (&class, &method)));
        if is_named || !names.is_empty() {
            let shown = names.into_iter().flatten().next();
            let shown = shown.map_or(String::new(), |it| format!(" as {}.{}", it.class, it.method));
            choices.iter().for_each(|choice| choice.try_on(&class, &method));
            matches.push(Match {
                name: format!("{}.{name}{}{shown}", loaded.name, java_signature(&descriptor)),
                source: source.clone(),
                obstacle: obstacle(&class, &method, access).map(Into::into),
            });
        }
    }
}
