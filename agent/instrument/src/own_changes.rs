//! Tells a trace's own retransformations from those of other agents.

use std::cell::Cell;

thread_local! {
    static IS_RETRANSFORMING: Cell<bool> = const { Cell::new(false) };
}

/// Whether the current thread is retransforming for a trace.
pub fn is_by_us() -> bool {
    IS_RETRANSFORMING.get()
}

pub fn during<T>(retransform: impl FnOnce() -> T) -> T {
    let was_retransforming = IS_RETRANSFORMING.replace(true);
    let outcome = retransform();
    IS_RETRANSFORMING.set(was_retransforming);
    outcome
}
