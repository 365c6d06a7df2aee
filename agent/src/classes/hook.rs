//! Weaves a class when the JVM loads or retransforms it.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Acquire;

use jscript_bus::Tally;
use jscript_plan::{Pattern, PatternId, TypeFacts, java_signature, java_type_name};
use jscript_weaver::{ClassFile, weave, with_methods_apart};
use rustc_hash::FxBuildHasher;

use super::advice::Adviser;
use super::allocation_advice::{AllocationAdviser, Both};
use super::loaded::is_jdk_loader;
use super::{LoadedClass, is_hidden, retransform, roles, skip, source_maps, sources};
use crate::jvm::{HELPER_CLASS, Jni, Ref, Tool, asking};
use crate::trace::{Flag, Trace};
use crate::{lock, session, site, values};

pub struct ClassBytes<'a> {
    /// In the JVM's form. A loader need not say.
    pub name: Option<String>,
    pub bytes: &'a [u8],
    pub loader: Option<Ref<'a>>,
    /// The class, unless this is its first loading.
    pub redefined: Option<Ref<'a>>,
}

pub fn transform(trace: &Trace, jni: Jni, class: ClassBytes) -> Option<Vec<u8>> {
    let whole = trace.classes.parameters.add_to(trace, &class);
    let bytes = whole.as_deref().unwrap_or(class.bytes);
    let original = class.bytes;
    let changed = with_probes(trace, jni, ClassBytes { bytes, ..class }).or(whole);
    let bytes = changed.as_deref().unwrap_or(original);
    class.redefined.and_then(|_| without_pool_leak(bytes)).or(changed)
}

/// The verifier resolves `Throwable` where a class catches it. Some JVMs then take each call of its
/// methods for a new constant, at every redefinition (JDK-8308762). Through an entry of their own,
/// those calls merge with the old ones, and that entry with the old one, so the class stays as it is.
fn without_pool_leak(class: &[u8]) -> Option<Vec<u8>> {
    let leaks = (17..22).contains(&session::jdk_version()) && retransform::is_by_us();
    leaks.then(|| with_methods_apart(class, "java/lang/Throwable"))?
}

fn with_probes(trace: &Trace, jni: Jni, class: ClassBytes) -> Option<Vec<u8>> {
    if !trace.classes.is_weaving.load(Acquire) {
        return None;
    }
    let name = class.name.or_else(|| Some(ClassFile::parse(class.bytes).ok()?.name().into()))?;
    if is_hidden(&format!("L{name};")) {
        return None;
    }
    let name = name.replace('/', ".");
    // The JVM links it next, while it holds the lock that a second retransformation would need.
    if let Some(unlinked) = class.redefined.filter(|&class| !trace.tool.is_prepared(class)) {
        trace.tags.set(&trace.tool, unlinked, Flag::CLAIMED);
    }
    let loaded = class.redefined.and_then(|class| describe(trace, jni, class));
    let supertypes = loaded.map(|loaded| loaded.supertypes).unwrap_or_default();
    let in_jdk = is_jdk_loader(&trace.tool, jni, class.loader);
    let mut facts = TypeFacts { name: &name, in_jdk, supertypes: &supertypes, annotations: &[] };
    let possible = |&pattern: &PatternId| trace.patterns[pattern].may_match_methods_of(&facts);
    let patterns: Vec<_> = trace.classes.method_patterns.iter().copied().filter(possible).collect();
    let key = class.redefined.map(|_| roles::ClassKey::new(&trace.tool, &name, class.loader));
    let roles = key.and_then(|key| trace.classes.roles.read(key));
    if patterns.is_empty()
        && roles.is_none()
        && !trace.classes.allocations.may_concern(trace, &facts)
    {
        return None;
    }
    if class.redefined.is_none() {
        let identity = identity(&trace.tool, &name, class.loader);
        lock(&trace.classes.record).seen_loading.insert(identity);
    }

    let file =
        ClassFile::parse(class.bytes).map_err(|error| skip(trace, name.clone(), error)).ok()?;
    if let Some(map) =
        trace.classes.source_maps.of_file(|| identity(&trace.tool, &name, class.loader))
    {
        file.restore_source_map(map);
    }
    let roles = roles.unwrap_or_default();
    let annotations = file.annotations().into_iter().map(|name| java_type_name(&name));
    let annotations: Vec<_> = annotations.chain(roles.annotations.iter().cloned()).collect();
    facts.annotations = &annotations;
    let mut adviser = Adviser::new(trace, &file, (&facts, &roles), &patterns);
    let mut allocations = AllocationAdviser::new(trace, &file, &facts);
    if adviser.is_none() && allocations.is_none() {
        return None;
    }
    check_loader(trace, jni, class.loader).map_err(|why| skip(trace, name.clone(), why)).ok()?;
    let mut advice =
        Both([adviser.as_mut().map(|it| it as _), allocations.as_mut().map(|it| it as _)]);
    let woven = weave(&file, HELPER_CLASS, &mut advice)
        .map_err(|error| skip(trace, name.clone(), error))
        .ok()?;
    for (method, reason) in &woven.skipped {
        let method = &file.methods()[*method];
        skip(
            trace,
            format!("{name}.{}{}", method.name, java_signature(&method.descriptor)),
            reason,
        );
    }
    let traced = adviser.map_or(0, |adviser| adviser.count_new(&woven.woven));
    let allocating = allocations.map_or(0, |adviser| adviser.count_new(&woven.woven));
    trace.bus.count(Tally::Methods, traced + allocating);
    if traced + allocating > 0 {
        sources::tell_woven(trace, &file, &woven.woven);
    }
    let bytes = woven.bytes?;
    let identity = identity(&trace.tool, &name, class.loader);
    if let Some(swaps) = &trace.hot_swaps {
        swaps.woven(identity, class.redefined.is_none());
    }
    let arriving = class.redefined.is_none().then_some(identity);
    record_woven(trace, name, arriving).then_some(bytes)
}

