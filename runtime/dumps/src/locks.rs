//! Who waits for whom: known only once a whole dump has been read.

use rustc_hash::FxHashMap;

use crate::{State, Thread};

/// An object as a dump names it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lock {
    pub class: Option<String>,
    /// Its address or its identity hash.
    pub id: Option<u64>,
}

impl Lock {
    /// Reads `<0x07a0> (a java.lang.Object)`, `java.lang.Object@7a0` and their variations.
    pub fn parse(text: &str) -> Lock {
        let hex = |text: &str| {
            let digits = text.trim_start_matches("0x");
            let end = digits.find(|it: char| !it.is_ascii_hexdigit()).unwrap_or(digits.len());
            u64::from_str_radix(&digits[..end], 16).ok()
        };
        let text = text.trim_start().trim_start_matches('<');
        let (class, id) = match (text.split_once("(a "), text.split_once('@')) {
            (Some((id, class)), _) => (class.split([')', ' ']).next(), hex(id)),
            (None, Some((class, id))) if !class.contains(' ') => (Some(class), hex(id)),
            _ => (None, None),
        };
        Lock { class: class.map(type_name), id }
    }
}

/// `java/lang/Object` and `[I` as `java.lang.Object` and `int[]`.
pub fn type_name(written: &str) -> String {
    let element = written.trim_start_matches('[');
    let dimensions = written.len() - element.len();
    let element = match element {
        _ if dimensions == 0 => element,
        "Z" => "boolean",
        "B" => "byte",
        "C" => "char",
        "S" => "short",
        "I" => "int",
        "J" => "long",
        "F" => "float",
        "D" => "double",
        _ => element.strip_prefix('L').unwrap_or(element).trim_end_matches(';'),
    };
    element.replace('/', ".") + &"[]".repeat(dimensions)
}

/// A thread as it was read, with what it says of locks.
#[derive(Default)]
pub struct Entry {
    pub thread: Thread,
    pub awaited: Option<u64>,
    pub held: Vec<u64>,
}

impl Entry {
    /// The innermost wait is listed first, and is the one that counts.
    pub fn wait_for(&mut self, lock: Lock) {
        self.awaited = self.awaited.or(lock.id);
        self.thread.lock = self.thread.lock.take().or(lock.class);
    }

    /// A thread in `Object.wait` needs a notification, not the monitor's owner to go on.
    fn needs_owner(&self) -> bool {
        let in_wait = |frame: &std::sync::Arc<str>| frame.starts_with("java.lang.Object.wait");
        self.thread.state == Some(State::Blocked) || !self.thread.frames.iter().take(2).any(in_wait)
    }
}

/// Fills in owners, deadlocks and missing states. `reported` maps a waiter's name to its owner's,
/// from the JVM's own report of deadlocks, which knows of locks that the stacks do not show.
pub fn resolve(mut entries: Vec<Entry>, reported: &FxHashMap<String, String>) -> Vec<Thread> {
    let mut holders = FxHashMap::default();
    for (index, entry) in entries.iter_mut().enumerate() {
        let Entry { thread, awaited, held } = entry;
        thread.state = thread.state.or_else(|| State::of_frame(thread.frames.first()?));
        // A monitor is still listed as locked while `wait` has let go of it.
        holders.extend(held.iter().filter(|&&id| Some(id) != *awaited).map(|&id| (id, index)));
    }
    let by_name: FxHashMap<&str, usize> =
        entries.iter().enumerate().map(|(index, it)| (it.thread.name.as_str(), index)).collect();
    let owner_of = |entry: &Entry| {
        let named = entry.thread.owner.as_ref().or(reported.get(&entry.thread.name));
        let holder = entry.awaited.and_then(|id| holders.get(&id));
        holder.or_else(|| by_name.get(named?.as_str())).copied().filter(|_| entry.needs_owner())
    };
    let owners: Vec<Option<usize>> = entries.iter().map(owner_of).collect();
    for (index, in_cycle) in on_cycles(&owners).into_iter().enumerate() {
        entries[index].thread.deadlocked = in_cycle;
        if let Some(owner) = owners[index] {
            entries[index].thread.owner = Some(entries[owner].thread.name.clone());
        } else if !entries[index].needs_owner() {
            entries[index].thread.owner = None;
        }
    }
    entries.into_iter().map(|entry| entry.thread).filter(|it| !it.frames.is_empty()).collect()
}

/// For each item, whether following `next` from it leads back to it through another.
fn on_cycles(next: &[Option<usize>]) -> Vec<bool> {
    let mut on_cycle = vec![false; next.len()];
    let mut first_walk = vec![None; next.len()];
    for walk in 0..next.len() {
        let mut at = Some(walk);
        while let Some(item) = at.filter(|&item| first_walk[item].is_none()) {
            first_walk[item] = Some(walk);
            at = next[item];
        }
        // A walk that runs into its own trail has found a new cycle.
        while let Some(item) = at.filter(|&it| first_walk[it] == Some(walk) && !on_cycle[it]) {
            at = next[item].filter(|&other| other != item);
            on_cycle[item] = at.is_some();
        }
    }
    on_cycle
}
