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
        Jscript { baseline: None, arguments, aggregation, each_round: (each_round, each_round) }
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
        let arguments: Vec<_> = self.arguments.iter().map(String::as_str).collect();
        let trace = match &self.baseline {
            None => jvm.trace(&arguments),
            Some(binary) => {
                let target = ["--format", "json", "--pid", &jvm.pid().to_string()];
                Trace::start(Command::new(binary).arg("run").args(arguments).args(target))
            }
        };
        let (aggregation, (least, most)) = (self.aggregation, self.each_round);
        let check = move |_jvm, rounds: u64| {
            let counted = trace.stop().exact().aggregation(aggregation).total() as u64;
            let expected = rounds * least..=rounds.saturating_mul(most);
            assert!(expected.contains(&counted), "jscript counted {counted}, not {expected:?}");
        };
        Watched { jvm, check: Box::new(check) }
    }
}
