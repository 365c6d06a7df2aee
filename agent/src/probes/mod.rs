//! One module for each kind of probe. Each turns what the JVM reports into a `Subject`, and fires
//! the plan's rules for it.

mod called_from;
pub mod class_load;
pub mod delegation;
mod exception;
mod flights;
pub mod kernel;
pub mod locks;
pub mod memory;
pub mod method;
pub mod point;
mod sample;
pub mod thread;
mod worker;

use std::sync::Once;

use jscript_plan::{Plan, Probe};

pub use flights::Flights;

use crate::jvm::{Jni, Tool};
use crate::site::ProcessCpu;
use crate::trace::Trace;

/// The state of the probes that need some.
pub struct Probes {
    pub threads: thread::ThreadProbes,
    pub process_cpu: ProcessCpu,
    pub memory: memory::Memory,
    plumbing: called_from::Plumbing,
    locks: locks::LockProbes,
    samplers: worker::Worker,
    lock_watcher: worker::Worker,
    finished: Once,
}

impl Probes {
    /// Fails, before anything is woven, if this JVM cannot serve one of the plan's probes.
    pub fn new(jni: Jni, tool: &Tool, plan: &Plan) -> Result<Self, String> {
        Ok(Probes {
            threads: thread::ThreadProbes::new(jni, tool, plan)?,
            process_cpu: ProcessCpu::default(),
            memory: memory::Memory::new(jni, tool, plan)?,
            plumbing: called_from::Plumbing::default(),
            locks: locks::LockProbes::new(tool, plan)?,
            samplers: worker::Worker::default(),
            lock_watcher: worker::Worker::default(),
            finished: Once::new(),
        })
    }
}

/// Whether the probe's events come from somewhere other than the agent.
pub fn fires_in_host(probe: Probe) -> bool {
    matches!(
        probe,
        Probe::Begin
            | Probe::End
            | Probe::Tick { .. }
            | Probe::Syscall { .. }
            | Probe::OffCpu { .. }
    )
}

/// Starts the probes that are not woven. Called just before the trace is armed.
pub fn start(trace: &Trace, jni: Jni) -> Result<(), String> {
    thread::start(trace)?;
    sample::start(trace, &trace.probes.samplers)?;
    locks::start(trace, &trace.probes.lock_watcher)?;
    memory::start(trace, jni)?;
    class_load::start(trace, jni)
}

/// Runs once, while the trace is still armed, when the host stops it or the JVM exits.
pub fn finish(trace: &Trace, jni: Jni) {
    trace.probes.finished.call_once(|| {
        trace.probes.samplers.stop();
        memory::finish(trace, jni);
        let missed = crate::jvm::calls::take_missed(jni, trace.seat.index());
        trace.bus.count(jscript_bus::Tally::Lost, missed);
    });
}
