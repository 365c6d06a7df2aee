//! Each thread's calls in progress, and which of them ends next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::stage::Slot;
use crate::reading::stretch::{Details, Exit, OPEN, Thread};

pub struct Call {
    pub start: u64,
    pub end: u64,
    pub token: u64,
    pub details: Option<Rc<Details>>,
    pub exit: Exit,
    /// Whether its end is among [`Tracks::ends`].
    pub is_queued: bool,
}

#[derive(Default)]
pub struct Track {
    pub thread: Thread,
    pub slot: Option<Slot>,
    pub calls: Vec<Call>,
    /// The time of its latest entry, even if the script has no use for that call.
    pub entered: u64,
    /// For each piece that it is in, how many lie outside that: in the recording, and in the engine.
    pub pieces: Vec<(u32, usize)>,
}

impl Track {
    #[inline(always)]
    fn next_end(&self) -> u64 {
        self.calls.last().map_or(OPEN, |call| call.end)
    }
}

pub struct Tracks {
    /// The first is that of no thread.
    pub all: Vec<Track>,
    by_tid: FxHashMap<u64, usize>,
    free: Vec<usize>,
    /// A thread's events come in runs, during which it stays out of the queue.
    current: usize,
    /// When the other threads' innermost calls end.
    ends: BinaryHeap<Reverse<(u64, usize)>>,
}

impl Tracks {
    pub fn new() -> Self {
        let (by_tid, ends) = (FxHashMap::from_iter([(0, 0)]), BinaryHeap::new());
        Tracks { all: vec![Track::default()], by_tid, free: Vec::new(), current: 0, ends }
    }

    pub fn find_or_add(&mut self, thread: &Thread) -> usize {
        let index = *self.by_tid.entry(thread.tid).or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.all.push(Track::default());
                self.all.len() - 1
            })
        });
        let known = &mut self.all[index].thread;
        *known = Thread { tid: thread.tid, name: thread.name.clone().or(known.name.take()) };
        index
    }

    /// Forgets the threads that are in no call or piece and have no slot, after `release` has seen them.
    pub fn sweep(&mut self, mut release: impl FnMut(&mut Track)) {
        self.by_tid.retain(|&tid, &mut index| {
            let track = &mut self.all[index];
            if !track.calls.is_empty() || !track.pieces.is_empty() || tid == 0 {
                return true;
            }
            release(track);
            let is_needed = track.slot.is_some();
            if !is_needed {
                *track = Track::default();
                self.free.push(index);
            }
            is_needed
        });
    }

    /// To be called before a thread's calls change.
    #[inline(always)]
    pub fn turn_to(&mut self, index: usize) -> &mut Track {
        if index != self.current {
            let innermost = self.all[self.current].calls.last_mut();
            if let Some(call) = innermost.filter(|call| call.end != OPEN && !call.is_queued) {
                call.is_queued = true;
                self.ends.push(Reverse((call.end, self.current)));
            }
            self.current = index;
        }
        &mut self.all[index]
    }

    /// The next end of a call, and its thread; [`OPEN`] if none is known.
    #[inline(always)]
    pub fn next_end(&mut self) -> (u64, usize) {
        let own = self.all[self.current].next_end();
        while let Some(&Reverse((end, index))) = self.ends.peek().filter(|it| it.0.0 < own) {
            if self.all[index].next_end() == end {
                return (end, index);
            }
            // That call has ended, or has a callee that ends later still.
            self.ends.pop();
            let calls = self.all[index].calls.iter_mut().rev();
            calls.take_while(|call| call.end <= end).for_each(|call| call.is_queued = false);
        }
        (own, self.current)
    }
}
