//! The tools that are measured, each set up as its own manual advises for speed.

pub mod arthas;
pub mod async_profiler;
pub mod btrace;
pub mod byteman;
pub mod jfr;
pub mod open_telemetry;

use std::path::{Path, PathBuf};
use std::process::Command;

use jscript_harness::{Launch, Trace};

use crate::timing::{Tool, Watched};

/// jscript, attached to the running JVM.
#[derive(Clone)]
pub struct Jscript {
    /// Another build, which runs with its default budget.
    baseline: Option<PathBuf>,
    arguments: Vec<String>,
    clock: &'static str,
    aggregation: &'static str,
    /// The least and the most that the aggregation may count for each round.
    each_round: (u64, u64),
}

impl Jscript {
    /// Clauses whose `@` must count exactly `each_round`.
    pub fn clauses(clauses: &str, each_round: u64) -> Self {
        Jscript::new(&["-e", clauses], "", each_round)
    }

    pub fn new(arguments: &[&str], aggregation: &'static str, each_round: u64) -> Self {
        let arguments = arguments.iter().map(ToString::to_string).collect();
        let each_round = (each_round, each_round);
        Jscript { baseline: None, arguments, clock: "best", aggregation, each_round }
    }

    pub fn with_system_clock(self) -> Self {
        Jscript { clock: "monotonic", ..self }
    }

    pub fn built_as(self, binary: &Path) -> Self {
        Jscript { baseline: Some(binary.into()), ..self }
    }

    /// For a count that the workload does not fix.
    pub fn or_more(self) -> Self {
        Jscript { each_round: (self.each_round.0, u64::MAX), ..self }
    }
}

impl Tool for Jscript {
    fn start(&self, workload: &Launch) -> Watched {
        let jvm = workload.start();
        let mut command = self.baseline.as_ref().map_or_else(Trace::jscript, Command::new);
        command.arg("run").args(&self.arguments).env("JSCRIPT_CLOCK", self.clock);
        command.args(["--format", "json", "--pid", &jvm.pid().to_string()]);
        if self.baseline.is_none() && !self.arguments.contains(&"--budget".into()) {
            command.args(["--budget", "off"]);
        }
        let trace = Trace::start(&mut command);
        let (aggregation, (least, most)) = (self.aggregation, self.each_round);
        let check = move |_jvm, rounds: u64| {
            let counted = trace.stop().exact().aggregation(aggregation).total() as u64;
            let expected = rounds * least..=rounds.saturating_mul(most);
            assert!(expected.contains(&counted), "jscript counted {counted}, not {expected:?}");
        };
        Watched { jvm, check: Box::new(check) }
    }
}
