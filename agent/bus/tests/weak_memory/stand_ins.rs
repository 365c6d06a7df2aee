//! What the modules under test import.

use real::array::from_fn;

pub use jscript_bus::Budget;
use layout::{BLOCK_WORDS, NODES, RING_WORDS};
use sync::atomic::{AtomicU64, Ordering::SeqCst, fence};

pub mod sync {
    pub use real::sync::{Arc, OnceLock};

    pub mod atomic {
        /// `membarrier` makes a compiler's fence a real one.
        pub use loom::sync::atomic::fence as compiler_fence;
        pub use loom::sync::atomic::*;
    }
}

pub fn fence_all_threads() {
    fence(SeqCst);
}

/// It stands still, so every sender is fast.
pub mod time {
    pub struct Instant;

    impl Instant {
        pub fn now() -> Self {
            Instant
        }

        pub fn elapsed(&self) -> real::time::Duration {
            Default::default()
        }
    }
}

pub fn zeroed_box<T: Default, const N: usize>() -> Box<[T; N]> {
    Box::new(from_fn(|_| T::default()))
}

/// So small that the ring wraps and the block is used again. Only the root lists its children.
pub mod layout {
    pub const RING_WORDS: usize = 8;
    pub const BLOCKS: usize = 1;
    pub const BLOCK_WORDS: usize = 8;
    pub const NODES: usize = 8;
}

pub mod names {
    pub const NAME_BITS: u32 = 8;
}

pub const RINGS: usize = 1;
pub type Word = AtomicU64;

#[derive(Default)]
pub struct Memory {
    ends: [Word; 2],
    ring: [Word; RING_WORDS],
    block: [Word; BLOCK_WORDS],
    nodes: [Word; NODES],
}

#[derive(Clone, Copy)]
pub struct Bus<'m>(pub &'m Memory);

impl<'m> Bus<'m> {
    pub fn ring(self, _: usize) -> (&'m Word, &'m Word, &'m [Word]) {
        (&self.0.ends[0], &self.0.ends[1], &self.0.ring)
    }

    pub fn block(self, _: usize) -> &'m [Word; BLOCK_WORDS] {
        &self.0.block
    }

    pub fn node(self, index: u32) -> &'m Word {
        &self.0.nodes[index as usize]
    }
}
