//! A trace never undoes what another tool has swapped in.

use jscript_harness::{Jdk, Jvm};
use tempfile::TempDir;

use super::agents::java_agent;
use super::{assert_skipped, calls, counting, counts};

const ANSWER: &str = "safety.Swapper$Patched.answer";

fn on_every_jdk(test: impl Fn(&Jdk, &mut Jvm)) {
    let folder = TempDir::new().unwrap();
    let agent = java_agent("safety.Swapper", folder.path());
    for jdk in Jdk::all() {
        let mut jvm = jdk.target("safety.Swapper").flag(&agent).start();
        test(&jdk, &mut jvm);
        jvm.quit();
    }
}

#[track_caller]
fn assert_version(jdk: &Jdk, jvm: &mut Jvm, command: &str, version: u32) {
    jvm.process.send(command);
    assert_eq!(jvm.process.await_stdout("version "), format!("version {version} 1"), "{jdk}");
}

#[test]
fn a_swap_between_two_traces_stays() {
    on_every_jdk(|jdk, jvm| {
        let script = counting("Swapper$Patched.answer, Swapper$Parent.one");
        // The second finds a class that was redefined, but not swapped.
        for _ in 0..2 {
            let trace = jvm.trace(&["-e", &script]);
            assert_version(jdk, jvm, "", 1);
            assert_eq!(calls(&trace.stop().exact())[ANSWER], 1, "{jdk}");
        }
        assert_version(jdk, jvm, "swap 2", 2);
        let trace = jvm.trace(&["-e", &script]);
        assert_version(jdk, jvm, "", 2);
        let report = trace.stop().exact();
        assert_version(jdk, jvm, "", 2);
        if jdk.version < 20 {
            assert_skipped(&report, &[("safety.Swapper$Patched", "hot-swapped")]);
            assert_eq!(calls(&report), counts([("safety.Swapper$Parent.one", 1)]));
            assert!(!report.stderr.contains("keeps its probes"), "{}", report.stderr);
        } else {
            assert_eq!(calls(&report)[ANSWER], 1);
        }
    });
}

#[test]
fn a_swap_before_the_first_trace_is_traced() {
    on_every_jdk(|jdk, jvm| {
        assert_version(jdk, jvm, "swap 2", 2);
        let trace = jvm.trace(&["-e", &counting(ANSWER)]);
        assert_version(jdk, jvm, "", 2);
        assert_eq!(calls(&trace.stop().exact()), counts([(ANSWER, 1)]), "{jdk}");
        assert_version(jdk, jvm, "", 2);
    });
}

#[test]
fn a_swap_during_traces_outlasts_them_and_a_refused_one_never_arrives() {
    on_every_jdk(|jdk, jvm| {
        let first = jvm.trace(&["-e", &counting(ANSWER)]);
        assert_version(jdk, jvm, "swap 2", 2);
        assert_version(jdk, jvm, "spoil 3", 2);
        // The JVM counts this among the subclass's redefinitions.
        jvm.trace(&["-e", &counting("Swapper$Parent.one")]).stop();
        let second = jvm.trace(&["-e", &counting(ANSWER)]);
        assert_version(jdk, jvm, "", 2);
        assert_eq!(calls(&first.stop().exact()), counts([(ANSWER, 3)]), "{jdk}");
        assert_version(jdk, jvm, "swap 4", 4);
        assert_eq!(calls(&second.stop().exact()), counts([(ANSWER, 2)]), "{jdk}");
        assert_version(jdk, jvm, "", 4);
    });
}
