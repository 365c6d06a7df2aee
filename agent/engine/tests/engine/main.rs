//! The engine without a JVM: made-up calls on a fake clock.

mod agreement;
mod context;
mod rig;
