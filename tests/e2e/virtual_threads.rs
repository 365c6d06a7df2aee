//! Virtual threads that wait, live and in dumps.

use jscript_harness::{Counts, Jdk, Jvm, Report, Trace};

/// More than one pause takes.
const REQUESTS: i64 = 450;
const BORROW: &str = "sampling.Stalled21.borrow";

fn stalled(jdk: &Jdk) -> Jvm {
    let mut jvm = jdk.target("sampling.Stalled21").arg(REQUESTS).start();
    jvm.round();
    jvm
}

/// Platform threads come last in a round.
fn one_round(jvm: &Jvm, script: &str, params: &[&str]) -> Report {
    let script = format!(r#"{script} sample(1s) /thread_name == "main"/ {{ print("seen"); }}"#);
    let mut trace = jvm.trace(&[&["-e", &script], params].concat());
    trace.process.await_stdout("seen");
    trace.stop().exact()
}

#[track_caller]
fn assert_requests_dominate(flame: Report) {
    let top = &flame.aggregation("stacks").rows[0];
    assert_eq!(top.path()[..2], ["sampling.Stalled21.request", BORROW]);
    assert!(top.count() >= REQUESTS - 2, "{}", top.count());
}

#[test]
fn each_is_sampled_with_its_lock_and_what_pins_it() {
    let script = r#"
        let seen = assoc();
        sample(1s) /is_virtual/ {
            if seen[tid] == () { @[thread_name, state, lock, owner, pinned] = count(); }
            seen[tid] = true;
        }
    "#;
    for jdk in Jdk::each(&[21, 25]) {
        let report = one_round(&stalled(&jdk), script, &[]);
        let monitor = |method| match jdk.version {
            ..24 => format!("synchronized in sampling.Stalled21.{method}"),
            _ => "null".into(),
        };
        let pool = "WAITING, java.util.concurrent.Semaphore$NonfairSync, null";
        let ledger = "WAITING, java.util.concurrent.locks.ReentrantLock$NonfairSync, main";
        let expected = Counts::from([
            (format!(", {pool}, null"), REQUESTS),
            (format!("audit, {ledger}, null"), 1),
            (format!("in-method, {pool}, {}", monitor("inMethod")), 1),
            (format!("in-block, {pool}, {}", monitor("inBlock")), 1),
            (format!("in-initialiser, {pool}, the initialiser of sampling.Stalled21$Settings"), 1),
        ]);
        assert_eq!(report.aggregation("").counts(), expected, "{jdk}");
    }
}

#[test]
fn the_scripts_show_them_live_and_from_a_dump() {
    for jdk in Jdk::each(&[21, 25]) {
        let jvm = stalled(&jdk);
        let mut threads = jvm.trace_as_given(&["threads"]);
        threads.process.await_stdout("Virtual threads that are not running");
        let screen = threads.interrupt().success().stdout;
        let waiting = REQUESTS + if jdk.version < 24 { 0 } else { 2 };
        let has =
            |parts: &[&str]| screen.lines().any(|line| parts.iter().all(|it| line.contains(it)));
        assert!(has(&[&format!("{waiting}  WAITING"), "Semaphore.acquire", BORROW]), "{screen}");
        assert!(has(&["PINNED", "in-initialiser", "pinned by the initialiser of"]), "{screen}");

        let flame = jscript_harness::jscript(&["show", "flame"]).success().stdout;
        assert_requests_dominate(one_round(&jvm, &flame, &["wall=true", "every=1s"]));

        let folder = tempfile::tempdir().unwrap();
        for format in ["plain", "json"] {
            let (file, option) = (folder.path().join(format), format!("-format={format}"));
            jdk.jcmd(jvm.pid(), &["Thread.dump_to_file", &option, file.to_str().unwrap()]);
            let mut flame =
                Trace::command(&["flame", "root=Stalled21.request", "--format", "json"]);
            let report = Trace::start(flame.arg("--dumps").arg(file)).wait().exact();
            assert_eq!(report.aggregation("stacks").total(), REQUESTS, "{jdk}, {format}");
            assert_requests_dominate(report);
        }
    }
}
