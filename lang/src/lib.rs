//! Turns a script's text into a plan.
