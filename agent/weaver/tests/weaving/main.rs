//! The weaver, judged by real JVMs.

mod advice;
mod assembled;
mod compiled;
mod corpus;
mod folder;
mod fuzz;
mod limits;
mod reading;
