//! `pools`, and `threads` on a program that waits for its pools.

use std::fs;

use jscript_harness::{Jdk, Report, jscript};

use super::line_of;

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
