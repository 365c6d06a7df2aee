//! Records from signal handlers, which may neither wait nor allocate, for one reader.
//!
//! Writers fill one half while the reader has the other.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

// A half's state: the words used in its low 32 bits, then the writers at work, then `CLOSED`.
const WRITER: u64 = 1 << 32;
const CLOSED: u64 = 1 << 63;

pub(crate) struct Buffer {
    halves: [Half; 2],
    current: AtomicUsize,
}

struct Half {
    state: AtomicU64,
    /// Each record starts with its length.
    words: Box<[AtomicU64]>,
}

/// Room for one record, which is read once this is dropped.
pub(crate) struct Claim<'b> {
    pub words: &'b [AtomicU64],
    /// Whether the reader should come early.
    pub is_filling: bool,
    state: &'b AtomicU64,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.state.fetch_sub(WRITER, Release);
    }
}

impl Buffer {
    pub fn new(bytes: usize) -> Self {
        let half = || Half { state: 0.into(), words: bytemuck::zeroed_slice_box(bytes / 16) };
        Buffer { halves: [half(), half()], current: 0.into() }
    }

    /// Of each half, in words.
    pub fn capacity(&self) -> usize {
        self.halves[0].words.len()
    }

    /// `None` unless `spare` more words are left after it.
    pub fn claim(&self, len: usize, spare: usize) -> Option<Claim<'_>> {
        // The reader may close a half between the look and the claim.
        (0..2).find_map(|_| {
            let Half { state, words } = &self.halves[self.current.load(Acquire) % 2];
            let take = |state: u64| {
                let fits = (state as u32 as usize) + 1 + len + spare <= words.len();
                (fits && state & CLOSED == 0).then_some(state + WRITER + 1 + len as u64)
            };
            let start = state.fetch_update(Acquire, Relaxed, take).ok()? as u32 as usize;
            let is_filling = start + len > words.len() / 4;
            words[start].store(len as u64, Relaxed);
            Some(Claim { words: &words[start + 1..][..len], is_filling, state })
        })
    }

    /// For one thread at a time.
    pub fn drain(&self, mut read: impl FnMut(&[u64])) {
        let Half { state, words } = &self.halves[self.current.fetch_xor(1, AcqRel) % 2];
        let used = state.fetch_or(CLOSED, AcqRel) as u32;
        while state.load(Acquire) != CLOSED | u64::from(used) {
            std::thread::sleep(Duration::from_micros(100));
        }
        let mut words = words[..used as usize].iter().map(|word| word.load(Relaxed));
        let mut record = Vec::new();
        while let Some(len) = words.next() {
            record.clear();
            record.extend(words.by_ref().take(len as usize));
            read(&record);
        }
        state.store(0, Release);
    }
}

#[test]
fn every_claimed_record_is_read_once_and_whole() {
    let (buffer, mut seen) = (Buffer::new(4096), Vec::new());
    let write = |number: u64| {
        let claim = buffer.claim(1 + number as usize % 9, 0);
        claim.map(|claim| claim.words.iter().for_each(|word| word.store(number, Relaxed)))
    };
    std::thread::scope(|scope| {
        for first in [0, 1000, 2000] {
            scope.spawn(move || {
                for number in first..first + 1000 {
                    while write(number).is_none() {
                        std::thread::yield_now();
                    }
                }
            });
        }
        while seen.len() < 3000 {
            buffer.drain(|record| {
                assert_eq!(record, vec![record[0]; 1 + record[0] as usize % 9]);
                seen.push(record[0]);
            });
            std::thread::yield_now();
        }
    });
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(0..3000));
}
