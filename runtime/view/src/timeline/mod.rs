//! `timeline()`: the events that a script kept, in a lane for each thread.

mod chains;
pub(crate) mod columns;
pub(crate) mod export;
mod marks;
mod objects;
mod placing;
#[cfg(test)]
mod tests;

use jscript_plan::{Field, Probe, Read, Value};
use rustc_hash::FxHashMap;
use serde::Serialize;

use marks::Marks;
use objects::Objects;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Method {
    /// With its class.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// `Shop.java:42`
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// One call, or several on one path that were merged. Times are in nanoseconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Span {
    /// 0 for a call without a kept caller.
    pub depth: u32,
    /// From [`Timeline::add_method`].
    pub method: u32,
    /// When the first call began.
    pub start: u64,
    /// When the last call ended.
    pub end: u64,
    pub count: u64,
    pub total: u64,
    /// The `id()` of the object that every one of the calls ran on.
    pub receiver: Option<u64>,
    pub thrown: Option<Box<str>>,
    /// It was still running when the trace ended.
    pub is_unfinished: bool,
}

/// Work that one lane handed to another, or to a later moment of its own.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct HandOff {
    pub from: usize,
    pub at: u64,
    pub lane: usize,
    /// From its first call's start to its last one's end.
    pub start: u64,
    pub end: u64,
    pub queued: u64,
}

const MOST_HAND_OFFS: usize = 200_000;

#[derive(Default)]
struct Lane {
    pid: u32,
    tid: u64,
    name: String,
    is_coroutine: bool,
    /// A caller before its callees, and siblings in the order in which they began.
    spans: Vec<Span>,
}

#[derive(Default)]
pub struct Timeline {
    /// The process that is being told of. Threads and objects are numbered within their own.
    pub(crate) pid: u32,
    methods: Vec<Method>,
    lanes: Vec<Lane>,
    lane_of_thread: FxHashMap<(u32, u64), usize>,
    marks: Marks,
    hand_offs: Vec<HandOff>,
    objects: Objects,
    /// [`Probe::kept_reads`] of the probes seen so far.
    reads: FxHashMap<Probe, Vec<Read>>,
}

impl Timeline {
    pub fn add_method(&mut self, method: Method) -> u32 {
        self.methods.push(method);
        self.methods.len() as u32 - 1
    }

    pub fn name_thread(&mut self, tid: u64, name: &str) {
        let lane = self.lane(tid);
        name.clone_into(&mut self.lanes[lane].name);
    }

    /// The lane is no thread's.
    pub fn name_coroutine(&mut self, tid: u64, number: u64) {
        let lane = self.lane(tid);
        self.lanes[lane].name = format!("coroutine {number}");
        self.lanes[lane].is_coroutine = true;
    }

    /// False if it found no room.
    #[must_use]
    pub fn hand_off(
        &mut self,
        (from, at): (u64, u64),
        tid: u64,
        (start, end): (u64, u64),
        queued: u64,
    ) -> bool {
        let has_room = self.hand_offs.len() < MOST_HAND_OFFS;
        if has_room {
            let (from, lane) = (self.lane(from), self.lane(tid));
            self.hand_offs.push(HandOff { from, at, lane, start, end, queued });
        }
        has_room
    }

    /// Tells the class of an object that calls ran on.
    pub fn name_receiver(&mut self, id: u64, class: &str) {
        self.objects.name((self.pid, id), class);
    }

    /// A caller comes before its callees, and siblings in the order in which they began.
    pub fn set_calls(&mut self, tid: u64, spans: Vec<Span>) {
        let lane = self.lane(tid);
        self.lanes[lane].spans = spans;
    }

    /// Takes an event with one value for each of [`Probe::kept_reads`]. False if it found no room.
    #[must_use]
    pub fn keep(&mut self, probe: Probe, tid: u64, values: &[Value]) -> bool {
        let on_thread = !matches!(
            probe,
            Probe::Gc | Probe::Free { .. } | Probe::Survivor { .. } | Probe::Object { .. }
        );
        let lane = on_thread.then(|| self.lane(tid));
        let reads = self.reads.entry(probe).or_insert_with(|| probe.kept_reads());
        let event = Event { pid: self.pid, probe, lane, reads, values };
        if let (Some(lane), Some(name)) = (lane, event.field(Field::ThreadName).as_text()) {
            name.clone_into(&mut self.lanes[lane].name);
        }
        if probe.is_about_objects() { self.objects.keep(&event) } else { self.marks.keep(&event) }
    }

    fn lane(&mut self, tid: u64) -> usize {
        *self.lane_of_thread.entry((self.pid, tid)).or_insert_with(|| {
            self.lanes.push(Lane { pid: self.pid, tid, name: "thread".into(), ..Lane::default() });
            self.lanes.len() - 1
        })
    }
}

struct Event<'a> {
    pid: u32,
    probe: Probe,
    lane: Option<usize>,
    reads: &'a [Read],
    values: &'a [Value],
}

impl Event<'_> {
    fn find(&self, wanted: impl Fn(&Read) -> bool) -> &Value {
        let found = self.reads.iter().zip(self.values).find(|(read, _)| wanted(read));
        found.map_or(&Value::Unit, |(_, value)| value)
    }

    fn field(&self, field: Field) -> &Value {
        self.find(|read| *read == Read::Field(field))
    }

    fn text(&self, field: Field) -> &str {
        self.field(field).as_text().unwrap_or_default()
    }

    fn number(&self, field: Field) -> u64 {
        match self.field(field) {
            &Value::Int(number) => number.max(0) as u64,
            _ => 0,
        }
    }
}
