//! Reads the target: its values, classes, stacks and threads. It runs none of the application's code.

mod classes;
mod events;
mod inspector;
mod running;
mod stacks;
mod tags;
mod threads;
pub mod values;

pub use classes::{LoadedClass, identity, is_hidden, is_jdk_loader, mentioned_types};
pub use events::{Passed, Subject};
pub use inspector::Inspector;
pub use running::{Moment, Notes, Running, full_name};
pub use stacks::{Caller, Stacks, tell_sources};
pub use tags::Flag;
pub use threads::{Glimpse, spawn};
