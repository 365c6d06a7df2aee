//! A recording follows work from thread to thread as a live trace does.

use std::time::Instant;

use jscript_harness::{Counts, Jdk, Jvm, Report};

use super::Stored;
use super::replay::counts;

/// Tasks that begin together may get other numbers in another trace, so they go by their roots.
fn results(report: &Report) -> Vec<(String, Counts)> {
    let tasks = report.aggregation("tasks");
    let leaves = report.aggregation("leaves").sum_by(|leaf| {
        let task = tasks.rows.iter().find(|task| task.key[0] == leaf.key[0]);
        Some(format!("{} in {:?}", leaf.key[1], task.map(|it| &it.key[1])))
    });
    let rest = counts(report).into_iter().filter(|(name, _)| name != "tasks" && name != "leaves");
    rest.chain([("leaves".into(), leaves)]).collect()
}

/// Each leaf names its task by the first argument of its root, and so many tasks must end.
fn check_tasks(jvm: &mut Jvm, (root, leaf): (&str, &str), tasks: usize, more: &str) -> Stored {
    let script = format!(
        r#"method-entry("{leaf}") {{ @leaves[task("{root}"), args[0]] = count(); }}
        task-end("{root}") {{ @tasks[task, args[0]] = count(); }} {more}
        let ended = 0;
        task-end("{root}") {{ ended += 1; if ended == {tasks} {{ print("all ended"); }} if ended > {tasks} {{ exit(9); }} }}"#
    );
    let (stored, mut trace) = (Stored::named("run.jfr"), jvm.trace(&["-e", &script]));
    let mut recorder = stored.record(jvm, &["-e", &script]);
    jvm.round();
    trace.process.await_stdout(r#"{"type":"print""#);
    recorder.process.await_stdout("all ended");
    recorder.interrupt().success();
    let (live, replayed) = (trace.stop().exact(), stored.run(&["-e", &script]).exact());
    assert_eq!(results(&replayed), results(&live));
    assert!(counts(&live).iter().all(|(_, rows)| rows.len() > 1), "{:?}", counts(&live));
    assert_eq!([&replayed.summary["open_tasks"], &replayed.summary["unfollowed"]], [0, 0]);
    stored
}

#[test]
fn pools_futures_and_threads_work_for_the_tasks_that_they_did_live() {
    let workers = "-Djava.util.concurrent.ForkJoinPool.common.parallelism=4";
    let mut jvm = Jdk::any().target("tasks.Errands").flag(workers).start();
    let more = r#"method-return("Work.leaf") { @paths[path()] = count(); @threads[thread_name] = count(); }
        task-end("tasks.Work.request") { @cpu[args[0], cpu_time > 0, queued > 0] = count(); }"#;
    let stored = check_tasks(&mut jvm, ("tasks.Work.request", "tasks.Work.leaf"), 21, more);

    let pool =
        r#"method-entry("Work.leaf") /args[0] == "pool"/ { @[within("Work.request")] = count(); }"#;
    let within =
        |flags: &[&str]| stored.run(&[&["-e", pool], flags].concat()).aggregation("").counts();
    assert_eq!(within(&[]), [("true".into(), 20)].into());
    assert_eq!(within(&["--same-thread"]), [("false".into(), 20)].into());

    let apart = Stored::of_round(&mut jvm, &["-e", pool, "--same-thread"]);
    apart.try_run(&["-e", pool]).success().says("does not follow work from thread to thread");
}

#[test]
fn a_suspend_function_is_one_call_with_its_values() {
    let more = r#"method-return("Kitchen.cook, Kitchen.rest") /duration >= 100ms/ { @slow[path(), args[0], retval] = count(); }
        method-return("Kitchen.ready, Kitchen.burn") { @rest[method, thrown, message] = count(); }"#;
    let mut jvm = Jdk::any().target("coroutines.Kitchen").start();
    check_tasks(&mut jvm, ("Kitchen.serve", "Kitchen.leaf"), 3, more);
}

#[test]
fn a_recording_with_no_root_gives_tasks_to_a_script_that_names_one() {
    let classes = "classes=tasks.Orders";
    let mut jvm = Jdk::any().target("tasks.Orders").start();
    let (stored, tree) = (Stored::named("run.jfr"), [classes, "root=Orders.handle"]);
    let began = Instant::now();
    let recorder = stored.record(&jvm, &["latency", "methods=tasks.Orders"]);
    let trace = jvm.trace(&[&["calltree", "times=1"], &tree[..]].concat());
    let round = jvm.round().nanos as i64;
    let live = trace.wait().exact().aggregation("calls").counts();
    // By the end of another round, the recorder has seen the first task end too.
    jvm.round();
    recorder.interrupt().success();

    let run = |script: &[&str]| stored.run(&[script, &tree[..]].concat()).exact();
    assert_eq!(run(&["calltree", "times=1"]).aggregation("calls").counts(), live);
    let timed = r#"task-end("Orders.handle") /task == 1/ { @ = sum(duration); @at = sum(ts); }"#;
    let timed = stored.run(&["-e", timed]).exact();
    let [duration, at] = ["", "at"].map(|name| timed.aggregation(name).total());
    assert!((200_000_000..round + 1_000_000_000).contains(&duration), "{duration} of {round}");
    assert!(at < began.elapsed().as_nanos() as i64, "{at}");
    let slow = run(&["slow", "over=1"]).lines;
    let slow = slow.iter().find(|line| line["type"] == "aggregation").unwrap();
    assert_eq!(slow["rows"].as_array().unwrap().len(), live.len());
    assert!(run(&["explore", "types="]).lines.iter().any(|line| line["kind"] == "hand-off"));
}
