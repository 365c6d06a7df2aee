//! `jscript run` and `jscript probes`.

use std::process::ExitCode;

use jscript_plan::{Alias, Pattern};

use super::args::{RunArgs, TargetArgs};
use super::{Failure, columns, print, ps, script, tell};
use crate::library::Library;
use crate::source::live::Limits;
use crate::trace::{self, Options, Target};

pub fn run(args: RunArgs) -> Result<ExitCode, Failure> {
    let RunArgs {
        script,
        target,
        duration,
        output,
        format,
        source,
        lossless,
        no_pushdown,
        budget,
        memory,
        listen,
    } = args;
    let placement = jscript_lang::Options {
        pushdown: !no_pushdown,
        dumps: !target.dumps.is_empty(),
        source: !source.is_empty(),
    };
    let program = script::compile(&script, placement)?;
    let target = resolve(target)?;
    let limits = Limits { duration, lossless, budget, memory };
    trace::run(program, Options { target, output, format, source, limits, listen })
}

pub fn probes(pid: u32, pattern: &str) -> Result<(), Failure> {
    let pattern = vec![pattern.to_owned()];
    if Pattern::parse(&pattern).map_err(Failure::usage)?.uses(Alias::Hot) {
        return Err(Failure::usage(
            "`:hot` is known only once a trace has searched; run `why` to see it",
        ));
    }
    let pattern = Library::open().with_entry_points(pattern)?;
    let matches = trace::matching_methods(pid, pattern)?;
    let count = matches.len();
    let rows = matches.into_iter().map(|found| {
        let obstacle = found.obstacle.map(|reason| format!("skipped: {reason}"));
        [found.name, found.source.unwrap_or_else(|| "-".into()), obstacle.unwrap_or_default()]
    });
    print(&columns("", rows))?;
    tell(format!("{} of the loaded classes.", jscript_view::counted(count as u64, "method")));
    Ok(())
}

fn resolve(TargetArgs { mut pid, name, dumps, command }: TargetArgs) -> Result<Target, Failure> {
    if let Some(glob) = name {
        pid = ps::pids_named(&glob)?;
    }
    pid.sort_unstable();
    pid.dedup();
    if !pid.is_empty() {
        Ok(Target::Pids(pid))
    } else if !dumps.is_empty() {
        Ok(Target::Dumps(dumps))
    } else if !command.is_empty() {
        Ok(Target::Launch(command))
    } else {
        Err(Failure::usage(
            "nothing to trace: add --pid N (see `jscript ps`), --name GLOB, --dumps FILE or -- java ...",
        ))
    }
}
