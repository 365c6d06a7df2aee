//! From a live trace's events to a file. The `plan` has the agent send them, the `recorder` takes
//! them off the host's hands, and a thread of its own makes `chunks` of them for the `store`.

mod chunks;
mod constants;
mod happening;
mod plan;
mod recorder;
mod store;
mod writing;

pub use plan::Capture;
pub use recorder::Recorder;
pub use store::{Window, Written};
