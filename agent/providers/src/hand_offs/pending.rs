//! What waits for an object of the target to come by again. It keeps no object alive.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jscript_bus::{Tally, lock};
use jscript_engine::Engine;
use jscript_jvm::{Jni, Ref, Weak};

const SHARDS: usize = 16;
/// What an entry takes besides its item: its share of a node that is half full, and its reference.
const ENTRY_BYTES: usize = 112;

/// An object, and the pool that it was given to.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub object: Ref<'a>,
    pub hash: u64,
    /// Its identity hash, or 0 for whichever.
    pub pool: u32,
}

/// A job's hash, and a number that grows. One object may wait many times over.
pub type Ticket = (u64, u64);

struct Entry<T> {
    object: Weak,
    pool: u32,
    item: T,
}

#[repr(align(128))]
struct Shard<T>(Mutex<(u64, BTreeMap<Ticket, Entry<T>>)>);

pub struct Pending<T> {
    shards: Box<[Shard<T>]>,
    /// Woven code skips the agent while this is 0.
    count: &'static AtomicU64,
}

#[derive(Clone, Copy)]
pub enum End {
    Oldest,
    Newest,
}

impl Job<'_> {
    fn tickets(&self) -> RangeInclusive<Ticket> {
        (self.hash, 0)..=(self.hash, u64::MAX)
    }

    fn is_of<T>(&self, jni: Jni, entry: &Entry<T>) -> bool {
        (self.pool == entry.pool || self.pool == 0 || entry.pool == 0)
            && jni.refers_to(&entry.object, self.object)
    }

    fn find<T>(&self, jni: Jni, entries: &BTreeMap<Ticket, Entry<T>>, end: End) -> Option<Ticket> {
        let mut own = entries.range(self.tickets()).filter(|(_, entry)| self.is_of(jni, entry));
        match end {
            End::Oldest => own.next(),
            End::Newest => own.next_back(),
        }
        .map(|(&ticket, _)| ticket)
    }
}

impl<T> Pending<T> {
    const BYTES: usize = ENTRY_BYTES + size_of::<T>();

    pub fn new(count: &'static AtomicU64) -> Self {
        Pending { shards: (0..SHARDS).map(|_| Shard(Mutex::default())).collect(), count }
    }

    pub fn is_empty(&self) -> bool {
        self.count.load(Relaxed) == 0
    }

    fn shard(&self, hash: u64) -> &Mutex<(u64, BTreeMap<Ticket, Entry<T>>)> {
        &self.shards[hash as usize % SHARDS].0
    }

    /// Gives the item back if there is no room, and counts that.
    pub fn put(&self, engine: &Engine, jni: Jni, job: Job, item: T) -> Result<Ticket, T> {
        let Some(object) = jni.weak(job.object).filter(|_| engine.budget.take(Self::BYTES)) else {
            engine.bus.count(Tally::Unfollowed, 1);
            return Err(item);
        };
        self.count.fetch_add(1, Relaxed);
        let (serial, entries) = &mut *lock(self.shard(job.hash));
        *serial += 1;
        entries.insert((job.hash, *serial), Entry { object, pool: job.pool, item });
        Ok((job.hash, *serial))
    }

    pub fn look<R>(&self, jni: Jni, job: Job, end: End, read: impl FnOnce(&T) -> R) -> Option<R> {
        let (_, entries) = &*lock(self.shard(job.hash));
        job.find(jni, entries, end).map(|ticket| read(&entries[&ticket].item))
    }

    pub fn change<R>(&self, ticket: Ticket, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        lock(self.shard(ticket.0)).1.get_mut(&ticket).map(|entry| change(&mut entry.item))
    }

    pub fn take(&self, engine: &Engine, jni: Jni, job: Job, end: End) -> Option<T> {
        let entry = {
            let (_, entries) = &mut *lock(self.shard(job.hash));
            job.find(jni, entries, end).and_then(|ticket| entries.remove(&ticket))
        };
        entry.map(|entry| self.unwrap(engine, entry))
    }

    pub fn withdraw(&self, engine: &Engine, ticket: Ticket) -> Option<T> {
        let entry = lock(self.shard(ticket.0)).1.remove(&ticket);
        entry.map(|entry| self.unwrap(engine, entry))
    }

    pub fn take_all_of(&self, engine: &Engine, pool: u32) -> Vec<T> {
        self.take_where(engine, |entry| entry.pool == pool)
    }

    /// Those whose objects can never come by again.
    pub fn take_collected(&self, engine: &Engine, jni: Jni) -> Vec<T> {
        self.take_where(engine, |entry| jni.is_cleared(&entry.object))
    }

    fn take_where(&self, engine: &Engine, wanted: impl Fn(&Entry<T>) -> bool) -> Vec<T> {
        let mut taken = Vec::new();
        for Shard(shard) in &self.shards {
            let (_, entries) = &mut *lock(shard);
            let tickets: Vec<_> =
                entries.iter().filter(|it| wanted(it.1)).map(|it| *it.0).collect();
            taken.extend(tickets.iter().filter_map(|ticket| entries.remove(ticket)));
        }
        taken.into_iter().map(|entry| self.unwrap(engine, entry)).collect()
    }

    fn unwrap(&self, engine: &Engine, entry: Entry<T>) -> T {
        self.count.fetch_sub(1, Relaxed);
        engine.budget.give_back(Self::BYTES);
        entry.item
    }
}
