//! Shared memory and messages between the agent and the host.
