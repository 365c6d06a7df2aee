//! From JDK 21 on, a timed probe reaches the agent without JNI.

use std::fs;
use std::process::Command;

use jscript_harness::{Jdk, Jvm, Process, Truth};

const HISTOGRAM: [&str; 2] = ["-e", r#"method-return("step") { @calls[name] = hist(duration); }"#];
const TREE: [&str; 2] = ["calltree", "root=safety.Spinner.run"];

fn jdks() -> Vec<Jdk> {
    Jdk::each(&[21, 22, 23, 24, 25])
}

/// Times a compiled loop, which a collection must be able to stop.
fn takes_leaves(jdk: &Jdk, script: [&str; 2]) -> bool {
    let mut jvm = jdk.target("safety.Spinner").flag("-Xbatch").flag("-XX:+UseSerialGC").start();
    let trace = jvm.trace(&script);
    let calls = jvm.round().checksum;
    assert!(calls < 1_000_000_000, "{jdk}: {script:?}");
    let compiled = Jdk::any().jcmd(jvm.pid(), &["Compiler.codelist"]).success().stdout;
    let counted = trace.stop().exact().aggregation("calls");
    let counted = if script == TREE { counted.calls() } else { counted.counts() };
    assert_eq!(counted["safety.Spinner.step"], calls, "{jdk}: {script:?}");
    compiled.contains(".callLeafAndPoll(")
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
            assert_eq!(takes_leaves(&jdk, script), cfg!(target_arch = "x86_64"), "{jdk}");
        }
    }
}

#[test]
fn a_newer_jdk_is_timed_through_jni() {
    let Some(jdk) = Jdk::newer() else { return };
    assert!(!takes_leaves(&jdk, HISTOGRAM));
}

/// No option changes the vendor, so a copy of the JVM has it overwritten.
#[test]
fn a_build_of_an_unknown_vendor_is_timed_through_jni() {
    let Some(jdk) = Jdk::find(21) else { return };
    let run = |command: &mut Command| Process::spawn(command).wait().success();
    let settings = run(jdk.command("java").args(["-XshowSettings:properties", "-version"])).stderr;
    let vendor = settings.lines().find_map(|it| it.trim().strip_prefix("java.vm.vendor = "));
    let (vendor, folder) = (format!("{}\0", vendor.unwrap()), tempfile::tempdir().unwrap());
    let home = folder.path().join("jdk");
    run(Command::new("cp").arg("-rs").arg(jdk.home.join(".")).arg(&home));
    // These find the JDK by their own true paths.
    for file in ["bin/java", "lib/libjli.so", "lib/server/libjvm.so"] {
        run(Command::new("cp")
            .arg("--remove-destination")
            .arg(jdk.home.join(file))
            .arg(home.join(file)));
    }
    let mut jvm = fs::read(home.join("lib/server/libjvm.so")).unwrap();
    let places: Vec<_> = memchr::memmem::find_iter(&jvm, &vendor).collect();
    places.into_iter().for_each(|at| jvm[at] = b'?');
    fs::write(home.join("lib/server/libjvm.so"), jvm).unwrap();
    assert!(!takes_leaves(&Jdk { home, ..jdk }, HISTOGRAM));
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
    for jdk in Jdk::each(&[21, 25]) {
        let mut shop = jdk.workload("Shop").flag(debuggable).start();
        let mut debugger =
            Process::spawn(&mut jdk.target("safety.Debugger21").arg(shop.pid()).command());
        debugger.await_stdout("watching");
        assert_timed_exactly(&mut shop, &jdk.to_string());
    }
}
