//! The bound on a trace's memory inside the target.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Bytes that may still be used. Whatever grows with the target's behaviour draws on it.
pub struct Budget(AtomicUsize);

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Budget(AtomicUsize::new(bytes))
    }

    /// Takes `bytes` if that many are left.
    #[must_use]
    pub fn take(&self, bytes: usize) -> bool {
        self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).is_ok()
    }

    pub fn give_back(&self, bytes: usize) {
        self.0.fetch_add(bytes, Relaxed);
    }

    pub fn left(&self) -> usize {
        self.0.load(Relaxed)
    }
}
