//! The calling-context tree: each distinct path is one word, which all threads share and, once it
//! exists, only read.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crate::layout::NODES;
use crate::names::NAME_BITS;
use crate::{Bus, NameId};

/// A path. 0 is the empty one; a node's number is greater than its parent's.
pub type NodeId = u32;

// A node holds, from the low bits up: its name, its parent and its first child.
const NODE_BITS: u32 = NODES.ilog2();
const IDENTITY_BITS: u32 = NAME_BITS + NODE_BITS;
const IDENTITY: u64 = (1 << IDENTITY_BITS) - 1;
const INDEX_ENTRIES: usize = 2 * NODES;

pub struct PathTree<'m> {
    bus: Bus<'m>,
    nodes: AtomicU32,
    /// Each node's second child, or 0. Few calls have more.
    seconds: Box<[AtomicU32]>,
    /// Finds the other children, by open addressing. At most half full.
    index: Box<[AtomicU32]>,
}

impl<'m> PathTree<'m> {
    /// The memory that a full tree takes.
    pub const BYTES: usize = NODES * size_of::<u64>() + (NODES + INDEX_ENTRIES) * size_of::<u32>();

    pub fn new(bus: Bus<'m>) -> Self {
        // Zeroed pages cost nothing until they are written.
        let zeros = |len| vec![0; len].into_iter().map(AtomicU32::new).collect();
        PathTree {
            bus,
            nodes: AtomicU32::new(1),
            seconds: zeros(NODES),
            index: zeros(INDEX_ENTRIES),
        }
    }

    /// The path that extends `parent` by `name`, or `None` if it is new and the tree is full.
    #[inline(always)]
    pub fn child(&self, parent: NodeId, name: NameId) -> Option<NodeId> {
        let identity = u64::from(parent) << NAME_BITS | u64::from(name);
        let first = (self.bus.node(parent).load(Acquire) >> IDENTITY_BITS) as NodeId;
        if first != 0 && self.is(first, identity) {
            return Some(first);
        }
        let second = self.seconds.get(parent as usize)?.load(Acquire);
        if second != 0 && self.is(second, identity) {
            return Some(second);
        }
        if first == 0 {
            self.add_first(parent, identity)
        } else {
            self.find_or_add(parent, identity)
        }
    }

    #[inline(always)]
    fn is(&self, node: NodeId, identity: u64) -> bool {
        self.bus.node(node).load(Relaxed) & IDENTITY == identity
    }

    #[cold]
    fn add_first(&self, parent: NodeId, identity: u64) -> Option<NodeId> {
        let node = self.allocate(identity)?;
        let adopt = |word: u64| {
            (word >> IDENTITY_BITS == 0).then_some(word | u64::from(node) << IDENTITY_BITS)
        };
        match self.bus.node(parent).fetch_update(AcqRel, Acquire, adopt) {
            Ok(_) => Some(node),
            Err(word) => {
                let first = (word >> IDENTITY_BITS) as NodeId;
                if self.is(first, identity) {
                    Some(first)
                } else {
                    self.find_or_add(parent, identity)
                }
            }
        }
    }

    #[inline(never)]
    fn find_or_add(&self, parent: NodeId, identity: u64) -> Option<NodeId> {
        let start = (identity.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize;
        let indexed = (start..).map(|at| &self.index[at % INDEX_ENTRIES]);
        for entry in self.seconds.get(parent as usize).into_iter().chain(indexed) {
            let mut node = entry.load(Acquire);
            if node == 0 {
                let new = self.allocate(identity)?;
                node = entry.compare_exchange(0, new, AcqRel, Acquire).err().unwrap_or(new);
            }
            if self.is(node, identity) {
                return Some(node);
            }
        }
        None
    }

    #[cold]
    fn allocate(&self, identity: u64) -> Option<NodeId> {
        let next = |used: u32| ((used as usize) < NODES).then_some(used + 1);
        let node = self.nodes.fetch_update(Relaxed, Relaxed, next).ok()?;
        self.bus.node(node).store(identity, Relaxed);
        Some(node)
    }
}

/// A node's parent and name.
pub(crate) fn read_node(bus: Bus, node: NodeId) -> (NodeId, NameId) {
    let identity = bus.node(node).load(Relaxed) & IDENTITY;
    ((identity >> NAME_BITS) as NodeId, (identity & ((1 << NAME_BITS) - 1)) as NameId)
}
