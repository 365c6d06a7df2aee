//! Blocks of events that one thread fills by itself, which spares it a ring's compare-and-swap.
//!
//! A thread that sends fast takes a block and announces it in its ring. It closes the block before
//! it writes to the ring again, and the host reads a thread's block before that thread's next record
//! in the ring. So each thread's events stay in order, and a thread that falls idle holds up nobody.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use crate::layout::{BLOCK_WORDS, BLOCKS};
use crate::{Budget, Bus, Corrupt, Record, RecordHead, Ring, Word};

// A block's first word is 0 while it is free, and then the number of words in use, with this flag
// once no more will come. An event is a word of its rule and its length, and then its payload.
const CLOSED: u64 = 1 << 63;

/// A thread is fast if it sends this many events, or a block of them, within 2 ms. Slower ones
/// stay in the rings, where events of different threads keep their order too.
const TRIAL: u8 = 64;
const UNTRIED: u8 = TRIAL + 1;
const FAST_MICROS: u32 = 2_000;
/// Longer events would leave much of a block unused.
const LONGEST_PAYLOAD: usize = BLOCK_WORDS / 8;
/// Blocks get one part in this many of the budget.
const SHARE: usize = 8;
/// How many blocks a thread looks at for a free one.
const LOOKS: usize = 16;

type Block = [Word; BLOCK_WORDS];

/// The blocks that a trace may use.
pub struct Blocks<'m> {
    bus: Bus<'m>,
    /// Without one, there are no blocks.
    budget: Option<Arc<Budget>>,
    /// Settled when the first is wanted.
    count: OnceLock<usize>,
    next: AtomicUsize,
    origin: Instant,
}

impl<'m> Blocks<'m> {
    pub fn new(bus: Bus<'m>, budget: Option<Arc<Budget>>) -> Self {
        let (count, next) = Default::default();
        Blocks { bus, budget, count, next, origin: Instant::now() }
    }

    fn take(&self) -> Option<usize> {
        let budget = self.budget.as_ref()?;
        let count = *self.count.get_or_init(|| {
            let wanted = BLOCKS.min(budget.left() / SHARE / size_of::<Block>());
            if budget.take(wanted * size_of::<Block>()) { wanted } else { 0 }
        });
        let mut candidates = (0..LOOKS.min(count)).map(|_| self.next.fetch_add(1, Relaxed) % count);
        candidates.find(|&index| {
            let used = &self.bus.block(index)[0];
            used.load(Relaxed) == 0 && used.compare_exchange(0, 1, Acquire, Relaxed).is_ok()
        })
    }

    /// They wrap.
    fn micros(&self) -> u32 {
        self.origin.elapsed().as_micros() as u32
    }
}

/// One thread's way to the host. It is small, since there may be 100,000 threads.
pub struct Sender<'m> {
    block: Option<&'m Block>,
    used: u16,
    /// When its trial or its block began, by [`Blocks::micros`].
    since: u32,
    trial_left: u8,
    keeps_to_ring: bool,
}

impl<'m> Sender<'m> {
    /// A thread may have only one of these.
    pub fn own() -> Self {
        Sender { block: None, used: 0, since: 0, trial_left: UNTRIED, keeps_to_ring: false }
    }

    /// For events that are sent in the name of another thread.
    pub fn borrowed() -> Self {
        Sender { keeps_to_ring: true, ..Sender::own() }
    }

    /// Whether a rule has fired through it.
    pub fn has_sent(&self) -> bool {
        self.trial_left != UNTRIED
    }

    /// `None`, and nothing is written, unless the thread has a block with room.
    #[inline(always)]
    pub fn append(&mut self, rule: u32, payload: &[u64]) -> Option<()> {
        let (block, start) = (self.block?, usize::from(self.used));
        let end = start + 1 + payload.len();
        let (first, rest) = block.get(start..end)?.split_first()?;
        first.store(u64::from(rule) << 32 | payload.len() as u64, Relaxed);
        rest.iter().zip(payload).for_each(|(cell, &word)| cell.store(word, Relaxed));
        block[0].store(end as u64, Release);
        self.used = end as u16;
        Some(())
    }

