//! What `task-end` and the views tell of a handler that returns a future at once.

use jscript_harness::{Jdk, Jvm};
use serde_json::Value;

const MILLISECOND: i64 = 1_000_000;
const TREE: [&str; 3] = ["classes=tasks.Orders", "root=Orders.handle", "times=1"];

fn orders() -> Jvm {
    Jdk::any().target("tasks.Orders").start()
}

/// For a script that ends by itself.
fn output(jvm: &mut Jvm, args: &[&str]) -> String {
    let trace = jvm.trace_as_given(args);
    jvm.round();
    trace.process.wait().success().stdout
}

#[test]
fn a_task_ends_with_its_last_piece() {
    let script = r#"
        method-return("Orders.handle") { @returned = sum(duration); }
        task-end("Orders.handle") /args[0] != null/ {
            @duration[name, args[0], task, thread_name] = sum(duration);
            @cpu = sum(cpu_time);
            @queued = sum(queued);
        }"#;
    let mut jvm = orders();
    for flags in [&[][..], &["--no-pushdown"]] {
        let report = jvm.trace_round(&[&["-e", script], flags].concat()).exact();
        let [returned, cpu, queued] =
            ["returned", "cpu", "queued"].map(|it| report.aggregation(it).total());
        let duration = report.aggregation("duration").counts()["tasks.Orders.handle, tea, 1, main"];
        assert!(
            duration >= 200 * MILLISECOND && returned < duration - 100 * MILLISECOND,
            "{duration} {returned}"
        );
        assert!((100 * MILLISECOND..190 * MILLISECOND).contains(&cpu), "{cpu}");
        assert!(queued > 0 && queued < 2 * (duration - 100 * MILLISECOND), "{queued}");
    }
}

#[test]
fn a_task_that_is_still_at_work_is_counted() {
    let mut jvm = Jdk::any().target("tasks.Orders").arg("stall").start();
    let script =
        r#"task-end("Orders.handle") { @ = count(); } method-entry("Orders.price") { exit(); }"#;
    let trace = jvm.trace(&["-e", script]);
    jvm.begin_round();
    assert_eq!(trace.wait().exact().summary["open_tasks"], 1);
}

#[test]
fn trees_and_graphs_mark_hand_offs_and_keep_their_time_apart() {
    let mut jvm = orders();
    for flags in [&[][..], &["--no-pushdown"]] {
        let trace = jvm.trace(&[&["calltree"], &TREE[..], flags].concat());
        jvm.round();
        let report = trace.wait().exact();
        let rows = report.lines.iter().find_map(|line| line["rows"].as_array()).unwrap();
        for row in rows {
            let is_handed_off = row["key"][0].as_array().unwrap().len() == 2;
            let expected = is_handed_off.then(|| (Value::from(1), row["value"]["sum"].clone()));
            let hand_offs = row.get("hand_offs").map(|it| (it["count"].clone(), it["sum"].clone()));
            assert_eq!(hand_offs, expected, "{row}");
        }
        assert_eq!(rows.len(), 3);
    }
    let slow = jvm.trace_as_given(&["slow", TREE[0], TREE[1], "over=190ms"]);
    jvm.round();
    let slow = slow.interrupt().success().stdout;
    assert!(slow.contains(r#"main: tasks.Orders.handle("tea") took "#), "{slow}");
    for tree in [slow, output(&mut jvm, &[&["calltree"], &TREE[..]].concat())] {
        let line =
            |name| tree.lines().rfind(|line| line.contains(name) && line.contains('%')).unwrap();
        assert!(line("Orders.ship").contains("Orders.ship (handed off, queued "), "{tree}");
        // It calls nothing itself, so all its time is its own.
        let columns: Vec<_> = line("Orders.handle").split_whitespace().collect();
        assert_eq!(columns[1], columns[3], "{tree}");
    }
    let graph = output(&mut jvm, &[&["callgraph"], &TREE[..]].concat());
    let is_marked = |line: &&str| line.contains("dashed") && line.contains("handed off, queued");
    assert_eq!(graph.lines().filter(is_marked).count(), 2, "{graph}");
}

#[test]
fn perfetto_gets_a_flow_from_the_handler_to_each_job() {
    let explore = [&["explore", "types=", "--format", "perfetto"], &TREE[..]].concat();
    let trace: Value = serde_json::from_str(&output(&mut orders(), &explore)).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let call_at = |end: &Value| {
        let (ts, number) = (end["ts"].as_f64().unwrap(), |it: &Value| it.as_f64().unwrap());
        let holds = |it: &&Value| {
            it["cat"] == "call"
                && it["tid"] == end["tid"]
                && (0.0..=number(&it["dur"])).contains(&(ts - number(&it["ts"])))
        };
        format!("{} {}", end["ph"], events.iter().find(holds).unwrap()["name"]).replace('"', "")
    };
    let flows: Vec<_> = events.iter().filter(|it| it["cat"] == "hand-off").map(call_at).collect();
    let from = "s tasks.Orders.handle";
    assert_eq!(flows, [from, "f tasks.Orders.price", from, "f tasks.Orders.ship"]);
}
