use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::{Budget, Bus, Mapping, RINGS, Ring, Tally, create_memory};

/// Calls and nanoseconds, by thread and path.
type Totals = BTreeMap<(u64, Vec<u32>), (u64, u64)>;

/// A thread that calls and returns at random.
struct Walker {
    tid: u64,
    random: fastrand::Rng,
    now: u64,
    path: Vec<u32>,
    starts: Vec<u64>,
}

impl Walker {
    fn new(tid: u64) -> Self {
        let random = fastrand::Rng::with_seed(tid);
        Walker { tid, random, now: 1 << 30, path: Vec::new(), starts: Vec::new() }
    }

    fn step(&mut self, may_call: bool, writer: &KeptWriter, truth: &mut Totals) {
        self.now += self.random.u64(0..300);
        if may_call && self.path.len() < 4 && self.random.u8(..3) > 0 {
            self.path.push(self.random.u32(..3));
            self.starts.push(self.now);
        } else if let Some(start) = self.starts.pop() {
            let total = truth.entry((self.tid, self.path.clone())).or_default();
            *total = (total.0 + 1, total.1 + self.now - start);
            let depth = self.path.len() as u32;
            writer.call(self.tid, &Call::single(depth, self.path.pop().unwrap(), start, self.now));
        }
    }
}

fn drain(bus: Bus, reader: &mut KeptReader) {
    for ring in (0..RINGS).map(|index| Ring::new(bus, index)) {
        ring.read(ring.end(), usize::MAX, |record| reader.store(record.payload).map(|_| 1))
            .unwrap();
    }
}

/// Two threads share a shard. The host reads nothing until they are done.
fn run(steps: usize, budget: usize, most_entries: usize) -> (Totals, KeptCalls, u64) {
    let memory = Mapping::new(create_memory().unwrap()).unwrap();
    let bus = memory.bus();
    let writer = KeptWriter::new(bus, Arc::new(Budget::new(budget)));
    let (mut truth, mut walkers) = (Totals::new(), [1, 128].map(Walker::new));
    for step in 0..steps + 4 {
        walkers.iter_mut().for_each(|walker| walker.step(step < steps, &writer, &mut truth));
    }
    let mut reader = KeptReader::new(most_entries);
    while !writer.flush() {
        drain(bus, &mut reader);
    }
    drain(bus, &mut reader);
    reader.digest(&mut |_, _, _| Ok(())).unwrap();
    (truth, reader.finish(), bus.tally(Tally::Dropped).load(Relaxed))
}

fn totals(kept: &KeptCalls) -> Totals {
    let (mut totals, mut path) = (Totals::new(), Vec::new());
    for (tid, calls) in &kept.threads {
        for call in calls {
            path.truncate(call.depth as usize);
            path.push(call.method);
            let total = totals.entry((*tid, path.clone())).or_default();
            *total = (total.0 + call.count, total.1 + call.total);
        }
    }
    totals
}

fn calls(kept: &KeptCalls) -> impl Iterator<Item = &Call> {
    kept.threads.iter().flat_map(|(_, calls)| calls)
}

#[test]
fn a_small_trace_is_kept_call_by_call() {
    let (truth, kept, _) = run(5000, 1 << 20, 10_000);
    assert_eq!(totals(&kept), truth);
    assert!(calls(&kept).all(|call| call.count == 1));
}

#[test]
fn the_host_merges_to_its_limit_and_totals_stay_exact() {
    let (truth, kept, _) = run(100_000, 1 << 20, 8000);
    assert_eq!(totals(&kept), truth);
    assert!((2000..=8000).contains(&calls(&kept).count()));
    assert!(calls(&kept).take(200).all(|call| call.count == 1), "the first calls stay exact");
}

#[test]
fn the_site_merges_while_the_host_reads_nothing() {
    let (truth, kept, dropped) = run(1_000_000, 11 << 20, usize::MAX / 8);
    assert_eq!((totals(&kept), dropped), (truth, 0));
    assert!(calls(&kept).any(|call| call.count > 1));
}

#[test]
fn what_finds_no_room_is_counted() {
    let count = |totals: &Totals| totals.values().map(|(calls, _)| calls).sum::<u64>();
    let (truth, kept, at_site) = run(20_000, 4000, 50);
    assert!(at_site > 0 && kept.dropped > 0 && calls(&kept).count() <= 50);
    assert_eq!(count(&totals(&kept)) + kept.dropped + at_site, count(&truth));
}

#[test]
fn garbage_is_refused_or_harmless() {
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..3000 {
        let mut reader = KeptReader::new(2);
        let mask = [u64::MAX, 0x7f7f_7f7f_7f7f_7f7f, 0x1f1f_0f1f_1f0f_1f1f][random.usize(..3)];
        let words: Vec<u64> = (0..random.usize(..12)).map(|_| random.u64(..) & mask).collect();
        let _ = reader.store(&words).and_then(|_| reader.digest(&mut |_, _, _| Ok(())));
        assert!(calls(&reader.finish()).count() <= 2);
    }
}
