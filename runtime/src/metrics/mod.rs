//! `--listen`: aggregations as Prometheus metrics.

mod bounds;
mod exposition;
mod names;
mod server;

pub use exposition::Exposition;
pub use server::Server;
