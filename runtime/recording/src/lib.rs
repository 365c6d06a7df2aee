//! Stores a trace's events, and plays them, or another tool's, through the engine.
//!
//! A [`Capture`] turns a script's plan into one that sends every event, and a [`Recorder`] writes
//! those as the `stored` format. A [`Recording`] reads a file, one chunk at a time, and a [`Replay`]
//! stands in for the woven code of any other script.

mod capture;
mod names;
mod reading;
mod replay;
mod stored;

pub use capture::{Capture, Recorder, Window, Written};
pub use reading::Recording;
pub use replay::{Lack, Pause, Replay};
pub use stored::about::Tallies;
