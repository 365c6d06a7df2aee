//! The host's half: gathers each thread's calls, and merges them until they fit.

use std::collections::BTreeMap;

use super::chunk::{self, Entry};
use super::merge::{Grain, Tree};
use super::{Call, Subject};
use crate::Corrupt;

/// Chunks are only stored until there are this many bytes of them, so that a burst of calls finds
/// the host free to empty the rings.
const STORED_BYTES: usize = 96 << 20;
/// The calls that are gathered may grow to this many times the limit before they are merged.
const SLACK: usize = 4;
/// One in so many of the entries goes to the first calls of the trace, which are never merged.
const EXACT_SHARE: usize = 16;

type Consumer<'a> = dyn FnMut(u64, Subject, &[u64]) -> Result<(), Corrupt> + 'a;

pub struct KeptReader {
    most_entries: usize,
    stored: Vec<Vec<u8>>,
    stored_bytes: usize,
    threads: BTreeMap<u64, Vec<Call>>,
    entries: usize,
    cell_bits: u32,
    dropped: u64,
}

pub struct KeptCalls {
    /// For each thread, a caller before its callees. `depth` counts the kept calls around each.
    pub threads: Vec<(u64, Vec<Call>)>,
    /// Calls on the lightest paths, if there were more paths than entries.
    pub dropped: u64,
}

impl KeptReader {
    pub fn new(most_entries: usize) -> Self {
        let (stored, threads) = Default::default();
        KeptReader {
            most_entries,
            stored,
            stored_bytes: 0,
            threads,
            entries: 0,
            cell_bits: 0,
            dropped: 0,
        }
    }

    /// Stores the payload of a [`crate::RecordHead::Kept`]. True if it is time to [`Self::digest`].
    pub fn store(&mut self, payload: &[u64]) -> Result<bool, Corrupt> {
        self.stored_bytes += size_of_val(payload) + size_of::<Vec<u8>>();
        self.stored.push(chunk::bytes_of(payload)?);
        Ok(self.stored_bytes >= STORED_BYTES)
    }

    /// Reads what has been stored, and passes on each event with its thread.
    pub fn digest(&mut self, consume: &mut Consumer) -> Result<(), Corrupt> {
        self.stored_bytes = 0;
        for bytes in std::mem::take(&mut self.stored) {
            chunk::read(&bytes, |tid, entry| match entry {
                Entry::Event(subject, words) => consume(tid, subject, words),
                Entry::Call(call) => {
                    self.threads.entry(tid).or_default().push(call);
                    self.entries += 1;
                    Ok(())
                }
            })?;
            if self.entries > SLACK * self.most_entries {
                self.shrink();
            }
        }
        Ok(())
    }

    /// What has been digested.
    pub fn finish(mut self) -> KeptCalls {
        self.shrink();
        let nested = |(tid, calls): (u64, Vec<Call>)| {
            let mut nested = Vec::with_capacity(calls.len());
            let add = |level, call: &Call| nested.push(Call { depth: level as u32, ..*call });
            Tree::new(&calls, Grain::NONE).walk(add);
            (tid, nested)
        };
        KeptCalls { threads: self.threads.into_iter().map(nested).collect(), dropped: self.dropped }
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.threads.values().flatten()
    }

    fn shrink(&mut self) {
        if self.entries <= self.most_entries {
            return;
        }
        let exact_until = nth(self.calls().map(|call| call.end), self.most_entries / EXACT_SHARE);
        let last_end = self.calls().map(|call| call.end).max().unwrap_or(0);
        // Cells shorter than a few usual calls would merge next to nothing.
        let usual = nth(self.calls().map(|call| call.total / call.count.max(1)), self.entries / 2);
        self.cell_bits = self.cell_bits.max((usual.max(1).ilog2() + 3).min(63));
        loop {
            let grain = Grain { cell_bits: self.cell_bits, exact_until };
            for calls in self.threads.values_mut() {
                *calls = Tree::new(calls, grain).in_order_of_ending();
            }
            self.entries = self.calls().count();
            if self.entries <= self.most_entries {
                return;
            }
            if last_end >> self.cell_bits == 0 || self.cell_bits == 63 {
                return self.drop_lightest();
            }
            let step = if self.entries > 2 * self.most_entries { 2 } else { 1 };
            self.cell_bits = (self.cell_bits + step).min(63);
        }
    }

    /// A caller is never lighter than its callees, so what stays hangs together.
    fn drop_lightest(&mut self) {
        let least = nth(self.calls().map(|call| call.total), self.entries - self.most_entries - 1);
        for calls in self.threads.values_mut() {
            let dropped = calls.extract_if(.., |call| call.total <= least);
            self.dropped = dropped.fold(self.dropped, |sum, call| sum.saturating_add(call.count));
        }
        self.entries = self.calls().count();
    }
}

/// The number that has `rank` smaller ones before it.
fn nth(numbers: impl Iterator<Item = u64>, rank: usize) -> u64 {
    *numbers.collect::<Vec<_>>().select_nth_unstable(rank).1
}
