//! What `keep()` keeps, on its way from the probe site to the timeline.
//!
//! The site packs calls into chunks of a few bytes a call, and passes these through the rings. While
//! the host lags, the site merges the waiting calls by path instead of dropping them. The host
//! merges too, with the finest grain that makes the whole trace fit a page.

mod chunk;
mod merge;
mod reader;
#[cfg(test)]
mod tests;
mod writer;

pub use reader::{KeptCalls, KeptReader};
pub use writer::{KeptWriter, Unnamed};

use crate::NameId;

/// Marks a call that was still running when the trace ended.
pub const UNFINISHED: NameId = NameId::MAX;

/// With a number below it, this stands for a coroutine where a thread's id would be.
pub const COROUTINE_LANES: u64 = 1 << 48;

/// One call, or several on one path that were merged. Each thread's come in the order in which they
/// ended, so callees precede their caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// On the traced stack, from 1.
    pub depth: u32,
    /// A number that a [`Subject::Method`] explains.
    pub method: u32,
    /// When the first began, in nanoseconds.
    pub start: u64,
    /// When the last ended.
    pub end: u64,
    pub count: u64,
    pub total: u64,
    /// The `id()` of the object that all of them ran on, or 0.
    pub receiver: u64,
    /// The class of the exception that ended it, or [`UNFINISHED`].
    pub thrown: Option<NameId>,
}

impl Call {
    #[inline]
    pub fn single(depth: u32, method: u32, start: u64, end: u64) -> Call {
        let end = end.max(start);
        Call { depth, method, start, end, count: 1, total: end - start, ..Call::default() }
    }
}

/// What an event's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The name of the event's thread.
    ThreadName,
    /// The id and the class of an object that calls ran on.
    Receiver,
    /// The number, the name, the signature and the source of a method.
    Method,
    /// The lane that work came from and when, its first call's start, its last's end, and its wait.
    HandOff,
    /// The kept reads of the rule at this index.
    Rule(u32),
}
