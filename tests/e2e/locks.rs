//! `lock-wait`, on monitors and on the locks of `java.util.concurrent`.

use jscript_harness::{Jdk, Truth};

#[test]
fn locks_finds_crowds_contended_entries_and_who_held_the_gate() {
    const GATE: &str = "work.Crowd$Gate";
    for jdk in Jdk::each(&[8, 25]) {
        let mut crowd = jdk.workload("Crowd").start();
        let entries = Truth::of("Crowd").counts("contendedEnters")[GATE];
        let names_main = |_| {
            let report = crowd.trace_round(&["locks"]).exact();
            assert_eq!(report.aggregation("locks").counts()[GATE], entries, "{jdk}");
            let at_gate = |name| {
                report
                    .aggregation(name)
                    .sum_by(|row| (row.key[1] == GATE).then(|| row.key[0].to_string()))
            };
            assert_eq!(at_gate("waiters").len() as i64, entries, "{jdk}");
            at_gate("owners").contains_key("\"main\"")
        };
        // On a busy machine the agent may not have asked in time, and names an earlier waiter.
        assert!((0..6).any(names_main), "{jdk}");
    }
}

#[test]
fn only_a_lock_that_was_waited_for_and_got_is_a_lock_wait() {
    let script = r#"
        lock-wait /matches(thread_name, "*ot-*")/ {
            if matches(class, "java.util.concurrent.*") { @[thread_name, class, owner, duration >= 20ms] = count(); }
        }"#;
    let expected = [
        ("got-in-time", "ReentrantLock$NonfairSync", "main"),
        ("got-interruptibly", "ReentrantLock$FairSync", "main"),
        ("got-plain", "ReentrantLock$NonfairSync", "main"),
        ("got-read", "ReentrantReadWriteLock$NonfairSync", "main"),
        ("got-stamp", "StampedLock", "null"),
        ("got-write", "ReentrantReadWriteLock$NonfairSync", "null"),
    ];
    let row = |(name, class, owner)| {
        (format!("{name}, java.util.concurrent.locks.{class}, {owner}, true"), 1)
    };
    for jdk in Jdk::all() {
        let mut locks = jdk.target("sampling.Locks").expecting(Some(12)).start();
        let report = locks.trace_round(&["-e", script]).exact();
        assert_eq!(report.aggregation("").counts(), expected.map(row).into(), "{jdk}");
        locks.round();
    }
}
