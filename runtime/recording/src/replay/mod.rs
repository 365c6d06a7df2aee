//! Plays a recording through the engine, in the order of time.
//!
//! The `coverage` says which of its events each rule gets, the `tracks` say when each call ends, and
//! the `stage` does what woven code would.

mod answers;
mod coverage;
mod hand_offs;
mod patterns;
mod player;
mod stage;
mod tracks;

pub use coverage::Lack;
pub use player::{Pause, Replay};
