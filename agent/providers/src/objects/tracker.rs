//! Follows objects from their birth, by weak references, for `free` and `survivor`.
//!
//! Its memory is bounded. Each time it fills up, it lets go of a random half of its objects, and
//! follows half as many new ones, so what it holds stays a fair sample.

use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

use jscript_bus::control::Note;
use jscript_plan::{Field, Form, Plan, Probe, Read, Root};

use super::alloc::Birth;
use jscript_bus::lock;
use jscript_engine::Name;
use jscript_engine::Product;
use jscript_engine::{Datum, Thread};
use jscript_inspect::Inspector;
use jscript_inspect::Subject;
use jscript_jvm::{Jni, Weak};

/// The JVM's side of a weak reference, and of a tag if the object has an id.
const JVM_BYTES: usize = 16;
const TAG_BYTES: usize = 64;

pub struct Tracked {
    pub object: Weak,
    pub product: Arc<Product>,
    site: Option<Name>,
    size: u64,
    /// Its later events go by the same ring as its `alloc`, and so arrive after that.
    pub tid: u64,
    born_at: u64,
    /// The pauses before its birth, and before it was last seen alive.
    pauses_before: u32,
    pauses_seen: u32,
    /// It is in every sample of one in 2^n for n up to this.
    luck: u32,
    /// For each of [`Tracker::remembered`].
    answers: Box<[Datum<'static>]>,
}

#[derive(Default)]
pub struct Tracker {
    /// The reads that answer as at the object's birth.
    pub remembered: Vec<Read>,
    objects: Mutex<Vec<Tracked>>,
    bytes: AtomicUsize,
    births: AtomicU64,
    /// One object in 2^n is followed.
    halvings: AtomicU32,
    is_stopped: AtomicBool,
    pauses: AtomicU32,
    last_pause_ended_at: AtomicU64,
}

fn is_id(read: &Read) -> bool {
    matches!(read, Read::Target { root: Root::Receiver, steps, form: Form::Id } if steps.is_empty())
}

impl Tracker {
    pub fn new(plan: &Plan) -> Self {
        let mut remembered = Vec::new();
        let is_free = |probe| matches!(probe, Probe::Free { .. });
        let of_thread = plan
            .needs
            .reads(Probe::looks_back)
            .filter(|it| matches!(it, Read::Context(_) | Read::Stack { .. } | Read::Frame(_)));
        for read in of_thread.chain(plan.needs.reads(is_free).filter(|it| is_id(it))) {
            if !remembered.contains(read) {
                remembered.push(read.clone());
            }
        }
        Tracker { remembered, ..Tracker::default() }
    }

    pub fn pause_ends(&self, now: u64) {
        self.last_pause_ended_at.store(now, Relaxed);
        self.pauses.fetch_add(1, Relaxed);
    }

    pub(super) fn follow<'a>(
        &self,
        inspector: &'a Inspector,
        jni: Jni<'a>,
        thread: &mut Thread,
        birth: &Birth<'a>,
    ) {
        let luck = luck(self.births.fetch_add(1, Relaxed));
        if luck < self.halvings.load(Relaxed) || self.is_stopped.load(Relaxed) {
            return;
        }
        let Some(object) = jni.weak(birth.object) else { return };
        let answers = jscript_engine::read_all(
            inspector,
            thread,
            &inspector.see(jni, birth),
            &self.remembered,
        );
        let pauses = self.pauses.load(Relaxed);
        let tracked = Tracked {
            object,
            product: birth.product.clone(),
            site: birth.site_for_later(inspector, jni),
            size: birth.size(inspector),
            tid: thread.tid,
            born_at: inspector.clock.timestamp(),
            pauses_before: pauses,
            pauses_seen: pauses,
            luck,
            answers,
        };
        let held = self.bytes.fetch_add(self.bytes_of(&tracked), Relaxed);
        let mut objects = lock(&self.objects);
        objects.push(tracked);
        let limit = inspector.bytes_for_objects;
        if held > limit && self.bytes.load(Relaxed) > limit {
            self.halve(inspector, &mut objects);
        }
    }

