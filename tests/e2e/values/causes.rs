//! Exceptions' causes, and what `exceptions` and `slow` show of a failure.

use jscript_harness::{Counts, Jdk};

#[test]
fn a_cause_is_what_get_cause_gives() {
    let script = r#"catch("Causes.round") {
        let copy = exception;
        print([class_of(exception.cause), exception.root_cause.detailMessage, copy.cause == null]);
    }"#;
    let expected = [
        "[null, null, true]",
        r#"["java.lang.RuntimeException", "Connection is not available", false]"#,
        r#"["java.lang.ClassNotFoundException", "Connection is not available", false]"#,
        r#"["java.lang.Error", "hen", false]"#,
    ];
    for jdk in Jdk::all() {
        let report = jdk.target("values.Causes").start().trace_round(&["-e", script]).exact();
        assert_eq!(report.prints(), expected, "{jdk}");
    }
}

#[test]
fn exceptions_shows_root_causes_and_slow_shows_the_failure() {
    let mut causes = Jdk::any().target("values.Causes").start();
    let report = causes.trace_round(&["exceptions", "methods=values.Causes"]).exact();
    let root = "java.sql.SQLException, Connection is not available";
    let expected = Counts::from([
        (format!("java.lang.IllegalStateException, {root}"), 1),
        (format!("java.lang.reflect.InvocationTargetException, {root}"), 1),
        ("java.lang.RuntimeException, java.lang.Error, hen".into(), 1),
    ]);
    assert_eq!(report.aggregation("root_causes").counts(), expected);

    let slow = causes.trace_as_given(&["slow", "root=Causes.open", "over=-1"]);
    causes.round();
    let text = slow.interrupt().success().stdout;
    let title = text.lines().filter(|line| line.contains(" took ")).nth(1).expect(&text);
    let call = r#"main: values.Causes.open("main", 1, java.lang.IllegalStateException{"#;
    assert!(title.contains(call), "{title}");
    assert!(
        title.ends_with(" and threw java.lang.IllegalStateException: Could not open"),
        "{title}"
    );
}
