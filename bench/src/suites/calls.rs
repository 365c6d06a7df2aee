//! What a probe adds to each call.

use std::time::Duration;

use jscript_harness::{Classes, Launch, Truth};

use crate::figure::Figure;
use crate::peers::Jscript;
use crate::peers::arthas::Monitor;
use crate::peers::async_profiler::SlowCalls;
use crate::peers::btrace::{self, BTrace};
use crate::peers::byteman::Byteman;
use crate::peers::jfr::Jfr;
use crate::report::{Bar, Report};
use crate::timing::{
    Tool, Watched, added_costs, added_costs_in_bursts, jdk, steady_round, take_turns,
};

pub const CALLS: u64 = 2_000_000;
const JFR: &str = "JFR method timing";
const BYTEMAN: &str = "Byteman counter rule";
pub const COUNT: &str = r#"method-entry("work.Hot.step") { @ = count(); }"#;
pub const HISTOGRAM: &str = r#"method-return("work.Hot.step") { @ = hist(duration); }"#;
/// With one thread, Hot starts no worker.
pub const OUTSIDE: &str =
    r#"method-return("work.Hot.step") /within("work.Hot$Worker.run")/ { @ = hist(duration); }"#;
pub const PREDICATE: &str = r#"method-entry("work.Hot.step") /args[0] < 1/ { @ = count(); }"#;
pub const BY_STRING: &str = r#"method-entry("bench.Keys.visit") { @[args[0]] = count(); }"#;
pub const THRESHOLD: &str =
    r#"method-return("bench.Seldom.step") /duration > 1ms/ { @ = count(); }"#;
pub const STATS: &str = r#"method-return("work.Hot.step") { @[name] = stats(duration); }"#;
/// An entry and a return for each fit the ring.
pub const BURST: u64 = 100_000;
/// Long enough for the host to empty it.
pub const REST: Duration = Duration::from_millis(120);
pub const STREAM: &str = r#"let entries = 0; let returns = 0;
    method-entry("work.Hot.step") { entries += 1; }
    method-return("work.Hot.step") { if duration >= 0 { returns += 1; } }
    END { @ = sum(entries + returns); }"#;

pub fn hot(calls: u64, threads: u64) -> Launch {
    jdk().workload("Hot").arg(calls).arg(threads)
}

fn compare(
    report: &mut Report,
    what: &str,
    ours: &Figure,
    peer: &str,
    theirs: &Figure,
    at_most: f64,
) {
    report.compare(what, ours, peer, theirs, Some(at_most));
    report.bars.push(Bar {
        what: what.into(),
        ours: ours.median(),
        peer: peer.into(),
        theirs: theirs.median(),
    });
}

pub fn calls_of_click() -> u64 {
    Truth::of("Click")["totalCalls"].as_u64().expect("Click's calls")
}

pub fn call_tree(report: &mut Report) {
    let calls = calls_of_click();
    let files =
        std::fs::read_dir(Classes::of("work").folder.join("work")).expect("the compiled workloads");
    let names = files.flatten().filter_map(|file| {
        Some(format!("work.{}", file.file_name().to_str()?.strip_suffix(".class")?))
    });
    let classes: Vec<_> = names.filter(|name| name.starts_with("work.Click")).collect();
    let (ours, theirs) =
        (Jscript::new(&["calltree"], "calls", calls), Jfr::timing(&classes.join(";"), calls));
    let [ours, theirs] =
        added_costs(report.runs, &jdk().workload("Click"), calls, [&ours, &theirs]);
    compare(report, "`calltree` on Click", &ours, JFR, &theirs, 0.5);
}

pub fn clauses(report: &mut Report) {
    let tools: [&dyn Tool; 6] = [
        &Jscript::clauses(COUNT, CALLS),
        &Jscript::clauses(OUTSIDE, 0),
        &Jscript::clauses(PREDICATE, 1),
        &Jscript::clauses(HISTOGRAM, CALLS),
        &Byteman::counter("work.Hot", "work.Hot", "step", "\"calls\"", &["calls"], CALLS),
        &Jfr::timing("work.Hot::step", CALLS),
    ];
    let [count, outside, predicate, histogram, byteman, jfr] =
        added_costs(report.runs, &hot(CALLS, 1), CALLS, tools);
    compare(report, "`@ = count()`", &count, BYTEMAN, &byteman, 0.05);
    compare(report, "a timing clause whose `within` is false", &outside, JFR, &jfr, 0.05);
    compare(
        report,
        "a false predicate on a primitive argument",
        &predicate,
        BYTEMAN,
        &byteman,
        0.2,
    );
    compare(report, "`@ = hist(duration)`", &histogram, JFR, &jfr, 0.45);

    let keys = ["key-0", "key-1", "key-2", "key-3", "key-4"];
    let ours = Jscript::clauses(BY_STRING, CALLS);
    let theirs = Byteman::counter("bench.Keys", "bench.Keys", "visit", "$1", &keys, CALLS);
    let workload = jdk().target("bench.Keys").arg(CALLS).arg(keys.len());
    let [ours, theirs] = added_costs(report.runs, &workload, CALLS, [&ours, &theirs]);
    compare(
        report,
        "`@[args[0]] = count()` on a short string",
        &ours,
        "the same in Byteman",
        &theirs,
        0.5,
    );

    let ours = Jscript::clauses(THRESHOLD, 1).or_more();
    let workload = jdk().target("bench.Seldom").arg(CALLS);
    let [ours, theirs] =
        added_costs(report.runs, &workload, CALLS, [&ours, &SlowCalls("bench.Seldom.step")]);
    compare(
        report,
        "`/duration > 1ms/` that is false",
        &ours,
        "async-profiler's threshold",
        &theirs,
        1.0,
    );
}

