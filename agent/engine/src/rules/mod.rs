//! Runs programs.

mod compiled;
mod evaluate;
mod event;
mod keep;
mod reads;
pub(crate) mod record;
mod usdt;

pub(crate) use compiled::{Call, run};
pub use evaluate::{evaluate_detached, fire, fire_step, read_all};
pub use event::{CallEvent, Event};
pub use keep::finish_keeping;
pub(crate) use keep::keep_piece;
pub use record::introduce;
