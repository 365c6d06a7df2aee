//! What JVMTI adds to each switch of a virtual thread, from the first trace on.

use jscript_harness::{Jdk, Launch, jscript};

use super::starting::idle_agent;
use crate::report::Report;
use crate::timing::{Tool, Watched, added_costs};

const SWITCHES: u64 = 200_000;

/// Starts the JVM with this flag, and does nothing more.
struct Preloaded(String);

impl Tool for Preloaded {
    fn start(&self, workload: &Launch) -> Watched {
        Watched { jvm: workload.clone().flag(&self.0).start(), check: Box::new(|_, _| {}) }
    }
}

struct TracedOnce;

impl Tool for TracedOnce {
    fn start(&self, workload: &Launch) -> Watched {
        let mut jvm = workload.start();
        jvm.trace_round(&["latency"]).exact();
        Watched { jvm, check: Box::new(|_, _| {}) }
    }
}

pub fn run(report: &mut Report) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let ours = Preloaded(format!("-agentpath:{}", jscript(&["agent-path"]).stdout.trim()));
    let theirs = Preloaded(format!("-javaagent:{}", idle_agent(folder.path()).display()));
    for jdk in Jdk::each(&[21, 25]) {
        let workload = jdk.target("bench.Yields21").arg(SWITCHES);
        let workload = workload.flag("-Djdk.virtualThreadScheduler.parallelism=1");
        let [idle, traced, peer] =
            added_costs(report.runs, &workload, SWITCHES, [&ours, &TracedOnce, &theirs]);
        for (case, figure) in [("an idle `-agentpath`", idle), ("after a trace", traced)] {
            report.compare(&format!("{case}, {jdk}"), &figure, "an idle Java agent", &peer, None);
        }
    }
}