pub fn beside_arthas(report: &mut Report) {
    let tools: [&dyn Tool; 2] = [
        &Jscript::clauses(STATS, CALLS),
        &Monitor { class: "work.Hot", method: "step", each_round: CALLS },
    ];
    let [ours, theirs] = added_costs(report.runs, &hot(CALLS, 1), CALLS, tools);
    report.compare("`@[name] = stats(duration)`", &ours, "Arthas's `monitor`", &theirs, None);
}

pub fn beside_btrace(report: &mut Report) {
    let mut compare = |what, workload: &Launch, calls, ours: Jscript, peer, theirs: BTrace| {
        let [ours, theirs] = added_costs(report.runs, workload, calls, [&ours, &theirs]);
        report.compare(what, &ours, peer, &theirs, None);
    };
    let hot = btrace::jdk().workload("Hot").arg(CALLS);
    let (ours, theirs) = (Jscript::clauses(COUNT, CALLS), BTrace::counter(CALLS));
    compare("`@ = count()`", &hot, CALLS, ours, "BTrace's atomic counter", theirs);
    let (ours, theirs) = (Jscript::clauses(HISTOGRAM, CALLS), BTrace::histogram(CALLS));
    compare("`@ = hist(duration)`", &hot, CALLS, ours, "BTrace's `QUANTIZE`", theirs);
    let (click, calls) = (btrace::jdk().workload("Click"), calls_of_click());
    let (ours, theirs) = (Jscript::new(&["calltree"], "calls", calls), BTrace::profile(calls));
    compare("`calltree` on Click", &click, calls, ours, "BTrace's profiler", theirs);
}

/// A tool that has come and gone.
struct Ended;

impl Tool for Ended {
    fn start(&self, workload: &Launch) -> Watched {
        let mut jvm = workload.start();
        let trace = jvm.trace(&["-e", HISTOGRAM]);
        let (_, rounds) = steady_round(&mut jvm);
        assert_eq!(trace.stop().aggregation("").total() as u64, rounds * CALLS);
        Watched { jvm, check: Box::new(|_, _| {}) }
    }
}

/// Twice the calls on two threads, so that it can take turns with one thread. Untraced, both
/// workloads take equally long.
struct OnTwoThreads {
    each: u64,
}

impl Tool for OnTwoThreads {
    fn start(&self, _: &Launch) -> Watched {
        Jscript::clauses(HISTOGRAM, 2 * self.each).start(&hot(2 * self.each, 2).unverified())
    }
}

pub fn threads_and_afterwards(report: &mut Report) {
    const EACH: u64 = 5 * CALLS;
    let tools: [&dyn Tool; 2] = [&OnTwoThreads { each: EACH }, &Jscript::clauses(HISTOGRAM, EACH)];
    let [two, one] = added_costs(report.runs, &hot(EACH, 1), EACH, tools);
    report.compare(
        "`hist(duration)`, two threads on two cores",
        &two,
        "one thread",
        &one,
        Some(1.25),
    );
    let runs = take_turns(report.runs, &hot(CALLS, 1), [&Ended]);
    let afterwards = Figure::new("ns", runs.iter().map(|(_, [ended])| ended / CALLS as f64));
    let never = Figure::new("ns", runs.iter().map(|(never, _)| never / CALLS as f64));
    report.compare(
        "a whole call, after the trace has ended",
        &afterwards,
        "never traced",
        &never,
        Some(1.02),
    );
}

pub fn streaming(report: &mut Report) {
    let tools: [&dyn Tool; 2] =
        [&Jscript::clauses(STREAM, 2 * BURST), &Jfr::trace_without_stacks("work.Hot::step", BURST)];
    let [ours, theirs] = added_costs_in_bursts(REST, report.runs, &hot(BURST, 1), BURST, tools);
    compare(
        report,
        "streaming an entry and a timed return",
        &ours,
        "JFR method trace, no stacks",
        &theirs,
        0.5,
    );
}
