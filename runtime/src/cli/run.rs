//! `jscript run` and `jscript probes`.

use std::ffi::OsString;
use std::process::ExitCode;

use jscript_plan::{Alias, Pattern};

use super::args::{RunArgs, TargetArgs};
use super::{Failure, columns, print, ps, script, tell};
use crate::library::Library;
use crate::source::live::Limits;
use crate::source::recording::Request;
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
        same_thread,
        budget,
        memory,
        listen,
        since,
        until,
    } = args;
    let placement = jscript_lang::Options {
        pushdown: !no_pushdown,
        dumps: !target.dumps.is_empty(),
        source: !source.is_empty(),
        same_thread,
    };
    let program = script::compile(&script, placement)?;
    let TargetArgs { pid, name, dumps, from, command } = target;
    let target = match (from, resolve_jvms(pid, name, command)?) {
        (Some(path), _) => {
            Target::Recording(Request { path, since, until, words: script::quoted(&script) })
        }
        _ if since.is_some() || until.is_some() => {
            return Err(Failure::usage(
                "--since and --until choose a span of a recording; add --from FILE",
            ));
        }
        (_, Some(jvms)) => jvms,
        _ if !dumps.is_empty() => Target::Dumps(dumps),
        _ => {
            return Err(Failure::usage(
                "nothing to trace: add --pid N (see `jscript ps`), --name GLOB, --from FILE, --dumps FILE or -- java ...",
            ));
        }
    };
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

/// `None` if no JVM is named.
pub fn resolve_jvms(
    mut pids: Vec<u32>,
    name: Option<String>,
    command: Vec<OsString>,
) -> Result<Option<Target>, Failure> {
    if let Some(glob) = name {
        pids = ps::pids_named(&glob)?;
    }
    pids.sort_unstable();
    pids.dedup();
    let launch = (!command.is_empty()).then_some(Target::Launch(command));
    Ok((!pids.is_empty()).then_some(Target::Pids(pids)).or(launch))
}
