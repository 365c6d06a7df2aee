//! From JDK 21 on, a timed probe reaches the agent without JNI.

use jscript_harness::{Jdk, Jvm, Process, Truth};

const HISTOGRAM: [&str; 2] = ["-e", r#"method-return("step") { @calls[name] = hist(duration); }"#];
const TREE: [&str; 2] = ["calltree", "root=safety.Spinner.run"];

fn jdks() -> Vec<Jdk> {
    Jdk::each(&[21, 25])
}

fn compiled_methods(jdk: &Jdk, jvm: &Jvm) -> String {
    jdk.jcmd(jvm.pid(), &["Compiler.codelist"]).success().stdout
}

#[track_caller]
fn assert_timed_exactly(shop: &mut Jvm, case: &str) {
    let truth = Truth::of("Shop").counts("calls");
    let timing = r#"method-return("work.Shop*") { @calls[name] = hist(duration); }"#;
    let (tree, timing) = (shop.trace(&["calltree"]), shop.trace(&["-e", timing]));
    shop.round();
    assert_eq!(tree.stop().exact().aggregation("calls").calls(), truth, "{case}");
    assert_eq!(super::calls(&timing.stop().exact()), truth, "{case}");
}

#[test]
fn a_compiled_loop_of_timed_calls_still_stops_for_the_collector() {
    for jdk in jdks() {
        for script in [HISTOGRAM, TREE] {
            let launch = jdk.target("safety.Spinner").flag("-Xbatch").flag("-XX:+UseSerialGC");
            let mut jvm = launch.start();
            let trace = jvm.trace(&script);
            let calls = jvm.round().checksum;
            assert!(calls < 1_000_000_000, "{jdk}: {script:?}");
            let takes_leaves = compiled_methods(&jdk, &jvm).contains(".callLeafAndPoll(");
            assert_eq!(takes_leaves, cfg!(target_arch = "x86_64"), "{jdk}");
            let counted = trace.stop().exact().aggregation("calls");
            let counted = if script == TREE { counted.calls() } else { counted.counts() };
            assert_eq!(counted["safety.Spinner.step"], calls, "{jdk}: {script:?}");
        }
    }
}

#[test]
fn counts_are_exact_however_the_jvm_runs_code() {
    let modes = ["-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation", "-XX:+UseZGC"];
    for jdk in jdks() {
        for mode in modes {
            let mut shop = jdk.workload("Shop").flag(mode).flag("-Xbatch").start();
            assert_timed_exactly(&mut shop, &format!("{jdk} {mode}"));
        }
    }
}

#[test]
fn counts_are_exact_under_a_debugger() {
    let debuggable =
        "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0,quiet=y";
    for jdk in jdks() {
        let mut shop = jdk.workload("Shop").flag(debuggable).start();
        let mut debugger =
            Process::spawn(&mut jdk.target("safety.Debugger21").arg(shop.pid()).command());
        debugger.await_stdout("watching");
        assert_timed_exactly(&mut shop, &jdk.to_string());
    }
}
