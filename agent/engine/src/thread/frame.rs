//! One call on a traced stack.

use jscript_bus::{NameId, NodeId};

use crate::engine::Engine;

/// How a frame relates to the one below it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entered {
    ByCall,
    /// By `super(...)` or `this(...)`. No handler of the caller covers that, so an exception here
    /// ends the caller's frame too.
    ByDelegation,
    /// From an untraced constructor that the caller is delegating to.
    DuringDelegation,
    /// As work that the frame below has handed off. Its time is no part of that one's.
    ByHandOff,
}

/// In an order that lets a new frame's zeros be one store.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Frame {
    /// In nanoseconds.
    pub in_callees: u64,
    /// The gate bits that it set.
    pub opened: u16,
    pub entered: Entered,
    pub(super) is_kept: bool,
    /// Its node of the cached path, or 0 until that is asked for.
    pub node: NodeId,
    pub site: u32,
    pub name: NameId,
    /// On the thread's own clock, in ticks.
    pub(super) start: i64,
}

impl Frame {
    /// Lies between a thread's own frames and those of other work that it does meanwhile, so that
    /// neither is taken for the other's caller.
    pub(super) const BARRIER: Frame = Frame {
        in_callees: 0,
        opened: 0,
        entered: Entered::ByCall,
        is_kept: true,
        node: 0,
        site: u32::MAX,
        name: 0,
        start: 0,
    };

    /// The thread's clock is only right on average, so a call is at least as long as its callees.
    #[inline(always)]
    pub fn duration(&self, engine: &Engine, now: i64) -> u64 {
        engine.clock.span_to_nanos(now.wrapping_sub(self.start)).max(self.in_callees as i64) as u64
    }

    /// In nanoseconds since tracing began.
    #[inline]
    pub fn began(&self, engine: &Engine) -> u64 {
        engine.clock.to_nanos(self.start.max(0) as u64)
    }
}

/// Where a context pattern's outermost frame is, while its gate bit is set.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Root {
    pub index: u32,
    pub task: u64,
}
