//! What a probe adds to each call.

use jscript_harness::Launch;

use super::cases::{self, CALLS, Case, HISTOGRAM, KEYS, hot};
use crate::figure::Figure;
use crate::peers::Jscript;
use crate::peers::arthas::Monitor;
use crate::peers::async_profiler::SlowCalls;
use crate::peers::btrace::{self, BTrace};
use crate::peers::byteman::Byteman;
use crate::peers::jfr::Jfr;
use crate::report::{Bar, Report};
use crate::timing::{Tool, Watched, added_costs, jdk, settled_costs, steady_round, take_turns};

const JFR: &str = "JFR method timing";
const BYTEMAN: &str = "Byteman counter rule";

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

pub fn call_tree(report: &mut Report) {
    let case = cases::tree(&jdk());
    let [ours, theirs] =
        case.beside(report.runs, &Jfr::timing(&cases::classes_of_click(), case.calls));
    compare(report, "`calltree` on Click", &ours, JFR, &theirs, 0.38);
}

pub fn clauses(report: &mut Report) {
    let tools: [&dyn Tool; 6] = [
        &cases::count(&jdk()).ours,
        &cases::false_within().ours,
        &cases::false_predicate().ours,
        &cases::histogram(&jdk()).ours,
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

    let theirs = Byteman::counter("bench.Keys", "bench.Keys", "visit", "$1", &KEYS, CALLS);
    let [ours, theirs] = cases::string_key().beside(report.runs, &theirs);
    compare(
        report,
        "`@[args[0]] = count()` on a short string",
        &ours,
        "the same in Byteman",
        &theirs,
        0.5,
    );

    let [ours, theirs] =
        cases::false_threshold().beside(report.runs, &SlowCalls("bench.Seldom.step"));
    compare(
        report,
        "`/duration > 1ms/` that is false",
        &ours,
        "async-profiler's threshold",
        &theirs,
        1.0,
    );
}

pub fn fields(report: &mut Report) {
    let clause = |rest| format!(r#"method-entry("bench.Orders.place") {rest}"#);
    let key = Jscript::clauses(&clause("{ @[args[0].customer.id] = count(); }"), CALLS);
    let test = Jscript::clauses(&clause("/args[0].customer.id > 9/ { @ = count(); }"), 0);
    let theirs =
        Byteman::counter("bench.Orders", "bench.Orders", "place", "\"calls\"", &["calls"], CALLS);
    let orders = jdk().target("bench.Orders").arg(CALLS);
    let [key, test, theirs] = added_costs(report.runs, &orders, CALLS, [&key, &test, &theirs]);
    compare(report, "`@[args[0].customer.id] = count()`", &key, BYTEMAN, &theirs, 0.25);
    compare(report, "a false predicate on that field", &test, BYTEMAN, &theirs, 0.25);
}

pub fn system_clock(report: &mut Report) {
    let mut case = cases::histogram(&jdk());
    case.ours = case.ours.with_system_clock();
    let [ours, theirs] = case.beside(report.runs, &Jfr::timing("work.Hot::step", CALLS));
    report.compare("`hist(duration)` by the system's clock", &ours, JFR, &theirs, Some(0.9));
}

pub fn many_methods(report: &mut Report) {
    const CLASSES: u64 = 5_000;
    const CALLS: u64 = 500_000;
    let clause = r#"method-return("bench.Part*.applyAsLong") { @[name] = stats(duration); }"#;
    let filter = Vec::from_iter((1..=CLASSES).map(|it| format!("bench.Part{it:05}::applyAsLong")));
    let (ours, theirs) = (Jscript::clauses(clause, CALLS), Jfr::timing(&filter.join(";"), CALLS));
    let many = jdk().target("bench.Many").arg(CLASSES).arg(CALLS);
    let [ours, theirs] = settled_costs(report.runs, &many, CALLS, [&ours, &theirs]);
    report.compare("timing 5,000 methods that are called in turn", &ours, JFR, &theirs, Some(1.0));
}

pub fn beside_arthas(report: &mut Report) {
    let monitor = Monitor { class: "work.Hot", method: "step", each_round: CALLS };
    let [ours, theirs] = cases::stats().beside(report.runs, &monitor);
    report.compare("`@[name] = stats(duration)`", &ours, "Arthas's `monitor`", &theirs, None);
}

pub fn beside_btrace(report: &mut Report) {
    let mut compare = |what, case: Case, peer, theirs: fn(u64) -> BTrace| {
        let [ours, theirs] = case.beside(report.runs, &theirs(case.calls));
        report.compare(what, &ours, peer, &theirs, None);
    };
    let jdk = &btrace::jdk();
    compare("`@ = count()`", cases::count(jdk), "BTrace's atomic counter", BTrace::counter);
    compare(
        "`@ = hist(duration)`",
        cases::histogram(jdk),
        "BTrace's `QUANTIZE`",
        BTrace::histogram,
    );
    compare("`calltree` on Click", cases::tree(jdk), "BTrace's profiler", BTrace::profile);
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
struct OnTwoThreads(Case);

impl Tool for OnTwoThreads {
    fn start(&self, _: &Launch) -> Watched {
        self.0.ours.start(&self.0.workload.clone().unverified())
    }
}

pub fn threads_and_afterwards(report: &mut Report) {
    let case = cases::two_threads();
    let each = case.calls;
    let tools: [&dyn Tool; 2] = [&OnTwoThreads(case), &Jscript::clauses(HISTOGRAM, each)];
    let [two, one] = added_costs(report.runs, &hot(each, 1), each, tools);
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
    let case = cases::streaming();
    let jfr = Jfr::trace_without_stacks("work.Hot::step", case.calls);
    let [ours, theirs] = case.beside(report.runs, &jfr);
    compare(
        report,
        "streaming an entry and a timed return",
        &ours,
        "JFR method trace, no stacks",
        &theirs,
        0.5,
    );
}
