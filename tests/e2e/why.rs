//! `why`, `:hot` and `:entry`, on programs with faults that only these tests know of.

use jscript_harness::{Jdk, Jvm, Launch, Report};

const WHY: [&str; 2] = ["why", "watch=2s"];

fn mill(jdk: &Jdk, args: &[&str]) -> Jvm {
    args.iter().fold(jdk.target("faults.Mill"), Launch::arg).start()
}

#[track_caller]
fn assert_finding(report: &Report, parts: &[&str]) {
    let lines = report.prints();
    let is_it = |line: &&str| parts.iter().all(|part| line.contains(part));
    assert!(lines.iter().any(is_it), "no {parts:?} in {lines:#?}\n{}", report.stderr);
}

/// The tasks in the tree, which its first line must tell, if they all begin at this root.
#[track_caller]
fn tasks(report: &Report, root: &str) -> i64 {
    let roots =
        report.aggregation("calls").sum_by(|row| (row.path().len() == 1).then(|| row.label()));
    assert_eq!(Vec::from_iter(roots.keys()), [root]);
    assert_finding(report, &[&format!("{} tasks ran under one set of methods", roots[root])]);
    roots[root]
}

fn calls(report: &Report, method: &str) -> i64 {
    report.aggregation("calls").calls().get(method).copied().unwrap_or(0)
}

/// Finds the fault in a program that has no entry point.
fn why_of_mill(version: u32, args: &[&str]) -> Option<(Report, i64)> {
    let jvm = mill(&Jdk::find(version)?, args);
    let report = jvm.trace(&WHY).wait().exact();
    assert!(report.stderr.contains("Searching") && report.stderr.contains("Settled on"));
    let tasks = tasks(&report, "faults.Mill.job");
    Some((report, tasks))
}

#[test]
fn a_sleep_is_found_behind_a_proxy_and_a_method_reference() {
    let Some((report, tasks)) = why_of_mill(8, &["sleep", "sift"]) else { return };
    assert_finding(&report, &["is in faults.Mill.cool: asleep in java.lang.Thread.sleep, at line"]);
    for method in ["Mill$Station.pass (proxy)", "Mill.sift", "Mill.cool"] {
        assert_eq!(calls(&report, &format!("faults.{method}")), tasks, "{method}");
    }
    assert_eq!(calls(&report, "faults.Mill.grind"), 0);
}

#[test]
fn a_lock_is_found_behind_a_lambda() {
    let Some((report, tasks)) = why_of_mill(11, &["lock", "grind"]) else { return };
    assert_finding(&report, &["is in faults.Mill.fill: waiting for a lock"]);
    assert_eq!(calls(&report, "faults.Mill.fill"), tasks);
}

#[test]
fn a_path_that_one_task_in_twenty_takes_is_found() {
    let Some((report, tasks)) = why_of_mill(17, &["rare", "grind"]) else { return };
    assert_finding(&report, &["is in faults.Mill.clean: asleep", "It runs once in"]);
    let (rare, usual) = (calls(&report, "faults.Mill.clean"), calls(&report, "faults.Mill.cool"));
    assert!(rare + usual == tasks && (rare * 20 - tasks).abs() < 20, "{rare} + {usual} of {tasks}");
}

#[test]
fn a_repeated_remote_call_is_found_on_a_parked_virtual_thread() {
    let Some(jdk) = Jdk::find(21) else { return };
    let jvm = mill(&jdk, &["remote", "grind", "virtual"]);
    let report = jvm.trace(&[&WHY[..], &["root=Mill.job"]].concat()).wait().exact();
    assert_finding(&report, &["is in faults.Mill.weigh: ", "waiting for the network"]);
    assert_finding(
        &report,
        &["faults.Mill.weigh is called 12 times in each call of faults.Mill.work"],
    );
    assert_eq!(calls(&report, "faults.Mill.weigh"), 12 * tasks(&report, "faults.Mill.job"));
}

#[test]
fn a_hot_loop_is_found_and_its_tiny_method_is_left_untimed() {
    let Some((report, tasks)) = why_of_mill(25, &["loop", "grind"]) else { return };
    assert_finding(&report, &["is in faults.Mill.turn: on the CPU"]);
    assert_eq!(calls(&report, "faults.Mill.turn"), tasks);
    assert_eq!(calls(&report, "faults.Mill.notch"), 0);
}

#[test]
fn stopped_early_it_gives_what_it_has_and_other_scripts_wait_for_the_search() {
    let jvm = mill(&Jdk::any(), &["sleep", "grind"]);
    let report = jvm.trace(&["why", "root=Mill.job", "--for", "1s"]).wait().exact();
    assert_finding(&report, &["The search had not settled"]);
    assert_finding(&report, &["is in faults.Mill.job: asleep", "at faults.Mill.cool:"]);
    assert!(tasks(&report, "faults.Mill.job") > 0);

    let report =
        jvm.trace(&["calltree", "root=Mill.job", "classes=:hot", "times=7"]).wait().exact();
    assert_eq!(
        ["job", "grind", "cool"].map(|it| calls(&report, &format!("faults.Mill.{it}"))),
        [7; 3]
    );
}

#[test]
fn a_task_that_hung_before_the_trace_is_told_of() {
    let jvm = mill(&Jdk::any(), &["hang", "grind"]);
    let mut trace = jvm.trace(&["why", "root=Mill.job"]);
    trace.process.await_stderr("threads are busy");
    let report = trace.stop();
    assert_finding(&report, &["No task ran"]);
    assert_finding(
        &report,
        &["is in faults.Mill.jam: waiting in java.util.concurrent.CompletableFuture.join"],
    );
}
