//! One table: rows in shared chunks, and a private index that finds them.

use std::sync::atomic::Ordering::{Relaxed, Release};

use jscript_plan::Buckets;

use super::pool::Pool;
use super::{SHORTCUTS, Shortcut, TableFull};
use crate::layout::CHUNK_WORDS;
use crate::rows::{
    CELLS, SAMPLE_CELLS, add_integer, add_sample, add_to_cells, add_to_tally, chunk,
};
use crate::{RowHead, Word};

const FIRST_INDEX_LEN: usize = 256;
/// Odd, and keeps a histogram's rows from lying in a run that other rows must step through.
const BUCKET_STRIDE: usize = 0x9E37_79B1;
/// A histogram gets a tally once one bucket has so many small values.
const WORTH_A_TALLY: u64 = 256;
/// Rows beyond the index's usual load that are kept for overflow rows.
const fn spare_rows(index_len: usize) -> usize {
    index_len / 4
}

#[derive(Default)]
pub struct Shard {
    /// Open addressing: where each row starts among the tables' words, or 0. Its length is 0 or a
    /// power of two, and it is never full.
    index: Vec<u32>,
    rows: usize,
    /// By id: where a row's cells start, or 0. The second half leads to tallies.
    shortcuts: [Vec<u32>; 2 * SHORTCUTS],
    /// Rows are appended to the last.
    chunks: Vec<u32>,
    used: usize,
}

#[inline(always)]
fn hash(head: RowHead, key: impl Iterator<Item = u64>) -> usize {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let mix = |state: u64, word: u64| {
        let wide = u128::from(state ^ word) * u128::from(ODD);
        wide as u64 ^ (wide >> 64) as u64
    };
    // The bucket comes last and cheaply, so that sorting samples hashes their key once.
    let (rest, bucket) = (head.0 as u32, (head.0 >> 32) as usize);
    (key.fold(mix(ODD, rest.into()), mix) as usize).wrapping_add(bucket * BUCKET_STRIDE)
}

impl Shard {
    #[inline(always)]
    pub fn add(
        &mut self,
        pool: &Pool,
        head: RowHead,
        key: &[u64],
        value: u64,
    ) -> Result<(), TableFull> {
        let Some((at, cells)) = self.find(pool, head, key) else {
            return self.insert(pool, head, key, value);
        };
        if !add_to_cells(head, cells, value) {
            // The sum is full: this row stays for the host, and a new one takes over.
            self.index[at] = self.append(pool, head, key, value)?;
        }
        Ok(())
    }

    /// `None`, and nothing is added, unless the shortcut leads to a row with room.
    #[inline(always)]
    pub fn try_add(&self, pool: &Pool, shortcut: Shortcut, value: i64) -> Option<()> {
        add_integer(self.cells(pool, shortcut)?, value as u64).then_some(())
    }

    /// As [`Self::try_add`], for a histogram.
    #[inline(always)]
    pub fn try_add_sample(&self, pool: &Pool, shortcut: Shortcut, value: i64) -> Option<()> {
        if let Ok(small) = value.try_into()
            && let Some(tally) = self.cells(pool, shortcut.to_tally())
        {
            add_to_tally(tally, small);
            return Some(());
        }
        add_sample(self.cells(pool, shortcut)?, value)
    }

    /// Adds a value for which [`Self::try_add_sample`] found no room, and makes the shortcuts.
    pub fn add_sample_by_shortcut(
        &mut self,
        pool: &Pool,
        shortcut: Shortcut,
        (head, key): (RowHead, &[u64]),
        value: i64,
        buckets: &Buckets,
    ) -> Result<(), TableFull> {
        let Some(cells) = self.cells(pool, shortcut) else {
            self.add_sample(pool, head, key, value, buckets)?;
            self.remember(pool, shortcut, head.of_samples(), key);
            return Ok(());
        };
        let find = |head| self.find::<CELLS>(pool, head, key).map(|(_, cells)| cells);
        let is_worth_a_tally = u8::try_from(value).is_ok()
            && find(head.in_bucket(buckets.index_of(value)))
                .is_some_and(|[count, ..]| count.load(Relaxed) >= WORTH_A_TALLY)
            && find(head.of_tally()).is_none();
        if is_worth_a_tally && self.insert(pool, head.of_tally(), key, value as u64).is_ok() {
            self.remember(pool, shortcut.to_tally(), head.of_tally(), key);
            return Ok(());
        }
        self.add_to_samples(pool, head, key, cells, value, buckets)
    }

