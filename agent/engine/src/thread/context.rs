//! A call context as a value, which one thread captures and any other can go on with.

use std::sync::{Arc, Mutex};

use jscript_bus::Lease;

use super::frame::{Frame, Root};
use super::recorder::Tree;
use crate::datum::Datum;
use crate::numbers::Number;

/// All that `within`, `path`, `depth`, `task` and `caller` answer from.
pub struct CallContext {
    pub(super) frames: Box<[Frame]>,
    /// A bit for each context pattern that some frame matches, and the one for `calls()`.
    pub(super) gate: u16,
    pub(super) roots: Box<[Root]>,
    /// Each with the depth of its frame.
    pub(crate) lasting: Box<[(usize, Arc<LastingCall>)]>,
    pub(super) _room: Lease,
}

/// Work on its way to whichever thread will do it. One that holds its tasks open must be begun or
/// released.
pub struct HandOff {
    pub(crate) context: Arc<CallContext>,
    pub(crate) kind: Work,
    pub(crate) holds: bool,
    /// When it was handed off, in ticks.
    pub(crate) at: u64,
    /// Where on a timeline the traced call is that it came from: its lane, and a time in ticks.
    pub(crate) origin: (u64, u64),
    /// Only in a trace that is being recorded.
    pub(crate) number: Option<Arc<Number>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// It could start at once, so its wait is time in a queue.
    Job,
    /// It waits for something to happen.
    Callback,
    /// The rest of a call that has suspended.
    Continuation,
}

/// A call that other threads add to: the root of a task, one that can suspend, or one whose rules
/// read `calls()`.
pub struct LastingCall {
    pub site: u32,
    pub is_task: bool,
    pub suspends: bool,
    pub collects: bool,
    /// Tells it from others on a timeline.
    pub number: u64,
    /// In ticks of the clock that all threads share.
    pub began: u64,
    pub progress: Mutex<Progress>,
}

#[derive(Default)]
pub struct Progress {
    /// The frames and hand-offs that keep its task from ending.
    pub holds: u32,
    /// When its latest piece ended, in ticks.
    pub ended: u64,
    /// `None` once the time of some piece is unknown.
    pub cpu_time: Option<u64>,
    pub queued: u64,
    pub in_callees: u64,
    /// Calls that are in no thread's own recorder any more.
    pub tree: Option<Tree>,
    pub returned: Option<Returned>,
}

/// What a task's rules need of its root, which has returned before the task's end.
pub struct Returned {
    pub duration: u64,
    /// Each rule to run, as its place in the program and the task's number.
    pub steps: Vec<(usize, u64)>,
    pub saved: Saved,
}

/// The answers to some reads, for an event that fires later.
pub struct Saved {
    pub data: Box<[Datum<'static>]>,
    pub _room: Lease,
}
