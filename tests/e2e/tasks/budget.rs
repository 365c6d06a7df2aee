//! A budget traces fewer tasks, and each of them wholly.

use jscript_harness::{Jdk, Report, wait_until};

const CLASSES: &str = "classes=Batches.request, Batches.step*";

/// Gives the requests that there were, and those that were traced.
fn under_budget(jdk: &Jdk, script: &[&str]) -> (i64, i64, Report) {
    let mut jvm = jdk.target("tasks.Batches").start();
    let (trace, mut rounds) = (jvm.trace(&[script, &["--budget", "2%"]].concat()), 0);
    let mut since_warning = 0;
    wait_until("tasks are passed over", || {
        jvm.round();
        rounds += 1;
        since_warning += i32::from(trace.process.stderr().contains("tracing only some tasks"));
        since_warning == 5
    });
    let report = trace.stop().exact();
    let [traced, begun] =
        ["traced", "begun"].map(|name| report.summary["tasks"][name].as_i64().unwrap());
    assert!(traced < begun && begun == 50 * rounds, "{jdk}: {}", report.summary);
    assert_eq!(report.summary["disarmed"], serde_json::json!([]), "{jdk}");
    (begun, traced, report)
}

#[test]
fn a_tree_has_every_call_of_the_tasks_that_were_drawn_and_says_how_many() {
    for jdk in Jdk::each(&[11, 25]) {
        // Every method is a root, so the work of a task that is passed over must begin no other.
        let (_, traced, report) = under_budget(&jdk, &["calltree", CLASSES]);
        let calls = [("request", 1), ("steps", 2), ("step", 2100)];
        let calls = calls.map(|(name, each)| (format!("tasks.Batches.{name}"), each * traced));
        assert_eq!(report.aggregation("calls").calls(), calls.into(), "{jdk}");
        assert_eq!(report.stderr.matches("were traced; nothing is scaled up").count(), 2, "{jdk}");
    }
}

#[test]
fn slow_still_times_every_task() {
    let (begun, traced, report) = under_budget(&Jdk::any(), &["slow", CLASSES, "over=0"]);
    let trees = report.lines.iter().filter(|line| line["type"] == "aggregation").count();
    let untraced =
        report.prints().into_iter().filter(|it| it.ends_with("to keep the budget")).count();
    assert_eq!(
        [trees + report.prints().len(), untraced],
        [begun, begun - traced].map(|it| it as usize)
    );
}

#[test]
fn shut_gates_are_cut_though_no_task_ever_begins() {
    let mut h2 = Jdk::any().target("real.Database").flag("-XX:TieredStopAtLevel=1").start();
    h2.round();
    let root = "root=JdbcConnection.setReadOnly";
    let trace = h2.trace(&["calltree", "classes=org.h2.value.*", root, "--budget", "0.1%"]);
    wait_until("methods are disarmed", || {
        h2.round();
        trace.process.stderr().contains("disarming org.h2.value.")
    });
    let report = trace.stop().exact();
    let cut = report.summary["disarmed"].as_array().unwrap();
    assert!(cut.iter().all(|it| it.as_str().unwrap().starts_with("org.h2.value.")), "{cut:?}");
    // Those that are never called cost nothing.
    assert!(4 * cut.len() < report.summary["methods"].as_u64().unwrap() as usize, "{cut:?}");
}
