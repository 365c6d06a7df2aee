//! The writing side of aggregations.
//!
//! A shard is a table that one thread at a time updates. A thread that finds its shard taken moves to
//! another instead of waiting, so shards in use follow the threads that really run at once, not the
//! threads that exist. Taking a shard is an atomic exchange, a sixth of a timed probe's cost, so the
//! first few busy threads each reserve a shard for good. Collecting takes every shard's chunks and leaves it empty.

mod locks;
mod pool;
mod shard;

use std::sync::{Arc, Mutex};

use jscript_plan::Buckets;

use crate::{Budget, Bus, RowHead, lock};
use locks::{Guard, Reservation, Reservations, TryLock};
use pool::Pool;
use shard::Shard;

const SHARDS: usize = 128;
/// Each may hold a copy of every row.
const RESERVATIONS: usize = 4;

/// There was no room for a new row.
#[derive(Debug, PartialEq, Eq)]
pub struct TableFull;

pub const SHORTCUTS: usize = 8;

/// Finds a row without its key. Each table of shortcuts is for one aggregation, and each small `id`
/// in it for one key.
#[derive(Clone, Copy)]
pub struct Shortcut {
    pub table: usize,
    pub id: u32,
}

impl Shortcut {
    #[inline(always)]
    fn to_tally(self) -> Self {
        Shortcut { table: self.table + SHORTCUTS, ..self }
    }
}

/// What a thread remembers of where it writes.
#[derive(Default)]
pub struct Writer {
    reservation: Option<Reservation<Shard>>,
    shard: u8,
    /// It asks for a reservation each time that this wraps.
    turns: u8,
}

impl Writer {
    #[cold]
    fn end_reservation(&mut self) {
        self.reservation = None;
    }
}

pub struct Tables<'m> {
    shards: Box<[TryLock<Shard>; SHARDS]>,
    reservations: Mutex<Reservations<Shard>>,
    pool: Pool<'m>,
}

impl<'m> Tables<'m> {
    pub fn new(bus: Bus<'m>, budget: Arc<Budget>) -> Self {
        Tables {
            shards: Box::new(std::array::from_fn(|_| TryLock::default())),
            reservations: Mutex::default(),
            pool: Pool::new(bus, budget),
        }
    }

    /// Adds `value` to the row for `key`. The overflow row draws on a reserve, so it has room when
    /// other rows have none.
    #[inline(always)]
    pub fn add(
        &self,
        writer: &mut Writer,
        head: RowHead,
        key: &[u64],
        value: u64,
    ) -> Result<(), TableFull> {
        self.take_shard(writer).add(&self.pool, head.with_key_len(key.len()), key, value)
    }

    /// Adds an integer, or with `buckets` a sample. It takes the shortcut, or else makes it.
    pub fn add_by_shortcut(
        &self,
        writer: &mut Writer,
        shortcut: Shortcut,
        head: RowHead,
        key: &[u64],
        value: i64,
        buckets: Option<&Buckets>,
    ) -> Result<(), TableFull> {
        let (mut shard, head) = (self.take_shard(writer), head.with_key_len(key.len()));
        match buckets {
            None if shard.try_add(&self.pool, shortcut, value).is_some() => {}
            None => {
                shard.add(&self.pool, head, key, value as u64)?;
                shard.remember(&self.pool, shortcut, head, key);
            }
            Some(_) if shard.try_add_sample(&self.pool, shortcut, value).is_some() => {}
            Some(buckets) => {
                shard.add_sample_by_shortcut(&self.pool, shortcut, (head, key), value, buckets)?
            }
        }
        Ok(())
    }

    /// `None`, and nothing is added, unless the thread has reserved a shard and the shortcut leads to
    /// a row with room. It calls nothing.
    #[inline(always)]
    pub fn try_add(&self, writer: &mut Writer, shortcut: Shortcut, value: i64) -> Option<()> {
        writer.reservation.as_mut()?.take()?.try_add(&self.pool, shortcut, value)
    }

    /// As [`Self::try_add`], for a histogram.
    #[inline(always)]
    pub fn try_add_sample(
        &self,
        writer: &mut Writer,
        shortcut: Shortcut,
        value: i64,
    ) -> Option<()> {
        writer.reservation.as_mut()?.take()?.try_add_sample(&self.pool, shortcut, value)
    }

    /// As [`Self::add`], for a histogram, whose bucket is found later.
    #[inline(always)]
    pub fn add_sample(
        &self,
        writer: &mut Writer,
        head: RowHead,
        key: &[u64],
        value: i64,
        buckets: &Buckets,
    ) -> Result<(), TableFull> {
        self.take_shard(writer).add_sample(
            &self.pool,
            head.with_key_len(key.len()),
            key,
            value,
            buckets,
        )
    }

    #[inline(always)]
    fn take_shard<'a>(&'a self, writer: &'a mut Writer) -> Guard<'a, Shard> {
        if writer.reservation.as_ref().is_some_and(Reservation::is_recalled) {
            writer.end_reservation();
        }
        if writer.turns == u8::MAX {
            self.ask_for_reservation(writer);
        }
        if let Some(shard) = writer.reservation.as_mut().and_then(Reservation::take) {
            return shard;
        }
        writer.turns += 1;
        self.shards[usize::from(writer.shard) % SHARDS]
            .try_lock()
            .unwrap_or_else(|| self.find_free_shard(&mut writer.shard))
    }

    #[cold]
    fn ask_for_reservation(&self, writer: &mut Writer) {
        writer.turns = 0;
        writer.reservation = self
            .reservations
            .try_lock()
            .ok()
            .and_then(|mut reservations| reservations.reserve(RESERVATIONS));
    }

    #[cold]
    fn find_free_shard(&self, shard: &mut u8) -> Guard<'_, Shard> {
        loop {
            for (index, candidate) in self.shards.iter().enumerate() {
                if let Some(table) = candidate.try_lock() {
                    *shard = index as u8;
                    return table;
                }
            }
            std::thread::yield_now();
        }
    }

    /// Empties every shard and returns the chunks that held their rows.
    pub fn collect(&self) -> Vec<u32> {
        let reserved = lock(&self.reservations).recall();
        let mut chunks: Vec<_> =
            reserved.into_iter().flat_map(|mut shard| shard.empty(&self.pool)).collect();
        for shard in self.shards.iter() {
            let mut table = loop {
                match shard.try_lock() {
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
        shard::row_words(key, crate::rows::CELLS).is_some()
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
