//! A text dump while it is being read: where it ends, and whether it is whole.

use rustc_hash::{FxHashMap, FxHashSet};

use super::header::{Dialect, Header};
use crate::Dump;
use crate::locks::{self, Entry};

/// Where neither banners nor ids tell dumps apart, this many threads are taken for one.
const MOST_THREADS: usize = 100_000;
const MOST_VIRTUAL_THREADS: usize = 5_000_000;

#[derive(Default)]
pub struct OpenDump {
    pub time: Option<String>,
    /// It began with a banner that promises a closing line.
    pub has_banner: bool,
    /// The input ends in the middle of a line of this dump.
    pub broken_line: bool,
    pub first_line: u64,
    /// Its dialect marks a dump's end, and that mark is still to come.
    awaits_closing: bool,
    pub is_closed: bool,
    entries: Vec<Entry>,
    seen: FxHashSet<u64>,
    has_virtual_threads: bool,
    /// From the JVM's report of deadlocks: who waits for whom, and the waiter being described.
    reported: FxHashMap<String, String>,
    reported_waiter: Option<String>,
}

fn identity(header: &Header) -> Option<u64> {
    let thread = &header.entry.thread;
    // A javacore gives the Java id only on a later line.
    thread.native_id.or(thread.id)
}

impl OpenDump {
    /// A thread that comes again begins the next dump, if no banner did. Only a javacore repeats one.
    pub fn cannot_hold(&self, header: &Header) -> bool {
        let is_namesake = |entry: &Entry| entry.thread.name == header.entry.thread.name;
        let repeated = match (identity(header), &self.entries[..]) {
            (Some(identity), _) => self.seen.contains(&identity),
            // Threads may share a name, so only the first one's counts.
            (None, [first, .., last]) => is_namesake(first) && !is_namesake(last),
            (None, _) => false,
        };
        let has_virtual = header.is_virtual || self.has_virtual_threads;
        let most = if has_virtual { MOST_VIRTUAL_THREADS } else { MOST_THREADS };
        repeated && header.dialect != Dialect::Javacore || self.entries.len() >= most
    }

    pub fn note_header(&mut self, header: &Header, line: u64) {
        if self.first_line == 0 {
            self.first_line = line;
        }
        match header.dialect {
            // HotSpot's own threads come after all of Java's. Before JDK 6 no other mark does.
            Dialect::HotSpot if header.entry.thread.name == "VM Thread" => self.close(),
            Dialect::HotSpot | Dialect::Javacore | Dialect::JRockit => {
                self.awaits_closing = self.has_banner && !self.is_closed;
            }
            _ => {}
        }
    }

    pub fn close(&mut self) {
        self.is_closed = self.first_line > 0;
        self.awaits_closing = false;
    }

    pub fn add(&mut self, mut header: Header) {
        header.entry.thread.is_virtual = header.is_virtual;
        self.has_virtual_threads |= header.is_virtual;
        if !header.entry.thread.frames.is_empty()
            && identity(&header).is_none_or(|identity| self.seen.insert(identity))
        {
            self.entries.push(header.entry);
        }
    }

    /// Takes `"waiter":` and `which is held by "owner"`. The report repeats stacks under such
    /// names, which must not be counted again.
    pub fn read_deadlock_report(&mut self, line: &str) -> bool {
        if let Some((_, owner)) = line.split_once("which is held by \"") {
            let owner = owner.strip_suffix('"').unwrap_or(owner);
            let waiter = self.reported_waiter.take().filter(|_| self.reported.len() < MOST_THREADS);
            self.reported.extend(waiter.map(|waiter| (waiter, owner.into())));
        } else if let Some(quoted) = line.strip_suffix("\":") {
            // Only the last line of a name that has several lacks the first quote.
            self.reported_waiter = quoted.split_once('"').map(|(_, waiter)| waiter.into());
        } else {
            return false;
        }
        true
    }

    pub fn is_cut_short(&self) -> bool {
        self.awaits_closing || self.broken_line && !self.is_closed
    }

    pub fn warning(&self, lost_thread: Option<String>) -> String {
        let outcome = match lost_thread {
            Some(name) => format!("its last thread, {name:?}, is left out"),
            None => "the threads before the cut were read".into(),
        };
        format!("the dump at line {} is cut short; {outcome}", self.first_line)
    }

    pub fn finish(self) -> Option<Dump> {
        let threads = locks::resolve(self.entries, &self.reported);
        let dump = Dump { time: self.time, threads, ..Dump::default() };
        (!dump.threads.is_empty()).then_some(dump)
    }
}
