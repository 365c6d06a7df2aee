//! Rows of aggregations, packed into chunks.
//!
//! A chunk's first word is the number of words in use. A row is a [`RowHead`], its key, and four
//! cells: count, sum, min and max. A histogram has a row for each bucket. One key may have rows in
//! many chunks; the host adds them up.
//!
//! A histogram may also have a row of samples, whose cells are a count and values that are still to
//! go in their buckets. A busy one also gets a tally, since sorting small durations would cost as
//! much as the calls that they time: its cells are the latest value under 256, and a count for each
//! such value before it. In both, where a value goes does not depend on the value, so a probe does
//! not wait for its clock reading before it can store it.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use jscript_plan::{Key, Number, Stats};

use crate::layout::{CHUNK_WORDS, CHUNKS};
use crate::{Bus, Corrupt, Decoder, Word};

pub(crate) const CELLS: usize = 4;
pub(crate) const SAMPLE_CELLS: usize = 32;
pub(crate) const TALLY_CELLS: usize = 1 + 256;

/// From the low bits up: the aggregation, the key's length in words, four flags and the bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowHead(pub(crate) u64);

const KEY_LEN_SHIFT: u32 = 16;
const KEY_LEN_MASK: u64 = 0xfff << KEY_LEN_SHIFT;
const FLOAT: u64 = 1 << 28;
const OVERFLOW: u64 = 1 << 29;
const SAMPLES: u64 = 1 << 30;
const TALLY: u64 = 1 << 31;

impl RowHead {
    #[inline]
    pub fn new(aggregation: u16) -> Self {
        RowHead(aggregation.into())
    }

    #[inline]
    pub fn in_bucket(self, bucket: i32) -> Self {
        RowHead(self.0 | u64::from(bucket as u32) << 32)
    }

    /// The row's values are the bits of floats.
    pub fn of_floats(self) -> Self {
        RowHead(self.0 | FLOAT)
    }

    /// The keyless row for all keys that found no room.
    pub fn overflow(self) -> Self {
        RowHead(self.0 & !KEY_LEN_MASK | OVERFLOW)
    }

    #[inline]
    pub(crate) fn with_key_len(self, words: usize) -> Self {
        RowHead(self.0 | (words as u64) << KEY_LEN_SHIFT & KEY_LEN_MASK)
    }

    #[inline]
    pub(crate) fn of_samples(self) -> Self {
        RowHead(self.0 | SAMPLES)
    }

    pub(crate) fn of_tally(self) -> Self {
        RowHead(self.0 | TALLY)
    }

    pub(crate) fn cells(self) -> usize {
        match self.0 & (SAMPLES | TALLY) {
            0 => CELLS,
            SAMPLES => SAMPLE_CELLS,
            _ => TALLY_CELLS,
        }
    }

    /// The cells of a new row with one value.
    pub(crate) fn first_cells(self, value: u64) -> impl Iterator<Item = u64> {
        let first = if self.0 & TALLY == 0 { [1, value, value, value] } else { [value, 0, 0, 0] };
        first.into_iter().chain(std::iter::repeat(0)).take(self.cells())
    }

    pub(crate) fn key_len(self) -> usize {
        ((self.0 & KEY_LEN_MASK) >> KEY_LEN_SHIFT) as usize
    }

    #[inline]
    pub(crate) fn has_floats(self) -> bool {
        self.0 & FLOAT != 0
    }

    pub(crate) fn is_overflow(self) -> bool {
        self.0 & OVERFLOW != 0
    }
}

/// Adds a value to a row's cells. False, and nothing changes, if the sum would not fit.
#[inline(always)]
pub(crate) fn add_to_cells(head: RowHead, cells: &[Word; CELLS], value: u64) -> bool {
    if !head.has_floats() {
        return add_integer(cells, value);
    }
    let functions: [fn(f64, f64) -> f64; 3] = [|a, b| a + b, f64::min, f64::max];
    for (cell, combine) in cells[1..].iter().zip(functions) {
        let old = f64::from_bits(cell.load(Relaxed));
        cell.store(combine(old, f64::from_bits(value)).to_bits(), Relaxed);
    }
    cells[0].store(cells[0].load(Relaxed) + 1, Relaxed);
    true
}

