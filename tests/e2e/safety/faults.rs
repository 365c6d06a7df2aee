//! The host or the target is killed, stopped or starved.

use std::fs::{self, OpenOptions};
use std::os::unix::fs::FileExt;
use std::process::Command;

use jscript_harness::{
    Jdk, Process, Report, Signal, Trace, Truth, binary, is_root, jscript, wait_until,
};
use tempfile::TempDir;

use super::witness::Witness;
use super::{calls, counting, counts};

/// Sends each of `Chatter`'s long strings to the host.
const LISTENING: &str = r#"
    let last = ""; let heard = 0;
    method-entry("say") { last = args[0]; heard += 1; }
    END { print(heard); }"#;

/// Counts in each of the three ways: inlined, in a table, and in the host.
const THREE_WAYS: &str = r#"
    let ended = 0;
    method-entry("checkout") { @entered = count(); }
    method-return("work.Shop*") { @calls[name] = count(); }
    method-return("checkout") { ended += 1; }
    END { print(ended); }"#;

#[track_caller]
fn assert_one_round_of_shop(report: Report) {
    let report = report.exact();
    assert_eq!(calls(&report), Truth::of("Shop").counts("calls"));
    assert_eq!((report.aggregation("entered").total(), report.prints()), (1000, vec!["1000"]));
}

#[test]
fn a_host_that_is_killed_or_stopped_in_mid_weave_leaves_the_code_as_it_was() {
    let launch = Jdk::any().target("real.Database").arg(20).flag("-XX:TieredStopAtLevel=1");
    let (mut h2, witness) = Witness::start(launch);
    h2.round();
    let (original, pid) = (witness.code(), h2.pid().to_string());
    for signal in [Signal::KILL, Signal::INT, Signal::STOP] {
        let mut host =
            Process::spawn(&mut Trace::command(&["-e", &counting("org.h2.*"), "--pid", &pid]));
        host.await_stderr("Weaving ");
        host.signal(signal);
        h2.round();
        if signal == Signal::STOP {
            wait_until("the agent has woven the rest", || witness.changed(&original).len() > 200);
            host.signal(Signal::KILL);
        }
        host.wait();
        witness.assert_restored(&original);
    }
    assert_eq!(h2.quit().stderr, "");
}

#[test]
fn a_stopped_host_holds_nothing_up_and_every_event_is_delivered_or_counted() {
    let (mut jvm, witness) = Witness::start(Jdk::any().target("safety.Chatter"));
    let original = witness.code();
    for options in [&[][..], &["--lossless"]] {
        let script = [&["-e", LISTENING], options].concat();
        let mut trace = jvm.trace(&script);
        trace.process.signal(Signal::STOP);
        jvm.round();
        trace.process.signal(Signal::CONT);
        let report = trace.stop();
        let heard: i64 = report.prints()[0].parse().unwrap();
        assert!(heard > 0 && heard < 5000, "{heard}");
        assert_eq!(report.summary["dropped"], 5000 - heard);

        let mut trace = jvm.trace(&script);
        trace.process.signal(Signal::STOP);
        jvm.begin_round();
        trace.process.signal(Signal::KILL);
        jvm.finish_round();
        witness.assert_restored(&original);
    }
    assert_eq!(jvm.trace_round(&["-e", LISTENING, "--lossless"]).exact().prints(), ["5000"]);
}

#[test]
fn end_runs_on_all_that_was_collected_however_the_target_ends() {
    for jdk in Jdk::each(&[8, 25]) {
        for signal in [None, Some(Signal::TERM), Some(Signal::KILL)] {
            let mut shop = jdk.workload("Shop").start();
            let mut trace = shop.trace(&["-e", THREE_WAYS]);
            // So that the host has read nothing before the target is gone.
            trace.process.signal(Signal::STOP);
            shop.round();
            signal.into_iter().for_each(|signal| shop.process.signal(signal));
            shop.process.wait();
            trace.process.signal(Signal::CONT);
            assert_one_round_of_shop(trace.wait());
        }
    }
}

#[test]
fn a_stopped_target_gives_its_results_and_cleans_up_when_it_continues() {
    let (mut shop, witness) = Witness::start(Jdk::any().workload("Shop"));
    let original = witness.code();
    let trace = shop.trace(&["-e", THREE_WAYS]);
    shop.round();
    shop.process.signal(Signal::STOP);
    assert_one_round_of_shop(trace.stop());
    shop.process.signal(Signal::CONT);
    shop.round();
    witness.assert_restored(&original);
}

#[test]
fn a_target_that_exits_in_mid_weave_exits_cleanly() {
    for jdk in Jdk::each(&[8, 25]) {
        let shop = jdk.workload("Shop").flag("-XX:+IgnoreUnrecognizedVMOptions");
        let shop = shop.flag("-XX:+EnableDynamicAgentLoading").start();
        let (script, pid) =
            (counting("java.lang.*, java.util.*, java.io.*"), shop.pid().to_string());
        let mut host = Process::spawn(&mut Trace::command(&["-e", &script, "--pid", &pid]));
        host.await_stderr("Weaving ");
        assert_eq!(shop.quit().stderr, "");
        let ended = host.wait();
        assert!(
            ended.stderr.contains("exited") && !ended.stderr.contains("a bug"),
            "{}",
            ended.stderr
        );
    }
}

