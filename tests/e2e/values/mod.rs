//! Arguments, results, fields, exceptions, lines and locals.

mod causes;
mod chains;
mod collections;
mod statics;
mod strings;
mod thread_locals;

use std::fs;

use jscript_harness::{Counts, Jdk, Jvm, Report, Truth, repository};

fn start(jdk: &Jdk) -> Jvm {
    jdk.target("values.Values").expecting(Some(0)).start()
}

/// Traces one round with and without pushdown.
fn both_ways(jvm: &mut Jvm, script: &str) -> [Report; 2] {
    [&["-e", script][..], &["-e", script, "--no-pushdown", "--lossless"]]
        .map(|args| jvm.trace_round(args))
}

#[test]
fn shop_gives_its_true_values() {
    let script = r#"
        method-return("Shop.checkout") {
            @sumOfReturns = sum(retval); @minReturn = min(retval); @maxReturn = max(retval);
            @sumOfOrderId = sum(args[0].id); @sumOfOrderQuantity = sum(args[0].quantity);
            @callsByOrderCustomer[args[0].customer] = count();
            @sumOfReturnsByOrderCustomer[args[0].customer] = sum(retval);
        }
        method-entry("Shop.audit") { @callsByEvent[args[0]] = count(); }
        method-entry("Stock.take") { @callsBySku[args[1]] = count(); @sumOfTakenId = sum(args[0]); }
        method-entry("Pricing.discount") { @callsByRate[args[1]] = count(); }
        method-entry("Shop.audit") /within("Shop.checkout")/ { @under[name] = count(); }"#;
    let truth = Truth::of("Shop");
    for jdk in Jdk::each(&[8, 25]) {
        for report in both_ways(&mut jdk.workload("Shop").start(), script).map(Report::exact) {
            for (method, answers) in truth["values"].as_object().unwrap() {
                for (name, answer) in answers.as_object().unwrap() {
                    let is_take = method.ends_with("take") && name == "sumOfOrderId";
                    let found = report.aggregation(if is_take { "sumOfTakenId" } else { name });
                    match answer.as_i64() {
                        Some(number) => assert_eq!(found.total(), number, "{name} on {jdk}"),
                        None => assert_eq!(
                            found.counts(),
                            truth.counts(&format!("values/{method}/{name}"))
                        ),
                    }
                }
            }
            let under = report.aggregation("under").counts();
            assert_eq!(under, truth.counts("callsUnder/work.Shop.checkout"));
        }
    }
}

#[test]
fn each_exception_is_thrown_once_and_unwinds_its_frames() {
    let script = r#"
        const ALL = "work.*, !*.dive, !*.loadClass";
        throw(ALL) { @thrown[thrown] = count(); }
        method-return(ALL) /thrown != null/ { @unwound[name] = count(); }"#;
    for jdk in Jdk::each(&[17, 25]) {
        for workload in ["Shop", "Shapes"] {
            let report = jdk.workload(workload).start().trace_round(&["-e", script]).exact();
            for key in ["thrown", "unwound"] {
                let found = report.aggregation(key).counts();
                assert_eq!(found, Truth::of(workload).counts(key), "{key} of {workload} on {jdk}");
            }
        }
    }
}

#[test]
fn catch_sees_handlers_but_not_finally() {
    let script = r#"catch("Shapes.catches, Shapes.finallyReturn") { @[name, thrown] = count(); }"#;
    let report = Jdk::any().workload("Shapes").start().trace_round(&["-e", script]).exact();
    let caught = ["io.IOException", "lang.AssertionError", "lang.IndexOutOfBoundsException"];
    let caught = caught.map(|class| (format!("work.Shapes.catches, java.{class}"), 30));
    assert_eq!(report.aggregation("").counts(), Counts::from(caught));
}

#[test]
fn values_print_without_running_the_targets_code() {
    let script = r#"
        method-entry("Values.show") { print(args[0].to_debug()); }
        method-entry("Values.primitives") { print(args); }
        catch("Values.fail") { print([thrown, message, exception.cause.detailMessage]); }"#;
    let long = format!("\"{}… (5000 characters)\"", "x".repeat(4096));
    let expected = [
        "null",
        "\"é𝄞\\n\"",
        "5",
        "'c'",
        "true",
        "0.5",
        "\"SECONDS\"",
        "byte[]{1, -1}",
        "int[]{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, … 2 more}",
        "java.lang.String[][]{java.lang.String[]{…}, null}",
        "values.Values$Nosy{mark=1}",
        "java.util.ArrayList{values.Values$Nosy{…}, \"x\", null}",
        "values.Values$NosyList{\"only\"}",
        "java.util.Arrays$ArrayList{1, 2}",
        "java.util.LinkedList{1, 2}",
        "java.util.ArrayDeque{1, 2}",
        "java.util.HashSet{1, 2}",
        "java.util.TreeSet{1, 2}",
        "java.util.concurrent.CopyOnWriteArrayList{1, 2}",
        "java.util.Collections$UnmodifiableList{1, 2}",
        "java.util.HashMap{\"a\": 1}",
        "java.util.LinkedHashMap{\"a\": 1}",
        "java.util.TreeMap{\"a\": 1}",
        "java.util.Hashtable{\"a\": 1}",
        "java.util.concurrent.ConcurrentHashMap{\"a\": 1}",
        &long,
        "[true, -1, 'é', -2, -3, -9223372036854775808, 1.5, -0.25]",
        "[\"values.Values$NosyFailure\", \"as made\", \"the cause\"]",
    ];
    for jdk in Jdk::all() {
        let report = start(&jdk).trace_round(&["-e", script]).exact();
        assert_eq!(report.prints(), expected, "{jdk}");
    }
}

