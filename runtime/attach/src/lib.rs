//! Finds JVMs and connects to the agent inside them.
