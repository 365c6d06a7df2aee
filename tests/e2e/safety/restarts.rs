//! Traces that begin or end while a call is under way, and many traces in a row.

use jscript_harness::Jdk;

use super::witness::{Witness, with_steady_threads};
use super::{calls, counting, counts};

#[test]
fn a_call_that_began_under_an_earlier_trace_has_no_return() {
    let script = r#"
        method-entry("nap") { @calls["entry"] = count(); }
        method-return("nap") { @calls["return"] = count(); }"#;
    let mut jvm = Jdk::any().target("safety.Sleeper").start();
    assert_eq!(calls(&jvm.trace_round(&["-e", script]).exact()), counts([("entry", 1)]));
    // The last of these takes the place in the agent that the first had.
    for _ in 0..15 {
        jvm.trace(&["-e", script]).stop();
    }
    let trace = jvm.trace(&["-e", script]);
    jvm.round();
    jvm.round();
    assert_eq!(calls(&trace.stop().exact()), counts([("entry", 2), ("return", 1)]));
}

#[test]
fn a_method_that_is_already_running_is_named() {
    let mut jvm = Jdk::any().target("safety.Sleeper").start();
    let report = jvm.trace_round(&["-e", &counting("forever")]);
    let note = "already running, so seen only when next called: safety.Sleeper.forever";
    assert!(report.stderr.contains(note), "{}", report.stderr);
}

#[test]
fn two_hundred_traces_in_a_row_leave_nothing_behind() {
    let jdk = Jdk::any();
    let launch = with_steady_threads(jdk.workload("Shop")).flag("-Xint");
    let (mut shop, witness) = Witness::start(launch);
    shop.round();
    let original = witness.code();
    let [halfway, end] = [(); 2].map(|()| {
        for _ in 0..100 {
            let report = shop.trace_round(&["-e", &counting("work.Shop.*")]).exact();
            assert_eq!(calls(&report)["work.Shop.checkout"], 1000);
        }
        witness.usage(&jdk)
    });
    witness.assert_restored(&original);
    let figures = format!("{halfway:?} {end:?}");
    println!("{figures}");
    assert_eq!((end.threads, end.descriptors), (halfway.threads, halfway.descriptors));
    assert!(end.metaspace_kib < halfway.metaspace_kib + 100, "{figures}");
    assert!(end.native_kib < halfway.native_kib + 500, "{figures}");
}

/// So many of one loader that a second thread weaves some.
#[test]
fn thousands_of_classes_are_woven_once_and_restored_on_every_jdk() {
    const CLASSES: i64 = 1_500;
    for jdk in Jdk::all() {
        let (mut many, witness) =
            Witness::start(jdk.target("bench.Many").arg(CLASSES).arg(CLASSES));
        let original = witness.code();
        let report = many.trace_round(&["calltree", "classes=bench.Part*"]).exact();
        let each_once = (1..=CLASSES).map(|part| (format!("bench.Part{part:05}.applyAsLong"), 1));
        assert_eq!(report.aggregation("calls").calls(), each_once.collect(), "{jdk}");
        assert_eq!(
            [&report.summary["classes"], &report.summary["methods"]],
            [CLASSES, 8 * CLASSES]
        );
        witness.assert_restored(&original);
    }
}

#[test]
fn a_constant_pool_grows_only_by_its_first_probes() {
    // JDK 8 has no such log.
    for jdk in Jdk::each(&[11, 17, 21, 25]) {
        let log = "-Xlog:redefine+class+constantpool:stderr";
        let mut jvm = jdk.target("safety.Catcher").flag(log).expecting(Some(4)).start();
        for _ in 0..4 {
            assert_eq!(calls(&jvm.trace_round(&["-e", &counting("Catcher.round")])).len(), 1);
        }
        let told = jvm.quit().stderr;
        let sizes = told.split("merge_cp_len=").skip(1).filter_map(|rest| rest.split(',').next());
        let sizes: Vec<_> = sizes.collect();
        // The executors' classes are among them.
        let (first, later) = sizes.split_at(sizes.len() / 4);
        assert!(sizes.len() >= 7 && later.iter().all(|it| first.contains(it)), "{jdk}: {sizes:?}");
    }
}
