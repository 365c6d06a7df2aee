//! Starts real JVMs and the real binary, so that a test is a few lines:
//!
//! ```no_run
//! use jscript_harness::{Jdk, Truth};
//!
//! for jdk in Jdk::each(&[17, 25]) {
//!     let mut shop = jdk.workload("Shop").start();
//!     let trace = shop.trace(&["-e", r#"method-entry("work.*") { @calls[name] = count(); }"#]);
//!     shop.round();
//!     assert_eq!(trace.stop().aggregation("calls").counts(), Truth::of("Shop").counts("calls"));
//! }
//! ```
//!
//! Everything here panics on failure, with the output of the process concerned. Every wait has a
//! timeout, and every process is killed when its handle is dropped.

mod bpftrace;
mod browser;
mod compile;
mod database;
mod jdk;
mod jvm;
mod machine;
mod maven;
mod process;
mod report;
mod trace;
mod truth;

pub use bpftrace::{Bpftrace, Maps};
pub use browser::Browser;
pub use compile::Classes;
pub use database::Database;
pub use jdk::Jdk;
pub use jvm::{Jvm, Launch, Round};
pub use machine::{cache, cannot_run, is_root, repository, tool, wait_until};
pub use maven::{async_profiler, jar, with_dependencies};
pub use process::{Finished, PATIENCE, Process};
pub use report::{Aggregation, Counts, Report, Row};
pub use rustix::process::Signal;
pub use trace::{Trace, binary, jscript};
pub use truth::Truth;
