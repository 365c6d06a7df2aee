//! The JDK's tools and Mission Control read our recordings.

use std::collections::BTreeSet;

use jscript_harness::{Jdk, Process, Truth, wait_until};

use super::Stored;

#[test]
fn every_reader_finds_the_same_calls_threads_and_times() {
    let script = r#"method-return(":app") { @[name, thread_name] = stats(duration); }
        method-entry("Shop.report") { @revenue[args[0]] = count(); } throw("Stock.take") {}"#;
    let (mut shop, stored) = (Jdk::any().workload("Shop").start(), Stored::named("run.jfr"));
    let recorder = stored.record(&shop, &["-e", script]);
    // Readers carry constants over from one chunk to the next.
    shop.round();
    wait_until("a round is on disk", || stored.exists() && stored.bytes().len() > 50_000);
    shop.round();
    recorder.interrupt().success();

    let rows = stored.run(&["-e", script]).exact().aggregation("").rows;
    let line = |row: &jscript_harness::Row| {
        format!("{} {} {}", row.label().replace(", ", " "), row.count(), row.value["sum"])
    };
    let ours: BTreeSet<_> = rows.iter().map(line).collect();
    let calls: i64 = rows.iter().map(|row| row.count()).sum();
    assert!(calls >= 2 * Truth::of("Shop").counts("calls").values().sum::<i64>());
    assert!(stored.bytes().len() as i64 <= 16 * calls);
    for reader in ["jdk", "jmc"] {
        let java = Jdk::any().target("readers17.Readers").arg(reader).arg(&stored.path);
        let read = Process::spawn(&mut java.command()).wait().success();
        assert_eq!(
            (read.stdout.lines().map(String::from).collect::<BTreeSet<_>>(), &*read.stderr),
            (ours.clone(), ""),
            "{reader}"
        );
    }
    for jdk in Jdk::each(&[11, 25]) {
        let jfr = |args: &[&str]| {
            Process::spawn(jdk.command("jfr").args(args).arg(&stored.path)).wait().success().stdout
        };
        let summary = jfr(&["summary"]);
        let count = summary
            .lines()
            .find_map(|line| line.trim().strip_prefix("jscript.Call ")?.split_whitespace().next());
        assert_eq!(count, Some(&*calls.to_string()), "{summary}");
        let printed = jfr(&["print"]);
        assert_eq!(printed.matches("jscript.Call {").count() as i64, calls);
        for text in [
            "method = work.Shop.checkout(Shop$Order)",
            "eventThread = \"main\"",
            "values = \"{\"onEntry\":{\"args[0]\":",
            "version = 1",
        ] {
            assert!(printed.contains(text), "{text} in {printed:.3000}");
        }
    }
}

/// The samples are never changed: every release must give the same for them.
#[test]
fn the_first_version_is_read_as_it_always_was() {
    let hex = include_str!("../../../runtime/recording/tests/samples/1.hex").replace('\n', "");
    let bytes =
        (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
    let script = r#"method-entry("shop.Till.add") { print(`${walltime} ${pid} ${tid} ${thread_name} ${signature} ${args}`); }
        method-return(":app") { print(`${ts} ${path()} ${duration} ${self_time} ${thrown}`); @[name] = count(); }
        gc { print(`${ts} ${cause} ${duration} ${heap_used}`); }
        END { print(ts); }"#;
    let report = Stored::holding(&Vec::from_iter(bytes)).run(&["-e", script]);
    let values = r#"[null, true, -9223372036854775808, 0.1, inf, 'é', "\"𝄞\"", shop.Order{item=shop.Item{…}, … 1 more}, int[]{7, … 1 more}, java.util.HashMap{"k": 8, … 1 more}, ["a", "b"]]"#;
    let expected = [
        &format!("2026-03-01 14:05:09.000 4242 1 main (int) {values}"),
        r#"1400 ["shop.Till.serve", "shop.Till.add"] 300 300 shop.Full"#,
        "1500 System.gc() 50 4096",
        r#"2000 ["shop.Till.serve"] 1000 700 "#,
        "2026-03-01 14:05:09.000 4242 9 worker (int) ",
        r#"3080 ["shop.Till.serve", "shop.Till.add"] 50 50 "#,
        "5000",
    ];
    assert_eq!(report.prints(), expected);
    let told =
        ["dropped", "lost", "disarmed", "skipped"].map(|member| report.summary[member].to_string());
    assert_eq!(told, ["2", "1", r#"["a.B.c()"]"#, r#"[{"name":"a.B.d()","reason":"native"}]"#]);
    assert!(report.lines.iter().any(|line| line["methods"]["shop.Till.add"]["line"] == 11));
}
