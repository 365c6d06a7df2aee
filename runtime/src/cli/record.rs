//! `jscript record`.

use std::process::ExitCode;

use jscript_recording::Window;

use super::args::RecordArgs;
use super::{Failure, run, script};
use crate::source::live::Limits;
use crate::trace::{self, Target};

/// A window has room for several chunks, each with all its names.
const LEAST_WINDOW_BYTES: usize = 1 << 20;

pub fn record(args: RecordArgs) -> Result<ExitCode, Failure> {
    let RecordArgs {
        script,
        output,
        duration,
        last,
        max_size,
        lossless,
        same_thread,
        budget,
        memory,
        target,
    } = args;
    let program =
        script::compile(&script, jscript_lang::Options { same_thread, ..Default::default() })?;
    if max_size < LEAST_WINDOW_BYTES {
        return Err(Failure::usage("give --max-size at least 1MiB"));
    }
    let target = match run::resolve_jvms(target.pid, target.name, target.command)? {
        Some(Target::Pids(pids)) if pids.len() > 1 => {
            return Err(Failure::Usage(format!(
                "a recording is of one JVM, and the target is {pids:?}; record each with its --pid"
            )));
        }
        Some(target) => target,
        None => {
            return Err(Failure::usage(
                "nothing to record: add --pid N (see `jscript ps`), --name GLOB or -- java ...",
            ));
        }
    };
    let window = last.map(|last| Window { last, most_bytes: max_size });
    trace::record(program, &target, Limits { duration, lossless, budget, memory }, &output, window)
}
