//! The places in woven code, by the numbers that it carries.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

use jscript_bus::{COUNTERS, NameId};
use jscript_plan::{Field, Value, java_signature};

use super::brief::Briefs;
use super::{Datum, MethodNames, Program};
use crate::probes::locks::concurrent::Stage;
use crate::trace::{Name, Trace};

/// What a site and its method take, apart from names.
const SITE_BYTES: usize = 300;

/// A woven method. Classes of one name in different loaders share it.
pub struct Method {
    /// Such as `a.B.c`.
    pub name: Name,
    pub class: Name,
    pub descriptor: Box<str>,
    /// An estimate of the time in its probes since the overhead was last reckoned.
    pub ticks: AtomicU64,
    /// A bit for each inlined counter that it feeds.
    counters: AtomicU16,
    is_disarmed: AtomicBool,
    /// Such as `B.java:12`, if the trace keeps events.
    pub source: Option<Box<str>>,
    is_described: AtomicBool,
    is_counted: AtomicBool,
}

impl Method {
    pub fn new(name: Name, class: Name, descriptor: &str, source: Option<&str>) -> Self {
        let (ticks, counters, is_disarmed, is_counted, is_described) = Default::default();
        Method {
            name,
            class,
            descriptor: descriptor.into(),
            source: source.map(Box::from),
            is_described,
            ticks,
            counters,
            is_disarmed,
            is_counted,
        }
    }

    pub fn full_name(&self) -> String {
        format!("{}{}", self.name.text, java_signature(&self.descriptor))
    }

    pub fn simple_name(&self) -> &str {
        let name = &self.name.text[self.class.text.len() + 1..];
        name.strip_suffix(crate::classes::PROXY_MARK).unwrap_or(name)
    }

    /// The fields that are the same for every event in this method.
    pub fn field(&self, field: Field) -> Option<Datum<'_>> {
        Some(match field {
            Field::Name => Datum::Name(&self.name),
            Field::Class => Datum::Name(&self.class),
            Field::Method => Datum::of(self.simple_name()),
            Field::Signature => Datum::Value(Value::Text(java_signature(&self.descriptor).into())),
            _ => return None,
        })
    }

    pub fn feed(&self, counter: usize) {
        self.counters.fetch_or(1 << counter, Relaxed);
    }

    pub fn counters(&self) -> impl Iterator<Item = usize> + use<> {
        let bits = self.counters.load(Relaxed);
        (0..COUNTERS).filter(move |counter| bits & 1 << counter != 0)
    }

    /// Notes that it is among the summary's methods. False if it already was.
    pub fn count(&self) -> bool {
        !self.is_counted.swap(true, Relaxed)
    }

    /// The reverse of [`Self::count`].
    pub fn uncount(&self) -> bool {
        self.is_counted.swap(false, Relaxed)
    }

    pub fn is_woven(&self) -> bool {
        self.is_counted.load(Relaxed)
    }

    /// True for just one caller, who is to tell the host about the method.
    #[inline]
    pub fn describe_once(&self) -> bool {
        !self.is_described.load(Relaxed) && !self.is_described.swap(true, Relaxed)
    }

    pub fn disarm(&self) {
        self.is_disarmed.store(true, Relaxed);
    }

    pub fn is_disarmed(&self) -> bool {
        self.is_disarmed.load(Relaxed)
    }
}

/// A method's entry and exits.
pub struct CallSite {
    /// The method's, here to spare a load.
    pub name: NameId,
    /// The context patterns that it matches.
    pub contexts: u16,
    /// The gate bits that its frame sets.
    pub opens: u16,
    /// Whether it goes on the traced stack.
    pub has_frame: bool,
    pub is_timed: bool,
    pub reads_cpu_time: bool,
    /// What a constructor that delegates to this one notes first.
    pub delegation_mark: u32,
    pub entry: Arc<Program>,
    pub exit: Arc<Program>,
    /// The rules of `exit`, for an exit by exception.
    pub unwind: Arc<Program>,
    pub method: Arc<Method>,
}

/// A place inside a method.
pub struct PointSite {
    pub method: Arc<Method>,
    pub kind: PointKind,
    pub program: Arc<Program>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PointKind {
    Line,
    /// A handler for a type begins: `throw`, then `catch`.
    Catch,
    /// A `finally` begins: `throw`.
    Finally,
    /// An exception leaves the method: `throw`.
    Unwind,
    /// In the slow path of a `java.util.concurrent` lock: `lock-wait`.
    Lock(Stage),
}

pub struct Sites {
    calls: Table<CallSite>,
    points: Table<PointSite>,
    methods: Table<Arc<Method>>,
    pub briefs: Briefs,
    pub method_names: MethodNames,
    /// Weaving stops when less of the budget is left, so that there is room to count in.
    spare: usize,
}

impl Sites {
    pub fn new(budget: usize) -> Self {
        let (calls, points, methods, method_names) = Default::default();
        Sites { calls, points, methods, briefs: Briefs::default(), method_names, spare: budget / 4 }
    }

    #[inline(always)]
    pub fn call(&self, id: usize) -> Option<&CallSite> {
        self.calls.get(id)
    }

    pub fn point(&self, id: usize) -> Option<&PointSite> {
        self.points.get(id)
    }

    pub fn methods(&self) -> impl Iterator<Item = &Arc<Method>> {
        (0..self.methods.len.load(Relaxed)).filter_map(|id| self.methods.get(id))
    }

    pub fn add_method(&self, trace: &Trace, method: Method) -> Option<Arc<Method>> {
        let method = Arc::new(method);
        (trace.budget.left() > self.spare && trace.budget.take(SITE_BYTES)).then_some(())?;
        self.methods.push(method.clone()).map(|_| method)
    }

    pub fn add_call(&self, site: CallSite) -> Option<usize> {
        let id = self.calls.push(site)?;
        self.briefs.add(id, self.calls.get(id)?);
        Some(id)
    }

    pub fn add_point(&self, trace: &Trace, site: PointSite) -> Option<usize> {
        trace.budget.take(SITE_BYTES / 3).then(|| self.points.push(site)).flatten()
    }
}

const PAGE: usize = 512;
const PAGES: usize = super::SITES / PAGE;

/// Grows without moving, so that probes read it without a lock.
pub struct Table<T> {
    pages: Box<[OnceLock<Page<T>>; PAGES]>,
    len: AtomicUsize,
}

type Page<T> = Box<[OnceLock<T>; PAGE]>;

fn empty_cells<T, const N: usize>() -> Box<[OnceLock<T>; N]> {
    // On the heap from the start: class loading may be deep in a thread's stack.
    let cells: Box<[_]> = std::iter::repeat_with(OnceLock::new).take(N).collect();
    cells.try_into().unwrap_or_else(|_| unreachable!("there are N cells"))
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { pages: empty_cells(), len: AtomicUsize::new(0) }
    }
}

impl<T> Table<T> {
    #[inline(always)]
    pub fn get(&self, id: usize) -> Option<&T> {
        self.pages.get(id / PAGE)?.get()?[id % PAGE].get()
    }

    pub fn push(&self, item: T) -> Option<usize> {
        let id = self.len.fetch_add(1, Relaxed);
        self.pages.get(id / PAGE)?.get_or_init(empty_cells)[id % PAGE].set(item).ok().map(|()| id)
    }
}
