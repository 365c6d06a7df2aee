//! Probes take stack, but never half of it.

use jscript_harness::{Jdk, Jvm};

const INTERPRETER: &str = "-Xint";
const C1: &str = "-XX:TieredStopAtLevel=1";
const C1_PROFILING: &str = "-XX:TieredStopAtLevel=3";
const C2: &str = "-XX:-TieredCompilation";

fn depth(jvm: &mut Jvm) -> u64 {
    jvm.begin_round();
    let depth = jvm.process.await_stdout("depth ")["depth ".len()..].parse().unwrap();
    jvm.finish_round();
    depth
}

#[test]
fn a_traced_recursion_reaches_half_of_its_depth_however_it_runs() {
    for jdk in Jdk::all() {
        for mode in [INTERPRETER, C1, C1_PROFILING, C2] {
            let mut jvm = jdk.target("safety.Recursion").flag("-Xbatch").flag(mode).start();
            let untraced = depth(&mut jvm);
            let trace = jvm.trace(&["calltree", "classes=Recursion.down", "--budget", "off"]);
            let traced = depth(&mut jvm);
            assert!(trace.stop().aggregation("calls").total() > 0);
            println!("{jdk} {mode}: {traced} of {untraced}");
            assert!(2 * traced >= untraced, "{jdk} {mode}: {traced} of {untraced}");
        }
    }
}
