//! Which Java thread each OS thread is running, for the eBPF programs and the signal handler. Both
//! read an entry only on its own thread. The programs' side is in `usdt/bpf/context.h`.

use std::sync::atomic::Ordering::{Relaxed, Release};

use crate::layout::{OS_THREAD_ENTRIES as ENTRIES, OS_THREAD_WORDS as ENTRY_WORDS};
use crate::{Bus, RINGS, Ring, Word};

const PROBES: usize = 16;
/// Far apart, since ids come in runs.
const STRIDE: usize = 4099;

// A key is 0 until the entry is first used, then a thread's id and perhaps `IN_AGENT`, or `FREED`.
const IN_AGENT: u64 = 1 << 32;
const FREED: u64 = 1 << 33;

/// Stands for an answer about the traced stack that there was no room for.
pub const NO_ANSWER: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub struct OsThreads<'m>(&'m [[Word; ENTRY_WORDS]]);

impl<'m> OsThreads<'m> {
    pub const BYTES: usize = ENTRIES * ENTRY_WORDS * size_of::<Word>();

    /// Touches the table and the rings' ends: an eBPF program cannot take a page fault.
    pub fn new(bus: Bus<'m>) -> Self {
        (0..RINGS).for_each(|ring| _ = std::hint::black_box(Ring::new(bus, ring).end()));
        let entries = bus.os_threads().as_chunks().0;
        entries.iter().for_each(|entry: &[Word; ENTRY_WORDS]| entry[0].store(0, Relaxed));
        OsThreads(entries)
    }

    fn places(self, id: u32) -> impl Iterator<Item = OsThread<'m>> {
        (0..PROBES).map(move |probe| OsThread(&self.0[(id as usize + probe * STRIDE) % ENTRIES]))
    }

    pub fn find(self, id: u32) -> Option<OsThread<'m>> {
        let mut used = self.places(id).take_while(|entry| entry.key().load(Relaxed) != 0);
        used.find(|entry| entry.key().load(Relaxed) as u32 == id)
    }

    /// `None` if there is no room.
    pub fn find_or_add(self, id: u32) -> Option<OsThread<'m>> {
        let take = |entry: &OsThread| {
            let if_free = |key| (key as u32 == 0).then_some(id.into());
            let taken = entry.key().fetch_update(Relaxed, Relaxed, if_free);
            taken.is_ok() || taken.is_err_and(|key| key as u32 == id)
        };
        self.find(id).or_else(|| self.places(id).find(take))
    }
}

#[derive(Clone, Copy)]
pub struct OsThread<'m>(&'m [Word; ENTRY_WORDS]);

impl<'m> OsThread<'m> {
    fn key(self) -> &'m Word {
        &self.0[0]
    }

    /// The platform thread.
    pub fn own(self) -> JavaThread<'m> {
        JavaThread(&self.0[2..5])
    }

    /// The virtual thread that it carries, which takes its place while that one's id is not 0.
    pub fn mounted(self) -> JavaThread<'m> {
        JavaThread(&self.0[5..])
    }

    /// A virtual thread mounts, or with an id of 0 leaves.
    pub fn switch(self, tid: u64, name: u64, slot: usize) {
        self.0[1].store(1, Relaxed);
        self.mounted().set(tid, name, slot);
    }

    pub fn has_switched(self) -> bool {
        self.0[1].load(Relaxed) != 0
    }

    /// Hides the thread's events until the result is dropped. `None` if they are hidden already.
    pub fn enter_agent(self) -> Option<InAgent<'m>> {
        let key = self.key().fetch_or(IN_AGENT, Relaxed);
        (key & IN_AGENT == 0).then(|| InAgent(self.key(), key))
    }

    pub fn remove(self) {
        [self.own(), self.mounted()].iter().for_each(|thread| thread.set(0, 0, 0));
        self.0[1].store(0, Relaxed);
        self.key().store(FREED, Release);
    }
}

pub struct InAgent<'m>(&'m Word, u64);

impl Drop for InAgent<'_> {
    fn drop(&mut self) {
        // The thread may have removed its entry meanwhile.
        let _ = self.0.compare_exchange(self.1 | IN_AGENT, self.1, Relaxed, Relaxed);
    }
}

#[derive(Clone, Copy)]
pub struct JavaThread<'m>(&'m [Word]);

impl JavaThread<'_> {
    pub fn tid(self) -> u64 {
        self.0[0].load(Relaxed)
    }

    pub fn name(self) -> u64 {
        self.0[1].load(Relaxed)
    }

    pub fn slot(self) -> usize {
        self.0[2].load(Relaxed) as usize
    }

    /// `name` is an encoded word or 0; `slot` is 0 until the thread meets a probe.
    pub fn set(self, tid: u64, name: u64, slot: usize) {
        self.0[1].store(name, Relaxed);
        self.set_slot(slot);
        self.0[0].store(tid, Relaxed);
    }

    pub fn set_slot(self, slot: usize) {
        self.0[2].store(slot as u64, Relaxed);
    }
}

#[test]
fn colliding_threads_are_found_past_a_removed_one() {
    let memory = crate::Mapping::new(crate::create_memory().unwrap()).unwrap();
    let threads = OsThreads::new(memory.bus());
    let id = |number: usize| (7 + number * ENTRIES) as u32;
    for number in 0..PROBES {
        threads.find_or_add(id(number)).unwrap().own().set(number as u64 + 1, 0, 0);
    }
    assert!(threads.find_or_add(id(PROBES)).is_none());
    let first = threads.find(id(0)).unwrap();
    let hidden = first.enter_agent();
    first.remove();
    drop(hidden);
    assert!(threads.find(id(0)).is_none());
    assert_eq!(threads.find_or_add(id(5)).unwrap().own().tid(), 6);
    assert_eq!(threads.find_or_add(id(PROBES)).unwrap().own().tid(), 0);
}
