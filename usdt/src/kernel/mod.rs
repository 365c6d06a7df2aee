//! One process's system calls and time off the CPU, from the eBPF programs in `usdt/bpf`.
//!
//! Without the `ebpf` feature the interface is the same, and [`Watcher::load`] says what is missing.

#[cfg(not(feature = "ebpf"))]
mod absent;
#[cfg(feature = "ebpf")]
mod loader;
#[cfg(feature = "ebpf")]
mod prerequisites;

use std::fmt;

#[cfg(not(feature = "ebpf"))]
pub use absent::Watcher;
#[cfg(feature = "ebpf")]
pub use loader::Watcher;

/// System calls have numbers below this.
pub const SYSCALLS: usize = 1024;
/// The most words of context that an event can carry.
pub const MAX_ANSWERS: usize = 12;

/// What the kernel sends. It drops all else itself.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub syscalls: Vec<usize>,
    /// Gate bits, one of which must be open for a system call; 0 for no test.
    pub syscall_gate: u64,
    /// The shortest wait, in nanoseconds, if waits are wanted.
    pub off_cpu: Option<u64>,
    pub off_cpu_gate: u64,
    /// How many words of context the agent keeps for each thread.
    pub answers: usize,
}

/// Where the agent keeps its threads' context, as addresses in the target.
#[derive(Clone, Copy, Debug)]
pub struct Places {
    pub slots: u64,
    pub os_threads: u64,
    pub ring_ends: [u64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum What {
    Syscall { number: usize, result: i64 },
    OffCpu,
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub what: What,
    /// On the monotonic clock, in nanoseconds.
    pub ended: u64,
    pub duration: u64,
    pub context: Context,
}

/// The thread as it was when the event began. The target wrote all of this, so none is trusted.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// The Java thread's id; on the JVM's own threads, the OS thread's, negated.
    pub tid: i64,
    /// The Java thread's name as an encoded word, or 0.
    pub name: u64,
    pub gate: u64,
    /// How far the ring with the thread's other events had been written.
    pub ring_end: u64,
    /// The kernel's name for the thread, padded with NUL.
    pub comm: [u8; 16],
    /// Encoded words; 0 if the thread has never had a traced frame.
    pub answers: [u64; MAX_ANSWERS],
}

/// Why the kernel cannot be watched.
#[derive(Debug)]
pub enum Error {
    NoFeature,
    NoPrivilege,
    NoBtf,
    Failed { step: &'static str, cause: String },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the `syscall` and `off-cpu` probes need ")?;
        match self {
            Error::NoFeature => f.write_str(
                "the `ebpf` feature, which this jscript was built without; \
                 install a release package, or build with `--features ebpf`",
            ),
            Error::NoPrivilege => {
                f.write_str("root, or CAP_BPF and CAP_PERFMON; run jscript with sudo")
            }
            Error::NoBtf => f.write_str(
                "the kernel's BTF, but /sys/kernel/btf/vmlinux is missing; \
                 mount /sys, or boot a kernel built with CONFIG_DEBUG_INFO_BTF",
            ),
            Error::Failed { step, cause } => write!(
                f,
                "eBPF as in Linux 5.13 or later, outside any sandbox or lockdown that forbids it; \
                 {step} failed: {cause}"
            ),
        }
    }
}

impl std::error::Error for Error {}
