//! Hands out table chunks within the trace's budget.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use crate::layout::{CHUNK_WORDS, CHUNKS};
use crate::memory::release_pages;
use crate::rows::chunk;
use crate::{Budget, Bus, Tally, Word, lock};

const CHUNK_BYTES: usize = CHUNK_WORDS * size_of::<Word>();
/// Chunks outside the budget that only overflow rows may take.
const RESERVE: usize = 128;
/// Free chunks beyond these give their memory back. No fewer, since the reserve was never charged.
const KEPT_FREE: usize = RESERVE;

pub struct Pool<'m> {
    pub bus: Bus<'m>,
    pub budget: Arc<Budget>,
    chunks: Mutex<Chunks>,
}

#[derive(Default)]
struct Chunks {
    free: Vec<u32>,
    /// Free, and with no memory behind them.
    released: Vec<u32>,
    made: usize,
    from_reserve: usize,
    recyclings: u64,
}

impl Chunks {
    fn resident(&self) -> usize {
        self.made - self.released.len()
    }
}

impl<'m> Pool<'m> {
    pub fn new(bus: Bus<'m>, budget: Arc<Budget>) -> Self {
        Pool { bus, budget, chunks: Mutex::default() }
    }

    pub fn take(&self, for_overflow: bool) -> Option<u32> {
        let mut chunks = lock(&self.chunks);
        let chunk = chunks.free.pop().or_else(|| self.make(&mut chunks, for_overflow));
        self.publish(&chunks);
        chunk
    }

    fn make(&self, chunks: &mut Chunks, for_overflow: bool) -> Option<u32> {
        if chunks.resident() - chunks.from_reserve == CHUNKS - RESERVE
            || !self.budget.take(CHUNK_BYTES)
        {
            if !for_overflow || chunks.from_reserve == RESERVE {
                return None;
            }
            chunks.from_reserve += 1;
        }
        chunks.released.pop().or_else(|| {
            chunks.made += 1;
            Some(chunks.made as u32 - 1)
        })
    }

    pub fn recycle(&self, mut read: Vec<u32>) {
        let wanted = KEPT_FREE.saturating_sub(lock(&self.chunks).free.len());
        let surplus = wanted.min(read.len())..;
        let mut released: Vec<_> =
            read.extract_if(surplus, |&mut index| release_pages(chunk(self.bus, index))).collect();
        let mut chunks = lock(&self.chunks);
        self.budget.give_back(released.len() * CHUNK_BYTES);
        chunks.released.append(&mut released);
        chunks.free.append(&mut read);
        chunks.recyclings += 1;
        self.publish(&chunks);
    }

    pub fn recyclings(&self) -> u64 {
        lock(&self.chunks).recyclings
    }

    pub fn ask_for_collection(&self) {
        self.bus.tally(Tally::Crowded).store(1, Relaxed);
    }

    /// Asks for collection once a third of the room is taken, which leaves the host time to act.
    fn publish(&self, chunks: &Chunks) {
        let unmade = (CHUNKS - RESERVE).saturating_sub(chunks.resident());
        let room = chunks.free.len() + unmade.min(self.budget.left() / CHUNK_BYTES);
        let taken = chunks.resident() - chunks.free.len();
        self.bus.tally(Tally::Chunks).store(chunks.made as u64, Relaxed);
        self.bus.tally(Tally::Crowded).store((2 * taken > room).into(), Relaxed);
    }
}
