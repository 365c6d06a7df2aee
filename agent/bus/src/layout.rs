//! Where everything lies in the shared memory. Pages cost memory only once they are touched.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Both processes see the memory as atomic words, so neither can break the other's assumptions.
pub type Word = AtomicU64;

const MIB: usize = (1 << 20) / size_of::<Word>();

pub const SLOTS: usize = 1 << 18;
pub const SLOT_BYTES: usize = SLOT_WORDS * size_of::<Word>();
const SLOT_WORDS: usize = 16;
/// Plain counts that woven bytecode keeps in each thread's slot.
pub const COUNTERS: usize = 10;
pub(crate) const COUNTER_WORDS: usize = 64;
pub const DIRECTORY_ENTRIES: usize = 1 << 17;
pub const DIRECTORY_OFFSET: usize = DIRECTORY * size_of::<Word>();
/// Tests on an integer argument that woven bytecode makes by itself.
pub const RANGES: usize = 64;
pub const RANGES_OFFSET: usize = RANGE_TABLE * size_of::<Word>();
/// Counts of work that waits, by its kind. The helper class repeats how far apart they are.
pub const AWAITED_OFFSET: usize = AWAITED * size_of::<Word>();
const AWAITED_KINDS: usize = 16;
pub const RINGS: usize = 2;
pub(crate) const RING_WORDS: usize = 8 * MIB;
pub(crate) const BLOCKS: usize = 512;
pub(crate) const BLOCK_WORDS: usize = 2048;
pub(crate) const NAME_WORDS: usize = 16 * MIB;
pub(crate) const NODES: usize = 1 << 19;
pub(crate) const CHUNK_WORDS: usize = 2048;
pub(crate) const CHUNKS: usize = 2048;
/// Words in two cache lines, which processors fetch together.
const LINE: usize = 16;

const DIRECTORY: usize = SLOTS * SLOT_WORDS;
const STATES: usize = DIRECTORY + DIRECTORY_ENTRIES;
const TALLIES: usize = STATES + SLOTS;
const RING_ENDS: usize = TALLIES + 32 * LINE;
const COUNTER_KEYS: usize = RING_ENDS + RINGS * 2 * LINE;
const RANGE_TABLE: usize = COUNTER_KEYS + COUNTERS * COUNTER_WORDS;
const AWAITED: usize = RANGE_TABLE + 2 * RANGES;
const CENSUS: usize = AWAITED + AWAITED_KINDS * LINE;
pub const CENSUS_OFFSET: usize = CENSUS * size_of::<Word>();
const NAMES: usize = TALLIES + MIB;
const PATHS: usize = NAMES + NAME_WORDS;
const TABLES: usize = PATHS + NODES;
const RING_DATA: usize = TABLES + CHUNKS * CHUNK_WORDS;
const BLOCK_DATA: usize = RING_DATA + RINGS * RING_WORDS;
const OS_THREADS: usize = BLOCK_DATA + BLOCKS * BLOCK_WORDS;
pub(crate) const OS_THREAD_ENTRIES: usize = 1 << 15;
pub(crate) const OS_THREAD_WORDS: usize = 8;
const MAKERS: usize = OS_THREADS + OS_THREAD_ENTRIES * OS_THREAD_WORDS;
/// A cache line for each slot, in which woven code tells a constructor who is calling it.
pub const MAKERS_OFFSET: usize = MAKERS * size_of::<Word>();
pub const SITE_COUNTERS: usize = 1 << 13;
/// Each has so many parts, so that threads seldom share a cache line.
pub const STRIPES: usize = 8;
const SITE_TABLE: usize = MAKERS + SLOTS * SLOT_WORDS / 2;
/// Their tags come first, and then each stripe.
pub const SITE_COUNTERS_OFFSET: usize = SITE_TABLE * size_of::<Word>();
pub(crate) const FEEDS: usize = 4 * SITE_COUNTERS;
pub(crate) const FEED_WORDS: usize = 8;
const FEED_TABLE: usize = SITE_TABLE + (1 + STRIPES) * SITE_COUNTERS;
/// How many sites of one kind woven code can tell apart.
pub const SITES: usize = 1 << 18;
const SHUT_OUT: usize = FEED_TABLE + FEEDS * FEED_WORDS;
pub const SHUT_OUT_OFFSET: usize = SHUT_OUT * size_of::<Word>();
const BUS_WORDS: usize = SHUT_OUT + SITES;
pub const BUS_BYTES: usize = BUS_WORDS * size_of::<Word>();
/// The bytes that hold offsets and addresses which the target follows unchecked. The agent maps
/// pages of its own here, so that no other process can change them.
pub(crate) const PRIVATE_BYTES: std::ops::Range<usize> =
    DIRECTORY_OFFSET..TALLIES * size_of::<Word>();

/// What the eBPF programs read besides the slots, in bytes from the memory's start.
pub struct KernelOffsets;

impl KernelOffsets {
    pub const OS_THREADS: usize = OS_THREADS * size_of::<Word>();
    pub const RING_ENDS: [usize; RINGS] =
        [RING_ENDS * size_of::<Word>(), (RING_ENDS + 2 * LINE) * size_of::<Word>()];
}

