//! Numbers that let a recording tell one hand-off from another.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use jscript_bus::lock;

#[derive(Default)]
pub struct Numbers {
    given: AtomicU64,
    spent: Arc<Mutex<Vec<u64>>>,
}

/// A hand-off may be dropped where no event can be sent, so the next one tells of that.
pub struct Number {
    pub id: u64,
    spent: Arc<Mutex<Vec<u64>>>,
}

impl Numbers {
    pub fn next(&self) -> Number {
        Number { id: self.given.fetch_add(1, Relaxed) + 1, spent: self.spent.clone() }
    }

    /// Those that have been dropped since the last call.
    pub fn take_spent(&self) -> Vec<u64> {
        std::mem::take(&mut lock(&self.spent))
    }
}

impl Drop for Number {
    fn drop(&mut self) {
        lock(&self.spent).push(self.id);
    }
}
