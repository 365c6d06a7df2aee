//! The timeline as trace events.

use jscript_harness::{Counts, Jdk, Signal, Truth, jscript};
use serde_json::Value;

use super::Results;

fn events(results: &Results) -> Vec<Value> {
    let mut file: Value = serde_json::from_slice(&std::fs::read(results.path()).unwrap()).unwrap();
    serde_json::from_value(file["traceEvents"].take()).unwrap()
}

fn calls(events: &[Value]) -> impl Iterator<Item = &Value> {
    events.iter().filter(|event| event["cat"] == "call" || event["cat"] == "merged")
}

/// `caller -> callee`, by how the slices of each thread nest in time.
fn edges(events: &[Value]) -> Counts {
    let nanos = |micros: &Value| (micros.as_f64().unwrap() * 1000.0).round() as u64;
    let (mut edges, mut open) = (Counts::new(), Vec::<(&Value, u64)>::new());
    for call in calls(events) {
        let end = nanos(&call["ts"]) + nanos(&call["dur"]);
        open.retain(|(outer, ends)| outer["tid"] == call["tid"] && *ends >= end);
        if let Some((caller, _)) = open.last() {
            let [from, to] = [caller, call].map(|it| it["name"].as_str().unwrap());
            *edges.entry(format!("{from} -> {to}")).or_default() += 1;
        }
        open.push((call, end));
    }
    edges
}

#[test]
fn perfetto_slices_nest_as_the_calls_did() {
    let script = r#"method-return("work.Shop*") { keep(); } method-return("checkout") { keep(); } END { timeline(); }"#;
    for jdk in Jdk::each(&[8, 25]) {
        let results = Results::of_round(
            &mut jdk.workload("Shop").start(),
            &["-e", script],
            "shop.perfetto.json",
        );
        let events = events(&results);
        assert_eq!(edges(&events), Truth::of("Shop").counts("edges"));
        let threw = calls(&events).filter(|call| call["args"]["thrown"] == "work.Shop$OutOfStock");
        assert_eq!(threw.count(), 200);
    }
}

#[test]
fn times_is_exact_on_many_threads() {
    let mut jvm = Jdk::any().workload("Crowd").start();
    let args = ["explore", "root=Crowd.serve", "times=50"];
    let events = events(&Results::of_round(&mut jvm, &args, "crowd.perfetto.json"));
    assert_eq!(calls(&events).filter(|call| call["name"] == "work.Crowd.serve").count(), 50);
}

#[test]
fn the_site_merges_while_the_host_is_stopped() {
    let mut jvm = Jdk::any().workload("Hot").arg(5_000_000).start();
    let results = Results::new("hot.perfetto.json");
    let script = r#"method-return("Hot.step") { keep(); } END { timeline(); }"#;
    // Unmerged, the calls would take more memory than this leaves them.
    let mut trace = jvm.trace_as_given(&[
        "-e",
        script,
        "--memory",
        "36MiB",
        "-o",
        results.path().to_str().unwrap(),
    ]);
    trace.process.signal(Signal::STOP);
    jvm.round();
    trace.process.signal(Signal::CONT);
    trace.interrupt().success();
    let text = std::fs::read_to_string(results.path()).unwrap();
    let count = |call: &str| {
        call.split_once("\"merged\":")
            .map_or(1, |(_, rest)| rest.trim_end_matches(['}', ',']).parse().unwrap())
    };
    assert_eq!(
        text.lines().filter(|line| line.contains("Hot.step")).map(count).sum::<u64>(),
        5_000_000
    );
}

#[test]
fn lock_waits_are_kept_with_their_owner() {
    let mut jvm = Jdk::any().workload("Crowd").start();
    let args = ["explore", "root=Crowd.pass", "classes=Crowd.pass", "times=200", "types="];
    let events = events(&Results::of_round(&mut jvm, &args, "crowd.perfetto.json"));
    let waits = events.iter().filter(|event| event["cat"] == "lock-wait");
    let names: Vec<_> = waits.filter_map(|wait| wait["name"].as_str()).collect();
    assert_eq!(names.iter().filter(|name| name.starts_with("waits for Crowd$Gate")).count(), 200);
    assert!(names.iter().any(|name| name.contains("Gate, held by ")), "{names:?}");
}

#[test]
fn a_deadlock_is_kept_and_no_types_means_no_pause() {
    let mut jvm = Jdk::any().workload("Stuck").start();
    jvm.round();
    let (results, pid) = (Results::new("stuck.perfetto.json"), jvm.pid().to_string());
    let file = results.path().to_str().unwrap();
    let run = ["run", "explore", "types=", "--for", "3s", "--pid", &pid, "-o", file];
    assert!(!jscript(&run).success().stderr.contains("pause"));
    let events = events(&results);
    let marks = events.iter().filter(|event| event["cat"] == "deadlock");
    let mut names: Vec<_> = marks.filter_map(|mark| mark["name"].as_str()).collect();
    names.sort_unstable();
    let expected = [
        "deadlocked on Stuck$CreditLock, held by transfer-ba",
        "deadlocked on Stuck$DebitLock, held by transfer-ab",
    ];
    assert_eq!(names, expected);
}
