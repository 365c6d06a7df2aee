//! Waiting for a JVM.

use std::thread;
use std::time::{Duration, Instant};

use crate::Cause;

/// How long a JVM may take over any one step.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Repeats `attempt` until it gives a value; `None` once [`PATIENCE`] has run out.
pub fn poll<T>(mut attempt: impl FnMut() -> Result<Option<T>, Cause>) -> Result<Option<T>, Cause> {
    let start = Instant::now();
    loop {
        let found = attempt()?;
        if found.is_some() || start.elapsed() > PATIENCE {
            return Ok(found);
        }
        thread::sleep(
            (start.elapsed() / 4).clamp(Duration::from_millis(1), Duration::from_millis(50)),
        );
    }
}
