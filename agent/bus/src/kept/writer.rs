//! The probe site's half. A thread always uses the same shard, which keeps its calls in order, and
//! meets another thread there only if their ids are a multiple of [`SHARDS`] apart.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use super::chunk::{self, Chunk, Entry};
use super::merge::{Grain, Tree};
use super::{Call, Subject};
use crate::{Budget, Bus, RINGS, Record, RecordHead, Ring, Tally, lock};

const SHARDS: usize = 127;
const CHUNK_BYTES: usize = 4096;
/// So many chunks of calls may wait for the host before they are merged.
const WINDOW: usize = 64;
/// What merging a window takes for a moment.
const MERGING_BYTES: usize = 10 << 20;
const RECENT_RECEIVERS: usize = 256;

/// What the host may not know yet of a call, and should be told with [`KeptWriter::event`].
#[derive(Clone, Copy, Debug)]
pub struct Unnamed {
    pub thread: bool,
    pub receiver: bool,
}

#[derive(Default)]
struct Shard {
    calls: Chunk,
    events: Chunk,
    /// Chunks that found no room in the ring, oldest first. They draw on the budget.
    waiting: VecDeque<Chunk>,
    /// Later chunks of calls, which can still be merged.
    window: VecDeque<Chunk>,
    /// The thread that was here last.
    last: Option<u64>,
    receivers: Vec<u64>,
}

#[derive(Default)]
#[repr(align(128))]
struct Apart(Mutex<Shard>);

pub struct KeptWriter<'m> {
    bus: Bus<'m>,
    budget: Arc<Budget>,
    shards: Box<[Apart]>,
    numbers: AtomicU64,
}

impl<'m> KeptWriter<'m> {
    pub fn new(bus: Bus<'m>, budget: Arc<Budget>) -> Self {
        let shards = (0..SHARDS).map(|_| Apart::default()).collect();
        KeptWriter { bus, budget, shards, numbers: AtomicU64::new(1) }
    }

    /// For a lane that is no thread's.
    pub fn next_number(&self) -> u64 {
        self.numbers.fetch_add(1, Relaxed)
    }

    #[inline]
    fn lock(&self, index: usize) -> MutexGuard<'_, Shard> {
        lock(&self.shards[index].0)
    }

    #[inline]
    pub fn call(&self, tid: u64, call: &Call) -> Unnamed {
        let index = (tid % SHARDS as u64) as usize;
        let shard = &mut *self.lock(index);
        shard.calls.add_call(tid, call);
        if shard.calls.bytes.len() >= CHUNK_BYTES {
            self.pass_on(index, shard, false);
        }
        let thread = shard.last.replace(tid) != Some(tid);
        let receiver = call.receiver != 0 && {
            shard.receivers.resize(RECENT_RECEIVERS, 0);
            let recent = &mut shard.receivers[call.receiver as usize % RECENT_RECEIVERS];
            std::mem::replace(recent, call.receiver) != call.receiver
        };
        Unnamed { thread, receiver }
    }

    /// Tells whether the host may not know the thread's name.
    pub fn event(&self, tid: u64, subject: Subject, words: &[u64]) -> bool {
        let index = (tid % SHARDS as u64) as usize;
        let shard = &mut *self.lock(index);
        shard.events.add_event(tid, subject, words);
        if shard.events.bytes.len() >= CHUNK_BYTES {
            self.pass_on(index, shard, false);
        }
        !matches!(subject, Subject::Method | Subject::HandOff)
            && shard.last.replace(tid) != Some(tid)
    }

    /// Passes on all that the rings have room for, and tells whether that was everything.
    pub fn flush(&self) -> bool {
        let is_empty = |index| {
            let shard = &mut *self.lock(index);
            self.pass_on(index, shard, true);
            shard.waiting.is_empty() && shard.window.is_empty()
        };
        (0..SHARDS).filter(|&index| !is_empty(index)).count() == 0
    }

    /// Counts what still waits as dropped.
    pub fn abandon(&self) {
        for index in 0..SHARDS {
            let Shard { waiting, window, .. } = std::mem::take(&mut *self.lock(index));
            waiting.iter().chain(&window).for_each(|chunk| self.count_dropped(chunk));
        }
    }

    #[cold]
    fn pass_on(&self, index: usize, shard: &mut Shard, even_if_partial: bool) {
        let least = if even_if_partial { 1 } else { CHUNK_BYTES };
        for (open, queue) in
            [(&mut shard.events, &mut shard.waiting), (&mut shard.calls, &mut shard.window)]
        {
            if open.bytes.len() >= least {
                self.enqueue(queue, std::mem::take(open));
                open.bytes.reserve(CHUNK_BYTES + 128);
            }
        }
        let ring = Ring::new(self.bus, index % RINGS);
        if self.ship(ring, &mut shard.waiting) {
            self.ship(ring, &mut shard.window);
        }
        if shard.window.len() >= WINDOW && self.budget.take(MERGING_BYTES) {
            self.merge_window(shard);
            self.budget.give_back(MERGING_BYTES);
        }
    }

    fn enqueue(&self, queue: &mut VecDeque<Chunk>, mut chunk: Chunk) {
        chunk.bytes.shrink_to_fit();
        if chunk.bytes.len() < Ring::BYTES / RINGS / 4 && self.budget.take(cost(&chunk)) {
            queue.push_back(chunk);
        } else {
            self.count_dropped(&chunk);
        }
    }

    /// Leaves half of the ring to the script's other clauses, which cannot wait.
    fn ship(&self, ring: Ring, queue: &mut VecDeque<Chunk>) -> bool {
        while let Some(chunk) = queue.front().filter(|_| !ring.is_half_full()) {
            if !ring.write(&Record { head: RecordHead::Kept, tid: 0, payload: &chunk.to_words() }) {
                break;
            }
            self.budget.give_back(cost(chunk));
            queue.pop_front();
        }
        queue.is_empty()
    }

    fn merge_window(&self, shard: &mut Shard) {
        let mut threads: BTreeMap<u64, Vec<Call>> = BTreeMap::new();
        for chunk in shard.window.drain(..WINDOW) {
            self.budget.give_back(cost(&chunk));
            // These bytes never left this process, so they are whole.
            let _ = chunk::read(&chunk.bytes, |tid, entry| {
                if let Entry::Call(call) = entry {
                    threads.entry(tid).or_default().push(call);
                }
                Ok(())
            });
        }
        let mut merged = Chunk::default();
        for (tid, calls) in threads {
            let calls = Tree::new(&calls, Grain::COARSEST).in_order_of_ending();
            calls.iter().for_each(|call| merged.add_call(tid, call));
        }
        self.enqueue(&mut shard.waiting, merged);
    }

    fn count_dropped(&self, chunk: &Chunk) {
        self.bus.tally(Tally::Dropped).fetch_add(chunk.events, Relaxed);
    }
}

fn cost(chunk: &Chunk) -> usize {
    chunk.bytes.len() + 2 * size_of::<Chunk>()
}
