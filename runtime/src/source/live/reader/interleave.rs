//! Keeps each thread's events in order when some come from the kernel and some from the agent.
//!
//! A kernel event tells how far its thread's ring had been written, so the ring is read up to there
//! first. Beyond that, a ring is read only up to where it stood when the kernel had nothing older.

use jscript_bus::{Corrupt, Ring};
use jscript_exec::Executor;

use super::Reader;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress {
    CaughtUp,
    Behind,
    /// An earlier event of the agent is still being written.
    Stalled,
}

impl Reader {
    /// Fires up to `limit` of the kernel's events from before `until` on the monotonic clock.
    pub(super) fn kernel_events(
        &mut self,
        until: u64,
        limit: usize,
        executor: &mut Executor,
    ) -> Result<Progress, Corrupt> {
        for _ in 0..limit {
            let next = self.kernel.as_mut().and_then(|kernel| kernel.peek());
            let Some(event) = next.filter(|event| event.ended <= until) else {
                return Ok(Progress::CaughtUp);
            };
            let (index, end) = (event.context.tid as usize, event.context.ring_end);
            loop {
                let ring = Ring::new(self.memory.bus(), index);
                if ring.progress() >= end || ring.progress() >= ring.end() {
                    break;
                } else if self.batch(index, end, executor)? == 0 {
                    return Ok(Progress::Stalled);
                }
            }
            if let Some(kernel) = &mut self.kernel {
                kernel.fire_next(self.memory.bus(), &mut self.decoder, executor)?;
            }
        }
        Ok(Progress::Behind)
    }
}
