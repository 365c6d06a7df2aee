//! Plain counts, which woven bytecode keeps in each thread's slot. They only ever grow, also when
//! a slot passes to another thread, so the host adds them up and takes the difference.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use jscript_plan::Stats;

use crate::site_counters::FeedReader;
use crate::{Bus, COUNTERS, Corrupt, Decoder, Row, RowHead, SLOTS, Tally};

/// Tells the host which row a counter feeds. False if the key is too long.
#[must_use]
pub fn describe_counter(bus: Bus, counter: usize, head: RowHead, key: &[u64]) -> bool {
    let (first, cells) = bus.counter_key(counter).split_at(1);
    let fits = key.len() <= cells.len();
    if fits {
        cells.iter().zip(key).for_each(|(cell, &word)| cell.store(word, Relaxed));
        first[0].store(head.with_key_len(key.len()).0, Release);
    }
    fits
}

#[derive(Default)]
pub struct CounterReader {
    reported: [u64; COUNTERS],
    feeds: FeedReader,
}

impl CounterReader {
    /// Each counter's sum over all threads.
    pub fn totals(bus: Bus) -> [u64; COUNTERS] {
        let highest = (bus.tally(Tally::Slots).load(Relaxed) as usize).min(SLOTS - 1);
        let mut totals = [0u64; COUNTERS];
        for slot in 1..=highest {
            for (total, counter) in totals.iter_mut().zip(bus.slot(slot).counters()) {
                *total = total.wrapping_add(counter.load(Acquire));
            }
        }
        totals
    }

    /// What was counted since the last call, at sites too.
    pub fn read(&mut self, bus: Bus, decoder: &mut Decoder) -> Result<Vec<Row>, Corrupt> {
        const DAMAGED: Corrupt = Corrupt("counter");
        let mut rows = self.feeds.read(bus, decoder)?;
        for (counter, total) in Self::totals(bus).into_iter().enumerate() {
            let reported = std::mem::replace(&mut self.reported[counter], total);
            let new = total.checked_sub(reported).ok_or(DAMAGED)?;
            if new > 0 {
                let (first, cells) = bus.counter_key(counter).split_at(1);
                let head = RowHead(first[0].load(Acquire));
                let cells = cells.get(..head.key_len()).ok_or(DAMAGED)?;
                let key: Vec<u64> = cells.iter().map(|cell| cell.load(Relaxed)).collect();
                rows.push(Row::decode(bus, decoder, head, &key, Stats::counted(new))?);
            }
        }
        Ok(rows)
    }
}
