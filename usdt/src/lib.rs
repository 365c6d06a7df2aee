//! USDT probes for bpftrace, and kernel probes through eBPF.
