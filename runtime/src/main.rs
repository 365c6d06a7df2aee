//! The `jscript` command.

fn main() {}
