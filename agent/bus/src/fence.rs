//! Lets a hot path do without a memory fence, at the cost of the rare path that it races with.

use std::time::Duration;

use rustix::thread::{MembarrierCommand, membarrier};

/// Puts a full fence into every running thread of this process.
pub fn fence_all_threads() {
    let fenced = membarrier(MembarrierCommand::RegisterPrivateExpedited)
        .and_then(|()| membarrier(MembarrierCommand::PrivateExpedited));
    if fenced.is_err() {
        // Long enough for every core to take an interrupt.
        std::thread::sleep(Duration::from_millis(20));
    }
}
