//! The places in woven code, by the numbers that it carries.

pub mod allocations;
pub mod shapes;
mod table;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU16, AtomicU64};

use jscript_bus::{Budget, COUNTERS, NameId};
use jscript_plan::{CALLS_GATE, Field, Read, Value, java_signature};

use crate::datum::Datum;
use crate::names::Name;
use crate::program::Program;
use allocations::AllocSite;
use shapes::Shapes;
pub use table::Table;

/// Ends the name of a method that is timed from outside its proxy.
pub const PROXY_MARK: &str = " (proxy)";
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
    /// The same, before that.
    pub spent: AtomicU64,
    /// In nanoseconds, of the last seconds, with the latest counting most.
    pub(crate) recent: AtomicU64,
    /// In a search's trials, how many more tasks it has begun than it was handed off in.
    pub lead: AtomicI64,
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
        let (ticks, spent, counters, is_disarmed, is_counted, is_described) = Default::default();
        Method {
            name,
            class,
            descriptor: descriptor.into(),
            source: source.map(Box::from),
            is_described,
            ticks,
            recent: AtomicU64::new(0),
            lead: AtomicI64::new(0),
            spent,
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
        name.strip_suffix(PROXY_MARK).unwrap_or(name)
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
    /// Whether the rules of `exit` read `calls()`.
    pub reads_calls: bool,
    /// Only if other threads may have a part in its calls.
    pub later: Option<Arc<Later>>,
    pub method: Arc<Method>,
}

impl CallSite {
    pub fn suspends(&self) -> bool {
        self.later.as_ref().is_some_and(|later| later.suspends)
    }

    /// Whether its call needs a tree of its own, if it sets these gate bits anew.
    #[inline(always)]
    pub fn collects(&self, opened: u16) -> bool {
        self.opens & CALLS_GATE != 0 && (self.reads_calls || opened != 0)
    }
}

/// What it takes to run a call's rules after its frame is gone.
pub struct Later {
    pub task_end: Program,
    /// What those rules read of the root.
    pub read_at_return: Vec<Read>,
    /// Whether it is one of Kotlin's `suspend` functions.
    pub suspends: bool,
    /// What its rules read that is gone by the time that it is resumed.
    pub read_at_entry: Vec<Read>,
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
    /// In a method that a provider has hooked. The number is the hook's.
    Hook(usize, Stage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Begin,
    Return,
    Unwind,
}

pub struct Sites {
    calls: Table<CallSite>,
    points: Table<PointSite>,
    methods: Table<Arc<Method>>,
    pub allocations: Table<AllocSite>,
    pub shapes: Shapes,
    budget: Arc<Budget>,
    /// Weaving stops when less of the budget is left, so that there is room to count in.
    spare: usize,
}

impl Sites {
    pub fn new(budget: Arc<Budget>) -> Self {
        let (calls, points, methods, allocations, shapes) = Default::default();
        Sites { calls, points, methods, allocations, shapes, spare: budget.left() / 4, budget }
    }

    #[inline(always)]
    pub fn call(&self, id: usize) -> Option<&CallSite> {
        self.calls.get(id)
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &CallSite> {
        self.calls.iter()
    }

    pub fn point(&self, id: usize) -> Option<&PointSite> {
        self.points.get(id)
    }

    pub fn methods(&self) -> impl Iterator<Item = &Arc<Method>> {
        self.methods.iter()
    }

    pub fn add_method(&self, method: Method) -> Option<Arc<Method>> {
        let method = Arc::new(method);
        (self.budget.left() > self.spare && self.budget.take(SITE_BYTES)).then_some(())?;
        self.methods.push(method.clone()).map(|_| method)
    }

    pub fn add_call(&self, site: CallSite) -> Option<usize> {
        let id = self.calls.push(site)?;
        self.shapes.add(id, self.calls.get(id)?);
        Some(id)
    }

    pub fn add_point(&self, site: PointSite) -> Option<usize> {
        self.budget.take(SITE_BYTES / 3).then(|| self.points.push(site)).flatten()
    }
}
