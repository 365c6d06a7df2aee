//! `--last`, and `exit()` as its trigger.

use jscript_harness::wait_until;

use super::{Stored, orders};

#[test]
fn a_trigger_writes_the_last_moments_and_no_more() {
    let script = r#"let logins = 0; let last = 0;
        method-entry("Orders.query") {}
        method-entry("Orders.login") { logins += 1; last = ts; }
        tick(100ms) /ts > last + 2s && logins == 1 || logins == 2/ { if logins == 2 { exit(7); } else { print("rested"); } }"#;
    let (mut jvm, stored) = (orders(10, 3).start(), Stored::named("fault.jfr"));
    let mut recorder = stored.record(&jvm, &["-e", script, "--last", "1s"]);
    jvm.round();
    recorder.process.await_stdout("rested");
    assert!(!stored.exists());
    jvm.round();
    recorder.process.wait().code(7);
    let logins = stored.run(&["-e", r#"method-entry("Orders.login") { @ = count(); }"#]);
    assert_eq!(logins.exact().aggregation("").total(), 1);
}

#[test]
fn a_window_keeps_to_its_size_and_to_the_calls_around_it() {
    let (mut jvm, stored) = (orders(1, 300_000).start(), Stored::named("fault.jfr"));
    let recorder = stored.record(&jvm, &["calltree", "--last", "1h", "--max-size", "1MiB"]);
    jvm.round();
    recorder.interrupt().success().says("--max-size held less");
    assert!((700 << 10..=1 << 20).contains(&stored.bytes().len()), "{}", stored.bytes().len());
    // `list` began long before what is left.
    let tree = stored.run(&["calltree", "root=list"]).exact().aggregation("calls").counts();
    let queries = tree["recorded.Orders.list -> recorded.Orders.query"];
    assert!(
        tree["recorded.Orders.list"] == 1 && queries == stored.queries() && queries > 50_000,
        "{tree:?}"
    );
}

#[test]
fn a_call_that_spans_chunks_is_one_call() {
    let (mut jvm, stored) = (orders(1, 3).arg("waits").start(), Stored::named("run.jfr"));
    let script = r#"method-entry("Orders.list") { @in[args[0]] = count(); }
        method-return("Orders.list, Orders.query") { @out[path()] = count(); }"#;
    let recorder = stored.record(&jvm, &["-e", script]);
    jvm.begin_round();
    wait_until("the first queries are on disk", || stored.queries() == 3);
    let hung = stored.run(&["explore", "classes=Orders.list, Orders.query", "times=0"]);
    assert_eq!(
        hung.lines.iter().filter(|line| line["details"]["unfinished"] == true).count(),
        1,
        "{:?}",
        hung.lines
    );
    jvm.process.send("");
    jvm.finish_round();
    recorder.interrupt().success();
    let report = stored.run(&["-e", script]).exact();
    assert_eq!(Vec::from_iter(report.aggregation("in").counts()), [("3".into(), 1)]);
    assert_eq!(Vec::from_iter(report.aggregation("out").counts().into_values()), [1, 4]);
}