    /// Whether the record found room.
    #[inline]
    #[must_use]
    pub fn send(&mut self, blocks: &Blocks<'m>, record: &Record) -> bool {
        matches!(record.head, RecordHead::Rule(rule) if self.append(rule, record.payload).is_some())
            || self.send_by_ring(blocks, record)
    }

    fn send_by_ring(&mut self, blocks: &Blocks<'m>, record: &Record) -> bool {
        if let Some(block) = self.block.take() {
            block[0].store(u64::from(self.used) | CLOSED, Release);
        }
        let ring = Ring::new(blocks.bus, record.tid as usize);
        if let RecordHead::Rule(rule) = record.head
            && self.is_fast(blocks)
            && record.payload.len() <= LONGEST_PAYLOAD
            && let Some(index) = blocks.take()
        {
            let (block, payload) = (blocks.bus.block(index), &[index as u64]);
            if ring.write(&Record { head: RecordHead::Block, tid: record.tid, payload }) {
                (self.block, self.used, self.trial_left) = (Some(block), 1, 0);
                return self.append(rule, record.payload).is_some();
            }
            block[0].store(0, Release);
        }
        ring.write(record)
    }

    fn is_fast(&mut self, blocks: &Blocks) -> bool {
        if self.trial_left > 0 {
            self.trial_left -= 1;
            return false;
        }
        self.trial_left = TRIAL;
        let now = blocks.micros();
        now.wrapping_sub(std::mem::replace(&mut self.since, now)) < FAST_MICROS
            && !self.keeps_to_ring
    }
}

/// Reads the rings, with the blocks that they announce.
#[derive(Default)]
pub struct EventReader {
    by_tid: BTreeMap<u64, OpenBlock>,
}

struct OpenBlock {
    index: usize,
    read: usize,
}

const DAMAGED: Corrupt = Corrupt("event");

impl EventReader {
    /// As [`Ring::read`]. A block counts towards `limit` with all its events.
    pub fn ring(
        &mut self,
        bus: Bus,
        ring: Ring,
        end: u64,
        limit: usize,
        mut consume: impl FnMut(Record) -> Result<(), Corrupt>,
    ) -> Result<usize, Corrupt> {
        ring.read(end, limit, |record| {
            let earlier = self.block_of(bus, record.tid, &mut consume)?;
            match (record.head, record.payload) {
                (RecordHead::Block, &[index]) if self.by_tid.len() < BLOCKS => {
                    self.by_tid.insert(record.tid, OpenBlock { index: index as usize, read: 1 });
                }
                (RecordHead::Block, _) => return Err(DAMAGED),
                _ => consume(record)?,
            }
            Ok(earlier + 1)
        })
    }

    /// Passes on what is new in the blocks announced so far, and returns the number of events.
    pub fn blocks(
        &mut self,
        bus: Bus,
        mut consume: impl FnMut(Record) -> Result<(), Corrupt>,
    ) -> Result<usize, Corrupt> {
        let tids: Vec<_> = self.by_tid.keys().copied().collect();
        tids.into_iter().map(|tid| self.block_of(bus, tid, &mut consume)).sum()
    }

    fn block_of(
        &mut self,
        bus: Bus,
        tid: u64,
        consume: &mut impl FnMut(Record) -> Result<(), Corrupt>,
    ) -> Result<usize, Corrupt> {
        let Some(open) = self.by_tid.get_mut(&tid) else { return Ok(0) };
        let block = bus.block(open.index);
        let state = block[0].load(Acquire);
        let used = (state & !CLOSED) as usize;
        let new = block.get(open.read..used).ok_or(DAMAGED)?;
        let words: Vec<_> = new.iter().map(|word| word.load(Relaxed)).collect();
        open.read = used;
        if state & CLOSED != 0 {
            self.by_tid.remove(&tid);
            block[0].store(0, Release);
        }
        let (mut rest, mut events) = (&words[..], 0);
        while let Some((&first, body)) = rest.split_first() {
            let (payload, after) = body.split_at_checked(first as u32 as usize).ok_or(DAMAGED)?;
            consume(Record { head: RecordHead::Rule((first >> 32) as u32), tid, payload })?;
            (rest, events) = (after, events + 1);
        }
        Ok(events)
    }
}
