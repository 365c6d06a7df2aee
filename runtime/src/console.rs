//! Messages to the user. Results go through `jscript_view`.

use std::fmt::Display;
use std::io::{self, Write};

use jscript_view::printable;

/// Writes a line to standard error, with control characters spelled out. Unlike `eprintln!`, it
/// survives a closed pipe.
pub fn tell(line: impl Display) {
    let _ = io::stderr().write_all(printable(&format!("{line}\n")).as_bytes());
}
