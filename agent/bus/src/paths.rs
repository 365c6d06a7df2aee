//! The calling-context tree: each distinct path is one word, which all threads share and, once it
//! exists, only read.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use bytemuck::zeroed_box;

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
    seconds: Box<[AtomicU32; NODES]>,
    /// Finds the other children, by open addressing. At most half full.
    index: Box<[AtomicU32; INDEX_ENTRIES]>,
}

impl<'m> PathTree<'m> {
    /// The memory that a full tree takes.
    pub const BYTES: usize = NODES * size_of::<u64>() + (NODES + INDEX_ENTRIES) * size_of::<u32>();

    pub fn new(bus: Bus<'m>) -> Self {
        // Zeroed pages cost nothing until they are written.
        PathTree { bus, nodes: AtomicU32::new(1), seconds: zeroed_box(), index: zeroed_box() }
    }

    /// The path that extends `parent` by `name`, or `None` if it is new and the tree is full.
    #[inline(always)]
    pub fn child(&self, parent: NodeId, name: NameId) -> Option<NodeId> {
        self.known_child(parent, name).or_else(|| self.add(parent, identity(parent, name)))
    }

    /// `None` if the path is new. Calls nothing.
    #[inline(always)]
    pub fn known_child(&self, parent: NodeId, name: NameId) -> Option<NodeId> {
        let identity = identity(parent, name);
        let mut node = (self.bus.node(parent).load(Acquire) >> IDENTITY_BITS) as NodeId;
        if node != 0 && self.is(node, identity) {
            return Some(node);
        }
        node = self.seconds[parent as usize % NODES].load(Acquire);
        let mut at = first_entry(identity);
        while node != 0 && !self.is(node, identity) {
            node = self.index[at % INDEX_ENTRIES].load(Acquire);
            at += 1;
        }
        (node != 0).then_some(node)
    }

    #[inline(always)]
    fn is(&self, node: NodeId, identity: u64) -> bool {
        self.bus.node(node).load(Relaxed) & IDENTITY == identity
    }

    #[cold]
    fn add(&self, parent: NodeId, identity: u64) -> Option<NodeId> {
        match (self.bus.node(parent).load(Acquire) >> IDENTITY_BITS) as NodeId {
            0 => self.add_first(parent, identity),
            first if self.is(first, identity) => Some(first),
            _ => self.find_or_add(parent, identity),
        }
    }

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

    fn find_or_add(&self, parent: NodeId, identity: u64) -> Option<NodeId> {
        let indexed = (first_entry(identity)..).map(|at| &self.index[at % INDEX_ENTRIES]);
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

#[inline(always)]
fn identity(parent: NodeId, name: NameId) -> u64 {
    u64::from(parent) << NAME_BITS | u64::from(name)
}

#[inline(always)]
fn first_entry(identity: u64) -> usize {
    (identity.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize
}

/// A node's parent and name.
pub(crate) fn read_node(bus: Bus, node: NodeId) -> (NodeId, NameId) {
    let identity = bus.node(node).load(Relaxed) & IDENTITY;
    ((identity >> NAME_BITS) as NodeId, (identity & ((1 << NAME_BITS) - 1)) as NameId)
}
