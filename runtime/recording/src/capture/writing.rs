//! The thread that writes: it decides where chunks end.
//!
//! Threads' events reach the host out of step, yet no chunk may hold an event whose cause comes in
//! a later one. So an event waits until the host has looked again: by then all that led to it is in.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::chunks::{Chunks, ROW_BYTES};
use super::happening::{Happening, Message};
use super::store::{Store, Written};

/// An event is on disk within this time and two of the host's looks.
const PERIOD: Duration = Duration::from_millis(700);
/// Where they share a core, the thread that empties the rings goes first: events can wait here, but
/// not there. On Linux this holds for one thread alone.
const NICENESS: i32 = 7;

pub fn run(receiver: Receiver<Message>, mut store: Store, mut chunks: Chunks) -> Written {
    let _ = rustix::process::nice(NICENESS);
    let (mut waiting, mut new) = (Vec::<Vec<Happening>>::new(), Vec::new());
    let (mut latest, mut last_cut, most_bytes) = (0, Instant::now(), store.most_chunk_bytes());
    for message in receiver {
        let mut is_due = false;
        match message {
            Message::Some(batch) => new.push(batch),
            Message::Settled => {
                if !add_all(&mut waiting, &mut chunks, &mut store) {
                    break;
                }
                latest = add_until(latest, &mut new, &mut chunks);
                std::mem::swap(&mut waiting, &mut new);
                is_due = chunks.bytes() >= most_bytes
                    || chunks.has_news() && last_cut.elapsed() >= PERIOD;
            }
            Message::Began { pid, began } => {
                (chunks.about.pid, chunks.about.began, is_due) = (pid, began, true);
            }
            Message::App(packages) => chunks.about.app = packages,
            Message::Method(method) => chunks.constants.learn_method(method),
            Message::Source { class, file, methods } => {
                chunks.constants.learn_source(&class, &file, methods);
            }
            Message::Tallies(tallies) => chunks.count(tallies),
            Message::Ended(time, has_target_failed) => {
                waiting.append(&mut new);
                if !add_all(&mut waiting, &mut chunks, &mut store) {
                    break;
                }
                chunks.about.last = true;
                return store.finish(chunks.cut(time), has_target_failed);
            }
        }
        if is_due {
            last_cut = Instant::now();
            if !store.add(chunks.cut(0)) {
                break;
            }
        }
    }
    store.abandon()
}

/// Spreads a burst over several chunks, in the order of time. False once nothing more can be written.
fn add_all(batches: &mut Vec<Vec<Happening>>, chunks: &mut Chunks, store: &mut Store) -> bool {
    // An entry and an exit make one row.
    let most = 2 * store.most_chunk_bytes() / ROW_BYTES;
    let count: usize = batches.iter().map(Vec::len).sum();
    if count > most {
        let mut times: Vec<_> = batches.iter().flatten().map(|it| it.time).collect();
        times.sort();
        for &time in times.iter().step_by(most).skip(1) {
            add_until(time, batches, chunks);
            if !store.add(chunks.cut(0)) {
                return false;
            }
        }
    }
    batches.drain(..).flatten().for_each(|it| chunks.add(it));
    true
}

/// Adds the events that are no later than `time`, and gives the time of the latest of all.
fn add_until(time: u64, batches: &mut [Vec<Happening>], chunks: &mut Chunks) -> u64 {
    // A thread's events stay in order, even if its times are a nanosecond out.
    let (mut latest, mut held, mut last_held) = (time, FxHashSet::default(), None);
    let mut is_due = |it: &mut Happening| {
        latest = latest.max(it.time);
        if it.time > time && last_held.replace(it.tid) != Some(it.tid) {
            held.insert(it.tid);
        }
        it.time <= time && !held.contains(&it.tid)
    };
    for batch in batches {
        batch.extract_if(.., &mut is_due).for_each(|it| chunks.add(it));
    }
    latest
}
