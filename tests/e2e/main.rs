//! End-to-end tests: the real binary against real JVMs, with one module for each topic.

mod workloads;
