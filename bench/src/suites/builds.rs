//! What this build adds to each call, beside another build of jscript.

use std::time::Duration;

use jscript_harness::Launch;

use super::calls::*;
use super::memory::{BY_CLASS, OBJECTS};
use crate::peers::{Jscript, btrace};
use crate::report::Report;
use crate::timing::{added_costs_in_bursts, jdk};

pub fn run(report: &mut Report) {
    let Some((baseline, case)) = report.baseline.clone() else {
        return report.note("Give `--baseline` a `jscript` binary to compare with.");
    };
    let mut compare = |what: &str, workload: Launch, calls, ours: Jscript| {
        if !what.contains(&case) {
            return;
        }
        let theirs = ours.clone().built_as(&baseline);
        let rest = if calls == BURST { REST } else { Duration::ZERO };
        let [ours, theirs] =
            added_costs_in_bursts(rest, report.runs, &workload, calls, [&ours, &theirs]);
        report.compare(what, &ours, "the baseline", &theirs, None);
    };
    let (clauses, clicks) = (Jscript::clauses, calls_of_click());
    let tree = Jscript::new(&["calltree"], "calls", clicks);
    for (jdk, what) in [
        (jdk(), ["`calltree` on Click", "histogram", "count"]),
        (btrace::jdk(), ["`calltree`, on JDK 21", "histogram, on JDK 21", "count, on JDK 21"]),
    ] {
        compare(what[0], jdk.workload("Click"), clicks, tree.clone());
        compare(what[1], jdk.workload("Hot").arg(CALLS), CALLS, clauses(HISTOGRAM, CALLS));
        compare(what[2], jdk.workload("Hot").arg(CALLS), CALLS, clauses(COUNT, CALLS));
    }
    let target = |name, count| jdk().target(name).arg(count);
    compare("false `within`", hot(CALLS, 1), CALLS, clauses(OUTSIDE, 0));
    compare("false predicate", hot(CALLS, 1), CALLS, clauses(PREDICATE, 1));
    compare("new objects", target("memory.Fleeting", OBJECTS), OBJECTS, clauses(BY_CLASS, OBJECTS));
    compare("string key", target("bench.Keys", CALLS).arg(5), CALLS, clauses(BY_STRING, CALLS));
    compare(
        "false threshold",
        target("bench.Seldom", CALLS),
        CALLS,
        clauses(THRESHOLD, 1).or_more(),
    );
    compare("streaming", hot(BURST, 1), BURST, clauses(STREAM, 2 * BURST));
    compare("two threads", hot(10 * CALLS, 2), 5 * CALLS, clauses(HISTOGRAM, 10 * CALLS));
    compare("`stats` by name", hot(CALLS, 1), CALLS, clauses(STATS, CALLS));
}
