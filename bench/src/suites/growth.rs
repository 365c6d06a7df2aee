//! How cost and memory grow with ten times the calls, the methods, the threads and the keys.

use std::time::Duration;

use jscript_harness::Launch;

use super::cases::calls_of_click;
use crate::figure::Figure;
use crate::report::Report;
use crate::timing::{jdk, memory, rounds, steady_round};

const CALLS: u64 = 1_000_000;

pub fn run(report: &mut Report) {
    let tree = ["calltree", "root=work.Hot.step"];
    for calls in [CALLS, 10 * CALLS] {
        row(
            report,
            &format!("{calls} calls a round"),
            &jdk().workload("Hot").arg(calls),
            &tree,
            calls,
        );
    }
    for (classes, seconds) in [(500, 0), (5_000, 0), (500, 10), (5_000, 60)] {
        let many = jdk().target("bench.Many").arg(classes).arg(CALLS);
        let script = ["calltree", "classes=bench.Part*.applyAsLong"];
        let when = if seconds == 0 { "at first".into() } else { format!("after {seconds} s") };
        let (what, wait) = (format!("{classes} methods, {when}"), Duration::from_secs(seconds));
        row_after(wait, report, &what, &many, &script, CALLS);
    }
    for threads in [10, 100] {
        let hot = jdk().workload("Hot").arg(10 * CALLS).arg(threads);
        row(report, &format!("{threads} threads"), &hot, &tree, 10 * CALLS);
    }
    for keys in [1_000, 10_000] {
        let script = ["-e", r#"method-entry("bench.Keys.visit") { @calls[args[0]] = count(); }"#];
        row(
            report,
            &format!("{keys} keys"),
            &jdk().target("bench.Keys").arg(CALLS).arg(keys),
            &script,
            CALLS,
        );
    }
    row(report, "Click's 21,638 paths", &jdk().workload("Click"), &["calltree"], calls_of_click());
}

fn row(report: &mut Report, what: &str, workload: &Launch, script: &[&str], calls: u64) {
    row_after(Duration::ZERO, report, what, workload, script, calls);
}

/// `wait` gives the JIT longer with the woven code.
fn row_after(
    wait: Duration,
    report: &mut Report,
    what: &str,
    workload: &Launch,
    script: &[&str],
    calls: u64,
) {
    // With the heap resident from the start, growth is the agent's, the JIT's and the new bytecode's.
    let workload = ["-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch"]
        .iter()
        .fold(workload.clone(), |jvm, flag| jvm.flag(*flag));
    let measure = |_| {
        let mut jvm = workload.clone().unverified().start();
        let (untraced, _) = steady_round(&mut jvm);
        let before = memory(jvm.pid(), "VmRSS");
        let trace = jvm.trace(script);
        let early_rounds = rounds(&mut jvm, (wait, 0)).len() as u64;
        let (traced, later_rounds) = steady_round(&mut jvm);
        let (shared, grown) = (memory(jvm.pid(), "RssShmem"), memory(jvm.pid(), "VmRSS") - before);
        let counted = trace.stop().exact().aggregation("calls").total() as u64;
        assert_eq!(counted, (early_rounds + later_rounds) * calls);
        [(traced - untraced) / calls as f64, shared, grown]
    };
    let runs: Vec<_> = (0..report.runs).map(measure).collect();
    let figure = |unit, at: usize| Figure::new(unit, runs.iter().map(|run| run[at]));
    let columns =
        &["case", "added to each call", "tables, names and threads", "growth of the whole JVM"];
    report.row(columns, &[&what, &figure("ns", 0), &figure("MiB", 1), &figure("MiB", 2)]);
}
