//! `thread_local` and `mdc`.

use jscript_harness::{Jdk, Report, jscript};

use super::both_ways;

fn rows(report: &Report, name: &str) -> Vec<String> {
    let counts = report.aggregation(name).counts();
    counts.into_iter().map(|(key, count)| format!("{key}: {count}")).collect()
}

#[test]
fn each_thread_has_its_own_value_and_no_initial_one_is_made() {
    let script = r#"
        method-entry("Tenants.serve") {
            @[args[0], thread_local("values.Tenants.CURRENT").name, thread_local("Tenants.REGION")] = count();
            @wrong[thread_local("Tenants.NOT_LOCAL")] = count();
            @logged[mdc("tenant")] = count();
        }
        method-entry("Tenants.count") { @crowd[thread_local(args[0]) == args[1]] = count(); }"#;
    for jdk in Jdk::each(&[8, 25]) {
        let mut tenants = jdk.target("values.Tenants").expecting(Some(0)).start();
        for report in both_ways(&mut tenants, script).map(Report::exact) {
            let served = [
                "between, null, eu: 1",
                "child, cyd, eu: 1",
                "main, ann, eu: 2",
                "main, bob, eu: 1",
            ];
            assert_eq!(rows(&report, ""), served, "{jdk}");
            assert_eq!(rows(&report, "crowd"), ["true: 40"], "{jdk}");
            let wrong = ["(unknown: a java.lang.String is no ThreadLocal): 5"];
            assert_eq!(rows(&report, "wrong"), wrong);
            assert_eq!(rows(&report, "logged"), ["null: 5"]);
            assert!(report.stderr.contains("`mdc` reads as null"), "{}", report.stderr);
        }
    }
}

#[test]
fn the_logging_context_is_read_in_logback_and_log4j() {
    let script = r#"
        method-entry("Tenants.serve") { @[args[0], mdc("tenant"), mdc("absent")] = count(); }
        sample(20ms) /thread_name == "parked"/ {
            print(`${mdc("tenant")} ${thread_local("Tenants.CURRENT").name}`);
        }"#;
    let (slf4j, log4j) = ("org.slf4j.MDC", "org.apache.logging.log4j.ThreadContext");
    for (context, library) in [
        (slf4j, "ch.qos.logback:logback-classic:1.2.13"),
        (slf4j, "ch.qos.logback:logback-classic:1.5.18"),
        (log4j, "org.apache.logging.log4j:log4j-core:2.23.1"),
        (log4j, "org.apache.logging.log4j:log4j-core:2.24.3"),
    ] {
        let mut tenants = Jdk::any().target("values.Tenants").with(library).arg(context).start();
        let mut trace = tenants.trace(&["-e", script]);
        tenants.round();
        trace.process.await_stdout("tenant=dee dee");
        let report = trace.stop().exact();
        let served = [
            "between, null, null: 1",
            "child, tenant=cyd, null: 1",
            "main, tenant=ann, null: 2",
            "main, tenant=bob, null: 1",
        ];
        assert_eq!(rows(&report, ""), served, "{library}");
        report.assert_no_warning();
    }
}

#[test]
fn a_probe_without_a_thread_cannot_read_them() {
    for (script, error) in [
        (r#"END { print(mdc("a")); }"#, "`END` has no `mdc()`"),
        (r#"gc { print(thread_local("A.B")); }"#, "`gc` has no `thread_local()`"),
        (r#"off-cpu { print(thread_local("A.B")); }"#, "keep it in `self`"),
        (r#"thread-start { print(thread_local("B")); }"#, "takes a class's and a field's name"),
        (r#"thread-start { print(frame("@Timed")); }"#, "cannot match by annotation"),
    ] {
        let stderr = jscript(&["check", "-e", script]).stderr;
        assert!(stderr.contains(error), "{stderr}");
    }
}
