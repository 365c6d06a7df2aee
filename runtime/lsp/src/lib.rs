//! The language server. In scripts it gives errors, completion, hover and each clause's place. In
//! Java and Kotlin it shows the newest result beside the methods, and traces one on request.

mod client;
mod document;
mod methods;
mod outline;
mod results;
mod script;
mod server;
mod tokens;
mod tracing;
mod workspace;

use std::path::Path;
use std::process::Command;

use jscript_lang::{Problem, Program, Script};

pub use server::serve;

/// What the server needs of the `jscript` command.
pub trait Host {
    /// As `jscript check`. Imports are looked for beside `file` first.
    fn check(
        &self,
        script: Script,
        file: Option<&Path>,
        params: &[(String, String)],
    ) -> Result<Program, Vec<Problem>>;

    /// As `jscript ps`: each JVM's pid, and its command.
    fn jvms(&self) -> Vec<(u32, String)>;

    /// `jscript`, with no arguments yet.
    fn command(&self) -> Command;
}
