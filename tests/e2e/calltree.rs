//! The main job: exact call trees and graphs from a running JVM.

use std::collections::BTreeSet;
use std::process::Command;

use jscript_harness::{Counts, Jdk, Process, Report, Trace, Truth, tool};

/// Leaves out the methods whose counts vary.
fn fixed(truth: Truth, mut counts: Counts) -> Counts {
    let variable = truth["variable"].as_array().cloned().unwrap_or_default();
    counts.retain(|names, _| !names.split(" -> ").any(|name| variable.contains(&name.into())));
    counts
}

/// The true calls and edges, less those of the one bridge method, which no glob matches.
fn without_bridge(truth: Truth) -> (Counts, Counts) {
    const BRIDGED: &str = "work.Shapes$Square.compareTo";
    let (mut calls, mut edges) = (truth.counts("calls"), truth.counts("edges"));
    if let Some(through_bridge) = edges.remove(&format!("{BRIDGED} -> {BRIDGED}")) {
        calls.entry(BRIDGED.into()).and_modify(|calls| *calls -= through_bridge);
    }
    (calls, edges)
}

/// The harness checks each round's checksum.
fn assert_exact_tree(jdk: &Jdk, workload: &str) -> Report {
    let mut jvm = jdk.workload(workload).start();
    jvm.round();
    let report = jvm.trace_round(&["calltree.rhai"]);
    jvm.round();
    let (truth, tree) = (Truth::of(workload), report.aggregation("calls"));
    let (calls, edges) = without_bridge(truth);
    assert_eq!(fixed(truth, tree.calls()), calls, "{workload} on {jdk}");
    assert_eq!(fixed(truth, tree.edges()), edges, "{workload} on {jdk}");
    if let Some(deepest) = truth["maxDepth"].as_u64() {
        assert_eq!(tree.depth() as u64, deepest, "{workload} on {jdk}");
    }
    assert!(!jvm.quit().stderr.contains("Exception"));
    report
}

#[test]
fn shop_is_exact_on_every_jdk() {
    for jdk in Jdk::all() {
        let report = assert_exact_tree(&jdk, "Shop").exact();
        assert!(report.stderr.contains("already running"), "{}", report.stderr);
    }
}

#[test]
fn click_is_exact_on_every_jdk() {
    for jdk in Jdk::all() {
        let paths = assert_exact_tree(&jdk, "Click").exact().aggregation("calls").rows.len();
        assert_eq!(Truth::of("Click")["fromClick"]["callPaths"], paths - 1);
    }
}

#[test]
fn awkward_bytecode_is_exact_on_every_jdk() {
    for jdk in Jdk::all() {
        let tree = assert_exact_tree(&jdk, "Shapes").aggregation("calls");
        let recovered =
            tree.rows.iter().find(|row| row.path().last() == Some(&"work.Shapes.recovered"));
        let after_overflow = ["work.Shapes.round", "work.Shapes.overflow", "work.Shapes.recovered"];
        assert_eq!(recovered.map(|row| row.path()), Some(after_overflow.to_vec()), "{jdk}");
    }
}

#[test]
fn a_crowd_of_threads_is_exact_on_every_jdk() {
    for jdk in Jdk::all() {
        assert_exact_tree(&jdk, "Crowd").exact();
    }
}

#[test]
fn a_hundred_thousand_virtual_threads_are_exact_within_the_default_memory() {
    for jdk in Jdk::each(&[21, 25]) {
        let report = jdk.workload("Crowd21").start().trace_round(&["calltree"]).exact();
        let (truth, tree) = (Truth::of("Crowd21"), report.aggregation("calls"));
        assert_eq!(
            (tree.calls(), tree.edges()),
            (truth.counts("calls"), truth.counts("edges")),
            "{jdk}"
        );
        assert_eq!(tree.rows.len(), 6, "one path for each method");
    }
}

#[test]
fn a_tree_says_when_its_depth_cut_it() {
    let mut shop = Jdk::any().workload("Shop").start();
    for script in ["calltree", "callgraph"] {
        let mut told =
            |depth| shop.trace_round(&[script, "root=Pricing.total", depth]).exact().stderr;
        let (cut, whole) = (told("depth=2"), told("depth=3"));
        assert!(cut.contains("depth=2 left out 900 calls at depth 3"), "{cut}");
        assert!(!whole.contains("left out"), "{whole}");
    }
}

#[test]
fn root_and_depth_cut_the_tree_exactly() {
    let mut shop = Jdk::any().workload("Shop").start();
    let tree =
        shop.trace_round(&["calltree", "root=checkout", "depth=2"]).exact().aggregation("calls");
    let expected = [
        ("", 1000),
        (" -> work.Shop$Pricing.total", 900),
        (" -> work.Shop$Stock.pack", 900),
        (" -> work.Shop$Stock.reserve", 1000),
        (" -> work.Shop.audit", 1000),
    ];
    assert_eq!(
        tree.counts(),
        expected.map(|(rest, calls)| (format!("work.Shop.checkout{rest}"), calls)).into()
    );

    // Only the outermost call of a recursive root starts a task.
    let tree = shop
        .trace_round(&["calltree", "root=Stock.pack", "times=1000"])
        .exact()
        .aggregation("calls");
    assert_eq!(
        tree.rows.iter().map(|row| (row.path().len(), row.count())).collect::<BTreeSet<_>>(),
        [(1, 900), (2, 650), (3, 450), (4, 200)].into()
    );
}

