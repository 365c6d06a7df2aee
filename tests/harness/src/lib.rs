//! Starts real JVMs and the real binary for tests and benchmarks.
