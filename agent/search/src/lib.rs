//! Finds what `:hot` stands for, and `:entry` in a program that no framework drives.
//!
//! Stack samples of the threads that are in a task tell where its time goes, whatever lies between.
//! The methods that they point to are woven and tried, and the cost of their probes tells which are
//! too short to keep. A *round* is the time under one set of methods.

mod activities;
mod choice;
mod compilers;
mod methods;
mod profile;
mod rounds;
mod sampler;
mod search;

pub use search::Search;
