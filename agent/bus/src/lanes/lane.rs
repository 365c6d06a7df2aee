//! One table: rows in shared chunks, and a private index that finds them.

use std::sync::atomic::Ordering::{Relaxed, Release};

use super::TableFull;
use super::pool::Pool;
use crate::layout::CHUNK_WORDS;
use crate::rows::{CELLS, add_to_cells, chunk};
use crate::{RowHead, Word};

const FIRST_INDEX_LEN: usize = 256;
/// Rows beyond the index's usual load that are kept for overflow rows.
const fn spare_rows(index_len: usize) -> usize {
    index_len / 4
}

#[derive(Default)]
pub struct Lane {
    /// Open addressing: where each row starts among the tables' words, or 0. Its length is 0 or a
    /// power of two, and it is never full.
    index: Vec<u32>,
    rows: usize,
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
    key.fold(mix(ODD, head.0), mix) as usize
}

impl Lane {
    #[inline(always)]
    pub fn add(
        &mut self,
        pool: &Pool,
        head: RowHead,
        key: &[u64],
        value: u64,
    ) -> Result<(), TableFull> {
        let tables = pool.bus.tables();
        let mut at = hash(head, key.iter().copied());
        loop {
            at &= self.index.len().wrapping_sub(1);
            let start = self.index.get(at).map_or(0, |&start| start as usize);
            if start == 0 {
                return self.insert(pool, head, key, value);
            }
            if let Some(cells) = cells_if_same(&tables[start..], head, key) {
                if !add_to_cells(head, cells, value) {
                    // The sum is full: this row stays for the host, and a new one takes over.
                    self.index[at] = self.append(pool, head, key, value)?;
                }
                return Ok(());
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
        let len = row_words(key).ok_or(TableFull)?;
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
        let row = [head.0].into_iter().chain(key.iter().copied()).chain([1, value, value, value]);
        words[start..].iter().zip(row).for_each(|(cell, word)| cell.store(word, Relaxed));
        self.used += len;
        words[0].store(self.used as u64, Release);
        Ok((last as usize * CHUNK_WORDS + start) as u32)
    }

    pub fn empty(&mut self, pool: &Pool) -> Vec<u32> {
        pool.budget.give_back(self.index.len().saturating_sub(FIRST_INDEX_LEN) * size_of::<u32>());
        std::mem::take(self).chunks
    }
}

/// `None` if no chunk could hold the row.
pub fn row_words(key: &[u64]) -> Option<usize> {
    Some(1 + key.len() + CELLS).filter(|&len| len < CHUNK_WORDS)
}

#[inline(always)]
fn cells_if_same<'m>(row: &'m [Word], head: RowHead, key: &[u64]) -> Option<&'m [Word; CELLS]> {
    let (stored_head, row) = row.split_first()?;
    let (stored_key, row) = row.split_at_checked(key.len())?;
    let same = stored_head.load(Relaxed) == head.0
        && stored_key.iter().zip(key).all(|(cell, &word)| cell.load(Relaxed) == word);
    row.first_chunk().filter(|_| same)
}

fn place(index: &mut [u32], hash: usize, start: u32) {
    let mask = index.len() - 1;
    let mut at = hash & mask;
    while index[at] != 0 {
        at = (at + 1) & mask;
    }
    index[at] = start;
}
