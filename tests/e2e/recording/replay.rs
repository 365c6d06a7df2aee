//! A script gives over a recording what it gives live.

use std::os::unix::fs::PermissionsExt;

use jscript_harness::{Counts, Jdk, Report, Truth, jscript};

use super::{Stored, orders};

/// Each aggregation's counts, by its name.
pub fn counts(report: &Report) -> Vec<(String, Counts)> {
    let shown = report.lines.iter().filter(|line| line["type"] == "aggregation");
    let names = shown.map(|line| line["name"].as_str().unwrap());
    names.map(|name| (name.into(), report.aggregation(name).counts())).collect()
}

#[test]
fn other_patterns_predicates_roots_and_views_give_what_they_give_live() {
    let asked = r#"method-entry("Stock.*") /within("Shop.checkout")/ { @in[name, caller, depth()] = count(); }
        method-entry("Shop.audit") /within("Shop.report")/ { @reports = count(); }
        method-return("Stock.*, price(String)") { @out[signature, thrown, thread_name] = count(); }
        method-return("Shop.checkout") /task("Shop.checkout") % 100 == 0/ { @tenth = count(); }"#;
    let scripts: [&[&str]; 6] = [
        &["calltree"],
        &["callgraph", "root=Pricing.total", "depth=2"],
        &["calltree", "root=Shop.checkout", "times=7"],
        &["latency", "methods=work.Shop$Stock"],
        &["-e", asked],
        &["-e", asked, "--no-pushdown"],
    ];
    for jdk in Jdk::each(&[8, 25]) {
        let mut shop = jdk.workload("Shop").start();
        let stored = Stored::of_round(&mut shop, &["calltree"]);
        let tree = stored.run(&["calltree"]).exact().aggregation("calls");
        assert_eq!(tree.edges(), Truth::of("Shop").counts("edges"));
        for script in &scripts[..if jdk.version == 8 { 1 } else { scripts.len() }] {
            let live = counts(&shop.trace_round(script).exact());
            assert!(live.iter().all(|(_, rows)| !rows.is_empty()) && !live.is_empty());
            assert_eq!(counts(&stored.run(script).exact()), live, "{script:?}");
        }
        let slow = stored.run(&["slow", "root=Shop.round", "over=1"]).exact();
        assert_eq!(slow.aggregation("calls").edges(), Truth::of("Shop").counts("edges"));

        let timeline = stored.run(&["explore", "root=Shop.checkout", "times=0"]).exact();
        assert!(
            timeline.stderr.contains("the timeline goes without `alloc`"),
            "{}",
            timeline.stderr
        );
        let kept = timeline.lines.iter().filter(|line| line["kind"] == "call").count() as i64;
        let tree = stored.run(&["calltree", "root=Shop.checkout"]).aggregation("calls");
        assert_eq!(kept, tree.total());
        assert!(
            timeline
                .lines
                .iter()
                .any(|line| line["methods"]["work.Shop.checkout"]["file"] == "work/Shop.java")
        );
    }
}

#[test]
fn thousands_of_threads_keep_their_calls_names_and_variables() {
    let script = r#"self.calls = 0;
        method-entry("Crowd.serve") { self.calls += 1; if self.calls == 4 { @fourth[matches(thread_name, "visitor-*")] = count(); } }
        method-return("Crowd.visit") { @paths[path()] = count(); }
        lock-wait /class == "work.Crowd$Gate"/ { @waits[path()] = count(); }
        method-entry("Crowd.pass") {}"#;
    let mut crowd = Jdk::any().workload("Crowd").start();
    let stored = Stored::of_round(&mut crowd, &["-e", script]);
    let replayed = stored.run(&["-e", script]).exact();
    let expected =
        |rows: &[(&str, i64)]| Counts::from_iter(rows.iter().map(|&(key, n)| (key.into(), n)));
    assert_eq!(
        replayed.aggregation("fourth").counts(),
        expected(&[("true", 5000), ("false", 200)])
    );
    assert_eq!(replayed.aggregation("paths").counts(), expected(&[("work.Crowd.visit", 5000)]));
    assert_eq!(replayed.aggregation("waits").counts(), expected(&[("work.Crowd.pass", 200)]));
}

#[test]
fn values_and_the_other_probes_come_back_as_they_were() {
    let values = r#"method-entry("Shop.checkout") /args[0].id < 3/ { print(`${args[0]} ${class_of(args[0])}`); }
        method-return("Pricing.discount") /retval > 1000/ { @[args[1], retval, len(args), called_from, stack(2)] = count(); }
        method-return("Stock.take") /thrown != null && args[1] != null/ { @thrown[message, receiver == null] = count(); }
        line("Shop.report") { @lines[line, within("Shop.round")] = count(); }"#;
    let mut shop = Jdk::any().workload("Shop").start();
    for script in [&["-e", values][..], &["exceptions"], &["allocs", "root=Shop.checkout"]] {
        let (replayed, live) = (
            Stored::of_round(&mut shop, script).run(script).exact(),
            shop.trace_round(script).exact(),
        );
        assert!(counts(&live).iter().all(|(_, rows)| !rows.is_empty()));
        assert_eq!(
            (counts(&replayed), replayed.prints()),
            (counts(&live), live.prints()),
            "{script:?}"
        );
    }

    let objects = r#"alloc("Churn$Circle, Session") { @made[class] = count(); }
        survivor("Session") /within("Churn.round")/ { @left[class, site, retainers()] = count(); }
        gc { @pauses[cause] = count(); }"#;
    let stored = Stored::of_round(
        &mut Jdk::any().workload("Churn").flag("-XX:+UseSerialGC").start(),
        &["-e", objects],
    );
    let replayed = stored.run(&["-e", objects]).exact();
    assert_eq!(replayed.aggregation("made").total(), 5000);
    assert_eq!(replayed.aggregation("left").total(), 1000);
    assert_eq!(replayed.aggregation("pauses").counts()["System.gc()"], 2);
    let narrower = r#"alloc("Session"), alloc("work.Churn$Session") { @ = count(); }"#;
    assert_eq!(stored.run(&["-e", narrower]).aggregation("").total(), 1000);
}

