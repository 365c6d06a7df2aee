//! The bound on a trace's memory inside the target.

use std::sync::Arc;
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

/// Bytes of a budget, which go back to it when this is dropped.
pub struct Lease {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Lease {
    pub fn new(budget: &Arc<Budget>) -> Self {
        Lease { budget: budget.clone(), bytes: 0 }
    }

    /// False, and nothing changes, if the budget lacks the difference.
    #[must_use]
    pub fn resize(&mut self, bytes: usize) -> bool {
        if bytes < self.bytes {
            self.budget.give_back(self.bytes - bytes);
        } else if bytes > self.bytes && !self.budget.take(bytes - self.bytes) {
            return false;
        }
        self.bytes = bytes;
        true
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.budget.give_back(self.bytes);
    }
}
