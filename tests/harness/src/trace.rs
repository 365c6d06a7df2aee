//! The real `jscript` binary.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use crate::{Finished, Process, Report, Signal, cache};

/// `$JSCRIPT_BIN`, or the `jscript` that Cargo built beside the running test or benchmark.
pub fn binary() -> PathBuf {
    env::var_os("JSCRIPT_BIN").map(PathBuf::from).unwrap_or_else(|| {
        let running = env::current_exe().expect("the path of this program");
        let beside = running.ancestors().skip(1).take(2).map(|folder| folder.join("jscript"));
        beside
            .into_iter()
            .find(|file| file.is_file())
            .expect("jscript is built (or set JSCRIPT_BIN)")
    })
}

/// Runs `jscript ARGS` to its end.
#[track_caller]
pub fn jscript(args: &[&str]) -> Finished {
    Process::spawn(Trace::jscript().args(args)).wait()
}

/// A `jscript run` whose probes are live. Dropping it kills it.
pub struct Trace {
    /// For its output and for signals.
    pub process: Process,
}

impl Trace {
    /// The bare `jscript` command, blind to the user's own script library.
    pub fn jscript() -> Command {
        let mut command = Command::new(binary());
        command.env_remove("JSCRIPT_PATH").env("XDG_DATA_HOME", cache().join("data"));
        command
    }

    /// The command `jscript run ARGS`.
    pub fn command(args: &[&str]) -> Command {
        let mut command = Self::jscript();
        command.arg("run").args(args);
        command
    }

    /// Starts `command` and waits for its `Tracing ` line.
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        process.await_stderr("Tracing ");
        Self { process }
    }

    /// Presses Ctrl-C and waits for the end.
    #[track_caller]
    pub fn interrupt(mut self) -> Finished {
        self.process.signal(Signal::INT);
        self.process.wait()
    }

    /// Presses Ctrl-C, asserts success and parses the JSON Lines.
    #[track_caller]
    pub fn stop(self) -> Report {
        self.interrupt().success().into()
    }

    /// Waits for the trace to end by itself, asserts success and parses the JSON Lines.
    #[track_caller]
    pub fn wait(self) -> Report {
        self.process.wait().success().into()
    }
}
