//! The calling-context tree: each distinct path is one word, which all threads share and, once it
//! exists, only read.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64};

use bytemuck::zeroed_box;

use crate::layout::NODES;
use crate::names::NAME_BITS;
use crate::{Bus, NameId, NodeId};

const INDEX_ENTRIES: usize = 2 * NODES;
/// So many nodes list their first few children.
const LISTS: usize = NODES / 8;

/// Each child's name, with its node in the high half; 0 while there is none.
type List = [AtomicU64; 4];

pub struct PathTree<'m> {
    bus: Bus<'m>,
    nodes: AtomicU32,
    lists: Box<[List; LISTS]>,
    /// Finds the other children, by open addressing. At most half full.
    index: Box<[AtomicU32; INDEX_ENTRIES]>,
}

impl<'m> PathTree<'m> {
    /// The memory that a full tree takes.
    pub const BYTES: usize =
        NODES * size_of::<u64>() + LISTS * size_of::<List>() + INDEX_ENTRIES * size_of::<u32>();

    pub fn new(bus: Bus<'m>) -> Self {
        // Zeroed pages cost nothing until they are written.
        PathTree { bus, nodes: AtomicU32::new(1), lists: zeroed_box(), index: zeroed_box() }
    }

    /// The path that extends `parent` by `name`, or `None` if it is new and the tree is full.
    #[inline(always)]
    pub fn child(&self, parent: NodeId, name: NameId) -> Option<NodeId> {
        self.known_child(parent, name).or_else(|| self.add(parent, name))
    }

    /// `None` if the path is new. Calls nothing.
    #[inline(always)]
    pub fn known_child(&self, parent: NodeId, name: NameId) -> Option<NodeId> {
        if let Some(list) = self.lists.get(parent as usize) {
            for entry in list {
                let entry = entry.load(Acquire);
                if entry as NameId == name {
                    return Some((entry >> 32) as NodeId).filter(|&node| node != 0);
                }
            }
        }
        let (identity, mut at) = (identity(parent, name), first_entry(parent, name));
        loop {
            match self.index[at % INDEX_ENTRIES].load(Acquire) {
                0 => return None,
                node if self.bus.node(node).load(Relaxed) == identity => return Some(node),
                _ => at += 1,
            }
        }
    }

    #[cold]
    fn add(&self, parent: NodeId, name: NameId) -> Option<NodeId> {
        let identity = identity(parent, name);
        for entry in self.lists.get(parent as usize).into_iter().flatten() {
            let mut child = entry.load(Acquire);
            if child == 0 {
                let new = u64::from(self.allocate(identity)?) << 32 | u64::from(name);
                child = entry.compare_exchange(0, new, AcqRel, Acquire).err().unwrap_or(new);
            }
            if child as NameId == name {
                return Some((child >> 32) as NodeId);
            }
        }
        for entry in (first_entry(parent, name)..).map(|at| &self.index[at % INDEX_ENTRIES]) {
            let mut node = entry.load(Acquire);
            if node == 0 {
                let new = self.allocate(identity)?;
                node = entry.compare_exchange(0, new, AcqRel, Acquire).err().unwrap_or(new);
            }
            if self.bus.node(node).load(Relaxed) == identity {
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

/// What a node holds.
#[inline(always)]
fn identity(parent: NodeId, name: NameId) -> u64 {
    u64::from(parent) << NAME_BITS | u64::from(name)
}

#[inline(always)]
fn first_entry(parent: NodeId, name: NameId) -> usize {
    let mixed = parent.wrapping_mul(0x85EB_CA6B).wrapping_add(name).wrapping_mul(0x9E37_79B1);
    (mixed >> (u32::BITS - INDEX_ENTRIES.ilog2())) as usize
}

/// A node's parent and name.
pub(crate) fn read_node(bus: Bus, node: NodeId) -> (NodeId, NameId) {
    let identity = bus.node(node).load(Relaxed);
    ((identity >> NAME_BITS) as NodeId % NODES as NodeId, identity as NameId % (1 << NAME_BITS))
}
