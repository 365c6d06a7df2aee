//! CPU profiles beside async-profiler's, and the pauses that sampling virtual threads takes.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use jscript_harness::{Jdk, Launch};

use crate::figure::Figure;
use crate::peers::Jscript;
use crate::peers::async_profiler::{CpuProfile, Profiling};
use crate::report::Report;
use crate::timing::{h2, rounds, slowdowns};

const WARM_UP: (Duration, usize) = (Duration::from_secs(2), 0);
const PROFILED: (Duration, usize) = (Duration::from_secs(4), 1);

/// Both tools attach late to the same JVM, and sample the same seconds.
pub fn accuracy(report: &mut Report) {
    for jdk in Jdk::each(&[11, 17, 21, 25]) {
        // The inlined method is first run, and so compiled, once they have attached.
        let programs = [
            ("inlined", jdk.target("sampling.Burner").arg("java"), (Duration::ZERO, 0)),
            ("H2", jdk.target("real.Database"), WARM_UP),
            ("Tomcat", jdk.target("real.Store").arg(5).arg("quick"), WARM_UP),
        ];
        for (what, program, warm_up) in programs {
            let gaps = (0..report.runs).map(|_| widest_gap(&jdk, &program, warm_up));
            let case = format!("{what}, {jdk}: the widest gap in a method's self share");
            report.bound(&case, &Figure::new("points", gaps), Some(5.0));
        }
    }
}

fn widest_gap(jdk: &Jdk, program: &Launch, warm_up: (Duration, usize)) -> f64 {
    let mut jvm = program.clone().unverified().start();
    rounds(&mut jvm, warm_up);
    let (theirs, ours) =
        (Profiling::attach(jdk, &jvm), jvm.trace(&["flame", "every=4ms", "idle=true"]));
    rounds(&mut jvm, PROFILED);
    let stacks = ours.stop().exact().aggregation("stacks");
    let innermost = |path: Vec<&str>| {
        path.into_iter().rfind(|it| !it.starts_with('(') || *it == "(unreadable)").map(String::from)
    };
    let ours = shares(stacks.sum_by(|row| innermost(row.path())));
    let theirs = shares(theirs.stop(jdk, &jvm));
    let gap =
        |method| (ours.get(method).unwrap_or(&0.0) - theirs.get(method).unwrap_or(&0.0)).abs();
    ours.keys().chain(theirs.keys()).map(gap).fold(0.0, f64::max)
}

/// In percent of the samples that have a Java frame.
fn shares(counts: BTreeMap<String, i64>) -> BTreeMap<String, f64> {
    let all: i64 = counts.values().sum();
    assert!(all >= 50, "only {all} samples");
    counts.into_iter().map(|(method, count)| (method, 100.0 * count as f64 / all as f64)).collect()
}

pub fn cost(report: &mut Report) {
    let ours = Jscript::new(&["flame"], "stacks", 0).or_more();
    let [ours, theirs] = slowdowns(report.runs, &h2(), [&ours, &CpuProfile]);
    report.bound("async-profiler on H2, every 10 ms: slowdown", &theirs, None);
    report.bound(
        "`flame` on H2: slowdown",
        &ours,
        Some((theirs.median() * 10.0).round() / 10.0 + 1.0),
    );

    let [few, many] = [1_000, 100_000]
        .map(|threads| Figure::new("ms", (0..report.runs).map(|_| usual_pause(threads))));
    report.compare(
        "`threads`, 100,000 waiting virtual threads on JDK 21: a pause",
        &many,
        "1,000 of them",
        &few,
        Some(2.0),
    );
}

/// The median of the pauses that one round takes, by the JVM's own log.
fn usual_pause(threads: u32) -> f64 {
    let log = tempfile::NamedTempFile::new().expect("a temporary file");
    let jdk = Jdk::find(21).expect("JDK 21, since later ones need no pause");
    let logging = format!("-Xlog:safepoint:file={}", log.path().display());
    let mut jvm = jdk.target("sampling.Stalled21").unverified().arg(threads).flag(logging).start();
    jvm.round();
    let mut trace = jvm.trace_as_given(&["threads"]);
    trace.process.await_stdout(&format!("{}  WAITING", threads));
    trace.interrupt().success();
    let text = fs::read_to_string(log.path()).expect("the JVM's log");
    let pauses = text.lines().filter(|line| line.contains("GetThreadListStackTraces"));
    let nanos = pauses
        .filter_map(|line| line.split_once("Total: ")?.1.split(' ').next()?.parse::<f64>().ok());
    crate::figure::median(nanos) / 1e6
}
