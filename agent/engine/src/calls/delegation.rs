//! Finds constructors that have ended unseen. No handler may cover `super(...)`, so if an untraced
//! constructor throws, only the real stack tells that its traced caller is gone. Whatever reads the
//! call context while a constructor delegates must ask here first.

use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::NameId;

use crate::engine::Engine;
use crate::rules::CallEvent;
use crate::sites::CallSite;
use crate::thread::{Entered, Thread};

/// Whether the innermost real frame can be the constructor that delegates.
#[derive(Clone, Copy)]
pub enum Innermost {
    Counts,
    /// It is running woven code, which that constructor cannot be.
    IsLeftOut,
}

#[inline(always)]
pub fn check_delegation(
    engine: &Engine,
    thread: &mut Thread,
    innermost: Innermost,
    real_stack: impl FnOnce() -> Vec<NameId>,
) {
    if thread.stack.slot.delegate().load(Relaxed) != 0 {
        is_still_delegating(engine, thread, innermost, &real_stack());
    }
}

/// A method begins while the top frame is a constructor inside its `super(...)` or `this(...)`.
#[cold]
pub(super) fn enter(
    engine: &Engine,
    thread: &mut Thread,
    site: &CallSite,
    mark: u64,
    event: &dyn CallEvent,
) -> Entered {
    let entered = if mark == u64::from(site.delegation_mark) {
        Entered::ByDelegation
    } else if is_still_delegating(engine, thread, Innermost::IsLeftOut, &event.real_stack()) {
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
fn is_still_delegating(
    engine: &Engine,
    thread: &mut Thread,
    innermost: Innermost,
    real: &[NameId],
) -> bool {
    let real = real.iter().skip(matches!(innermost, Innermost::IsLeftOut).into());
    let real_count = |name| real.clone().filter(|&&real| real == name).count();
    while thread.stack.slot.delegate().load(Relaxed) != 0 {
        let has_own = thread.stack.len() > thread.stack.base();
        let Some(&top) = thread.stack.top().filter(|_| has_own) else { break };
        if thread.stack.own_names().filter(|&name| name == top.name).count() <= real_count(top.name)
        {
            return true;
        }
        thread.stack.lose_above(engine, thread.stack.len() - 1);
        if top.entered == Entered::ByDelegation {
            thread.stack.slot.delegate().store(u64::MAX, Relaxed);
        }
    }
    thread.stack.slot.delegate().store(0, Relaxed);
    false
}
