//! `jscript run` and `jscript probes`.
#![expect(dead_code, reason = "the run loop is not wired in yet")]

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use jscript_view::Format;

use super::args::{RunArgs, TargetArgs};
use super::{Failure, ps, script};

/// What to trace.
#[derive(Debug)]
pub enum Target {
    /// Running JVMs: at least one, and none twice.
    Pids(Vec<u32>),
    Dumps(Vec<PathBuf>),
    /// A command to start.
    Launch(Vec<OsString>),
}

/// How to trace it.
#[derive(Debug)]
pub struct Options {
    pub target: Target,
    pub duration: Option<Duration>,
    pub output: Option<PathBuf>,
    pub format: Option<Format>,
    pub lossless: bool,
    /// The share of the target's time that tracing may take, as a fraction of 1.
    pub budget: Option<f64>,
    pub listen: Option<SocketAddr>,
}

pub fn run(args: RunArgs) -> Result<ExitCode, Failure> {
    let RunArgs { script, target, duration, output, format, lossless, no_pushdown, budget, listen } =
        args;
    let placement =
        jscript_lang::Options { pushdown: !no_pushdown, dumps: !target.dumps.is_empty() };
    let program = script::compile(&script, placement)?;
    let options =
        Options { target: resolve(target)?, duration, output, format, lossless, budget, listen };
    Err(Failure::Target(format!("not wired in yet: {options:?}\n{}", program.explain())))
}

pub fn probes(pid: u32, pattern: &str) -> Result<(), Failure> {
    Err(Failure::Target(format!("not wired in yet: {pid} {pattern}")))
}

pub const AGENT: jscript_attach::Library = jscript_attach::Library { id: "none", bytes: &[] };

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
