//! Lock-free rings of records: many threads write, the host reads. A thread always writes to the
//! same ring, which keeps its events in order even when it moves between carriers.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::layout::RING_WORDS;
use crate::{Bus, Corrupt, RINGS, Word};

/// What a record is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordHead {
    /// The rule at this index fired. The payload holds the values that it sends.
    Rule(u32),
    /// The thread ended, so its variables can go.
    ThreadEnded,
    /// A chunk of what `keep()` kept, of any threads.
    Kept,
    /// The thread goes on in the block whose index is the payload.
    Block,
}

const KEPT: u32 = u32::MAX - 1;
const BLOCK: u32 = u32::MAX - 2;

impl RecordHead {
    #[inline]
    fn code(self) -> u32 {
        match self {
            RecordHead::Rule(rule) => rule,
            RecordHead::ThreadEnded => u32::MAX,
            RecordHead::Kept => KEPT,
            RecordHead::Block => BLOCK,
        }
    }

    fn from_code(code: u32) -> Self {
        match code {
            u32::MAX => RecordHead::ThreadEnded,
            KEPT => RecordHead::Kept,
            BLOCK => RecordHead::Block,
            rule => RecordHead::Rule(rule),
        }
    }
}

pub struct Record<'a> {
    pub head: RecordHead,
    pub tid: u64,
    pub payload: &'a [u64],
}

// A record's first word holds its length in words, this flag and its head; the second, its thread.
const COMPLETE: u64 = 1 << 31;
const HEAD_WORDS: usize = 2;

#[derive(Clone, Copy)]
pub struct Ring<'m> {
    /// Words ever reserved by writers.
    head: &'m Word,
    /// Words ever consumed by the reader, which leaves them zero.
    tail: &'m Word,
    data: &'m [Word],
}

impl<'m> Ring<'m> {
    /// The memory that all rings take once they have wrapped.
    pub const BYTES: usize = RINGS * RING_WORDS * size_of::<Word>();

    #[inline]
    pub fn new(bus: Bus<'m>, index: usize) -> Self {
        let (head, tail, data) = bus.ring(index);
        Ring { head, tail, data }
    }

    #[inline]
    fn at(self, position: u64) -> &'m Word {
        &self.data[position as usize % RING_WORDS]
    }

    /// A number that changes whenever the reader makes room.
    pub fn progress(self) -> u64 {
        self.tail.load(Relaxed)
    }

    pub fn is_half_full(self) -> bool {
        self.head.load(Relaxed).saturating_sub(self.tail.load(Relaxed)) > RING_WORDS as u64 / 2
    }

    /// Whether the record found room.
    #[inline]
    #[must_use]
    pub fn write(self, record: &Record) -> bool {
        let len = (HEAD_WORDS + record.payload.len()) as u64;
        let mut start = self.head.load(Relaxed);
        loop {
            if start + len > self.tail.load(Acquire) + RING_WORDS as u64 {
                return false;
            }
            match self.head.compare_exchange_weak(start, start + len, Relaxed, Relaxed) {
                Ok(_) => break,
                Err(moved) => start = moved,
            }
        }
        let first = u64::from(record.head.code()) << 32 | len;
        // The length goes first, so that the reader can step over a writer that was killed.
        self.at(start).store(first, Relaxed);
        self.at(start + 1).store(record.tid, Relaxed);
        for (position, &word) in (start + 2..).zip(record.payload) {
            self.at(position).store(word, Relaxed);
        }
        self.at(start).store(first | COMPLETE, Release);
        true
    }

    /// How far writers have come. Reading up to here takes all that was written before now.
    pub fn end(self) -> u64 {
        self.head.load(Acquire)
    }

    /// Passes on complete records that start before `end`, until they stand for `limit` events, and
    /// returns that number. `consume` tells how many a record stood for, which is at least one.
    pub(crate) fn read(
        self,
        end: u64,
        limit: usize,
        mut consume: impl FnMut(Record) -> Result<usize, Corrupt>,
    ) -> Result<usize, Corrupt> {
        let mut position = self.tail.load(Relaxed);
        let mut payload = Vec::new();
        let mut records = 0;
        while records < limit && position < end {
            let first = self.at(position).load(Acquire);
            if first & COMPLETE == 0 {
                break;
            }
            let next = self.after(position, first)?;
            let tid = self.at(position + 1).load(Relaxed);
            payload.clear();
            payload.extend((position + 2..next).map(|at| self.at(at).load(Relaxed)));
            (position..next).for_each(|at| self.at(at).store(0, Relaxed));
            position = next;
            records += consume(Record {
                head: RecordHead::from_code((first >> 32) as u32),
                tid,
                payload: &payload,
            })?;
        }
        // Once for the batch: writers read this word for every record.
        if records > 0 {
            self.tail.store(position, Release);
        }
        Ok(records)
    }

    /// Steps over the record of a writer that will never finish it. False if there is none.
    pub fn skip_unfinished(self, end: u64) -> Result<bool, Corrupt> {
        let position = self.tail.load(Relaxed);
        if position >= end {
            return Ok(false);
        }
        let next = match self.at(position).load(Relaxed) {
            // Killed before even the length: its words are zero up to the next record.
            0 => (position..end)
                .take(RING_WORDS)
                .find(|&at| self.at(at).load(Relaxed) != 0)
                .unwrap_or(end),
            first => self.after(position, first)?,
        };
        let left = (position..next).take(RING_WORDS);
        left.for_each(|at| self.at(at).store(0, Relaxed));
        self.tail.store(next, Relaxed);
        Ok(true)
    }

    fn after(self, position: u64, first: u64) -> Result<u64, Corrupt> {
        let len = first & (COMPLETE - 1);
        let next = position.checked_add(len);
        next.filter(|_| (HEAD_WORDS..=RING_WORDS).contains(&(len as usize))).ok_or(Corrupt("event"))
    }
}
