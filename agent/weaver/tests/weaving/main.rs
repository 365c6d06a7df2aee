//! The weaver, judged by real JVMs.

mod advice;
mod assembled;
mod compiled;
mod corpus;
mod folder;
mod fuzz;
mod jars;
mod limits;
mod reading;
