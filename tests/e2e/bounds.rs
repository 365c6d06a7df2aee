//! The bounds on what a trace may take from its target: memory and time.

use std::time::{Duration, Instant};

use jscript_harness::{Jdk, Jvm, PATIENCE, Signal, Trace, wait_until};

const CALLS: i64 = 300_000;
const BY_ARGUMENT: &str = r#"method-entry("work.Hot.step") { @[args[0]] = count(); }"#;

#[test]
fn what_a_full_table_cannot_hold_is_counted_under_the_overflow_row() {
    let mut hot = Jdk::any().workload("Hot").arg(CALLS).start();
    let mut trace = hot.trace(&["-e", BY_ARGUMENT, "--memory", "6MiB"]);
    // A stopped host cannot make room.
    trace.process.signal(Signal::STOP);
    hot.round();
    trace.process.signal(Signal::CONT);
    let report = trace.stop().exact();
    let (overflowed, table) =
        (report.summary["overflowed"].as_i64().unwrap(), report.aggregation(""));
    assert!(overflowed > CALLS / 2, "{}", report.summary);
    assert_eq!(table.rows[0].label(), "(overflow)");
    assert_eq!((table.rows[0].count(), table.total()), (overflowed, CALLS));
}

#[test]
fn a_lossless_trace_waits_for_room_in_its_tables() {
    let mut hot = Jdk::any().workload("Hot").arg(CALLS / 5).start();
    let table = hot
        .trace_round(&["-e", BY_ARGUMENT, "--memory", "6MiB", "--lossless"])
        .exact()
        .aggregation("");
    assert_eq!((table.rows.len() as i64, table.total()), (CALLS / 5, CALLS / 5));
}

#[test]
fn the_budget_disarms_the_hot_method_names_it_and_keeps_the_rest_exact() {
    let mut hot = Jdk::any().workload("Hot").arg(5_000_000).start();
    let clause = r#"method-return("work.Hot.*") { @[name] = stats(duration); }"#;
    let trace = hot.trace(&["-e", clause, "--budget", "2%"]);
    let mut rounds = 0;
    wait_until("a method is disarmed", || {
        hot.round();
        rounds += 1;
        trace.process.stderr().contains("disarming work.Hot.step(long)")
    });
    // By now its probes may be gone, or not; the rounds go on either way.
    hot.round();
    let report = trace.stop().exact();
    assert_eq!(report.summary["disarmed"], serde_json::json!(["work.Hot.step(long)"]));
    assert_eq!(report.aggregation("").counts()["work.Hot.spin"], rounds + 1);
    assert!(report.stderr.contains("the counts are incomplete"), "{}", report.stderr);
}

