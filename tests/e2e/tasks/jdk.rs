//! The JDK's own executors, futures and threads.

use jscript_harness::{Jdk, Jvm};

use super::{leaves_by_task, own};

const WORK: (&str, &str) = ("tasks.Work.request", "tasks.Work.leaf");
const ERRANDS: usize = 21;

fn errands(jdk: &Jdk) -> Jvm {
    let workers = "-Djava.util.concurrent.ForkJoinPool.common.parallelism=4";
    jdk.target("tasks.Errands").flag(workers).flag("-Xcheck:jni").start()
}

#[test]
fn each_leaf_runs_in_the_task_that_caused_it_and_every_task_ends() {
    #[rustfmt::skip]
    let expected = own([
        ("pool", 20), ("override", 1), ("fresh", 1), ("again", 1000), ("first", 1), ("second", 1),
        ("refused", 1), ("caller", 3), ("timer", 2), ("fork", 64), ("stream", 500), ("helper", 1),
        ("helped", 1), ("stage", 6), ("completer", 1), ("thread", 2), ("none", 17),
    ]);
    for jdk in Jdk::all() {
        let mut jvm = errands(&jdk);
        let (leaves, report) = leaves_by_task(&mut jvm, WORK, ERRANDS, &[]);
        assert_eq!(leaves, expected, "{jdk}");
        assert_eq!([&report.summary["methods"], &report.summary["classes"]], [2, 1], "{jdk}");
        let finished = jvm.quit();
        assert!(!finished.stdout.to_lowercase().contains("warning"), "{jdk}: {}", finished.stdout);
    }
}

#[test]
fn same_thread_keeps_a_context_on_its_thread() {
    let (leaves, _) = leaves_by_task(&mut errands(&Jdk::any()), WORK, ERRANDS, &["--same-thread"]);
    let seen = ["pool in none", "again in again", "again in none", "caller in caller"];
    assert_eq!(seen.map(|label| leaves[label]), [20, 1, 999, 2]);
}

#[test]
fn paths_go_on_over_hops_and_a_job_that_hands_itself_on_stays_shallow() {
    let script = r#"
        method-entry(["Work.request", "Errands.again"]) { @calls = count(); }
        method-entry("Work.leaf") /args[0] == "again"/ { @again[depth("Work.request")] = count(); }
        method-entry("Work.leaf") /args[0] == "thread"/ { @thread[path(), caller] = count(); }"#;
    let report = errands(&Jdk::any()).trace_round(&["-e", script]).exact();
    let path = "tasks.Work.request -> tasks.Work.leaf, tasks.Work.request";
    assert_eq!(report.aggregation("thread").counts(), [(path.into(), 2)].into());
    let depths = (3..=16).map(|depth| (depth.to_string(), if depth == 16 { 987 } else { 1 }));
    assert_eq!(report.aggregation("again").counts(), depths.collect());
}

#[test]
fn virtual_threads_and_scopes_belong_to_the_task_that_started_them() {
    for jdk in Jdk::each(&[21, 25]) {
        let (leaves, _) = leaves_by_task(&mut jdk.target("tasks.Crowd21").start(), WORK, 3, &[]);
        assert_eq!(leaves, own([("crowd", 10_000), ("scope", 3), ("none", 1)]), "{jdk}");
    }
}

#[test]
fn hand_offs_that_find_no_room_are_counted() {
    let Some(jdk) = Jdk::find(25) else { return };
    let script = r#"method-entry("Work.leaf") /within("Work.request")/ { @ = count(); }"#;
    let report =
        jdk.target("tasks.Crowd21").start().trace_round(&["-e", script, "--memory", "8MiB"]);
    let missed = ["unfollowed", "dropped"].map(|name| report.summary[name].as_i64().unwrap());
    let followed = report.aggregation("").total();
    assert!(
        followed < 10_000 && followed + missed[0] + missed[1] >= 10_003,
        "{followed} {missed:?}"
    );
}
