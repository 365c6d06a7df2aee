//! Class loaders that hide classes or lock, and classes that are loaded but not yet linked.

use jscript_harness::Jdk;

use super::witness::Witness;
use super::{assert_skipped, calls, counting, counts};

const CHILD: &str = "safety.Guests$Child.getAsInt";
const PARENT: &str = "safety.Guests$Parent.getAsInt";
const ISOLATED: &str = "safety.Guests$Isolated.getAsInt";
const SUBTYPES: &str = "+java.util.function.IntSupplier.getAsInt";

#[test]
fn classes_of_isolated_and_locking_loaders_are_traced_or_named() {
    for jdk in Jdk::all() {
        let mut jvm = jdk.target("safety.Loaders").start();
        jvm.round();
        // The first is woven as it loads, and the second once it is linked.
        for guests in ["safety.Guests*.getAsInt", SUBTYPES] {
            let script = counting(&format!("{guests}, java.util.logging.Level.parse"));
            let report = jvm.trace_round(&["-e", &script]).exact();
            let expected =
                [(CHILD, 20), (PARENT, 40), (ISOLATED, 1), ("java.util.logging.Level.parse", 1)];
            assert_eq!(calls(&report), counts(expected), "{jdk}");
            assert_skipped(&report, &[("safety.Guests$Listed", "its class loader hides")]);
        }
        jvm.quit();
    }
}

#[test]
fn a_class_that_is_not_linked_is_restored_beside_another_trace_and_a_later_one_is_untouched() {
    let (mut untraced, witness) = Witness::start(Jdk::any().target("safety.Late"));
    for _ in 0..3 {
        untraced.round();
    }
    let mut original = witness.code();
    original.retain(|class, _| class.starts_with("safety.Guests$"));
    assert_eq!(original.len(), 3);

    for jdk in Jdk::all() {
        let (mut jvm, witness) = Witness::start(jdk.target("safety.Late"));
        let script = counting("safety.Guests*.getAsInt");
        let first = jvm.trace(&["-e", &script]);
        jvm.round();
        let second = jvm.trace(&["-e", &script]);
        assert_eq!(first.stop().summary["classes"], 2, "{jdk}");
        jvm.round();
        assert_eq!(witness.changed(&original).len(), 2, "{jdk}");
        assert_eq!(calls(&second.stop().exact()), counts([(CHILD, 1), (PARENT, 1)]), "{jdk}");
        jvm.round();
        witness.assert_restored(&original);
    }
}

#[test]
fn probes_and_weaving_survive_at_the_end_of_the_stack() {
    let script = format!(
        r#"let last = ();
        method-entry("dive") {{ last = args; @stacks[stack(3)] = count(); }}
        throw("safety.Deep.*") {{ @thrown[thrown] = count(); }}
        method-return("safety.Deep.*, {SUBTYPES}") {{ @depths[name] = max(depth()); }}"#
    );
    for jdk in Jdk::all() {
        let mut jvm = jdk.target("safety.Deep").start();
        assert_eq!(jvm.round().checksum, 3);
        let report = jvm.trace_round(&["-e", &script]);
        let depths = report.aggregation("depths").counts();
        let is_deep = |name| depths.get(name).is_some_and(|&depth| depth > 100);
        // How much stack the JIT has left for weaving varies from run to run.
        let skipped = report.summary["skipped"].to_string();
        assert!(!skipped.contains("hides"), "{jdk}: {skipped}");
        assert!(is_deep(ISOLATED) || skipped.contains("no stack"), "{jdk}: {}", report.summary);
        assert!(is_deep("safety.Deep.dive"), "{jdk}: {depths:?}");
        // Below `round`, which has started the thread, and `run`.
        assert_eq!(depths["safety.Deep.recovered"], 3, "{jdk}");
        jvm.quit();
    }
}