#[test]
fn without_a_budget_a_costly_trace_gets_a_warning_and_an_estimate() {
    let mut hot = Jdk::any().workload("Hot").arg(5_000_000).start();
    let trace = hot.trace(&["-e", r#"method-return("work.Hot.step") { @ = stats(duration); }"#]);
    wait_until("the warning shows", || {
        hot.round();
        trace.process.stderr().contains("set a --budget")
    });
    let report = trace.stop().exact();
    assert!(report.summary["overhead"].as_f64().is_some_and(|share| share > 0.0 && share <= 1.0));
    assert!(report.stderr.contains("Estimated overhead: "));
}

#[test]
fn by_default_only_an_attached_jvm_is_cut_back_and_only_after_ten_seconds() {
    let clause = r#"method-return("work.Hot.*") { @[name] = stats(duration); }"#;
    let launch = Jdk::any().workload("Hot").arg(1_000_000);
    let (mut guarded, mut lifted) = (launch.start(), launch.start());
    let mut command = Trace::command(&["-e", clause, "--format", "json", "--"]);
    let mut launched = Trace::start(command.args(launch.command_line()));
    let off = lifted.trace(&["-e", clause, "--budget", "off"]);
    let (start, guard) =
        (Instant::now(), guarded.trace_as_given(&["-e", clause, "--format", "json"]));
    // All three are kept busy until well after the one is cut.
    let (mut rounds, mut cut_after) = (0, None);
    while cut_after.is_none_or(|cut| start.elapsed() < cut + Duration::from_secs(2)) {
        assert!(start.elapsed() < PATIENCE, "{}", guard.process.stderr());
        (0..4).for_each(|_| launched.process.send("go"));
        (0..4).for_each(|_| [&mut guarded, &mut lifted].into_iter().for_each(Jvm::begin_round));
        for _ in 0..4 {
            let _ = (guarded.finish_round(), lifted.finish_round());
            launched.process.await_stderr("done ");
        }
        rounds += 4;
        let is_cut = guard.process.stderr().contains("`--budget off` lifts it");
        cut_after = cut_after.or(is_cut.then(|| start.elapsed()));
    }
    assert!(cut_after >= Some(Duration::from_secs(10)), "{cut_after:?}");
    let report = guard.stop().exact();
    assert_eq!(report.summary["disarmed"], serde_json::json!(["work.Hot.step(long)"]));
    assert_eq!(report.aggregation("").counts()["work.Hot.spin"], rounds);
    for report in [off.stop(), launched.wait()] {
        assert_eq!(report.exact().aggregation("").counts()["work.Hot.step"], rounds * 1_000_000);
    }
}

#[test]
fn texts_in_self_stay_within_the_bound_and_what_does_not_fit_is_an_error() {
    let mut idlers = Jdk::any().target("safety.Idlers").arg(400).start();
    let script = r#"self.text = ();
        method-entry("Work.handle") /args[1] == 0/ { self.text = args[0]; @held = count(); }"#;
    assert_eq!(idlers.trace_round(&["-e", script]).exact().aggregation("held").total(), 400);
    // That leaves 1 MiB, for 1.5 MiB of text.
    let report = idlers.trace_round(&["-e", script, "--memory", "6MiB"]);
    let (held, errors) = (report.aggregation("held").total(), &report.summary["errors"]);
    assert!((100..=262).contains(&held), "{held}");
    assert_eq!(held + errors.as_i64().unwrap() + report.summary["dropped"].as_i64().unwrap(), 400);
    assert!(report.stderr.contains("raise --memory"), "{}", report.stderr);
}

#[test]
fn tables_give_their_memory_back_once_the_host_has_read_them() {
    let mut hot = Jdk::any().workload("Hot").arg(CALLS).start();
    let mut trace = hot.trace(&["-e", &format!("{BY_ARGUMENT} tick(50ms) {{ @.clear(); }}")]);
    let shared_mib = |pid| resident_mib(pid, "RssShmem:");
    trace.process.signal(Signal::STOP);
    hot.round();
    assert!(shared_mib(hot.pid()) > 8);
    trace.process.signal(Signal::CONT);
    wait_until("the memory is given back", || shared_mib(hot.pid()) < 4);
    trace.stop().exact();
}

#[test]
fn tracing_two_thousand_threads_stays_within_the_bound_and_levels_off() {
    let Some(jdk) = Jdk::find(25) else { return };
    let launch = jdk.target("safety.Idlers").arg(2_000).flag("-Xmx64m").flag("-XX:+UseSerialGC");
    // The JIT's scratch memory, and what each of malloc's arenas holds back, vary by more than a leak.
    let launch = launch.flag("-Xms64m").flag("-XX:+AlwaysPreTouch").flag("-Xint");
    let mut idlers = Jvm::start(launch.command().env("MALLOC_ARENA_MAX", "1"));
    idlers.round();
    let before = resident_mib(idlers.pid(), "VmRSS:");
    let [halfway, end] = [(); 2].map(|()| {
        for _ in 0..6 {
            let report = idlers.trace_round(&["calltree", "classes=Idlers$Work"]).exact();
            assert_eq!(report.aggregation("calls").total(), 8_000);
        }
        resident_mib(idlers.pid(), "VmRSS:")
    });
    println!("{before} MiB, then {halfway}, then {end}");
    assert!(end < before + 64 && end < halfway + 4, "{before} MiB, then {halfway}, then {end}");
}

#[test]
fn a_native_heap_with_much_free_memory_is_not_held_up_by_a_trim() {
    let mut jvm = Jdk::any().target("safety.Fragments").start();
    let before = resident_mib(jvm.pid(), "VmRSS:");
    // The second trace begins after all that the first does at its end.
    for _ in 0..2 {
        let report = jvm.trace_round(&["latency", "methods=Fragments.work"]).exact();
        assert_eq!(report.summary["methods"], 1);
    }
    let after = resident_mib(jvm.pid(), "VmRSS:");
    assert!(before > 1_000 && after > before - 100, "{before} MiB, then {after}");
}

pub fn resident_mib(pid: u32, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let kib = status.split_once(field).unwrap().1.split_whitespace().next().unwrap();
    kib.parse::<u64>().unwrap() >> 10
}
