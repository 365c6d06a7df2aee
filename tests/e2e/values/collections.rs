//! `len`, indexes and keys agree with the collections' own methods.

use jscript_harness::{Counts, Jdk, Report};

use super::both_ways;

#[test]
fn every_collection_and_view_of_the_jdk_is_read() {
    let script = r#"
        method-entry("Views.sized") {
            if len(args[0]) == args[1] { @right[0] = count(); } else { @wrong[0, class_of(args[0])] = count(); }
        }
        method-entry("Views.indexed") {
            if args[0][args[1]] == args[2] { @right[1] = count(); } else { @wrong[1, class_of(args[0])] = count(); }
        }
        method-entry("Views.keyed") {
            if args[0][args[1]] == args[2] { @right[2] = count(); } else { @wrong[2, class_of(args[0])] = count(); }
        }
        method-entry("Views.keyed") /args[0]["kéy 39999"] != null || args[0][279893] != null/ {
            @last[args[0]["kéy 39999"] ?? args[0][279893]] = count();
        }
        method-entry("Views.small") { let key = `kéy ${args[1]}`; print([args[0][key], args[0][key + "0"]]); }"#;
    for jdk in Jdk::all() {
        let main = if jdk.version >= 21 { "values.Views21" } else { "values.Views" };
        let mut views = jdk.target(main).start();
        let report = views.trace_round(&["-e", script]);
        assert_eq!(report.aggregation("wrong").counts(), Counts::new(), "{jdk}");
        let report = report.exact();
        let calls = views.process.await_stderr("calls ");
        let calls = (0..).zip(calls.split(' ').skip(1));
        let calls: Counts = calls.map(|(nth, n)| (format!("{nth}"), n.parse().unwrap())).collect();
        assert_eq!(report.aggregation("right").counts(), calls, "{jdk}");
        // Ten large maps, each passed 41 times.
        assert_eq!(
            report.aggregation("last").counts(),
            Counts::from([("value 39999".into(), 410)])
        );
        assert_eq!(report.prints(), [r#"["value 2999", null]"#]);
    }
}

#[test]
fn what_only_a_collections_own_code_can_tell_is_an_error_to_test() {
    let tests =
        ["len(args[0]) > 5", "len(args[0]) == 0", "args[0][1] == null", "args[1][args[2]] != 2"];
    let clause = |test| format!("method-entry(\"Views.opaque\") /{test}/ {{ @ = count(); }}\n");
    let script =
        tests.map(clause).concat() + r#"method-entry("Views.opaque") { print(len(args[0])); }"#;
    let reports: [Report; 2] = both_ways(&mut Jdk::any().target("values.Views").start(), &script);
    for report in reports {
        assert_eq!(report.summary["errors"], tests.len(), "{}", report.stderr);
        assert_eq!(report.aggregation("").total(), 0);
        let unknown = "(unknown: only its own code can tell the length of this values.Views$Own)";
        assert_eq!(report.prints(), [unknown]);
    }
}
