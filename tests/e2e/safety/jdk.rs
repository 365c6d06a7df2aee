//! The JDK's own classes, virtual threads, and the JVM's stricter modes.

use std::fs;

use jscript_harness::{Jdk, Launch};
use tempfile::TempDir;

use super::{calls, counting, counts, skipped};

/// Reads what needs the JVM's help in every method of the JDK's core.
const EVERYWHERE: &str = r#"
    method-return("java.lang.*, java.util.*") {
        @calls[name] = count();
        @stacks[stack(2).len(), thread_name == "main", class_of(retval) == ()] = count();
    }
    method-entry("java.lang.Thread.interrupt, java.lang.VirtualThread.interrupt")
    /caller == "safety.Interrupts.round"/ { @interrupts = count(); }
    method-entry("safety.Interrupts.round") {}"#;

fn trace_everywhere(launch: Launch) {
    let mut jvm = launch.flag("-XX:TieredStopAtLevel=1").start();
    let report = jvm.trace_round(&["-e", EVERYWHERE]);
    assert_eq!(report.aggregation("interrupts").total(), 20);
    assert!(calls(&report)["java.util.TreeMap.put"] >= 20);
    assert!(report.summary["dropped"] == 0 && report.summary["errors"] == 0, "{}", report.stderr);
    for (method, why) in
        [("java.lang.Math.sqrt(double)", "intrinsic"), ("java.lang.Object.hashCode()", "native")]
    {
        let listed = skipped(&report).iter().any(|it| it.0 == method && it.1.contains(why));
        assert!(listed, "{method}");
    }
    jvm.round();
    jvm.quit();
}

#[test]
fn java_lang_and_java_util_are_traced_on_every_jdk() {
    Jdk::all().iter().for_each(|jdk| trace_everywhere(jdk.target("safety.Interrupts")));
}

#[test]
fn java_lang_is_traced_while_virtual_threads_mount_and_unmount() {
    for jdk in Jdk::each(&[21, 25]) {
        trace_everywhere(jdk.target("safety.Interrupts").arg("virtual"));
    }
}

#[test]
fn ten_thousand_virtual_threads_on_one_carrier_are_counted_in_traced_executor_code() {
    for jdk in Jdk::each(&[21, 25]) {
        let one =
            ["parallelism", "maxPoolSize"].map(|it| format!("-Djdk.virtualThreadScheduler.{it}=1"));
        let mut jvm = one.into_iter().fold(jdk.target("safety.Executor21"), Launch::flag).start();
        // So little memory holds one round's threads only if the last round's were let go.
        let script = counting("java.util.concurrent.*, safety.Executor21.task");
        let trace = jvm.trace(&["-e", &script, "--memory", "24MiB"]);
        for _ in 0..3 {
            jvm.round();
        }
        let calls = calls(&trace.stop().exact());
        for method in [
            "safety.Executor21.task",
            "java.util.concurrent.ThreadPerTaskExecutor.submit",
            "java.util.concurrent.ThreadPerTaskExecutor.taskComplete",
        ] {
            assert_eq!(calls[method], 30_000, "{jdk}: {method}");
        }
    }
}

/// Every kind of probe that runs in the target, and every kind of value.
const EVERYTHING: &str = r#"
    let last = ();
    method-return("checkout") { @calls[name] = count(); }
    method-entry("+work.Shop$Stock.*, checkout") { last = [args, receiver, called_from, stack(), thread_name]; }
    method-return("work.Shop.report") { last = [retval, cpu_time, static_field("work.Shop.CUSTOMERS")]; }
    throw("work.*"), catch("work.*") { last = [exception, message, id(exception)]; }
    line("work.Shop.checkout") { last = locals.order; }
    class-load("*") { last = [class, loader, source]; }
    thread-start, thread-end { last = thread_name; }
    method-return(":app") { @depth = max(depth()); }"#;

/// What the JVM printed beside the protocol's own lines while [`EVERYTHING`] ran.
fn complaints(launch: Launch) -> Vec<String> {
    let mut shop = launch.start();
    let before = shop.process.stderr();
    let report = shop.trace_round(&["-e", EVERYTHING]);
    assert_eq!(calls(&report), counts([("work.Shop.checkout", 1000)]));
    assert_eq!(report.summary["errors"], 0, "{}", report.stderr);
    let ended = shop.quit();
    let lines = ended.stdout.lines().chain(ended.stderr.lines());
    let is_usual = |line: &&str| {
        line.starts_with("ready ") || line.starts_with("done ") || before.contains(line)
    };
    lines.filter(|line| !is_usual(line)).map(String::from).collect()
}

#[test]
fn checked_jni_has_nothing_to_say() {
    for jdk in Jdk::all() {
        let mut launch = jdk.workload("Shop").flag("-Xcheck:jni");
        if jdk.version >= 21 {
            launch = launch.flag("-XX:+EnableDynamicAgentLoading");
        }
        assert_eq!(complaints(launch), [""; 0], "{jdk}");
    }
}

#[test]
fn a_security_manager_does_not_hinder_tracing() {
    let folder = TempDir::new().unwrap();
    let policy = folder.path().join("policy");
    fs::write(&policy, r#"grant { permission java.lang.RuntimePermission "manageProcess"; };"#)
        .unwrap();
    for jdk in Jdk::each(&[8, 17]) {
        let launch = jdk.workload("Shop").flag("-Djava.security.manager");
        let complaints =
            complaints(launch.flag(format!("-Djava.security.policy={}", policy.display())));
        assert!(
            complaints.iter().all(|line| line.contains("Security Manager")),
            "{jdk}: {complaints:?}"
        );
    }
}