#[test]
fn chains_follow_the_run_time_class() {
    let cases = [
        ("args[0].id", "1"),
        ("args[0].thread", "first"),
        ("args[0].history[-1] + len(args[0].history) + args[0].history.length", "36"),
        ("args[0].history[3]", ""),
        ("args[0].next.next.next.id", ""),
        ("args[0].missing", ""),
        ("args[1][0].id + args[1].len()", "4"),
        ("class_of(args[1][1])", "values.Values$Savings"),
        ("len(retval.thread)", "6"),
        ("id(retval) == id(args[1][1]) && id(retval) != id(args[0])", "true"),
        ("id(retval) == id(static_field(\"values.Values.SHARED\"))", "true"),
        ("static_field(\"values.Values.SHARED\").history[1]", "20"),
        ("receiver == null && args[9] == null", "true"),
        ("signature", "(values.Values$Account, java.util.List)"),
        ("stack(2)", r#"["values.Values.round", "values.Values.inspect"]"#),
    ];
    let action = cases
        .map(|(read, _)| format!("@[\"{}\", `${{{read}}}`] = count();", read.replace('"', "'")));
    let script = format!(
        r#"method-return("Values.inspect") {{ {} }}
        method-return("Values.inspect") {{ let at = len(args) - 1; print(args[at][-1]); print(args[at - 1].id); }}
        END {{ print(static_field("values.Values.SHARED").id); }}"#,
        action.concat()
    );
    let expected = cases.map(|(read, value)| (format!("{}, {value}", read.replace('"', "'")), 1));
    for report in both_ways(&mut start(&Jdk::any()), &script).map(Report::exact) {
        assert_eq!(report.aggregation("").counts(), Counts::from(expected.clone()));
        assert_eq!(report.prints(), ["values.Values$Savings{…}", "1", "7"]);
        assert_eq!(report.stderr.matches("missing").count(), 1, "{}", report.stderr);
    }
}

#[test]
fn lines_come_in_order_with_their_locals() {
    let source = fs::read_to_string(repository().join("tests/java/values/Values.java")).unwrap();
    let first = source.lines().position(|line| line.contains("int total = 0;")).unwrap() + 1;
    let script = format!(
        r#"line("Values.triangle") {{ print([line - {first}, locals.n, locals.total, locals.i, locals.label]); }}"#
    );
    let expected = [
        "[0, 2, null, null, null]",
        "[1, 2, 0, null, null]",
        "[2, 2, 0, 1, null]",
        "[1, 2, 1, 1, null]",
        "[2, 2, 1, 2, null]",
        "[1, 2, 3, 2, null]",
        "[4, 2, 3, null, null]",
        "[5, 2, 3, null, \"sum\"]",
    ];
    for jdk in Jdk::each(&[8, 25]) {
        assert_eq!(start(&jdk).trace_round(&["-e", &script]).exact().prints(), expected, "{jdk}");
    }
}

#[test]
fn strings_of_every_length_and_coding_are_keys_on_every_jdk() {
    const LETTERS: &str = "abcdefghijklmnopqrstuvwxyz0123456789";
    let starts = (0..=LETTERS.len()).map(|length| &LETTERS[..length]);
    let texts = starts.flat_map(|start| [start.into(), format!("{start}é"), format!("Ω{start}")]);
    let mut expected: Counts = texts.map(|text| (text, 20_000)).collect();
    expected.insert("null".into(), 37 * 20_000);
    let script = r#"method-entry("Texts.echo") { @passed[args[0]] = count(); }
                    method-return("Texts.echo") { @returned[retval] = count(); }"#;
    let usual = Jdk::all().into_iter().map(|jdk| (jdk, "-Xmixed"));
    let layouts = ["-XX:+UseCompactObjectHeaders", "-XX:-CompactStrings", "-XX:+UseZGC"];
    for (jdk, flag) in usual.chain(layouts.into_iter().filter_map(|it| Some((Jdk::find(25)?, it))))
    {
        let report =
            jdk.target("values.Texts").flag(flag).start().trace_round(&["-e", script]).exact();
        for name in ["passed", "returned"] {
            assert_eq!(report.aggregation(name).counts(), expected, "{name} on {jdk} with {flag}");
        }
    }
}
