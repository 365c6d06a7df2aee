//! The stored format and its reader, with no trace running.

mod fuzz;
mod sample;

use jscript_lang::{Options, Script, compile, no_imports};
use jscript_plan::Plan;

fn plan(script: &str) -> Plan {
    let program = compile(Script::new("test", script), &[], Options::default(), &no_imports);
    program.unwrap_or_else(|errors| panic!("{errors}")).plan().clone()
}
