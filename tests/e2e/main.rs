//! End-to-end tests: the real binary against real JVMs, with one module for each topic.

mod attach;
mod bounds;
mod calltree;
mod command_line;
mod containers;
mod editor;
mod explore;
mod fleet;
mod kernel;
mod language;
mod layers;
mod library;
mod locks;
mod manual;
mod memory;
mod methods;
mod patterns;
mod pushdown;
mod questions;
mod real_software;
mod safety;
mod sampling;
mod throwing;
mod timing;
mod values;
mod workloads;
