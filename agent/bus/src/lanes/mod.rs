//! The writing side of aggregations.
//!
//! A lane is a table that one thread at a time updates. A thread that finds its lane taken moves to
//! another instead of waiting, so lanes in use follow the threads that really run at once, not the
//! threads that exist. Taking a lane is an atomic exchange, a sixth of a timed probe's cost, so the
//! first few busy threads each borrow a lane for good. Collecting takes every lane's chunks and leaves it empty.

mod lane;
mod locks;
mod pool;

use std::sync::{Arc, Mutex, PoisonError};

use jscript_plan::Buckets;

use crate::{Budget, Bus, RowHead};
use lane::Lane;
use locks::{Guard, Lender, Loan, TryLock};
use pool::Pool;

const LANES: usize = 128;
/// Each may hold a copy of every row.
const LOANS: usize = 4;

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
    loan: Option<Loan<Lane>>,
    lane: u8,
    /// It asks for a loan each time that this wraps.
    turns: u8,
}

impl Writer {
    #[cold]
    fn end_loan(&mut self) {
        self.loan = None;
    }
}

pub struct Tables<'m> {
    lanes: Box<[TryLock<Lane>; LANES]>,
    lender: Mutex<Lender<Lane>>,
    pool: Pool<'m>,
}

impl<'m> Tables<'m> {
    pub fn new(bus: Bus<'m>, budget: Arc<Budget>) -> Self {
        Tables {
            lanes: Box::new(std::array::from_fn(|_| TryLock::default())),
            lender: Mutex::default(),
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
        self.take_lane(writer).add(&self.pool, head.with_key_len(key.len()), key, value)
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
        let (mut lane, head) = (self.take_lane(writer), head.with_key_len(key.len()));
        match buckets {
            None if lane.try_add(&self.pool, shortcut, value).is_some() => {}
            None => {
                lane.add(&self.pool, head, key, value as u64)?;
                lane.remember(&self.pool, shortcut, head, key);
            }
            Some(_) if lane.try_add_sample(&self.pool, shortcut, value).is_some() => {}
            Some(buckets) => {
                lane.add_sample_by_shortcut(&self.pool, shortcut, (head, key), value, buckets)?
            }
        }
        Ok(())
    }

    /// `None`, and nothing is added, unless the thread has a lane on loan and the shortcut leads to
    /// a row with room. It calls nothing.
    #[inline(always)]
    pub fn try_add(&self, writer: &mut Writer, shortcut: Shortcut, value: i64) -> Option<()> {
        writer.loan.as_mut()?.take()?.try_add(&self.pool, shortcut, value)
    }

    /// As [`Self::try_add`], for a histogram.
    #[inline(always)]
    pub fn try_add_sample(
        &self,
        writer: &mut Writer,
        shortcut: Shortcut,
        value: i64,
    ) -> Option<()> {
        writer.loan.as_mut()?.take()?.try_add_sample(&self.pool, shortcut, value)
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
        self.take_lane(writer).add_sample(
            &self.pool,
            head.with_key_len(key.len()),
            key,
            value,
            buckets,
        )
    }

    #[inline(always)]
    fn take_lane<'a>(&'a self, writer: &'a mut Writer) -> Guard<'a, Lane> {
        if writer.loan.as_ref().is_some_and(Loan::is_recalled) {
            writer.end_loan();
        }
        if writer.turns == u8::MAX {
            self.ask_for_loan(writer);
        }
        if let Some(lane) = writer.loan.as_mut().and_then(Loan::take) {
            return lane;
        }
        writer.turns += 1;
        self.lanes[usize::from(writer.lane) % LANES]
            .try_lock()
            .unwrap_or_else(|| self.find_free_lane(&mut writer.lane))
    }

    #[cold]
    fn ask_for_loan(&self, writer: &mut Writer) {
        writer.turns = 0;
        writer.loan = self.lender.try_lock().ok().and_then(|mut lender| lender.lend(LOANS));
    }

    #[cold]
    fn find_free_lane(&self, lane: &mut u8) -> Guard<'_, Lane> {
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
        let lent = self.lender.lock().unwrap_or_else(PoisonError::into_inner).recall();
        let mut chunks: Vec<_> =
            lent.into_iter().flat_map(|mut lane| lane.empty(&self.pool)).collect();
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
