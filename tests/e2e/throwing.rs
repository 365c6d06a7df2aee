//! Throws, handlers and callers, where the bytecode and the real stack differ from the source.

use jscript_harness::{Counts, Jdk, Launch, Process, repository};
use tempfile::TempDir;

fn counts<const N: usize>(rows: [(&str, i64); N]) -> Counts {
    rows.into_iter().map(|(key, count)| (key.to_owned(), count)).collect()
}

fn throws_and_catches(methods: &str) -> String {
    let key = r#"name.sub_string(9), thrown.split(".")[-1]"#;
    format!(
        r#"throw("{methods}") {{ @thrown[{key}] = count(); }}
           catch("{methods}") {{ @caught[{key}] = count(); }}"#
    )
}

#[test]
fn each_throw_of_one_object_counts_once_and_only_the_sources_catches() {
    for jdk in Jdk::all() {
        // Each JDK's own javac, since they write try-with-resources in different ways.
        let (classes, sources) = (TempDir::new().unwrap(), repository().join("tests/java"));
        let mut javac = jdk.command("javac");
        javac.arg("-J-XX:TieredStopAtLevel=1").arg("-sourcepath").arg(&sources);
        javac.arg("-d").arg(classes.path()).arg(sources.join("throwing/Shared.java"));
        Process::spawn(&mut javac).wait().success();
        let mut jvm = Launch::new(&jdk, classes.path(), "throwing.Shared").flag("-Xbatch").start();
        let script = throws_and_catches("throwing.Shared");
        let report = jvm.trace_round(&["-e", &script, "--lossless"]).exact();
        let lambdas_as_one = |row: &jscript_harness::Row| {
            let label = row.label();
            Some(if label.contains("lambda$climb") { "in finally".into() } else { label })
        };
        let thrown = counts([
            ("Shared.raise, IllegalStateException", 600),
            ("in finally", 300),
            ("Shared.afterSwallowing, IllegalStateException", 100),
            ("Shared.rethrow, IllegalStateException", 100),
            ("Shared.midLine, ArithmeticException", 100),
            ("Shared.withResources, IOException", 100),
            ("Shared.byHand, IOException", 100),
            ("Shared.byHand, IllegalStateException", 100),
            ("Shared.implicit, NullPointerException", 20_000),
        ]);
        assert_eq!(report.aggregation("thrown").sum_by(lambdas_as_one), thrown, "{jdk}");
        let caught = counts([
            ("Shared.rethrow, IllegalStateException", 100),
            ("Shared.byHand, IllegalStateException", 100),
            ("Shared.byHand, IOException", 100),
        ]);
        assert_eq!(report.aggregation("caught").counts(), caught, "{jdk}");
    }
}

#[test]
fn a_record_pattern_has_no_catch() {
    let Some(jdk) = Jdk::find(21) else { return };
    let script = throws_and_catches("Patterns21.match");
    let report = jdk.target("throwing.Patterns21").start().trace_round(&["-e", &script]).exact();
    let thrown = counts([
        ("Patterns21.match, UnsupportedOperationException", 1),
        ("Patterns21.match, MatchException", 1),
    ]);
    assert_eq!(report.aggregation("thrown").counts(), thrown);
    assert_eq!(report.aggregation("caught").total(), 0);
}

#[test]
fn within_ends_with_a_constructor_whose_untraced_super_throws() {
    let clauses = [
        r#"method-entry("Heir.work") # { @ = count(); }"#,
        r#"method-return("Heir.work") # { @ = hist(duration); }"#,
        r#"alloc("Heir$Part") # { @ = count(); }"#,
        r#"alloc("Heir$Part") # { @[size] = count(); }"#,
    ];
    for jdk in Jdk::each(&[8, 17, 25]) {
        let mut jvm = jdk.target("throwing.Heir").start();
        for clause in clauses {
            for (test, expected) in [("", 100), ("!", 1000)] {
                let script = clause.replace('#', &format!(r#"/{test}within("Heir.<init>")/"#));
                let report = jvm.trace_round(&["-e", &script]);
                assert_eq!(report.aggregation("").total(), expected, "{jdk}: {script}");
            }
        }
    }
}

#[test]
fn the_caller_is_the_code_behind_bridges_reflection_and_proxies() {
    for jdk in Jdk::all() {
        let mut jvm = jdk.target("throwing.Callers").start();
        let script = r#"method-entry("Callers$Target.accept") { @[called_from] = count(); }"#;
        let callers = counts([
            ("throwing.Callers.bridged:28", 40),
            ("throwing.Callers.reflective:32", 40),
            ("throwing.Callers.proxied:36", 40),
        ]);
        let report = jvm.trace_round(&["-e", script]).exact();
        assert_eq!(report.aggregation("").counts(), callers, "{jdk}");
    }
}
