//! What each kind of probe implements. Every step has a default that does nothing.

use std::sync::Arc;

use jscript_engine::{Origin, Thread};
use jscript_inspect::Inspector;
use jscript_instrument::Hook;
use jscript_jvm::{Event, Jni, Ref, Report};

use crate::point::Point;

/// `None` if the plan has none of the provider's probes. It fails, before anything is woven, if this
/// JVM cannot serve them.
pub type Made = Result<Option<Arc<dyn Provider>>, String>;

pub fn made(provider: impl Provider + 'static) -> Made {
    Ok(Some(Arc::new(provider)))
}

pub trait Provider: Send + Sync {
    /// Methods to weave for it, whose places then come to [`Self::reach`].
    fn hook(&self) -> Option<Hook> {
        None
    }

    /// Once the classes are woven, and before the host runs `BEGIN`.
    fn prepare(&self, _: &Inspector, _: Jni) -> Result<(), String> {
        Ok(())
    }

    /// Just before the trace is armed.
    fn start(self: Arc<Self>, _: &Arc<Inspector>, _: Jni) -> Result<(), String> {
        Ok(())
    }

    /// Any event of JVMTI that some part of the trace has enabled.
    fn report(&self, _: &Inspector, _: Report) {}

    /// A collector's pause begins or ends. JNI and nearly all of JVMTI are forbidden meanwhile.
    fn pause(&self, _: &Inspector, _: Event) {}

    /// A place inside a woven method: any line or handler, or a place of its own hook.
    fn reach<'a>(&self, _: &'a Inspector, _: Jni<'a>, _: &mut Thread, _: &Point<'a>) {}

    /// Woven code shows a new object.
    fn allocated<'a>(
        &self,
        _: &'a Inspector,
        _: Jni<'a>,
        _: &mut Thread,
        _: Origin<'a>,
        _: Ref<'a>,
    ) {
    }

    /// Ends its threads, and undoes what it has changed in the JVM. It may come more than once.
    fn stop(&self, _: &Inspector, _: Jni) {}

    /// Fires its last events, once all providers have stopped, while the trace is still armed. A
    /// trace whose host is gone ends without this.
    fn flush(&self, _: &Inspector, _: Jni) {}
}
