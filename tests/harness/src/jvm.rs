//! A JVM that speaks the protocol of `work.Driver`: `ready`, then `done` for each `go`.

use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::process::Command;

use crate::maven::with_dependencies;
use crate::{Classes, Finished, Jdk, Process, Trace, Truth};

/// How to start a JVM. It always runs with `-Xverify:all`, unless [`Launch::unverified`] says otherwise.
#[derive(Clone)]
pub struct Launch {
    jdk: Jdk,
    class_path: OsString,
    main: String,
    flags: Vec<String>,
    args: Vec<String>,
    checksum: Option<i64>,
}

impl Jdk {
    /// Prepares a workload of `tests/java/work`, such as `"Shop"`. Its rounds must give the true checksum.
    pub fn workload(&self, name: &str) -> Launch {
        self.target(&format!("work.{name}")).expecting(Truth::of(name).checksum())
    }

    /// Prepares any main class below `tests/java`. Its first package name is the folder to compile.
    pub fn target(&self, main: &str) -> Launch {
        let (folder, _) = main.split_once('.').expect("a main class in a package");
        Launch::new(self, Classes::of(folder).class_path(), main)
    }
}

impl Launch {
    pub fn new(jdk: &Jdk, class_path: impl Into<OsString>, main: &str) -> Self {
        let (jdk, class_path) = (jdk.clone(), class_path.into());
        Self {
            jdk,
            class_path,
            main: main.into(),
            flags: vec!["-Xverify:all".into()],
            args: vec![],
            checksum: None,
        }
    }

    /// Puts libraries, with their dependencies, before the others on the class path.
    pub fn with(mut self, coordinates: &str) -> Self {
        let all = with_dependencies(coordinates).into_iter().chain(split_paths(&self.class_path));
        self.class_path = join_paths(all).expect("paths without colons");
        self
    }

    /// Adds an option for the JVM.
    pub fn flag(mut self, flag: impl Into<String>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Leaves out `-Xverify:all`, for benchmarks.
    pub fn unverified(mut self) -> Self {
        self.flags.retain(|flag| flag != "-Xverify:all");
        self
    }

    /// Adds an argument for `main`. The true checksum then no longer applies.
    pub fn arg(mut self, arg: impl ToString) -> Self {
        self.args.push(arg.to_string());
        self.checksum = None;
        self
    }

    /// Requires this checksum of every round.
    pub fn expecting(mut self, checksum: Option<i64>) -> Self {
        self.checksum = checksum;
        self
    }

    /// The command line, from `java` on: what follows `--` in `jscript run`.
    pub fn command_line(&self) -> Vec<OsString> {
        let command = self.command();
        [command.get_program()].into_iter().chain(command.get_args()).map(OsString::from).collect()
    }

    pub fn command(&self) -> Command {
        let mut java = self.jdk.command("java");
        java.args(&self.flags).arg("-cp").arg(&self.class_path).arg(&self.main).args(&self.args);
        java
    }

    /// Starts the JVM and waits until it is ready.
    #[track_caller]
    pub fn start(&self) -> Jvm {
        Jvm { checksum: self.checksum, ..Jvm::start(&mut self.command()) }
    }
}

/// A running JVM. Dropping it kills it.
pub struct Jvm {
    /// For its output, signals and other lines of input.
    pub process: Process,
    checksum: Option<i64>,
}

/// What one round reported.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    pub checksum: i64,
    pub nanos: u64,
}

impl Jvm {
    /// Starts any command that speaks the protocol, and waits until it is ready.
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        process.await_stdout("ready ");
        Self { process, checksum: None }
    }

    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// Runs one round. Panics if its checksum differs from the true one, or else from the first round's.
    #[track_caller]
    pub fn round(&mut self) -> Round {
        self.begin_round();
        self.finish_round()
    }

    /// The first half of [`Jvm::round`], for acting while it runs.
    #[track_caller]
    pub fn begin_round(&mut self) {
        self.process.send("go");
    }

    /// The second half of [`Jvm::round`].
    #[track_caller]
    pub fn finish_round(&mut self) -> Round {
        let line = self.process.await_stdout("done ");
        let parse = || {
            let (checksum, nanos) = line.strip_prefix("done ")?.split_once(' ')?;
            Some(Round { checksum: checksum.parse().ok()?, nanos: nanos.parse().ok()? })
        };
        let round = parse().unwrap_or_else(|| panic!("a malformed line: {line}"));
        assert_eq!(
            round.checksum,
            *self.checksum.get_or_insert(round.checksum),
            "the target's answer changed"
        );
        round
    }

    /// Starts `jscript run ARGS --pid PID --format json`, and waits until its probes are live. It has
    /// no budget unless `args` name one, so that its counts are exact however slow the machine is.
    #[track_caller]
    pub fn trace(&self, args: &[&str]) -> Trace {
        let budget: &[_] = if args.contains(&"--budget") { &[] } else { &["--budget", "off"] };
        self.trace_as_given(&[args, &["--format", "json"], budget].concat())
    }

    /// The same with no options added. End it with [`Trace::interrupt`].
    #[track_caller]
    pub fn trace_as_given(&self, args: &[&str]) -> Trace {
        Trace::start(Trace::command(args).args(["--pid", &self.pid().to_string()]))
    }

    /// Traces exactly one round.
    #[track_caller]
    pub fn trace_round(&mut self, args: &[&str]) -> crate::Report {
        let trace = self.trace(args);
        self.round();
        trace.stop()
    }

    /// Asks it to exit, and asserts that it does so with status 0.
    #[track_caller]
    pub fn quit(self) -> Finished {
        self.process.wait().success()
    }
}
