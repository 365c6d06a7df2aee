//! Where events come from.

pub mod dumps;
pub mod kernel;
pub mod live;

use jscript_attach::Library;

/// The agent that this binary carries.
pub const AGENT: Library =
    Library { id: env!("AGENT_ID"), bytes: include_bytes!(concat!(env!("OUT_DIR"), "/agent.so")) };
