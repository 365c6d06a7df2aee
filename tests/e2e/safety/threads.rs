//! Several threads share the rings and the tables. `tests/aarch64` runs this too.

use jscript_harness::Jdk;

use super::witness::Witness;

const CALLS: i64 = 40_000;
/// A count in woven code, the fast path's tables, the general one's, and events for the host.
const SCRIPTS: [&str; 4] = [
    r#"method-entry("Hot.step") { @ = count(); }"#,
    r#"method-return("Hot.step") { @ = hist(duration); }"#,
    r#"method-entry("Hot.step") { @[args[0] % 100, thread_name] = count(); }
       tick(10ms) { @.len(); } END { table(@); }"#,
    r#"let calls = 0; method-return("Hot.step") { calls += 1; } END { @ = sum(calls); }"#,
];

#[test]
fn four_threads_are_counted_exactly_in_every_way_and_the_code_is_restored() {
    let (mut hot, witness) = Witness::start(Jdk::any().workload("Hot").arg(CALLS).arg(4));
    hot.round();
    let original = witness.code();
    let traces = SCRIPTS.map(|script| hot.trace(&["-e", script]));
    hot.round();
    assert_eq!(witness.changed(&original), ["work.Hot"]);
    assert_eq!(traces.map(|trace| trace.stop().exact().aggregation("").total()), [CALLS; 4]);
    witness.assert_restored(&original);
    hot.round();
}
