//! The writing side of aggregations.
//!
//! A lane is a table that one thread at a time updates. A thread that finds its lane taken moves to
//! another instead of waiting, so lanes in use follow the threads that really run at once, not the
//! threads that exist. Collecting takes every lane's chunks and leaves it empty.

mod lane;
mod pool;
mod try_lock;

use std::sync::Arc;

use jscript_plan::Buckets;

use crate::{Budget, Bus, NodeId, RowHead};
use lane::Lane;
use pool::Pool;
use try_lock::TryLock;

const LANES: usize = 128;

/// There was no room for a new row.
#[derive(Debug, PartialEq, Eq)]
pub struct TableFull;

pub struct Tables<'m> {
    lanes: Box<[TryLock<Lane>; LANES]>,
    pool: Pool<'m>,
}

impl<'m> Tables<'m> {
    pub fn new(bus: Bus<'m>, budget: Arc<Budget>) -> Self {
        Tables {
            lanes: Box::new(std::array::from_fn(|_| TryLock::default())),
            pool: Pool::new(bus, budget),
        }
    }

    /// Adds `value` to the row for `key`. `lane` is the calling thread's memory of where it last
    /// wrote. The overflow row draws on a reserve, so it has room when other rows have none.
    #[inline(always)]
    pub fn add(
        &self,
        lane: &mut u8,
        head: RowHead,
        key: &[u64],
        value: u64,
    ) -> Result<(), TableFull> {
        self.take_lane(lane).add(&self.pool, head.with_key_len(key.len()), key, value)
    }

    /// As [`Self::add`], for an integer under a key that is one path.
    #[inline(always)]
    pub fn add_at_node(
        &self,
        lane: &mut u8,
        head: RowHead,
        node: NodeId,
        value: u64,
    ) -> Result<(), TableFull> {
        self.take_lane(lane).add_at_node(&self.pool, head.with_key_len(1), node, value)
    }

    /// As [`Self::add`], for a histogram, whose bucket is found later.
    #[inline(always)]
    pub fn add_sample(
        &self,
        lane: &mut u8,
        head: RowHead,
        key: &[u64],
        value: i64,
        buckets: &Buckets,
    ) -> Result<(), TableFull> {
        self.take_lane(lane).add_sample(
            &self.pool,
            head.with_key_len(key.len()),
            key,
            value,
            buckets,
        )
    }

    #[inline(always)]
    fn take_lane(&self, lane: &mut u8) -> try_lock::Guard<'_, Lane> {
        self.lanes[usize::from(*lane) % LANES]
            .try_lock()
            .unwrap_or_else(|| self.find_free_lane(lane))
    }

    #[cold]
    fn find_free_lane(&self, lane: &mut u8) -> try_lock::Guard<'_, Lane> {
        loop {
            for (index, candidate) in self.lanes.iter().enumerate() {
                if let Some(table) = candidate.try_lock() {
                    *lane = index as u8;
                    return table;
                }
            }
            std::thread::yield_now();
        }
    }

    /// Empties every lane and returns the chunks that held their rows.
    pub fn collect(&self) -> Vec<u32> {
        let mut chunks = Vec::new();
        for lane in self.lanes.iter() {
            let mut table = loop {
                match lane.try_lock() {
                    Some(table) => break table,
                    None => std::thread::yield_now(),
                }
            };
            chunks.append(&mut table.empty(&self.pool));
        }
        chunks
    }

    /// Whether a row with this key fits a chunk.
    pub fn can_hold(&self, key: &[u64]) -> bool {
        lane::row_words(key, crate::rows::CELLS).is_some()
    }

    /// A number that changes whenever the host makes room.
    pub fn progress(&self) -> u64 {
        self.pool.recyclings()
    }

    /// Takes back collected chunks that the host has read.
    pub fn recycle(&self, chunks: Vec<u32>) {
        self.pool.recycle(chunks);
    }
}
