//! System calls and waits, each under its own Java path.

use std::process::Command;

use jscript_harness::{Counts, Jdk, Jvm, Launch, Process, Report, Trace, is_root};

use super::counts;

const NAP_NANOS: i64 = 300_000_000;
/// What the JVM itself may ask for in any method: to stop at a safepoint (where
/// `SafepointSynchronize::block` also asks for the thread's id), or for memory.
const HOUSEKEEPING: [&str; 7] =
    ["futex", "gettid", "sched_yield", "clock_nanosleep", "mmap", "mprotect", "munmap"];

/// Without a JIT, which would wake its threads from Journal's methods.
fn journal(jdk: &Jdk) -> Launch {
    jdk.target("kernel.Journal").flag("-Xint")
}

fn short(counts: Counts) -> Counts {
    let shorten =
        |key: String| key.replace("kernel.Journal.", "").replace("kernel.Migrants21.", "");
    counts.into_iter().map(|(key, count)| (shorten(key), count)).collect()
}

#[track_caller]
fn assert_commits(report: Report) {
    let mut calls = short(report.exact().aggregation("syscalls").counts());
    calls.retain(|key, _| !HOUSEKEEPING.iter().any(|name| key.ends_with(name)));
    let expected =
        [("commit, write", 10), ("commit -> append, write", 70), ("commit -> verify, read", 20)];
    assert_eq!(calls, counts(expected));
}

#[test]
fn system_calls_have_their_own_path_and_thread_on_every_jdk() {
    if !is_root() {
        return;
    }
    let threads = r#"
        syscall("write") /retval == 3/ { @names[thread_name] = count(); @kernel[tid] = count(); }
        syscall("*") /thread_name.starts_with("jscript")/ { print(name); }"#;
    for jdk in Jdk::all() {
        let mut journal = journal(&jdk).start();
        let by_path = journal.trace(&["syscalls", "root=commit"]);
        let by_thread = journal.trace(&["-e", threads]);
        let java = journal.trace(&["-e", r#"method-entry("chatter") { @[tid] = sum(25); }"#]);
        journal.round();
        assert_commits(by_path.stop());
        let (by_thread, java) = (by_thread.stop().exact(), java.stop());
        let names = counts([("resident with a long name", 25), ("visitor", 25)]);
        assert_eq!(by_thread.aggregation("names").counts(), names, "{jdk}");
        assert_eq!(by_thread.aggregation("kernel").counts(), java.aggregation("").counts());
        assert_eq!(by_thread.prints(), [""; 0], "the agent's own threads");
        journal.quit();
    }
}

#[test]
fn a_sleep_is_off_the_cpu_under_its_own_path() {
    if !is_root() {
        return;
    }
    let mut journal = journal(&Jdk::any()).start();
    let trace = journal.trace(&["offcpu", "root=Journal.round"]);
    let round = journal.round().nanos as i64;
    let waits = trace.stop().exact().aggregation("offcpu");
    let sum = |row: &jscript_harness::Row| row.value["sum"].as_i64().unwrap();
    let nap = waits.rows.iter().find(|row| row.label().ends_with("round -> kernel.Journal.nap"));
    // A thread sets its timer a moment before it leaves the CPU.
    assert!(sum(nap.unwrap()) > NAP_NANOS * 97 / 100, "{waits:?}");
    // A busy machine may keep any path waiting, but no wait may be counted twice.
    assert!(waits.rows.iter().map(sum).sum::<i64>() <= round, "{waits:?} in {round}");

    let script = r#"off-cpu(70ms) /within("nap")/ { @long = count(); }
                    off-cpu(1000s) { @never = count(); }"#;
    let report = journal.trace_round(&["-e", script]).exact();
    assert!(report.aggregation("long").total() >= 1);
    assert_eq!(report.aggregation("never").total(), 0);
}

#[test]
fn context_functions_answer_and_events_keep_their_order() {
    if !is_root() {
        return;
    }
    let script = r#"
        self.bytes = 0;
        method-entry("append") { self.bytes = 0; }
        syscall("write"), syscall("wri*") /within("commit")/ { self.bytes += retval; }
        method-return("append") { @between[self.bytes] = count(); }
        syscall("read, write") /within("commit") && task("commit") == 3/ {
            @[name, depth(), depth("append"), caller, within("verify"), path("verify")] = count();
        }"#;
    let mut journal = journal(&Jdk::any()).start();
    for flags in [&[][..], &["--no-pushdown"]] {
        let report = journal.trace_round(&[&["-e", script], flags].concat()).exact();
        assert_eq!(report.aggregation("between").counts(), counts([("112", 10)]));
        let expected = [
            ("write, 2, 1, commit, false, ", 7),
            ("write, 1, 0, , false, ", 1),
            ("read, 2, 0, commit, true, verify", 2),
        ];
        assert_eq!(short(report.aggregation("").counts()), counts(expected));
    }
}

#[test]
fn a_virtual_thread_takes_its_context_from_carrier_to_carrier() {
    if !is_root() {
        return;
    }
    let script = r#"method-entry("arrive") {}
        syscall("write") /retval == 2/ {
            @[thread_name, path("visit")] = count();
            @threads[tid, task("visit")] = count();
        }"#;
    for jdk in Jdk::each(&[21, 25]) {
        let mut migrants = jdk.target("kernel.Migrants21").start();
        let report = migrants.trace_round(&["-e", script]).exact();
        let expected =
            [("migrant, visit", 600), ("migrant, visit -> arrive", 400), ("bystander, ", 200)];
        assert_eq!(short(report.aggregation("").counts()), counts(expected), "{jdk}");
        let threads = report.aggregation("threads").rows;
        assert_eq!(threads.len(), 400);
        assert!(threads.iter().all(|row| row.count() == if row.key[1] == 0 { 1 } else { 5 }));
        migrants.quit();
    }
}

#[test]
fn a_target_in_another_pid_namespace_is_told_from_its_twin() {
    if !is_root() {
        return;
    }
    let [mut traced, mut twin] = [(); 2].map(|()| {
        let mut unshare = Command::new("unshare");
        unshare.args(["--pid", "--mount", "--mount-proc", "--kill-child"]);
        // Two JVMs that are both pid 1 would share their performance counters' file.
        Jvm::start(unshare.args(journal(&Jdk::any()).flag("-XX:-UsePerfData").command_line()))
    });
    assert_eq!(traced.process.stdout(), "ready 1\n");
    let children = format!("/proc/{0}/task/{0}/children", traced.pid());
    let pid = std::fs::read_to_string(children).unwrap();
    let trace = |arguments: &[&str]| {
        Trace::start(Trace::command(arguments).args(["--format=json", "--pid", pid.trim()]))
    };
    let by_path = trace(&["syscalls", "root=commit"]);
    let all = trace(&["-e", r#"syscall("write") /retval == 3/ { @ = count(); }"#]);
    twin.round();
    traced.round();
    assert_commits(by_path.stop());
    assert_eq!(all.stop().exact().aggregation("").total(), 50);
}

#[test]
fn a_launched_jvm_is_watched_to_its_exit() {
    if !is_root() {
        return;
    }
    let mut command = Trace::command(&["syscalls", "root=commit", "names=write", "flame=true"]);
    command.args(["--format=json", "--"]).args(journal(&Jdk::any()).command_line());
    // Journal runs one round by itself.
    let report = Report::from(Process::spawn(&mut command).wait().success());
    assert_eq!(report.exact().aggregation("syscalls").total(), 80);
}