#[test]
fn only_what_the_script_reads_is_stored_and_a_script_that_needs_more_is_told_first() {
    let script =
        r#"method-entry("Orders.login") { @[args[0]] = count(); } method-entry("Orders.query") {}"#;
    let stored = Stored::of_round(&mut orders(2, 3).start(), &["-e", script]);
    let has = |text: &str| stored.bytes().windows(text.len()).any(|it| it == text.as_bytes());
    assert!(has("ada") && !has("sesame"));
    assert_eq!(std::fs::metadata(&stored.path).unwrap().permissions().mode() & 0o777, 0o600);

    for (clause, lack) in [
        (r#"method-entry("login") { print(args[1]); }"#, r#"`args[1]` in method-entry("login")"#),
        (r#"method-entry("query") { print(args[0]); }"#, r#"`args[0]` in method-entry("query")"#),
        (r#"method-entry("Orders.*") { print(name); }"#, r#"the calls of "Orders.*""#),
        (r#"method-entry("query") /within("list")/ { print(name); }"#, r#"the calls of "list""#),
        ("gc { print(cause); }", "the events of gc"),
    ] {
        let script = format!("BEGIN {{ print(1); }} {clause}");
        let refused = stored.try_run(&["-e", &script]).code(2).says(lack);
        assert_eq!(refused.says(&format!("jscript record -e '{script}' --pid N -o ")).stdout, "");
    }
    let optional = r#"method-entry("login") { print(`${recorded("args[0]")} ${recorded("args[1]")} ${args[0]} ${args[1]}`); }"#;
    assert_eq!(stored.run(&["-e", optional]).prints(), ["true false ada "]);
}

#[test]
fn since_and_until_split_the_events_and_ticks_follow_the_recordings_time() {
    let stored = Stored::of_round(&mut orders(10, 3).start(), &["calltree"]);
    let times = stored.run(&["-e", r#"method-entry("query") { print(ts); } END { print(ts); }"#]);
    let times: Vec<u64> = times.prints().iter().map(|it| it.parse().unwrap()).collect();
    // In the middle of the fifth list.
    let (middle, end) = (times[13], times[30]);
    let paths = |span: &[&str]| {
        let tree =
            stored.run(&[&["calltree", "root=list"], span].concat()).exact().aggregation("calls");
        ["recorded.Orders.list", "recorded.Orders.list -> recorded.Orders.query"]
            .map(|it| tree.counts()[it])
    };
    assert_eq!(paths(&["--until", &format!("{middle}ns")]), [4, 13]);
    assert_eq!(paths(&["--since", &format!("{middle}ns")]), [6, 17]);
    assert_eq!(paths(&["--since", &format!("-{}ns", end - middle)]), [6, 17]);
    let began = stored.run(&["-e", "BEGIN { print(walltime); }"]);
    assert_eq!(paths(&["--since", began.prints()[0]]), [10, 30]);
    stored.try_run(&["calltree", "--since", "1h"]).code(2).says("leave nothing of the recording");
    stored.try_run(&["calltree", "--until", "noon"]).code(2).says("is not a time");

    let each = r#"method-entry("query") { @ = count(); } tick(1ms) { print(`${ts} ${@.top(1).get(0)?.value ?? 0}`); }"#;
    let ticks = (1..=end / 1_000_000).map(|nth| nth * 1_000_000);
    let expected =
        ticks.map(|ts| format!("{ts} {}", times[..30].iter().filter(|&&it| it < ts).count()));
    assert_eq!(stored.run(&["-e", each]).exact().prints(), Vec::from_iter(expected));
}

#[test]
fn what_cannot_be_recorded_is_refused_before_any_jvm_is_touched() {
    /// Above any that the kernel gives.
    const NO_PID: &str = "4999999";
    let stored = Stored::named("run.jfr");
    for (args, cause) in [
        (&["syscalls", "--pid", NO_PID][..], "`syscall` cannot be recorded"),
        (&["why", "--pid", NO_PID], "`:hot` changes as it searches"),
        (&["-e", "BEGIN {}", "--pid", NO_PID], "nothing to record"),
        (&["calltree", "--pid", "4999998,4999999"], "a recording is of one JVM"),
        (&["calltree"], "nothing to record: add --pid"),
    ] {
        jscript(&[&["record", "-o", &stored.path], args].concat()).code(2).says(cause);
    }
    jscript(&["record", "gc", "--pid", NO_PID, "-o", "/no/such/run.jfr"])
        .code(2)
        .says("cannot write");
    assert!(!stored.exists());
}
