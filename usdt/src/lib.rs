//! The two ways between Java and the kernel: the USDT [`provider`] that the agent fires for
//! bpftrace, and the eBPF programs that watch the [`kernel`] for the host.

pub mod kernel;
pub mod provider;