#[test]
fn times_is_exact_with_many_threads() {
    for jdk in Jdk::each(&[17, 25]) {
        let mut crowd = jdk.workload("Crowd").start();
        let trace = crowd.trace(&["calltree", "root=Crowd.serve", "times=777"]);
        crowd.round();
        let calls = trace.wait().exact().aggregation("calls").calls();
        let methods = ["work.Crowd.serve", "work.Crowd.compute", "work.Crowd$Till.add"];
        assert_eq!(calls, methods.map(|method| (method.to_owned(), 777)).into());
    }
}

#[test]
fn the_systems_clock_times_calls_that_have_no_frame() {
    let mut crowd = Jdk::any().workload("Crowd").start();
    let script = r#"method-return("Crowd.holdGate") /duration >= 20ms/ { @held = stats(duration); }
        method-return("Crowd.round") { @round = hist(duration); }"#;
    let pid = crowd.pid().to_string();
    let mut command = Trace::command(&["-e", script, "--pid", &pid, "--format", "json"]);
    let trace = Trace::start(command.env("JSCRIPT_CLOCK", "monotonic"));
    let round = crowd.round().nanos as i64;
    let report = trace.stop().exact();
    let [held, whole] = ["held", "round"].map(|name| report.aggregation(name));
    assert_eq!([held.total(), whole.total()], [1, 1]);
    let [held, whole] = [held, whole].map(|it| it.rows[0].value["max"].as_i64().unwrap());
    assert!(held < whole && whole <= round, "{held} {whole} {round}");
}

#[test]
fn a_caller_is_never_shorter_than_its_callees_with_either_clock() {
    let mut crowd = Jdk::any().workload("Crowd").start();
    for clock in ["best", "monotonic"] {
        let pid = crowd.pid().to_string();
        let mut command =
            Trace::command(&["calltree", "root=Crowd.round", "--pid", &pid, "--format", "json"]);
        let trace = Trace::start(command.env("JSCRIPT_CLOCK", clock));
        let round = crowd.round().nanos as i64;
        let report = trace.stop().exact();
        let is_told = report.stderr.contains("Used the system's clock");
        assert_eq!(report.summary["clock"], if is_told { "monotonic" } else { "cycle_counter" });
        assert!(is_told || clock == "best", "{}", report.stderr);
        let tree = report.aggregation("calls");
        let time = |wanted: fn(&[&str]) -> bool| -> i64 {
            tree.rows
                .iter()
                .filter(|row| wanted(&row.path()))
                .filter_map(|row| row.value["sum"].as_i64())
                .sum()
        };
        let whole = time(|path| path.len() == 1);
        // The visitors are threads of their own.
        let callees = time(|path| path.len() == 2 && !path[1].ends_with(".run"));
        let sleeping = time(|path| path.last() == Some(&"work.Crowd.holdGate"));
        // holdGate sleeps 20 ms, and the workload times the same round from outside it.
        assert!(
            20_000_000 <= sleeping && callees <= whole && whole <= round + round / 100,
            "{clock}: {sleeping} {callees} {whole} {round}"
        );
    }
}

#[test]
fn clicks_graph_is_small_and_graphviz_draws_it() {
    let Some(dot) = tool("dot") else { return };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("click.dot");
    let mut click = Jdk::any().workload("Click").start();
    let trace =
        click.trace_as_given(&["callgraph.rhai", "root=Click.click", "-o", file.to_str().unwrap()]);
    click.round();
    let finished = trace.interrupt().success();
    let graph = std::fs::read_to_string(&file).unwrap();
    assert!(graph.len() < 100_000, "{} bytes", graph.len());
    let told = graph + &finished.stderr;
    assert!(told.contains("4,600,000 calls") && told.contains("depth 40"), "{told}");
    let svg = Process::spawn(Command::new(dot).arg("-Tsvg").arg(&file)).wait().success().stdout;
    assert!(svg.matches("class=\"edge\"").count() > 20);
}

#[test]
fn a_launched_jvm_is_traced_from_its_first_class_and_ends_the_trace() {
    for jdk in Jdk::all() {
        let mut command = Trace::command(&["calltree", "--format", "json", "--"]);
        let mut trace = Trace::start(command.args(jdk.workload("Shop").command_line()));
        trace.process.send("go\nquit");
        let calls = trace.wait().exact().aggregation("calls").calls();
        // Shop's static initialiser makes its Stock before `main` begins.
        assert_eq!((calls["work.Shop$Stock.<init>"], calls["work.Shop.audit"]), (1, 1010), "{jdk}");
    }
}

#[test]
fn an_edited_copy_of_calltree_still_runs_at_the_probe_site() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("mine.rhai");
    let edited = include_str!("../../scripts/calltree.rhai")
        .replace("@calls", "@mine")
        .replace("stats(duration)", "stats(self_time)");
    std::fs::write(&copy, edited).unwrap();
    // No ring could take an event for each of these calls.
    let report =
        Jdk::any().workload("Click").start().trace_round(&[copy.to_str().unwrap()]).exact();
    assert_eq!(Truth::of("Click")["totalCalls"], report.aggregation("mine").total());
}
