//! Shared memory and messages between the agent and the host, each writer beside its reader.
//!
//! The agent trusts the host, which is the JVM's owner or root. The host trusts nothing that it
//! reads: every reader here checks its input and reports [`Corrupt`] rather than panic.

mod blocks;
mod budget;
pub mod control;
mod counters;
mod decode;
mod fence;
pub mod kept;
mod layout;
mod memory;
mod names;
mod os_threads;
mod paths;
pub mod recorded;
mod ring;
mod rows;
mod shards;
mod site_counters;
mod wire;

pub use blocks::{Blocks, EventReader, Sender};
pub use budget::{Budget, Lease};
pub use counters::{CounterReader, describe_counter};
pub use decode::Decoder;
pub use fence::fence_all_threads;
pub use layout::{
    AWAITED_OFFSET, BUS_BYTES, Bus, CENSUS_OFFSET, COUNTERS, DIRECTORY_ENTRIES, DIRECTORY_OFFSET,
    KernelOffsets, MAKERS_OFFSET, RANGES, RANGES_OFFSET, RINGS, SHUT_OUT_OFFSET, SITE_COUNTERS,
    SITE_COUNTERS_OFFSET, SITES, SLOT_BYTES, SLOTS, STRIPES, Slot, Tally, Word,
};
pub use memory::{Mapping, blank_over, create_memory, map_over, reserve_addresses, view_at};
pub use names::NameWriter;
pub use os_threads::{InAgent, JavaThread, NO_ANSWER, OsThread, OsThreads};
pub use paths::PathTree;
pub use ring::{Record, RecordHead, Ring};
pub use rows::{Row, RowHead, read_chunk, used_chunks};
pub use shards::{SHORTCUTS, Shortcut, TableFull, Tables, Writer};
pub use site_counters::{Feed, SiteCounter};
pub use wire::{NameId, NodeId, Words, encode};

/// The shared memory holds something that no agent writes.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("the memory shared with the agent holds a damaged {0}")]
pub struct Corrupt(pub &'static str);

/// Locks a mutex even if a probe panicked while holding it: the target must carry on.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(test)]
mod tests;
