//! `why`: how soon it settles, what it costs then, and whether its shares are those of a profiler.

use std::time::Duration;

use jscript_harness::{Jvm, Launch, Row, Trace};

use crate::figure::Figure;
use crate::peers::async_profiler::Profiling;
use crate::report::Report;
use crate::timing::{
    SPRING_BOOT_SETTLES, h2, jdk, milliseconds, rounds, small_slowdown_of, spring_boot, tomcat,
};

/// It measures until it is stopped.
const ENDLESS: &str = "watch=1h";
const BEFORE: (Duration, usize) = (Duration::from_secs(2), 1);
const WATCHED: (Duration, usize) = (Duration::from_secs(5), 1);

pub fn on_tomcat(report: &mut Report) {
    cost(report, "Tomcat", &tomcat(10), 2 * WATCHED.0);
}

pub fn on_h2(report: &mut Report) {
    cost(report, "H2", &h2(), 2 * WATCHED.0);
}

pub fn on_spring_boot(report: &mut Report) {
    cost(report, "Spring Boot", &spring_boot(), SPRING_BOOT_SETTLES);
}

fn cost(report: &mut Report, what: &str, program: &Launch, settling: Duration) {
    let (mut seconds, mut searching) = (Vec::new(), Vec::new());
    let start = |jvm: &mut Jvm| {
        let before = mean(&rounds(jvm, BEFORE));
        let (taken, (trace, meanwhile)) = milliseconds(|| settled(jvm));
        seconds.push(taken / 1e3);
        searching.push(100.0 * (mean(&meanwhile) / before - 1.0));
        trace
    };
    let is_deep =
        |it: jscript_harness::Report| assert!(it.exact().aggregation("calls").depth() > 1);
    let slowdown = small_slowdown_of(report.runs, program, start, settling, is_deep);
    report.bound(&format!("{what}: until it has settled"), &Figure::new("s", seconds), Some(30.0));
    report.bound(&format!("{what}: slowdown until then"), &Figure::new("%", searching), None);
    report.bound(&format!("{what}: slowdown then"), &slowdown, Some(5.0));
}

fn mean(nanos: &[f64]) -> f64 {
    nanos.iter().sum::<f64>() / nanos.len() as f64
}

pub fn shares(report: &mut Report) {
    let gaps =
        Figure::new("points", (0..report.runs).map(|_| widest_gap(&h2())).collect::<Vec<_>>());
    report.bound("H2: the widest gap to async-profiler, on any path", &gaps, Some(10.0));
}

/// Also gives the nanoseconds of each round during the search.
fn settled(jvm: &mut Jvm) -> (Trace, Vec<f64>) {
    let trace = jvm.trace_as_given(&["why", ENDLESS, "--format", "json"]);
    let mut nanos = Vec::new();
    while !trace.process.stderr().contains("Settled on") {
        nanos.push(jvm.round().nanos as f64);
    }
    (trace, nanos)
}

/// The profiler sees the same JVM before it is traced.
fn widest_gap(program: &Launch) -> f64 {
    let mut jvm = program
        .clone()
        .unverified()
        .flag("-XX:+UnlockDiagnosticVMOptions")
        .flag("-XX:+DebugNonSafepoints")
        .start();
    rounds(&mut jvm, (2 * WATCHED.0, 1));
    let profiling = Profiling::attach(&jdk(), &jvm);
    rounds(&mut jvm, WATCHED);
    let stacks = profiling.stacks(&jdk(), &jvm);
    let (trace, _) = settled(&mut jvm);
    rounds(&mut jvm, WATCHED);
    let rows = trace.stop().exact().aggregation("calls").rows;
    let time = |row: &Row| row.value["sum"].as_f64().expect("a sum");
    let roots = rows.iter().filter(|row| row.path().len() == 1);
    let root = roots.max_by(|a, b| time(a).total_cmp(&time(b))).expect("a task");
    let tree: Vec<_> = rows.iter().filter(|row| row.path()[0] == root.path()[0]).collect();
    assert!(tree.len() >= 3, "{tree:?}");
    let traced: Vec<_> = rows.iter().flat_map(Row::path).collect();
    let samples = |row: &Row| {
        let is_below = |frames: &[String]| {
            let frames = frames.iter().map(String::as_str).filter(|it| traced.contains(it));
            Vec::from_iter(frames.skip_while(|it| *it != root.path()[0])).starts_with(&row.path())
        };
        stacks
            .iter()
            .filter(|(frames, _)| is_below(frames))
            .map(|(_, count)| *count as f64)
            .sum::<f64>()
    };
    let gap = |row: &&Row| (time(row) / time(root) - samples(row) / samples(root)).abs();
    100.0 * tree.iter().map(gap).fold(0.0, f64::max)
}
