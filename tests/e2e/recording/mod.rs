//! `jscript record`, `run --from` and `diff`.

mod damage;
mod diff;
mod flight;
mod foreign;
mod format;
mod hand_offs;
mod replay;

use std::path::Path;
use std::process::Command;

use jscript_harness::{Finished, Jdk, Jvm, Launch, Report, Trace, jscript};
use tempfile::TempDir;

/// A file in a folder of its own.
struct Stored {
    path: String,
    _folder: TempDir,
}

impl Stored {
    fn named(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Stored { path: folder.path().join(name).display().to_string(), _folder: folder }
    }

    fn holding(bytes: &[u8]) -> Self {
        let stored = Stored::named("given.jfr");
        std::fs::write(&stored.path, bytes).unwrap();
        stored
    }

    /// A recording of one round.
    #[track_caller]
    fn of_round(jvm: &mut Jvm, script: &[&str]) -> Self {
        let stored = Stored::named("run.jfr");
        let recorder = stored.record(jvm, script);
        jvm.round();
        recorder.interrupt().success().says("Recorded ");
        stored
    }

    fn command(&self, jvm: &Jvm, script: &[&str]) -> Command {
        let mut command = Trace::jscript();
        command.arg("record").args(script).args([
            "--budget",
            "off",
            "--lossless",
            "-o",
            &self.path,
        ]);
        command.args(["--pid", &jvm.pid().to_string()]);
        command
    }

    #[track_caller]
    fn record(&self, jvm: &Jvm, script: &[&str]) -> Trace {
        Trace::start(&mut self.command(jvm, script))
    }

    #[track_caller]
    fn try_run(&self, script: &[&str]) -> Finished {
        jscript(&[&["run", "--from", &self.path, "--format", "json"], script].concat())
    }

    #[track_caller]
    fn run(&self, script: &[&str]) -> Report {
        self.try_run(script).success().into()
    }

    /// How many calls of `Orders.query` have been written so far.
    fn queries(&self) -> i64 {
        let finished = self.try_run(&["-e", COUNT_QUERIES]);
        if finished.status.success() { Report::from(finished).aggregation("").total() } else { 0 }
    }

    fn bytes(&self) -> Vec<u8> {
        std::fs::read(&self.path).unwrap()
    }

    fn exists(&self) -> bool {
        Path::new(&self.path).exists()
    }
}

const COUNT_QUERIES: &str = r#"method-return("recorded.Orders.query") { @ = count(); }"#;

fn orders(lists: usize, queries: usize) -> Launch {
    Jdk::any().target("recorded.Orders").arg(lists).arg(queries)
}