    fn bytes_of(&self, tracked: &Tracked) -> usize {
        let stacks = tracked.answers.iter().map(|answer| match answer {
            Datum::Stack(names) => size_of_val(&names[..]),
            Datum::Value(value) => jscript_engine::heap_bytes(value),
            _ => 0,
        });
        let tag = if self.remembered.iter().any(is_id) { TAG_BYTES } else { 0 };
        size_of::<Tracked>()
            + JVM_BYTES
            + tag
            + size_of_val(&*tracked.answers)
            + stacks.sum::<usize>()
    }

    fn forget(&self, tracked: &Tracked) {
        self.bytes.fetch_sub(self.bytes_of(tracked), Relaxed);
    }

    fn halve(&self, inspector: &Inspector, objects: &mut Vec<Tracked>) {
        let halvings = self.halvings.fetch_add(1, Relaxed) + 1;
        objects.extract_if(.., |it| it.luck < halvings).for_each(|it| self.forget(&it));
        inspector.warn_once("sampling", || {
            "too many objects to follow, so `free` and `survivor` are sampling from here on; \
             narrow the types or raise --memory"
                .into()
        });
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    pub fn report_sampling(&self, inspector: &Inspector) {
        let halvings = self.halvings.load(Relaxed);
        if halvings > 0 {
            let (rate, births) = (1u64 << halvings, self.births.load(Relaxed));
            inspector.note(Note::Warning(format!(
                "`free` and `survivor` ended up sampling 1 in {rate} of {births} objects: \
                 multiply the survivors by {rate}"
            )));
        }
    }

    /// Fires `free` for the objects that have been collected.
    pub fn sweep(&self, inspector: &Inspector, jni: Jni) {
        const BATCH: usize = 1024;
        // In batches, so that no thread of the target waits long for the lock. From the back,
        // since the list grows there; and halving only moves objects towards the front.
        let mut end = lock(&self.objects).len();
        while end > 0 && inspector.is_armed() {
            let (count, ended_at) =
                (self.pauses.load(Relaxed), self.last_pause_ended_at.load(Relaxed));
            let mut collected = Vec::new();
            let mut objects = lock(&self.objects);
            end = end.min(objects.len());
            let start = end.saturating_sub(BATCH);
            for index in (start..end).rev() {
                match jni.is_cleared(&objects[index].object) {
                    true => collected.push(objects.swap_remove(index)),
                    false => objects[index].pauses_seen = count,
                }
            }
            drop(objects);
            end = start;
            for tracked in collected {
                self.forget(&tracked);
                let until = Some(ended_at).filter(|&at| at > tracked.born_at);
                let life = Life {
                    tracked: &tracked,
                    remembered: &self.remembered,
                    until: until.unwrap_or(inspector.clock.timestamp()),
                };
                let thread = &mut Thread::detached(inspector, tracked.tid);
                jni.frame(|jni| inspector.fire(jni, thread, &tracked.product.free, &life));
            }
        }
    }

    /// All that were alive at the last sweep, oldest first.
    pub fn take(&self) -> Vec<Tracked> {
        let mut objects = std::mem::take(&mut *lock(&self.objects));
        objects.sort_by_key(|tracked| tracked.born_at);
        objects
    }
}

/// 0 for half of all numbers, 1 for a quarter, and so on, in no pattern that a program could share.
fn luck(birth: u64) -> u32 {
    let hasher = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default();
    hasher.hash_one(birth).trailing_zeros()
}

/// An object's life so far.
pub struct Life<'a> {
    pub tracked: &'a Tracked,
    pub remembered: &'a [Read],
    pub until: u64,
}

impl<'a> Subject<'a> for Life<'a> {
    fn read(&self, _: &'a Inspector, _: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        let tracked = self.tracked;
        Some(match read {
            Read::Field(Field::Class) => Datum::Name(&tracked.product.class),
            Read::Field(Field::Size) => Datum::of(tracked.size as i64),
            Read::Field(Field::Site) => tracked.site.as_ref().map_or(Datum::NULL, Datum::Name),
            Read::Field(Field::Lifetime) => {
                Datum::of(self.until.saturating_sub(tracked.born_at) as i64)
            }
            Read::Field(Field::Gcs) => {
                Datum::of(i64::from(tracked.pauses_seen.saturating_sub(tracked.pauses_before)))
            }
            _ => tracked.answers[self.remembered.iter().position(|known| known == read)?].clone(),
        })
    }
}
