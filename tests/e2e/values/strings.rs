//! A test on a long string gives the true answer, or an error.

use jscript_harness::{Counts, Jdk, Report};

use super::both_ways;

#[test]
fn tests_see_all_of_a_long_string() {
    let tests = [
        r#"matches(args[0], "*FOR UPDATE")"#,
        r#"args[0].contains("FOR UPDATE")"#,
        r#"args[0].to_string().ends_with("UPDATE")"#,
        r#"!args[0].contains("characters")"#,
        r#""FOR UPDATE" in args[1].sql"#,
        r#"args[0] == args[1].sql && args[0] != args[2].sql"#,
        r#"args[0][8999] == 'E' && args[0][-2] == 'T' && args[0][9000] == null"#,
        r#"{ let sql = args[0]; sql.len() == 9000 && sql.index_of("FOR") == 8990 }"#,
        r#"{ let at = len(args) - 3; args[at].ends_with("UPDATE") }"#,
        r#"{ let query = args[1]; query.sql != "x" && len(query.sql) == 9000 }"#,
    ];
    let clauses = tests.iter().enumerate().map(|(nth, test)| {
        format!(r#"method-entry("Cut.run") /{test}/ {{ @true[{nth}] = count(); }}"#)
    });
    let script = clauses.collect::<String>()
        + r#"catch("Cut.round") /matches(message, "*UPDATE")/ { @true[10] = count(); @keys[message] = count(); }
        method-entry("Cut.run") { let sql = args[0]; @keys[sql] = count(); }
        method-entry("Cut.run") { @keys[args[0]] = count(); }
        method-entry("Cut.run") { print(`${args[0]}`); }
        method-entry("Cut.emoji") {
            let text = args[0];
            print([args[0][-1], args[0][-2], args[0][-4], args[0][1], args[0][4], text[-1], text[-2], text[1]]);
        }"#;
    let shown = format!("{}… (9000 characters)", "x".repeat(4096));
    for jdk in Jdk::each(&[8, 25]) {
        for report in both_ways(&mut jdk.target("values.Cut").start(), &script).map(Report::exact) {
            let all: Counts = (0..=tests.len()).map(|nth| (nth.to_string(), 1)).collect();
            assert_eq!(report.aggregation("true").counts(), all, "{jdk}");
            assert_eq!(report.aggregation("keys").counts(), Counts::from([(shown.clone(), 3)]));
            assert_eq!(report.prints(), [&shown, "['b', '😀', '😀', 'a', null, 'b', '😀', 'a']"]);
        }
    }
}

#[test]
fn a_test_on_what_was_not_copied_is_an_error() {
    let cases = [
        ("huge", r#"matches(args[0], "*end")"#, "this string of 3145728 characters"),
        ("huge", r#"args[0].contains("end")"#, "this string of 3145728 characters"),
        ("huge", r#"args[0] > "x""#, "this string of 3145728 characters"),
        ("run", r#"{ let it = args[1]; it.sql.contains("FOR") }"#, "as in `args[0].sql`"),
        ("run", r#"{ let it = args[1]; it.sql == args[0] }"#, "as in `args[0].sql`"),
        ("run", r#"{ let it = args[1]; it.sql.to_upper() == "" }"#, "could not be copied whole"),
        ("run", "args[1] == args[2]", "leave parts out"),
    ];
    let clause =
        |(method, test, _)| format!("method-entry(\"Cut.{method}\") /{test}/ {{ @ = count(); }}\n");
    let script = cases.map(clause).concat()
        + r#"method-entry("Cut.huge") /args[0][-1] == 'd' && args[0] != null/ { @known = count(); }"#;
    for report in both_ways(&mut Jdk::any().target("values.Cut").start(), &script) {
        assert_eq!(report.summary["errors"], cases.len(), "{}", report.stderr);
        assert_eq!(["", "known"].map(|name| report.aggregation(name).total()), [0, 1]);
        for (_, test, message) in cases {
            assert!(report.stderr.contains(message), "{test}: {}", report.stderr);
        }
    }
}
