//! What the host's thread passes to the one that writes.

use jscript_bus::control::{Declaration, RecordedMethod};
use jscript_bus::recorded::Move;
use jscript_plan::Value;

use crate::stored::about::Tallies;

pub struct Happening {
    /// Nanoseconds since tracing began.
    pub time: u64,
    pub tid: u64,
    pub what: What,
}

/// A call, by its site and its depth on the traced stack.
pub type Frame = (u32, u32);

pub enum What {
    Entry(Frame),
    Exit(Frame),
    Rare(Box<Rare>),
}

pub enum Rare {
    /// An event of this probe, or values for the entry or the exit that follows.
    Values {
        probe: usize,
        frame: Frame,
        values: Vec<Value>,
    },
    Move(Move),
    Named(Value),
    Gone,
}

pub enum Message {
    Some(Vec<Happening>),
    /// The host has passed on all that was sent before it last looked.
    Settled,
    Began {
        pid: u32,
        began: u64,
    },
    App(Vec<String>),
    Method(RecordedMethod),
    Source {
        class: String,
        file: String,
        methods: Vec<Declaration>,
    },
    Tallies(Tallies),
    /// The trace ended at this time. Whether its target failed.
    Ended(u64, bool),
}
