//! The `usdt` script and the `.bt` examples.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use jscript_harness::{Bpftrace, Counts, Jdk, Process, Truth, repository};

use super::counts;

#[test]
fn bpftrace_lists_the_probes_and_counts_shop_exactly() {
    if !Bpftrace::can_run() {
        return;
    }
    for jdk in Jdk::each(&[8, 25]) {
        let mut shop = jdk.workload("Shop").start();
        let trace = shop.trace(&["usdt"]);
        let mut list = Command::new("bpftrace");
        list.args(["-p", &shop.pid().to_string(), "-l", "usdt:*:jscript:*"]);
        let listing = Process::spawn(&mut list).wait().success().stdout;
        let names: Vec<_> = listing.lines().filter_map(|line| line.rsplit(':').next()).collect();
        assert_eq!(names, ["alloc", "gc", "method_entry", "method_return"]);

        // Compiled while no tracer is attached, the probes must still notice one.
        (0..30).for_each(|_| _ = shop.round());
        let bpftrace = Bpftrace::example(shop.pid(), "calls.bt");
        shop.round();
        let calls = bpftrace.stop().counts("calls").into_iter();
        let calls: Counts = calls.map(|(key, count)| (key.replace(", ", "."), count)).collect();
        assert_eq!(calls, Truth::of("Shop").counts("calls"), "{jdk}");
        assert!(!trace.stop().exact().stderr.contains("matches no"));

        let trace = shop.trace(&["usdt", "methods=audit", "root=checkout"]);
        let stderr = trace.process.stderr();
        let printed = &stderr[stderr.find("bpftrace -p").unwrap()..=stderr.rfind('\'').unwrap()];
        let bpftrace = Bpftrace::start(printed, &[]);
        shop.round();
        assert_eq!(bpftrace.stop().counts("calls"), counts([("work.Shop, audit", 1000)]), "{jdk}");
        trace.stop().exact();
        shop.quit();
    }
}

#[test]
fn a_return_tells_its_signature_thread_duration_and_exception() {
    if !Bpftrace::can_run() {
        return;
    }
    let mut shop = Jdk::any().workload("Shop").start();
    let script = r#"method-return("Stock.take") { usdt(); @nanos[tid] = sum(duration); }"#;
    let trace = shop.trace(&["-e", script]);
    let program =
        "usdt:*:jscript:method_return { @nanos[arg3] = sum(arg4); @[str(arg2)] = count(); }";
    let tracers =
        [Bpftrace::program(shop.pid(), program), Bpftrace::example(shop.pid(), "latency.bt")];
    shop.round();
    let [own, latency] = tracers.map(Bpftrace::stop);
    assert_eq!(own.counts(""), counts([("(long, java.lang.String, int)", 1000)]));
    assert_eq!(own.counts("nanos"), trace.stop().exact().aggregation("nanos").counts());
    assert_eq!(latency.histogram_total("@nanos[work.Shop$Stock, take]"), 1000);
    assert_eq!(latency.counts("thrown"), counts([("take, work.Shop$OutOfStock", 100)]));
}

#[test]
fn allocations_and_pauses_match_churn() {
    if !Bpftrace::can_run() {
        return;
    }
    // With this much room, the only pauses are the two that Churn asks for.
    let mut churn = Jdk::any().workload("Churn").flag("-XX:+UseSerialGC").flag("-Xmn128m").start();
    let trace = churn.trace(&["usdt", "methods=", "types=work.*, byte[]"]);
    let by_site = "usdt:*:jscript:alloc { @[str(arg2), str(arg0)] = count(); }";
    let tracers =
        [Bpftrace::example(churn.pid(), "allocs.bt"), Bpftrace::program(churn.pid(), by_site)];
    churn.round();
    // Pauses are reported just after they end, and all of them before the trace does.
    trace.stop().exact();
    let [allocs, sites] = tracers.map(Bpftrace::stop);

    let mut expected = Truth::of("Churn").counts("allocations");
    expected.retain(|class, _| class.starts_with("work.") || class == "byte[]");
    assert_eq!(allocs.counts("objects"), expected);
    assert_eq!(allocs.histogram_total("@sizes"), expected.values().sum::<i64>());
    assert_eq!(allocs.counts("bytes")["byte[]"], 500 * (1024 + 16));
    assert_eq!(sites.counts("")["work.Churn.leak, work.Churn$Leaked"], 329);
    assert_eq!(allocs.counts("pauses")[""], Truth::of("Churn")["explicitGcs"]);
    assert!(allocs.counts("pause_nanos")[""] > 0);
}

#[test]
fn a_java_method_joins_a_kernel_tracepoint() {
    if !Bpftrace::can_run() {
        return;
    }
    let mut journal = Jdk::any().target("kernel.Journal").start();
    let _trace = journal.trace(&["usdt", "methods=commit, append"]);
    let bpftrace = Bpftrace::example(journal.pid(), "writes.bt");
    journal.round();
    let maps = bpftrace.stop();
    assert_eq!(maps.counts("writes"), counts([("commit", 80)]));
    assert_eq!(maps.counts("bytes"), counts([("commit", 70 * 16 + 10)]));
}

#[test]
fn the_tests_above_run_every_example() {
    let files = fs::read_dir(repository().join("usdt")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let examples: BTreeSet<_> = names.filter(|name| name.ends_with(".bt")).collect();
    assert_eq!(Vec::from_iter(examples), ["allocs.bt", "calls.bt", "latency.bt", "writes.bt"]);
}
