//! The agent's short ways to time a call and to stream it give what the long ways would.

use jscript_harness::{Counts, Jdk, Truth};

/// Each is the only rule of its trace, so that it has a brief form.
const TIMINGS: [&str; 5] = [
    "{ @[name] = hist(duration); }",
    "{ @[name] = stats(duration); }",
    "{ @[name] = lhist(duration, 0, 1000, 10); }",
    "/duration >= 0/ { @[name] = count(); }",
    r#"/within("work.*.round")/ { @[name] = hist(duration); }"#,
];

#[test]
fn every_return_is_timed_once_on_every_jdk() {
    for jdk in Jdk::all() {
        // Exceptions, constructors and recursion; then more threads than can borrow a lane.
        for workload in ["Shop", "Crowd"] {
            let mut jvm = jdk.workload(workload).start();
            let timings = &TIMINGS[..if workload == "Shop" { 5 } else { 4 }];
            let clauses =
                timings.iter().map(|timing| format!(r#"method-return("work.*") {timing}"#));
            let traces: Vec<_> = clauses.map(|clause| jvm.trace(&["-e", &clause])).collect();
            jvm.round();
            for (trace, timing) in traces.into_iter().zip(timings) {
                let calls = trace.stop().exact().aggregation("").counts();
                assert_eq!(calls, Truth::of(workload).counts("calls"), "{timing} on {jdk}");
            }
        }
    }
}

#[test]
fn every_entry_and_return_is_streamed_once_on_every_jdk() {
    let script = r#"
        method-entry("work.*") { @entries[name] = count(); }
        method-return("work.*") { if duration >= 0 { @returns = count(); } }"#;
    let calls = Truth::of("Shop").counts("calls");
    for jdk in Jdk::all() {
        let mut shop = jdk.workload("Shop").start();
        let report = shop.trace_round(&["-e", script, "--no-pushdown", "--lossless"]).exact();
        assert_eq!(report.aggregation("entries").counts(), calls, "{jdk}");
        assert_eq!(report.aggregation("returns").total(), calls.values().sum::<i64>(), "{jdk}");
    }
}

#[test]
fn a_call_without_a_frame_lasts_as_long_as_the_workload_says() {
    let mut crowd = Jdk::any().workload("Crowd").start();
    let trace = crowd.trace(&["latency", "methods=Crowd.round,Crowd.holdGate"]);
    let round = crowd.round().nanos as i64;
    let times = trace.stop().exact().aggregation("latency");
    let time = |name| {
        let row = times.rows.iter().find(|row| row.label() == name);
        row.and_then(|row| row.value["sum"].as_i64()).expect("a timed call")
    };
    // holdGate sleeps 20 ms.
    let (sleeping, whole) = (time("work.Crowd.holdGate"), time("work.Crowd.round"));
    assert!(20_000_000 <= sleeping && sleeping < whole, "{sleeping} {whole}");
    assert!(whole <= round + round / 100, "{whole} {round}");
}

#[test]
fn a_tree_stops_at_its_depth_on_paths_that_are_hot() {
    let mut click = Jdk::any().workload("Click").start();
    let traces = ["depth=64", "depth=9"].map(|depth| click.trace(&["calltree", depth]));
    click.round();
    let [whole, cut] = traces.map(|trace| trace.stop().exact().aggregation("calls"));
    let shallow = whole.sum_by(|row| (row.path().len() <= 9).then(|| row.label()));
    assert!(whole.depth() > 9);
    assert_eq!(cut.counts(), shallow);
}

#[test]
fn fast_threads_stream_their_events_in_order() {
    const EACH: i64 = 40_000;
    let script = r#"self.is_inside = false;
        method-entry("Hot.step") { @[self.is_inside, "enters"] = count(); self.is_inside = true; }
        method-return("Hot.step") {
            @[self.is_inside, "returns"] = count(); self.is_inside = duration < 0;
        }"#;
    let mut hot = Jdk::any().workload("Hot").arg(3 * EACH).arg(3).start();
    let report = hot.trace_round(&["-e", script, "--no-pushdown", "--lossless"]).exact();
    let expected = ["false, enters", "true, returns"].map(|key| (key.to_owned(), 3 * EACH));
    assert_eq!(report.aggregation("").counts(), Counts::from(expected));
}
