//! `alloc-sample` and `garbage`.

use jscript_harness::{Jdk, Jvm, jscript};

/// Runs a round, and returns its bytes by the JVM's own count.
fn allocate(metered: &mut Jvm) -> f64 {
    metered.round();
    metered.process.await_stderr("allocated ").trim().rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn garbage_on_h2_is_within_a_tenth_of_the_jvms_own_count() {
    for jdk in Jdk::each(&[11, 25]) {
        let mut database = jdk.target("real.Metered").arg(5000).start();
        allocate(&mut database);
        let trace = database.trace(&["garbage", "every=32KiB"]);
        let allocated = allocate(&mut database);
        let lines = trace.stop().exact().aggregation("lines");
        let ratio = lines.total() as f64 / allocated;
        assert!((0.9..1.1).contains(&ratio), "{jdk}: {ratio} of {allocated} bytes");
        assert!(lines.rows[..10].iter().all(|row| row.label().starts_with("org.h2.")));
    }
}

#[test]
fn the_jdks_allocations_are_merged_under_the_applications_line() {
    let Some(jdk) = Jdk::find(25) else { return };
    let mut churn = jdk.workload("Churn").start();
    churn.round();
    let script = r#"
        alloc-sample(1KiB) /site == "work.Churn.label"/ { @lines[line, class] = count(); }"#;
    let trace = churn.trace(&["-e", script]);
    (0..3).for_each(|_| _ = churn.round());
    let taken = jscript(&["run", "garbage", "--pid", &churn.pid().to_string()]);
    taken.code(1).says("one agent at a time");
    let rows = trace.stop().exact().aggregation("lines").counts();
    let expected =
        ["67, byte[]", "67, java.lang.StringBuilder", "69, byte[]", "69, java.lang.String"];
    assert_eq!(rows.keys().collect::<Vec<_>>(), expected);

    let flame = churn.trace_as_given(&["garbage", "stacks=true", "every=1KiB"]);
    (0..3).for_each(|_| _ = churn.round());
    assert!(flame.interrupt().success().stdout.contains("work.Churn.round;work.Churn.arrays "));
}

#[test]
fn jdk_8_cannot_sample_and_says_so() {
    let Some(jdk) = Jdk::find(8) else { return };
    let mut churn = jdk.workload("Churn").start();
    jscript(&["run", "garbage", "--pid", &churn.pid().to_string()]).code(1).says("needs JDK 11");
    churn.round();
}
