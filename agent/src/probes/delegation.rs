//! Finds constructors that have ended unseen. No handler may cover `super(...)`, so if an untraced
//! constructor throws, only the real stack tells that its traced caller is gone. Whatever reads the
//! call context while a constructor delegates must ask here first.

use std::sync::atomic::Ordering::Relaxed;

use crate::jvm::Jni;
use crate::site::{CallSite, Entered, Thread};
use crate::trace::Trace;

/// Whether the innermost real frame can be the constructor that delegates.
#[derive(Clone, Copy)]
pub enum Innermost {
    Counts,
    /// It is running woven code, which that constructor cannot be.
    IsLeftOut,
}

#[inline(always)]
pub fn check(trace: &Trace, jni: Jni, thread: &mut Thread, innermost: Innermost) {
    if thread.stack.slot.delegate().load(Relaxed) != 0 {
        is_still_delegating(trace, jni, thread, innermost);
    }
}

/// A method begins while the top frame is a constructor inside its `super(...)` or `this(...)`.
#[cold]
pub(super) fn enter(
    trace: &Trace,
    jni: Jni,
    thread: &mut Thread,
    site: &CallSite,
    mark: u64,
) -> Entered {
    let entered = if mark == u64::from(site.delegation_mark) {
        Entered::ByDelegation
    } else if is_still_delegating(trace, jni, thread, Innermost::IsLeftOut) {
        Entered::DuringDelegation
    } else {
        return Entered::ByCall;
    };
    if site.has_frame {
        thread.stack.slot.delegate().store(0, Relaxed);
    }
    entered
}

/// Drops the frames that are gone from the real stack.
#[cold]
fn is_still_delegating(trace: &Trace, jni: Jni, thread: &mut Thread, innermost: Innermost) -> bool {
    let real = trace.sites.method_names.current_frames(trace, jni, trace.tool.current_depth());
    let real = real.iter().skip(matches!(innermost, Innermost::IsLeftOut).into());
    let real_count = |name| real.clone().filter(|(real, _)| real.id == name).count();
    while thread.stack.slot.delegate().load(Relaxed) != 0 {
        let Some(&top) = thread.stack.top() else { break };
        if thread.stack.names(None).filter(|&name| name == top.name).count() <= real_count(top.name)
        {
            return true;
        }
        thread.stack.lose_above(trace, thread.stack.len() - 1);
        if top.entered == Entered::ByDelegation {
            thread.stack.slot.delegate().store(u64::MAX, Relaxed);
        }
    }
    thread.stack.slot.delegate().store(0, Relaxed);
    false
}
