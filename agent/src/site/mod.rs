//! The probe site: what runs on the target's own threads when a probe fires.
//!
//! A [`Program`] is the plan's rules for one place in the code. Its common forms run directly
//! (`quick`); the rest goes through a small evaluator (`firing`). Both end in `output`.

mod calls;
mod faults;
mod firing;
mod inputs;
mod keep;
mod meter;
mod needs;
mod output;
mod program;
mod quick;
mod reads;
mod real_stack;
mod sites;
mod stack;
mod threads;

pub use faults::Faults;
pub use firing::{Subject, evaluate_detached, fire, fire_step, read_all};
pub use inputs::{Input, Inputs, Passed};
pub use keep::{Keeper, finish_keeping};
pub use meter::metered;
pub use needs::{CALLS_GATE, StackNeeds, reads_event};
pub use program::{Program, Selected, Selection};
pub use quick::{Call, run};
pub use reads::{Datum, ProcessCpu};
pub use real_stack::MethodNames;
pub use sites::{CallSite, Method, PointKind, PointSite, Sites, Table};
pub use stack::Entered;
pub use threads::{Thread, Threads, is_muted, mute_for_good};

/// Names a trace, one of its sites or a frame's depth, and a thread's slot. See the helper class.
#[derive(Clone, Copy)]
pub struct Handle(pub u64);

const SLOT_BITS: u32 = jscript_bus::SLOTS.ilog2();
const MIDDLE_BITS: u32 = 22;
/// The greatest site or depth that a handle can hold.
const MIDDLE_MAX: usize = (1 << MIDDLE_BITS) - 1;

impl Handle {
    #[inline(always)]
    pub fn new(trace: u32, middle: usize, slot: usize) -> Self {
        Handle((u64::from(trace) << MIDDLE_BITS | middle as u64) << SLOT_BITS | slot as u64)
    }

    #[inline(always)]
    pub fn trace(self) -> u32 {
        (self.0 >> (MIDDLE_BITS + SLOT_BITS)) as u32
    }

    /// The site, or in a token the depth.
    #[inline(always)]
    pub fn middle(self) -> usize {
        (self.0 >> SLOT_BITS) as usize & MIDDLE_MAX
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        self.0 as usize % jscript_bus::SLOTS
    }
}
