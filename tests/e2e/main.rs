//! End-to-end tests: the real binary against real JVMs, with one module for each topic.

mod language;
mod manual;
mod pushdown;
mod questions;
mod values;
mod workloads;
