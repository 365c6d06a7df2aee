//! Spring Boot and kotlinx.coroutines.

use jscript_harness::{Jdk, Jvm};

use super::{leaves_by_task, own};

fn spring(main: &str) -> Jvm {
    Jdk::any().target(main).flag("-XX:TieredStopAtLevel=1").start()
}

#[test]
fn a_request_to_spring_mvc_has_its_async_calls() {
    let mut jvm = spring("flux17.Blocking");
    let (leaves, _) =
        leaves_by_task(&mut jvm, ("flux17.Blocking.order", "flux17.Site.leaf"), 20, &[]);
    assert_eq!(leaves, own((1..=20).map(|order| (order, 3)).chain([(0, 20)])));
}

#[test]
fn a_request_to_webflux_has_the_callbacks_that_its_handler_assembled() {
    let mut jvm = spring("flux17.Reactive");
    // The first trace sees the libraries load, and the second finds them loaded.
    for _ in 0..2 {
        let (leaves, _) =
            leaves_by_task(&mut jvm, ("flux17.Reactive.order", "flux17.Site.leaf"), 20, &[]);
        assert_eq!(leaves, own((1..=20).map(|order| (order, 10)).chain([(0, 40)])));
    }
}

#[test]
fn a_suspend_function_is_one_call_and_its_coroutines_are_its_task() {
    let script = r#"
        method-entry("Kitchen.cook") { @entries = count(); }
        method-return("Kitchen.cook, Kitchen.rest") /duration >= 100ms/ { @slow[method, args[0], retval] = count(); }
        method-return("Kitchen.ready, Kitchen.burn") { @rest[method, len(args), message] = count(); }"#;
    for jdk in Jdk::each(&[8, 25]) {
        let mut jvm = jdk.target("coroutines.Kitchen").flag("-Xcheck:jni").start();
        let (leaves, _) = leaves_by_task(&mut jvm, ("Kitchen.serve", "Kitchen.leaf"), 3, &[]);
        assert_eq!(leaves, own([(1, 10), (2, 10), (3, 10), (0, 3)]), "{jdk}");

        let report = jvm.trace_round(&["-e", script]).exact();
        assert_eq!(report.aggregation("entries").total(), 3, "{jdk}");
        let slow =
            ["cook", "rest"].map(|name| (1..=3).map(move |n| (format!("{name}, {n}, {n}0"), 1)));
        assert_eq!(
            report.aggregation("slow").counts(),
            slow.into_iter().flatten().collect(),
            "{jdk}"
        );
        let burnt = (1..=3).map(|order| (format!("burn, 1, burnt {order}"), 1));
        let rest = burnt.chain([("ready, 1, null".into(), 3)]);
        assert_eq!(report.aggregation("rest").counts(), rest.collect(), "{jdk}");

        let tree = ["calltree", "classes=coroutines.Kitchen", "root=Kitchen.serve", "times=3"];
        let trace = jvm.trace(&tree);
        jvm.round();
        let calls = trace.wait().exact().aggregation("calls");
        let edges = [
            ("serve", "rest", 3),
            ("rest", "cook", 3),
            ("cook", "leaf", 3),
            ("serve", "ready", 3),
            ("ready", "leaf", 3),
            ("serve", "leaf", 24),
            ("serve", "burn", 3),
        ];
        let edge = |(from, to, calls)| {
            (format!("coroutines.Kitchen.{from} -> coroutines.Kitchen.{to}"), calls)
        };
        let mut seen = calls.edges();
        seen.retain(|edge, _| !edge.contains("access$"));
        assert_eq!(seen, edges.map(edge).into(), "{jdk}");
        assert!(!jvm.quit().stdout.contains("WARNING"), "{jdk}");
    }
}