#[test]
fn a_target_that_runs_out_of_heap_fails_or_recovers_as_it_would_untraced() {
    let script =
        counting("safety.Hog.*") + r#" throw("grow") { @thrown[thrown, stack(1)] = count(); }"#;
    let hog = Jdk::any().target("safety.Hog").flag("-Xmx16m").flag("-XX:+UseSerialGC");
    let report = hog.start().trace_round(&["-e", &script]).exact();
    assert_eq!((calls(&report)["safety.Hog.after"], calls(&report)["safety.Hog.round"]), (1, 1));
    assert!(report.aggregation("thrown").rows[0].label().starts_with("java.lang.OutOfMemoryError"));

    let mut dying = hog.flag("-XX:+ExitOnOutOfMemoryError").start();
    let trace = dying.trace(&["-e", &counting("before, after")]);
    dying.begin_round();
    dying.process.wait().code(3);
    assert_eq!(calls(&trace.wait()), counts([("safety.Hog.before", 100)]));
}

#[test]
fn a_full_disk_ends_the_trace_and_spares_the_old_file() {
    if !is_root() {
        return;
    }
    let (mut shop, witness) = Witness::start(Jdk::any().workload("Shop"));
    let (original, disk) = (witness.code(), TempDir::new().unwrap());
    let steps = r#"mount -t tmpfs -o size=16k none "$0" && cd "$0" && echo precious > out.txt &&
        { "$@"; echo "status $?"; ls -A; cat out.txt; }"#;
    let mut command = Command::new("unshare");
    command.args(["--mount", "sh", "-c", steps]).arg(disk.path()).arg(binary());
    command.args(["run", "-e", r#"method-entry("work.*") { print(name); }"#, "-o", "out.txt"]);
    let trace = Trace::start(command.args(["--pid", &shop.pid().to_string()]));
    shop.round();
    let ended = trace.process.wait().says("No space left");
    assert_eq!(ended.stdout, "status 1\nout.txt\nprecious\n");
    witness.assert_restored(&original);
}

#[test]
fn a_failed_run_leaves_the_old_file_alone() {
    let (mut shop, folder) = (Jdk::any().workload("Shop").start(), TempDir::new().unwrap());
    let file = folder.path().join("out.txt");
    fs::write(&file, "precious").unwrap();
    let (path, pid) = (file.to_str().unwrap(), shop.pid().to_string());
    jscript(&["run", "-e", "no-such-probe {}", "-o", path, "--pid", &pid]).code(2);
    let killed =
        shop.trace_as_given(&["-e", LISTENING.replace("say", "audit").as_str(), "-o", path]);
    shop.round();
    drop(killed);
    shop.quit();
    jscript(&["run", "-e", "END { print(1); }", "-o", path, "--pid", &pid]).code(1);
    assert_eq!(fs::read_to_string(&file).unwrap(), "precious");
}

#[test]
fn garbage_in_the_shared_memory_is_an_error_and_crashes_neither_side() {
    let (mut shop, witness) = Witness::start(Jdk::any().workload("Shop"));
    let (original, folder) = (witness.code(), TempDir::new().unwrap());
    let file = folder.path().join("out.txt");
    fs::write(&file, "precious").unwrap();
    let script =
        format!(r#"{THREE_WAYS} method-return("work.*") {{ @[path()] = hist(duration); }}"#);
    let mut random = fastrand::Rng::with_seed(7);
    let noise: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(1 << 20).collect();
    for garbage in [noise, vec![0xff; 1 << 20], vec![1; 1 << 20]] {
        let mut trace = shop.trace_as_given(&["-e", &script, "-o", file.to_str().unwrap()]);
        shop.round();
        // So that the target meets the garbage before the host ends the trace.
        trace.process.signal(Signal::STOP);
        fill_shared_memory(trace.process.pid(), &garbage);
        shop.round();
        trace.process.signal(Signal::CONT);
        trace.interrupt().code(1).says("the results hold only what was read before");
        assert_eq!(fs::read_to_string(&file).unwrap(), "precious");
        witness.assert_restored(&original);
    }
    assert_one_round_of_shop(shop.trace_round(&["-e", THREE_WAYS]));
    assert_eq!(shop.quit().stderr, "");
}

fn fill_shared_memory(host: u32, garbage: &[u8]) {
    let maps = fs::read_to_string(format!("/proc/{host}/maps")).unwrap();
    let mapping = maps.lines().find(|line| line.contains("memfd:jscript")).unwrap();
    let mut bounds = mapping.split(['-', ' ']).map(|hex| u64::from_str_radix(hex, 16).unwrap());
    let (start, end) = (bounds.next().unwrap(), bounds.next().unwrap());
    let memory = OpenOptions::new().write(true).open(format!("/proc/{host}/mem")).unwrap();
    for at in (start..end).step_by(garbage.len()) {
        memory.write_all_at(&garbage[..garbage.len().min((end - at) as usize)], at).unwrap();
    }
}