    /// The cells that a shortcut leads to.
    #[inline(always)]
    pub fn cells<'m, const N: usize>(
        &self,
        pool: &Pool<'m>,
        shortcut: Shortcut,
    ) -> Option<&'m [Word; N]> {
        let start =
            *self.shortcuts[shortcut.table % (2 * SHORTCUTS)].get(shortcut.id as usize)? as usize;
        pool.bus.tables().get(start..start + N).filter(|_| start != 0)?.first_chunk()
    }

    /// Does nothing if there is no such row, or no room.
    pub fn remember(&mut self, pool: &Pool, shortcut: Shortcut, head: RowHead, key: &[u64]) {
        let Some((at, _)) = self.find::<CELLS>(pool, head, key) else { return };
        let (table, id) =
            (&mut self.shortcuts[shortcut.table % (2 * SHORTCUTS)], shortcut.id as usize);
        if id >= table.len() {
            let len = (id + 1).next_multiple_of(FIRST_INDEX_LEN);
            if !pool.budget.take((len - table.len()) * size_of::<u32>()) {
                return;
            }
            table.resize(len, 0);
        }
        table[id] = self.index[at] + 1 + key.len() as u32;
    }

    #[inline(always)]
    pub fn add_sample(
        &mut self,
        pool: &Pool,
        head: RowHead,
        key: &[u64],
        value: i64,
        buckets: &Buckets,
    ) -> Result<(), TableFull> {
        let Some((_, cells)) = self.find::<SAMPLE_CELLS>(pool, head.of_samples(), key) else {
            return self.insert(pool, head.of_samples(), key, value as u64);
        };
        self.add_to_samples(pool, head, key, cells, value, buckets)
    }

    #[inline(always)]
    fn add_to_samples(
        &mut self,
        pool: &Pool,
        head: RowHead,
        key: &[u64],
        cells: &[Word; SAMPLE_CELLS],
        value: i64,
        buckets: &Buckets,
    ) -> Result<(), TableFull> {
        if add_sample(cells, value).is_none() {
            self.sort_samples(pool, head, key, cells, buckets)?;
            add_sample(cells, value);
        }
        Ok(())
    }

    /// Moves the values of a full row of samples to their buckets' rows.
    #[inline(never)]
    fn sort_samples(
        &mut self,
        pool: &Pool,
        head: RowHead,
        key: &[u64],
        cells: &[Word; SAMPLE_CELLS],
        buckets: &Buckets,
    ) -> Result<(), TableFull> {
        // Each common case gets its own copy, free of inner loops.
        match (key, buckets) {
            ([], Buckets::Logarithmic) => self.sort(pool, head, &[], cells, Buckets::Logarithmic),
            (&[word], Buckets::Logarithmic) => {
                self.sort(pool, head, &[word], cells, Buckets::Logarithmic)
            }
            _ => self.sort(pool, head, key, cells, *buckets),
        }
    }

    #[inline(always)]
    fn sort(
        &mut self,
        pool: &Pool,
        head: RowHead,
        key: &[u64],
        [count, values @ ..]: &[Word; SAMPLE_CELLS],
        buckets: Buckets,
    ) -> Result<(), TableFull> {
        for (left, value) in values.iter().enumerate().rev() {
            let value = value.load(Relaxed);
            let head = head.in_bucket(buckets.index_of(value as i64));
            if !self.find(pool, head, key).is_some_and(|(_, cells)| add_integer(cells, value)) {
                self.add_rarely(pool, head, key, value)?;
            }
            count.store(left as u64, Relaxed);
        }
        Ok(())
    }

    #[cold]
    fn add_rarely(
        &mut self,
        pool: &Pool,
        head: RowHead,
        key: &[u64],
        value: u64,
    ) -> Result<(), TableFull> {
        self.add(pool, head, key, value)
    }

    /// The row's place in the index, and its cells.
    #[inline(always)]
    fn find<'m, const N: usize>(
        &self,
        pool: &Pool<'m>,
        head: RowHead,
        key: &[u64],
    ) -> Option<(usize, &'m [Word; N])> {
        let mut at = hash(head, key.iter().copied());
        loop {
            at &= self.index.len().wrapping_sub(1);
            let start = *self.index.get(at).filter(|&&start| start != 0)? as usize;
            let (stored_head, row) = pool.bus.tables().get(start..)?.split_first()?;
            let (stored_key, cells) = row.split_at_checked(key.len())?;
            if stored_head.load(Relaxed) == head.0
                && stored_key.iter().zip(key).all(|(cell, &word)| cell.load(Relaxed) == word)
            {
                return Some((at, cells.first_chunk()?));
            }
            at += 1;
        }
    }

    #[cold]
    fn insert(
        &mut self,
        pool: &Pool,
        head: RowHead,
        key: &[u64],
        value: u64,
    ) -> Result<(), TableFull> {
        let usual_load = self.index.len() / 2;
        if self.rows >= usual_load && !self.grow(pool) {
            let has_spare = self.rows < usual_load + spare_rows(self.index.len());
            if !(head.is_overflow() && has_spare) {
                pool.ask_for_collection();
                return Err(TableFull);
            }
        }
        let start = self.append(pool, head, key, value)?;
        place(&mut self.index, hash(head, key.iter().copied()), start);
        self.rows += 1;
        Ok(())
    }

    fn grow(&mut self, pool: &Pool) -> bool {
        if !pool.budget.take(self.index.len() * size_of::<u32>()) {
            return false;
        }
        let mut index = vec![0; (2 * self.index.len()).max(FIRST_INDEX_LEN)];
        for &start in self.index.iter().filter(|&&start| start != 0) {
            let mut row = pool.bus.tables()[start as usize..].iter().map(|cell| cell.load(Relaxed));
            let head = RowHead(row.next().unwrap_or_default());
            place(&mut index, hash(head, row.take(head.key_len())), start);
        }
        self.index = index;
        true
    }

    #[cold]
    fn append(
        &mut self,
        pool: &Pool,
        head: RowHead,
        key: &[u64],
        value: u64,
    ) -> Result<u32, TableFull> {
        let len = row_words(key, head.cells()).ok_or(TableFull)?;
        let last = match self.chunks.last() {
            Some(&last) if self.used + len < CHUNK_WORDS => last,
            _ => {
                let new = pool.take(head.is_overflow()).ok_or(TableFull)?;
                self.chunks.push(new);
                self.used = 0;
                new
            }
        };
        let (words, start) = (chunk(pool.bus, last), 1 + self.used);
        let row = [head.0].into_iter().chain(key.iter().copied()).chain(head.first_cells(value));
        words[start..].iter().zip(row).for_each(|(cell, word)| cell.store(word, Relaxed));
        self.used += len;
        words[0].store(self.used as u64, Release);
        Ok((last as usize * CHUNK_WORDS + start) as u32)
    }

    pub fn empty(&mut self, pool: &Pool) -> Vec<u32> {
        let shortcuts: usize = self.shortcuts.iter().map(Vec::len).sum();
        let entries = self.index.len().saturating_sub(FIRST_INDEX_LEN) + shortcuts;
        pool.budget.give_back(entries * size_of::<u32>());
        std::mem::take(self).chunks
    }
}

/// `None` if no chunk could hold the row.
pub fn row_words(key: &[u64], cells: usize) -> Option<usize> {
    Some(1 + key.len() + cells).filter(|&len| len < CHUNK_WORDS)
}

fn place(index: &mut [u32], hash: usize, start: u32) {
    let mask = index.len() - 1;
    let mut at = hash & mask;
    while index[at] != 0 {
        at = (at + 1) & mask;
    }
    index[at] = start;
}