/// False if restoring has begun meanwhile, and would miss this class.
fn record_woven(trace: &Trace, name: String, arriving: Option<u64>) -> bool {
    let mut record = lock(&trace.classes.record);
    if !trace.classes.is_weaving.load(Acquire) {
        return false;
    }
    record.arriving.extend(arriving);
    if record.woven.insert(name.into()) {
        trace.bus.count(Tally::Classes, 1);
    }
    true
}

fn describe<'a>(trace: &Trace, jni: Jni<'a>, class: Ref<'a>) -> Option<LoadedClass<'a>> {
    let describe = || LoadedClass::new(&trace.tool, jni, class, &trace.patterns);
    // An interface that is not linked yet tells its own interfaces only through Java code.
    let may_run_java = trace.patterns.iter().any(Pattern::needs_supertypes) && !site::is_muted();
    if may_run_java { trace.threads.muted(trace, jni, describe) } else { describe() }
}

pub(super) fn identity(tool: &Tool, name: &str, loader: Option<Ref>) -> u64 {
    FxBuildHasher.hash_one((name, loader.map(|loader| tool.identity_hash(loader))))
}

/// Why woven code in this loader's classes might not link.
pub(super) fn check_loader(
    trace: &Trace,
    jni: Jni,
    loader: Option<Ref>,
) -> Result<(), &'static str> {
    const HIDES: &str = "its class loader hides the JDK's classes that it does not know";
    const RAN_OUT: &str = "it was loaded with no stack or heap left to check its class loader";
    thread_local! {
        static BEING_ASKED: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
    }
    let Some(loader) = loader else { return Ok(()) };
    if trace.tags.has(&trace.tool, loader, Flag::SEES_HELPER) {
        return Ok(());
    }
    // A loader that loads classes of its own in order to answer is not asked again meanwhile.
    let hash = trace.tool.identity_hash(loader);
    if trace.tags.has(&trace.tool, loader, Flag::HIDES_HELPER)
        || BEING_ASKED.with_borrow(|asked| asked.contains(&hash))
    {
        return Err(HIDES);
    }
    BEING_ASKED.with_borrow_mut(|asked| asked.push(hash));
    let sees =
        trace.threads.muted(trace, jni, || asking::loader_sees_helper(&trace.tool, jni, loader));
    BEING_ASKED.with_borrow_mut(Vec::pop);
    // That is no answer, so the loader's next class asks again.
    let sees = sees.ok_or(RAN_OUT)?;
    trace.tags.set(&trace.tool, loader, if sees { Flag::SEES_HELPER } else { Flag::HIDES_HELPER });
    if sees { Ok(()) } else { Err(HIDES) }
}

/// The JVM has linked a class, and none of its code has run yet.
pub fn prepared(trace: &Trace, jni: Jni, class: Ref) {
    values::notice_class(trace, jni, class);
    if !trace.classes.is_weaving.load(Acquire) {
        return;
    }
    // A muted thread may be linking this class in order to read another's file.
    if !site::is_muted() {
        source_maps::read_for(trace, jni, class);
    }
    roles::survey_linked(trace, jni, class);
    let Some(loaded) = describe(trace, jni, class) else { return };
    let identity = identity(&trace.tool, &loaded.name, loaded.loader);
    let was_seen = {
        let mut record = lock(&trace.classes.record);
        record.arriving.remove(&identity);
        record.seen_loading.remove(&identity)
    };
    let undecided = |pattern: &&Pattern| !was_seen || pattern.needs_supertypes();
    let patterns: Vec<_> = trace
        .classes
        .method_patterns
        .iter()
        .map(|&id| &trace.patterns[id])
        .filter(undecided)
        .collect();
    let matches = loaded.has_match(&trace.tool, &patterns)
        || trace.classes.allocations.may_be_in(trace, &loaded, was_seen);
    if matches && retransform::claim(trace, jni, &loaded) {
        retransform::weave_just_linked(trace, jni, &[class]);
    }
}
