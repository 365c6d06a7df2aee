//! Runs a plan's rules. Events and a clock come in; rows and records go out, to shared memory.
//!
//! It knows no JVM: whatever lies in the target, it asks of an [`Event`]. The [`Planner`] turns the
//! rules for one place in the code into a [`Program`], and [`calls`] runs those of a woven method
//! and keeps the traced stack. Timing a call, the commonest job, also has a [`fast`] path.

pub mod calls;
mod census;
mod clock;
mod counting;
mod datum;
mod draw;
mod engine;
pub mod fast;
mod faults;
mod handle;
mod inputs;
pub mod live;
mod names;
mod numbers;
mod outbox;
mod output;
mod overhead;
pub mod planner;
mod program;
mod rounds;
mod rules;
mod sites;
pub mod tasks;
mod thread;
pub mod trace_slots;

pub use clock::{Clock, cycles, monotonic_time};
pub use datum::Datum;
pub use engine::Engine;
pub use handle::Handle;
pub use inputs::{Input, Inputs, Place, Primitives};
pub use jscript_weaver::Source;
pub use names::Name;
pub use outbox::Outbox;
pub use overhead::Watch;
pub use planner::Planner;
pub use program::{CHAIN_ENDS, Program, Selected, Selection, Step};
pub use rules::{
    CallEvent, Event, evaluate_detached, finish_keeping, fire, fire_step, introduce, read_all,
};
pub use sites::allocations::{AllocSite, Birthplace, Origin, Product, Rules};
pub use sites::shapes::{ANY, HISTOGRAM, STREAM, TREE};
pub use sites::{CallSite, Method, PROXY_MARK, PointKind, PointSite, Stage, Table};
pub use thread::{HandOff, Thread, Work, heap_bytes, is_muted, metered, mute_for_good, muted};
