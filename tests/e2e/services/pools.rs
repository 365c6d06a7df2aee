//! `pools`, and `threads` on a program that waits for its pools.

use std::fs;

use jscript_harness::{Counts, Jdk, Report, Row, jscript};

use super::{counts, line_of};

const EARLIER: &str = "(before tracing)";
const MILLISECOND: i64 = 1_000_000;

fn at(method: &str, text: &str) -> String {
    line_of("jdbc.Starved", method, text)
}

/// The `frame` and `own` of a thread.
fn frames(report: &Report, thread: &str) -> [String; 2] {
    let rows = report.aggregation("threads").rows;
    let row = rows.iter().find(|row| row.key[1] == thread).unwrap();
    [2, 3].map(|at| row.key[at].as_str().unwrap().to_owned())
}

#[test]
fn threads_tells_what_a_thread_waits_for_and_where_in_the_application() {
    let expected = [
        ("stuck", "com.zaxxer.hikari.pool.HikariPool.getConnection", at("borrow", "getConnection")),
        ("early-dbcp", "java.util.concurrent.CompletableFuture.join", at("forever", "join")),
        ("hikari housekeeper", "java.util.concurrent.ThreadPoolExecutor.getTask", String::new()),
    ];
    for jdk in Jdk::each(&[11, 25]) {
        let starved = jdk.target("jdbc.Starved").start();
        let mut trace = starved.trace(&["threads", "every=100ms"]);
        trace.process.await_stdout("stuck");
        let live = trace.stop().exact();

        let dump = tempfile::NamedTempFile::new().unwrap();
        fs::write(&dump, jdk.jcmd(starved.pid(), &["Thread.print"]).success().stdout).unwrap();
        let path = dump.path().to_str().unwrap();
        let dumped = jscript(&["run", "threads", "--dumps", path, "--format", "json"]);
        let dumped = Report::from(dumped.success());

        for (thread, frame, own) in &expected {
            assert_eq!(frames(&live, thread), [*frame, own], "{jdk}");
            let without_line = own.split(':').next().unwrap();
            assert_eq!(frames(&dumped, thread), [*frame, without_line], "{jdk}");
        }
    }
}

#[test]
fn pools_names_who_waits_and_who_holds() {
    let signal = r#"sample(1s) /thread_name == "stuck"/ { print("sampled"); }"#;
    let script = jscript(&["show", "pools"]).success().stdout + signal;
    for jdk in Jdk::each(&[11, 25]) {
        let mut starved = jdk.target("jdbc.Starved").start();
        let mut trace = starved.trace(&["-e", &script, "older=true"]);
        starved.round();
        // The second of those yet to come is wholly after the round.
        for _ in 0..trace.process.stdout().matches("sampled").count() + 2 {
            trace.process.await_stdout("sampled");
        }
        let report = trace.stop().exact();
        report.assert_no_warning();
        for pool in ["hikari", "DBCP-1", "tomcat"] {
            assert_connections(&report, pool);
        }
        assert_workers(&report);
        let stuck = counts([(at("borrow", "getConnection"), 1)]);
        assert_eq!(rows(&report, "waiting", "(a HikariPool)"), stuck);
        let open = report.aggregation("open");
        let holding = |text| {
            let rows = open.rows.iter().filter(|row| row.path()[0].contains(text));
            rows.map(|row| row.count()).sum::<i64>()
        };
        assert_eq!(
            [holding("Starved.holdEarly"), holding("Starved.LEAKED"), open.total()],
            [3, 4, 7]
        );
    }
}

/// A pool's rows, by their other keys.
fn rows(report: &Report, name: &str, pool: &str) -> Counts {
    let of_pool = |row: &Row| Some(row.label().strip_prefix(pool)?.strip_prefix(", ")?.into());
    report.aggregation(name).sum_by(of_pool)
}

fn assert_at_least(report: &Report, name: &str, pool: &str, who: &str, millis: i64) {
    let rows = report.aggregation(name).rows;
    let row = rows.iter().find(|row| row.key[0] == pool && row.key[1] == who).unwrap();
    assert!(row.value["max"].as_i64().unwrap() >= millis * MILLISECOND, "{row:?}");
}

fn assert_connections(report: &Report, pool: &str) {
    let [borrow, hog, queue_up, time_out, leak] =
        ["borrow", "hog", "queueUp", "timeOut", "leak"].map(|it| at(it, "getConnection"));
    let given_back = [(&borrow, 10), (&hog, 1), (&queue_up, 1)];
    assert_eq!(rows(report, "holds", pool), counts(given_back), "{pool}");
    assert_eq!(rows(report, "waits", pool), counts(given_back.into_iter().chain([(&leak, 1)])));
    let failures = Vec::from_iter(rows(report, "failures", pool));
    assert!(matches!(&failures[..], [(it, 1)] if it.starts_with(&time_out)), "{failures:?}");
    assert_eq!(rows(report, "holding", pool), counts([(format!("{leak}, user, "), 1)]));
    assert_eq!(rows(report, "waiting", pool), Counts::new());
    assert_at_least(report, "waits", pool, &queue_up, 100);
    assert_at_least(report, "failures", pool, &time_out, 900);
    assert_at_least(report, "holds", pool, &hog, 1000);
    let note = format!("When {pool} ran out, 1 of its 2 connections had been held since before");
    assert!(report.prints().iter().any(|it| it.starts_with(&note)), "{:?}", report.prints());
}

fn assert_workers(report: &Report) {
    let [block, flood, leave] = ["block", "flood", "leave"].map(|it| at(it, "execute"));
    assert_eq!(rows(report, "waits", "jobs-*"), counts([(&block, 2), (&flood, 5)]));
    assert_eq!(rows(report, "holds", "jobs-*"), counts([(&block, 1), (&flood, 5)]));
    assert_eq!(rows(report, "failures", "jobs-*"), counts([(format!("{flood}, rejected"), 1)]));
    assert_eq!(rows(report, "waiting", "jobs-*"), counts([(&leave, 2)]));
    assert_eq!(rows(report, "waiting", "doomed-*"), Counts::new());
    assert_at_least(report, "waits", "jobs-*", &flood, 100);
    assert_at_least(report, "holds", "jobs-*", &block, 100);
    let holding = report.aggregation("holding").sum_by(|row| {
        let method = row.key[3].as_str()?.split(':').next()?;
        (row.key[0] == "jobs-*").then(|| format!("{} in {method}", row.key[1].as_str().unwrap()))
    });
    let [old, new] = Vec::from_iter(holding).try_into().unwrap();
    assert_eq!(old, (format!("{EARLIER} in jdbc.Starved.forever"), 1));
    assert!(new.0.starts_with(&format!("{block} in jdbc.Starved.lambda$block")), "{new:?}");
    let scheduled = report.aggregation("waits").rows.into_iter().find(|row| row.key[1] == EARLIER);
    assert_eq!(scheduled, None);
}
