//! The library that runs inside the traced JVM: its ways in, and the wiring of the layers below.
//!
//! The JVM loads it through an [`entry`] point. The [`listener`] then waits for a host, whose
//! [`session`] turns a plan into a [`trace`]. Woven code calls the [`helper`] class, whose
//! [`natives`] find the trace again.

mod entry;
mod helper;
mod listener;
mod natives;
mod session;
mod socket;
mod trace;
