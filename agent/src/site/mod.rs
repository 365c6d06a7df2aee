//! The probe site: what runs on the target's own threads when a probe fires.
//!
//! A [`Program`] is the plan's rules for one place in the code. Its common forms run directly
//! (`quick`), and plain timing has a shorter way still (`brief`). The rest goes through a small
//! evaluator (`firing`). All end in `output`.

mod answers;
pub mod brief;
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
mod usdt;
mod variables;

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
pub use variables::heap_bytes;

/// From the high bits down: a trace; the site's brief shape, or 0; in a token, whether the frame is
/// in that shape's scope; the site, or in a token the frame's depth; and the thread's slot.
#[derive(Clone, Copy)]
pub struct Handle(pub u64);

const SLOT_BITS: u32 = jscript_bus::SLOTS.ilog2();
const MIDDLE_BITS: u32 = 18;
const IN_SCOPE_SHIFT: u32 = SLOT_BITS + MIDDLE_BITS;
const SHAPE_SHIFT: u32 = IN_SCOPE_SHIFT + 1;
const TRACE_SHIFT: u32 = SHAPE_SHIFT + 3;
/// How many sites of one kind, and how many depths, a handle can tell apart.
const SITES: usize = 1 << MIDDLE_BITS;

impl Handle {
    #[inline(always)]
    pub fn new(trace: u32, middle: usize, slot: usize) -> Self {
        Handle(u64::from(trace) << TRACE_SHIFT | (middle as u64) << SLOT_BITS | slot as u64)
    }

    /// The number by which woven code names a site, which the helper puts above the slot.
    pub fn site_number(site: usize, shape: usize) -> usize {
        shape << (SHAPE_SHIFT - SLOT_BITS) | site
    }

    /// The token for a brief frame.
    #[inline(always)]
    fn with_depth(self, depth: usize, is_in_scope: bool) -> Self {
        let middle = depth + usize::from(is_in_scope) * SITES;
        Handle(self.0 ^ ((self.middle() ^ middle) as u64) << SLOT_BITS)
    }

    #[inline(always)]
    pub fn trace(self) -> u32 {
        (self.0 >> TRACE_SHIFT) as u32
    }

    #[inline(always)]
    pub fn shape(self) -> usize {
        (self.0 >> SHAPE_SHIFT) as usize % 8
    }

    #[inline(always)]
    fn is_in_scope(self) -> bool {
        self.0 >> IN_SCOPE_SHIFT & 1 != 0
    }

    /// For a token of another shape, or out of scope, a depth that no frame has.
    #[inline(always)]
    fn depth_if_in_scope_of(self, shape: usize) -> usize {
        let wanted = (shape << (SHAPE_SHIFT - SLOT_BITS)) | SITES;
        ((self.0 >> SLOT_BITS) as usize % (1 << (TRACE_SHIFT - SLOT_BITS))) ^ wanted
    }

    /// The site, or in a token the depth.
    #[inline(always)]
    pub fn middle(self) -> usize {
        (self.0 >> SLOT_BITS) as usize % SITES
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        self.0 as usize % jscript_bus::SLOTS
    }
}
