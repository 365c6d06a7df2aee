//! Methods that are a pattern's by a lambda, by inheritance, by an annotation or behind a proxy.

use jscript_harness::{Jdk, Jvm, Report, jscript};

use super::{calls, counts, entries};

/// All of `roles.Lambdas`' calls of `handle`, but the 3 that go into the JDK.
const HANDLED: i64 = 8191;

/// With all that it needs linked before the trace, and with nothing.
fn early_and_late(jdk: &Jdk, main: &str) -> [Jvm; 2] {
    [jdk.target(main).start(), jdk.target(main).arg("late").start()]
}

fn skipped(report: &Report) -> Vec<&str> {
    let all = report.summary["skipped"].as_array().unwrap();
    let mut names: Vec<_> = all.iter().map(|it| it["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

#[test]
fn lambdas_and_references_count_once_each_and_direct_calls_do_not() {
    let script = r#"
        method-entry("+Handler.handle") { @in[name] = count(); @text[args[0], len(args)] = count(); }
        method-return("+Handler.handle") { @out[thrown != ()] = count(); }"#;
    let named = [
        ("$Plain.handle", 1 + 1024),
        (".log", 16),
        ("$Shape.draw", 32),
        ("$Circle.draw", 64),
        ("$Shape.<init>", 128),
        ("$Drain.take", 256),
        (".fail", 4096),
    ];
    for jdk in Jdk::all() {
        for mut jvm in early_and_late(&jdk, "roles.Lambdas") {
            let report = jvm.trace_round(&["-e", script]).exact();
            let (bodies, others) = report
                .aggregation("in")
                .counts()
                .into_iter()
                .partition(|it| it.0.contains("lambda$"));
            assert_eq!(counts("roles.Lambdas", &named), others, "{jdk}");
            let mut bodies: Vec<_> = jscript_harness::Counts::into_values(bodies).collect();
            bodies.sort_unstable();
            assert_eq!(bodies, [2, 4, 8, 512, 2048], "{jdk}");
            assert_eq!(report.aggregation("text").counts(), counts("", &[("x, 1", HANDLED)]));
            let ends = counts("", &[("false", HANDLED - 4096), ("true", 4096)]);
            assert_eq!(report.aggregation("out").counts(), ends, "{jdk}");
            // Both may lead into the JDK, though only the first does here.
            let hidden = ["java.util.List::add", "java.util.function.Consumer::accept"]
                .map(|it| format!("roles.Lambdas$$Lambda.handle(java.lang.String), which is {it}"));
            assert_eq!(skipped(&report), hidden, "{jdk}");
            jvm.round();
            assert_eq!(jvm.quit().stderr.lines().find(|it| !it.starts_with("WARNING")), None);
        }
    }
}

#[test]
fn no_call_is_missed_while_threads_race_to_link_the_same_lambdas() {
    for jdk in Jdk::all() {
        let mut jvm = jdk.target("roles.Race").flag("-Xcheck:jni").start();
        assert_eq!(entries(&mut jvm, "+Step.run").aggregation("").total(), 8 * 600, "{jdk}");
        jvm.round();
        let output = jvm.quit().stdout;
        assert!(!output.contains("WARNING"), "{jdk}: {output}");
    }
}

#[test]
fn a_referenced_method_plays_each_of_its_roles() {
    let mut jvm = Jdk::any().target("roles.Lambdas").start();
    let script = r#"
        method-entry("Lambdas.log") { @logs[within("+Handler.handle")] = count(); }
        method-entry("+Meter.measure") { @measured[class_of(args[0]), args[1]] = count(); }
        throw("+Handler.handle") { @thrown[name] = count(); }"#;
    for pushdown in [&[][..], &["--no-pushdown"]] {
        let report = jvm.trace_round(&[&["-e", script], pushdown].concat()).exact();
        assert_eq!(report.aggregation("logs").counts(), counts("", &[("true", 18), ("false", 2)]));
        let measured = counts("roles.Lambdas$", &[("Circle, 7", 1)]);
        assert_eq!(report.aggregation("measured").counts(), measured);
        assert_eq!(
            report.aggregation("thrown").counts(),
            counts("roles.Lambdas.", &[("fail", 4096)])
        );
    }
    let timed = jvm.trace_round(&["latency", "methods=Handler.handle"]).exact();
    let expected =
        counts("roles.Lambdas$", &[("Handler.handle", HANDLED - 128), ("Shape.<init>", 128)]);
    assert_eq!(timed.aggregation("latency").counts(), expected);
    let tree = jvm.trace_round(&["calltree", "root=+Handler.handle"]).exact();
    let roots = tree.aggregation("calls").sum_by(|row| (row.path().len() == 1).then(String::new));
    assert_eq!(roots[""], HANDLED);
    assert_eq!(tree.aggregation("calls").calls()["roles.Lambdas.log"], 18);
    assert_eq!(entries(&mut jvm, "+Handler.handle, !fail").aggregation("").total(), HANDLED - 4096);

    let listed = jscript(&["probes", "--pid", &jvm.pid().to_string(), "+Handler.handle"]).success();
    assert!(listed.stdout.contains("roles.Lambdas.log(") && listed.stdout.contains("List::add"));
}

#[test]
fn bridged_and_inherited_methods_count_on_the_right_objects() {
    let rows = |rows| counts("roles.Heirs$", rows);
    let all = rows(&[
        ("Base.handle", 4),
        ("Own.handle", 25),
        ("Polite.handle", 16),
        ("Raw.handle", 32),
        ("Early.handle", 64),
    ]);
    for jdk in Jdk::each(&[8, 17, 25]) {
        let [mut jvm, mut late] = early_and_late(&jdk, "roles.Heirs");
        let with_overloads = all.clone().into_iter().chain(rows(&[("Almost.handle", 1)]));
        assert_eq!(calls(&mut late, "+Handler.handle"), with_overloads.collect(), "{jdk}");
        assert_eq!(calls(&mut jvm, "+Handler.handle(Object)"), all, "{jdk}");
        assert_eq!(calls(&mut jvm, "Sibling.handle"), rows(&[("Base.handle", 2)]), "{jdk}");
        assert_eq!(calls(&mut jvm, "roles.Heirs$Heir.handle"), rows(&[("Base.handle", 4)]));
        // Under the interface's name, a call of `super.handle` is not another one.
        assert_eq!(calls(&mut jvm, "Handler.handle"), rows(&[("Handler.handle", 125)]), "{jdk}");

        let promised = entries(&mut jvm, "+Sized, Sibling.get*, Heirs.round");
        assert_eq!(skipped(&promised), ["java.util.ArrayList.size()"]);
        let report = entries(&mut jvm, "Bag.size, Unused.wanted, Heirs.round");
        assert_eq!(skipped(&report), ["java.util.ArrayList.size()"]);
        let warning =
            "`Unused.wanted` matches no method yet: no code for roles.Heirs$Unused.wanted";
        assert!(
            report.stderr.contains(warning) && !report.stderr.contains("`Bag"),
            "{}",
            report.stderr
        );
    }
}

#[test]
fn annotations_match_through_others_superclasses_and_interfaces() {
    let once = |names: &[&str]| {
        counts("roles.Annotated", &Vec::from_iter(names.iter().map(|&it| (it, 1))))
    };
    let routes = once(&[
        "$Pages.direct",
        "$Pages.once",
        "$Pages.twice",
        "$Pages.repeated",
        "$Pages.promised",
        ".lambda$round$0",
        "$Controller.<init>",
        "$Parent.<init>",
    ]);
    let audited =
        once(&["$Parent.<init>", "$Child.<init>", "$Grandchild.<init>", "$Grandchild.save"]);
    for jdk in Jdk::each(&[8, 17, 25]) {
        for mut jvm in early_and_late(&jdk, "roles.Annotated") {
            assert_eq!(calls(&mut jvm, "@roles.Annotated$Route"), routes, "{jdk}");
            assert_eq!(calls(&mut jvm, "@Audited"), audited, "{jdk}");
        }
    }
    let mut jvm = Jdk::any().target("roles.Annotated").start();
    let others = calls(&mut jvm, "Pages, !@Route, !promised");
    assert_eq!(others, once(&["$Pages.<init>", "$Pages.plain"]));
    let made =
        jvm.trace_round(&["-e", r#"alloc("@Route, @Audited") { @[class] = count(); }"#]).exact();
    assert_eq!(made.aggregation("").counts(), once(&["$Controller", "$Grandchild"]));
}

#[test]
fn a_call_through_the_jdks_proxies_counts_once() {
    let rows = |rows| counts("roles.Proxied$", rows);
    for jdk in Jdk::each(&[8, 17, 25]) {
        let mut jvm = jdk.target("roles.Proxied").start();
        assert_eq!(calls(&mut jvm, "Store.load"), rows(&[("Store.load", 9)]), "{jdk}");
        let apart = rows(&[("Store.load (proxy)", 7), ("Disk.load", 2)]);
        assert_eq!(calls(&mut jvm, "+Store.load"), apart, "{jdk}");
        assert_eq!(calls(&mut jvm, "load"), apart, "{jdk}");
        // The proxy that answers by itself is in front of no disk.
        let around = rows(&[("Disk.load (proxy)", 6), ("Disk.load", 2)]);
        assert_eq!(calls(&mut jvm, "Disk.load"), around, "{jdk}");
    }
}
