//! What must be asked of a class's loader, which runs Java code, before the class is changed.

use std::cell::RefCell;

use jscript_engine::is_muted;
use jscript_inspect::{Flag, LoadedClass};
use jscript_jvm::{Jni, Ref, asking};
use jscript_plan::Pattern;

use crate::Instrument;

pub fn describe<'a>(
    instrument: &Instrument,
    jni: Jni<'a>,
    class: Ref<'a>,
) -> Option<LoadedClass<'a>> {
    let describe = || LoadedClass::new(&instrument.tool, jni, class, &instrument.patterns);
    // An interface that is not linked yet tells its own interfaces only through Java code.
    let may_run_java = instrument.patterns.iter().any(Pattern::needs_supertypes) && !is_muted();
    if may_run_java { instrument.threads.muted(jni, describe) } else { describe() }
}

/// Why woven code in this loader's classes might not link.
pub fn check_loader(
    instrument: &Instrument,
    jni: Jni,
    loader: Option<Ref>,
) -> Result<(), &'static str> {
    const HIDES: &str = "its class loader hides the JDK's classes that it does not know";
    const RAN_OUT: &str = "it was loaded with no stack or heap left to check its class loader";
    thread_local! {
        static BEING_ASKED: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
    }
    let Some(loader) = loader else { return Ok(()) };
    if instrument.tags.has(&instrument.tool, loader, Flag::SEES_HELPER) {
        return Ok(());
    }
    // A loader that loads classes of its own in order to answer is not asked again meanwhile.
    let hash = instrument.tool.identity_hash(loader);
    if instrument.tags.has(&instrument.tool, loader, Flag::HIDES_HELPER)
        || BEING_ASKED.with_borrow(|asked| asked.contains(&hash))
    {
        return Err(HIDES);
    }
    BEING_ASKED.with_borrow_mut(|asked| asked.push(hash));
    let sees =
        instrument.threads.muted(jni, || asking::loader_sees_helper(&instrument.tool, jni, loader));
    BEING_ASKED.with_borrow_mut(Vec::pop);
    // That is no answer, so the loader's next class asks again.
    let sees = sees.ok_or(RAN_OUT)?;
    instrument.tags.set(
        &instrument.tool,
        loader,
        if sees { Flag::SEES_HELPER } else { Flag::HIDES_HELPER },
    );
    if sees { Ok(()) } else { Err(HIDES) }
}
