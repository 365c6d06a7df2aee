//! `static_field` where several loaders have the class.

use jscript_harness::{Jdk, Report};

use super::both_ways;

#[test]
fn each_deployment_reads_its_own_static_field() {
    let script = r#"
        method-entry("App.serve, Library.help") {
            @[method, args[0], static_field("values.Redeployed$Config.version")] = count();
        }
        END { print(static_field("values.Redeployed$Config.version")); }"#;
    let ambiguous =
        "(unknown: values.Redeployed$Config.version is ambiguous: 2 such classes are loaded)";
    let expected = [
        "help, 1, 1",
        "help, 2, 2",
        "help, 3, null",
        "serve, 1, 1",
        "serve, 2, 2",
        "serve, 3, null",
    ];
    for jdk in Jdk::each(&[8, 25]) {
        let mut redeployed = jdk.target("values.Redeployed").start();
        for report in both_ways(&mut redeployed, script).map(Report::exact) {
            assert_eq!(
                Vec::from_iter(report.aggregation("").counts().into_keys()),
                expected,
                "{jdk}"
            );
            assert_eq!(report.prints(), [ambiguous]);
            assert_eq!(report.stderr.matches("is ambiguous").count(), 1, "{}", report.stderr);
        }
    }
}
