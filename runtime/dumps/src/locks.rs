//! Who waits for whom: known only once a whole dump has been read.

use rustc_hash::{FxHashMap, FxHashSet};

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
    /// The Java id of the thread that the dump names as the owner of that lock.
    pub owner_id: Option<u64>,
    /// Those that it has entered, innermost first.
    pub monitors: Vec<Lock>,
    /// Whether a monitor that `wait` has let go of is still among those.
    pub lists_released_monitor: bool,
    /// The `java.util.concurrent` locks that it holds.
    pub synchronizers: Vec<u64>,
}

/// The holder of a lock, as its waiter's lines name it.
pub struct Owner {
    pub name: String,
    pub id: Option<u64>,
}

impl Entry {
    /// The innermost wait is listed first, and is the one that counts.
    pub fn wait_for(&mut self, lock: Lock) {
        self.awaited = self.awaited.or(lock.id);
        self.thread.lock = self.thread.lock.take().or(lock.class);
    }

    pub fn name_owner(&mut self, owner: Option<Owner>) {
        if let Some(Owner { name, id }) = owner.filter(|_| self.thread.owner.is_none()) {
            (self.thread.owner, self.owner_id) = (Some(name), id);
        }
    }

    fn is_in_wait(&self) -> bool {
        self.thread.frames.iter().take(2).any(|frame| frame.starts_with("java.lang.Object.wait"))
    }

    /// A thread in `Object.wait` needs a notification, not the monitor's owner to go on.
    fn needs_owner(&self) -> bool {
        self.thread.state == Some(State::Blocked) || !self.is_in_wait()
    }

    fn has_unnamed_wait(&self) -> bool {
        self.lists_released_monitor && self.awaited.is_none() && self.is_in_wait()
    }

    fn held(&self) -> impl Iterator<Item = u64> {
        let monitors = self.monitors.iter().filter_map(|monitor| monitor.id);
        monitors.chain(self.synchronizers.iter().copied()).filter(|&id| Some(id) != self.awaited)
    }
}

/// Once `wait` is compiled, HotSpot no longer names its monitor, and lists it only as locked. It is
/// the one that another thread holds, or else the innermost.
fn name_waits(entries: &mut [Entry]) {
    let others = entries.iter().filter(|entry| !entry.has_unnamed_wait());
    let held: FxHashSet<u64> = others.flat_map(Entry::held).collect();
    for entry in entries.iter_mut().filter(|entry| entry.has_unnamed_wait()) {
        let taken = entry.monitors.iter().find(|it| it.id.is_some_and(|id| held.contains(&id)));
        if let Some(monitor) = taken.or(entry.monitors.first()) {
            entry.wait_for(monitor.clone());
        }
    }
}

/// Fills in owners, deadlocks and missing states. `reported` maps a waiter's name to its owner's,
/// from the JVM's own report of deadlocks, which knows of locks that the stacks do not show.
pub fn resolve(mut entries: Vec<Entry>, reported: &FxHashMap<String, String>) -> Vec<Thread> {
    name_waits(&mut entries);
    let (mut holders, mut by_id) = (FxHashMap::default(), FxHashMap::default());
    for (index, entry) in entries.iter_mut().enumerate() {
        let thread = &mut entry.thread;
        thread.state = thread.state.or_else(|| State::of_frame(thread.frames.first()?));
        by_id.extend(thread.id.map(|id| (id, index)));
        holders.extend(entry.held().map(|id| (id, index)));
    }
    let by_name: FxHashMap<&str, usize> =
        entries.iter().enumerate().map(|(index, it)| (it.thread.name.as_str(), index)).collect();
    let owner_of = |entry: &Entry| {
        let named = entry.thread.owner.as_ref().or(reported.get(&entry.thread.name));
        // An identity hash may stand for two locks, so a thread's id is better evidence.
        let holder = entry.owner_id.and_then(|id| by_id.get(&id));
        let holder = holder.or_else(|| holders.get(&entry.awaited?));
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