/// A number that the agent keeps where the host can read it even after the target is killed.
#[derive(Clone, Copy, Debug)]
pub enum Tally {
    /// Events that found no room.
    Dropped,
    /// Calls whose exit the JVM hid.
    Lost,
    /// Hand-offs that found no room.
    Unfollowed,
    /// Tasks that `task-end` waits for.
    OpenTasks,
    /// Actions that failed at the probe site.
    Errors,
    Classes,
    Methods,
    /// The highest thread slot ever used.
    Slots,
    /// How many table chunks were ever used.
    Chunks,
    /// Not 0 when the tables are filling, and the host should collect them.
    Crowded,
    /// The estimated time spent in probes, in nanoseconds.
    ProbeTime,
    /// The time that `ProbeTime` is a share of.
    BusyTime,
    /// Where the target has this memory, if the plan has kernel probes.
    BusAddress,
    /// The host changes this with each event or chunk that it takes, to show that it is at work.
    HostPulse,
    /// How many rows the site counters feed.
    Feeds,
}

/// A view of one trace's shared memory.
#[derive(Clone, Copy)]
pub struct Bus<'m>(&'m [Word; BUS_WORDS]);

impl<'m> Bus<'m> {
    /// `None` unless `words` is [`BUS_BYTES`] long.
    pub fn new(words: &'m [Word]) -> Option<Self> {
        words.try_into().ok().map(Bus)
    }

    pub fn tally(self, tally: Tally) -> &'m Word {
        &self.0[TALLIES + tally as usize * LINE]
    }

    pub fn count(self, tally: Tally, more: u64) {
        self.tally(tally).fetch_add(more, Relaxed);
    }

    /// Slot 0 belongs to no thread, so that an empty directory entry finds none.
    #[inline]
    pub fn slot(self, index: usize) -> Slot<'m> {
        Slot(&self.0.as_chunks().0[index % SLOTS])
    }

    /// Where woven code looks for the byte offset of a thread's slot. Threads may collide here.
    pub fn directory_entry(self, tid: u64) -> &'m Word {
        &self.0[DIRECTORY + tid as usize % DIRECTORY_ENTRIES]
    }

    /// The address of the rest of a slot's state, in the agent's own memory.
    #[inline]
    pub fn state(self, slot: usize) -> &'m Word {
        &self.0[STATES + slot % SLOTS]
    }

    /// The lowest integer that passes a test, and how many more do.
    pub fn range(self, index: usize) -> &'m [Word; 2] {
        &self.0[RANGE_TABLE..].as_chunks().0[index % RANGES]
    }

    /// How many pieces of work of one kind wait for a thread to take them up.
    pub fn awaited(self, kind: usize) -> &'m Word {
        &self.0[AWAITED + kind % AWAITED_KINDS * LINE]
    }

    /// Not 0 while woven code counts the calls that meet a shut gate.
    pub fn census(self) -> &'m Word {
        &self.0[CENSUS]
    }

    /// That count for one site. Threads add to it with no lock, so it may be a little low.
    pub fn shut_out(self, site: usize) -> &'m Word {
        &self.0[SHUT_OUT + site % SITES]
    }

    pub(crate) fn counter_key(self, counter: usize) -> &'m [Word] {
        &self.0[COUNTER_KEYS + counter * COUNTER_WORDS..][..COUNTER_WORDS]
    }

    /// Its tag, and then its stripes.
    pub(crate) fn site_counter(self, index: usize) -> [&'m Word; 1 + STRIPES] {
        std::array::from_fn(|row| &self.0[SITE_TABLE + row * SITE_COUNTERS + index % SITE_COUNTERS])
    }

    pub(crate) fn feed(self, index: usize) -> &'m [Word; FEED_WORDS] {
        &self.0[FEED_TABLE..].as_chunks().0[index % FEEDS]
    }

    pub(crate) fn os_threads(self) -> &'m [Word] {
        &self.0[OS_THREADS..MAKERS]
    }

    pub(crate) fn names(self) -> &'m [Word] {
        &self.0[NAMES..PATHS]
    }

    #[inline]
    pub(crate) fn node(self, index: u32) -> &'m Word {
        &self.0[PATHS + index as usize % NODES]
    }

    #[inline]
    pub(crate) fn tables(self) -> &'m [Word] {
        &self.0[TABLES..RING_DATA]
    }

    pub(crate) fn block(self, index: usize) -> &'m [Word; BLOCK_WORDS] {
        &self.0[BLOCK_DATA..].as_chunks().0[index % BLOCKS]
    }

    /// A ring's head, tail and data.
    #[inline]
    pub(crate) fn ring(self, index: usize) -> (&'m Word, &'m Word, &'m [Word]) {
        let index = index % RINGS;
        let ends = RING_ENDS + index * 2 * LINE;
        (
            &self.0[ends],
            &self.0[ends + LINE],
            &self.0[RING_DATA + index * RING_WORDS..][..RING_WORDS],
        )
    }
}

/// The part of a Java thread's state that woven bytecode or the host reads. The helper class
/// and the eBPF programs repeat these offsets.
#[derive(Clone, Copy)]
pub struct Slot<'m>(&'m [Word; SLOT_WORDS]);

impl<'m> Slot<'m> {
    /// The thread's id and the trace's number; 0 while the slot is free.
    pub fn owner(self) -> &'m Word {
        &self.0[0]
    }

    /// A bit for each context pattern that is on the thread's traced stack.
    pub fn gate(self) -> &'m Word {
        &self.0[1]
    }

    /// Names the constructor that the top frame is delegating to, if it is.
    pub fn delegate(self) -> &'m Word {
        &self.0[2]
    }

    /// 1 while the thread is inside the agent.
    pub fn busy(self) -> &'m Word {
        &self.0[3]
    }

    /// How many ticks the thread's own clock is behind the real one.
    pub fn behind(self) -> &'m Word {
        &self.0[4]
    }

    /// The address of its answers to `Plan::kernel_questions`, in the agent's own memory.
    pub fn answers(self) -> &'m Word {
        &self.0[5]
    }

    pub fn counters(self) -> &'m [Word] {
        &self.0[SLOT_WORDS - COUNTERS..]
    }
}