/// As [`add_to_cells`], for a row of integers.
#[inline(always)]
pub(crate) fn add_integer([count, sum, min, max]: &[Word; CELLS], value: u64) -> bool {
    let old = |cell: &Word| cell.load(Relaxed) as i64;
    let Some(total) = old(sum).checked_add(value as i64) else { return false };
    sum.store(total as u64, Relaxed);
    // A new extreme is rare, so these branches cost less than stores would.
    if (value as i64) < old(min) {
        min.store(value, Relaxed);
    }
    if (value as i64) > old(max) {
        max.store(value, Relaxed);
    }
    count.store(count.load(Relaxed) + 1, Relaxed);
    true
}

/// `None` if the row is full.
#[inline(always)]
pub(crate) fn add_sample([count, values @ ..]: &[Word; SAMPLE_CELLS], value: i64) -> Option<()> {
    let held = count.load(Relaxed);
    values.get(held as usize)?.store(value as u64, Relaxed);
    count.store(held + 1, Relaxed);
    Some(())
}

#[inline(always)]
pub(crate) fn add_to_tally([latest, counts @ ..]: &[Word; TALLY_CELLS], value: u8) {
    let count = &counts[usize::from(latest.load(Relaxed) as u8)];
    count.store(count.load(Relaxed).wrapping_add(1), Relaxed);
    latest.store(value.into(), Relaxed);
}

/// A share of one row of an aggregation.
#[derive(Debug, PartialEq)]
pub struct Row {
    pub aggregation: usize,
    /// `None` for the overflow row.
    pub key: Option<Vec<Key>>,
    /// For a histogram, of values that all lie in one bucket.
    pub stats: Stats,
}

impl Row {
    pub(crate) fn decode(
        bus: Bus,
        decoder: &mut Decoder,
        head: RowHead,
        key: &[u64],
        stats: Stats,
    ) -> Result<Row, Corrupt> {
        let mut values = Vec::new();
        decoder.values(bus, key, &mut values)?;
        let key = (!head.is_overflow()).then(|| values.into_iter().map(Key::from).collect());
        Ok(Row { aggregation: usize::from(head.0 as u16), key, stats })
    }
}

pub(crate) fn chunk(bus: Bus<'_>, index: u32) -> &[Word] {
    &bus.tables()[index as usize % CHUNKS * CHUNK_WORDS..][..CHUNK_WORDS]
}

/// Every chunk that may hold rows.
pub fn used_chunks(bus: Bus) -> std::ops::Range<u32> {
    0..bus.tally(crate::Tally::Chunks).load(Relaxed).min(CHUNKS as u64) as u32
}

/// Passes on a chunk's rows and marks it empty, so that no row is ever read twice.
pub fn read_chunk(
    bus: Bus,
    decoder: &mut Decoder,
    index: u32,
    mut consume: impl FnMut(Row) -> Result<(), Corrupt>,
) -> Result<(), Corrupt> {
    const DAMAGED: Corrupt = Corrupt("table");
    let (used, cells) = chunk(bus, index).split_first().ok_or(DAMAGED)?;
    let cells = cells.get(..used.swap(0, Acquire) as usize).ok_or(DAMAGED)?;
    let words: Vec<u64> = cells.iter().map(|cell| cell.load(Relaxed)).collect();
    let mut rest = &words[..];
    while let Some((&head, body)) = rest.split_first() {
        let head = RowHead(head);
        let (key, body) = body.split_at_checked(head.key_len()).ok_or(DAMAGED)?;
        let (cells, after) = body.split_at_checked(head.cells()).ok_or(DAMAGED)?;
        let number = |bits: u64| match head.has_floats() {
            true => Number::Float(f64::from_bits(bits)),
            false => Number::Int((bits as i64).into()),
        };
        let mut pass_on = |stats| consume(Row::decode(bus, decoder, head, key, stats)?);
        match *cells {
            [count, sum, min, max] => {
                pass_on(Stats { count, sum: number(sum), min: number(min), max: number(max) })?
            }
            _ if cells.len() == TALLY_CELLS => {
                pass_on(Stats::of(number(cells[0])))?;
                for (value, &count) in (0..).zip(&cells[1..]).filter(|&(_, &count)| count != 0) {
                    let sum = Number::Int(value * i128::from(count));
                    pass_on(Stats { count, sum, ..Stats::of(Number::Int(value)) })?;
                }
            }
            _ => {
                let values = cells[1..].get(..cells[0] as usize).ok_or(DAMAGED)?;
                values.iter().try_for_each(|&value| pass_on(Stats::of(number(value))))?;
            }
        }
        rest = after;
    }
    Ok(())
}
