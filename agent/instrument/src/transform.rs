//! Weaves a class when the JVM loads or retransforms it.

use jscript_bus::control::Declaration;
use jscript_bus::{Tally, lock};
use jscript_inspect::{identity, is_hidden, is_jdk_loader, tell_sources};
use jscript_jvm::{ClassBytes, Jni, helper_class};
use jscript_plan::{PatternId, TypeFacts, java_signature, java_type_name};
use jscript_weaver::{ClassFile, weave, with_methods_apart};

use crate::advice::{Adviser, site_arguments};
use crate::allocation_advice::AllocationAdviser;
use crate::carriers::CarrierAdviser;
use crate::layered::Layered;
use crate::loaders::{check_loader, describe};
use crate::{Instrument, Wants, own_changes, roles, skip};

pub fn transform(instrument: &Instrument, jni: Jni, class: ClassBytes) -> Option<Vec<u8>> {
    let whole = instrument.parameters.add_to(instrument, &class);
    let bytes = whole.as_deref().unwrap_or(class.bytes);
    let original = class.bytes;
    let changed = with_probes(instrument, jni, ClassBytes { bytes, ..class }).or(whole);
    let bytes = changed.as_deref().unwrap_or(original);
    class.redefined.and_then(|_| without_pool_leak(bytes)).or(changed)
}

/// The verifier resolves `Throwable` where a class catches it. Some JVMs then take each call of its
/// methods for a new constant, at every redefinition (JDK-8308762). Through an entry of their own,
/// those calls merge with the old ones, and that entry with the old one, so the class stays as it is.
fn without_pool_leak(class: &[u8]) -> Option<Vec<u8>> {
    let leaks = (17..22).contains(&jscript_jvm::jdk_version()) && own_changes::is_by_us();
    leaks.then(|| with_methods_apart(class, "java/lang/Throwable"))?
}

fn with_probes(instrument: &Instrument, jni: Jni, class: ClassBytes) -> Option<Vec<u8>> {
    let revision = instrument.revision()?;
    let name = class.name.or_else(|| Some(ClassFile::parse(class.bytes).ok()?.name().into()))?;
    if is_hidden(&format!("L{name};")) {
        return None;
    }
    let name = name.replace('/', ".");
    // The JVM links it next, while it holds the lock that a second retransformation would need.
    if let Some(unlinked) = class.redefined.filter(|&class| !instrument.tool.is_prepared(class)) {
        instrument.tags.advance(&instrument.tool, unlinked, revision);
    }
    let loaded = class.redefined.and_then(|class| describe(instrument, jni, class));
    let supertypes = loaded.map(|loaded| loaded.supertypes).unwrap_or_default();
    let in_jdk = is_jdk_loader(&instrument.tool, jni, class.loader);
    let mut facts = TypeFacts { name: &name, in_jdk, supertypes: &supertypes, annotations: &[] };
    let possible = |&pattern: &PatternId| instrument.patterns[pattern].may_match_methods_of(&facts);
    let patterns: Vec<_> = instrument.method_patterns.iter().copied().filter(possible).collect();
    let key = class.redefined.map(|_| roles::ClassKey::new(&instrument.tool, &name, class.loader));
    let roles = key.and_then(|key| instrument.roles.read(key));
    let carriers = instrument.carriers.possible(&name, class.bytes);
    let may_be_traced = !patterns.is_empty()
        || roles.is_some()
        || instrument.allocations.may_concern(instrument, &facts);
    if !may_be_traced && carriers.is_empty() {
        return None;
    }
    if class.redefined.is_none() {
        let identity = identity(&instrument.tool, &name, class.loader);
        lock(&instrument.record).seen_loading.insert(identity, revision);
    }

    let file = ClassFile::parse(class.bytes)
        .map_err(|error| skip(instrument, name.clone(), error))
        .ok()?;
    if let Some(map) =
        instrument.stacks.source_map_from_file(|| identity(&instrument.tool, &name, class.loader))
    {
        file.restore_source_map(map);
    }
    let roles = roles.unwrap_or_default();
    let annotations = file.annotations().into_iter().map(|name| java_type_name(&name));
    let annotations: Vec<_> = annotations.chain(roles.annotations.iter().cloned()).collect();
    facts.annotations = &annotations;
    let mut adviser = Adviser::new(instrument, &file, (&facts, &roles), &patterns);
    let mut allocations =
        may_be_traced.then(|| AllocationAdviser::new(instrument, &file, &facts)).flatten();
    let mut carriers =
        CarrierAdviser::new(instrument, &file, carriers, site_arguments(instrument, 0));
    let is_traced = adviser.is_some() || allocations.is_some();
    if !is_traced && carriers.is_none() {
        return None;
    }
    check_loader(instrument, jni, class.loader)
        .map_err(|why| skip(instrument, name.clone(), why))
        .ok()?;
    let mut advice = Layered {
        around: carriers.as_mut().map(|it| it as _),
        in_turn: [adviser.as_mut().map(|it| it as _), allocations.as_mut().map(|it| it as _)],
    };
    let woven = weave(&file, helper_class(), &mut advice)
        .map_err(|error| skip(instrument, name.clone(), error))
        .ok()?;
    for (method, reason) in &woven.skipped {
        let method = &file.methods()[*method];
        skip(
            instrument,
            format!("{name}.{}{}", method.name, java_signature(&method.descriptor)),
            reason,
        );
    }
    let traced = adviser.map_or(0, |adviser| adviser.count_new(&woven.woven));
    let allocating = allocations.map_or(0, |adviser| adviser.count_new(&woven.woven));
    instrument.bus.count(Tally::Methods, traced + allocating);
    if traced + allocating > 0 {
        tell_woven(instrument, &file, &woven.woven);
    }
    let bytes = woven.bytes?;
    let identity = identity(&instrument.tool, &name, class.loader);
    if let Some(swaps) = &instrument.hot_swaps {
        swaps.woven(identity, class.redefined.is_none());
    }
    let arriving = class.redefined.is_none().then_some(identity);
    record_woven(instrument, name, arriving, is_traced).then_some(bytes)
}

/// False if restoring has begun meanwhile, and would miss this class.
fn record_woven(
    instrument: &Instrument,
    name: String,
    arriving: Option<u64>,
    is_traced: bool,
) -> bool {
    let mut record = lock(&instrument.record);
    if record.wants == Wants::Nothing {
        return false;
    }
    record.arriving.extend(arriving);
    let is_counted = record.woven.entry(name.into()).or_default();
    if is_traced && !std::mem::replace(is_counted, true) {
        instrument.bus.count(Tally::Classes, 1);
    }
    true
}

/// `methods` are places among those of the file.
fn tell_woven(instrument: &Instrument, file: &ClassFile, methods: &[usize]) {
    let Some(source) = file.source_file() else { return };
    let declared = methods.iter().map(|&at| &file.methods()[at]).map(|method| Declaration {
        name: method.name.to_string(),
        descriptor: method.descriptor.to_string(),
        line: file.first_line(method).map(u32::from),
    });
    tell_sources(instrument, file.name().replace('/', "."), source.into(), declared.collect());
}
