//! One table: rows in shared chunks, and a private index that finds them.

use std::sync::atomic::Ordering::{Relaxed, Release};

use jscript_plan::Buckets;

use super::TableFull;
use super::pool::Pool;
use crate::layout::CHUNK_WORDS;
use crate::rows::{CELLS, SAMPLE_CELLS, add_integer, add_to_cells, chunk};
use crate::{NodeId, RowHead, Word, encode};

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
    /// Spares one aggregation that is keyed by a path the index: where the cells of each node's row
    /// start, or 0.
    by_node: Vec<u32>,
    by_node_head: Option<RowHead>,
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
        let Some((at, cells)) = self.find(pool, head, key) else {
            return self.insert(pool, head, key, value);
        };
        if !add_to_cells(head, cells, value) {
            // The sum is full: this row stays for the host, and a new one takes over.
            self.index[at] = self.append(pool, head, key, value)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn add_at_node(
        &mut self,
        pool: &Pool,
        head: RowHead,
        node: NodeId,
        value: u64,
    ) -> Result<(), TableFull> {
        let start = self
            .by_node
            .get(node as usize)
            .filter(|&&start| start != 0 && self.by_node_head == Some(head));
        let cells = start.and_then(|&start| pool.bus.tables().get(start as usize..)?.first_chunk());
        match cells {
            Some(cells) if add_integer(cells, value) => Ok(()),
            _ => self.add_and_remember(pool, head, node, value),
        }
    }

    #[cold]
    fn add_and_remember(
        &mut self,
        pool: &Pool,
        head: RowHead,
        node: NodeId,
        value: u64,
    ) -> Result<(), TableFull> {
        let key = [encode::node(node)];
        self.add(pool, head, &key, value)?;
        let missing = (node as usize + 1)
            .next_multiple_of(FIRST_INDEX_LEN)
            .saturating_sub(self.by_node.len());
        if *self.by_node_head.get_or_insert(head) == head
            && (missing == 0 || pool.budget.take(missing * size_of::<u32>()))
            && let Some((at, _)) = self.find::<CELLS>(pool, head, &key)
        {
            self.by_node.resize(self.by_node.len() + missing, 0);
            self.by_node[node as usize] = self.index[at] + 1 + key.len() as u32;
        }
        Ok(())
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
        let Some((_, [count, values @ ..])) =
            self.find::<SAMPLE_CELLS>(pool, head.of_samples(), key)
        else {
            return self.insert(pool, head.of_samples(), key, value as u64);
        };
        let mut held = count.load(Relaxed) as usize;
        if held >= values.len() {
            self.sort_samples(pool, head, key, count, values, buckets)?;
            held = 0;
        }
        values[held].store(value as u64, Relaxed);
        count.store(held as u64 + 1, Relaxed);
        Ok(())
    }

    /// Moves the values of a full row of samples to their buckets' rows.
    #[inline(never)]
    fn sort_samples(
        &mut self,
        pool: &Pool,
        head: RowHead,
        key: &[u64],
        count: &Word,
        values: &[Word],
        buckets: &Buckets,
    ) -> Result<(), TableFull> {
        for (left, value) in values.iter().enumerate().rev() {
            let value = value.load(Relaxed);
            let head = head.in_bucket(buckets.index_of(value as i64));
            // Each short length gets its own copy, free of loops.
            match *key {
                [] => self.add(pool, head, &[], value),
                [word] => self.add(pool, head, &[word], value),
                _ => self.add(pool, head, key, value),
            }?;
            count.store(left as u64, Relaxed);
        }
        Ok(())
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
        let row = [head.0].into_iter().chain(key.iter().copied()).chain([1, value, value, value]);
        words[start..].iter().zip(row).for_each(|(cell, word)| cell.store(word, Relaxed));
        self.used += len;
        words[0].store(self.used as u64, Release);
        Ok((last as usize * CHUNK_WORDS + start) as u32)
    }

    pub fn empty(&mut self, pool: &Pool) -> Vec<u32> {
        let entries = self.index.len().saturating_sub(FIRST_INDEX_LEN) + self.by_node.len();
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
