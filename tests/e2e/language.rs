//! The language's forms on a live JVM, and scripts that misbehave.

use std::fs;
use std::process::Command;

use jscript_harness::{Counts, Jdk, Process, Trace, Truth, binary, jscript, repository};

#[test]
fn the_dtrace_call_graph_script_works_clause_for_clause() {
    let page = fs::read_to_string(repository().join("docs/coming-from.md")).unwrap();
    let script = page.split("```rhai\n").find(|block| block.contains("digraph")).unwrap();
    let script = script.split("```").next().unwrap();
    let mut shop = Jdk::any().workload("Shop").start();
    let mut run = |limit: &str| {
        let trace = shop.trace(&["-e", script, "root=Shop.round", "classes=work.*", limit]);
        shop.round();
        let report = trace.wait().exact();
        let mut edges = Counts::new();
        for edge in report.prints().into_iter().filter(|line| line.contains(" -> ")) {
            *edges.entry(edge.trim().replace(['"', ';'], "")).or_default() += 1;
        }
        (edges, report.prints().join("\n"))
    };
    let truth = Truth::of("Shop");
    let (edges, text) = run("limit=100");
    assert_eq!(edges, truth.counts("edges"));
    assert!(text.starts_with("digraph") && text.ends_with('}'));
    assert!(text.contains(&format!("deepest call: {}", truth["maxDepth"])));

    let mut from_round = truth.counts("edges");
    from_round.retain(|edge, _| edge.starts_with("work.Shop.round "));
    assert_eq!(run("limit=2").0, from_round);
}

#[test]
fn watch_shows_each_call_by_depth() {
    let mut values = Jdk::any().target("values.Values").expecting(Some(0)).start();
    let report = values.trace_round(&["watch", "methods=Values.triangle", "lines=true"]).exact();
    let lines = report.prints();
    assert_eq!(lines[0], "main             -> values.Values.triangle(2)");
    assert_eq!(lines.iter().filter(|line| line.starts_with("main               line ")).count(), 8);
    assert!(lines[9].starts_with("main             <- values.Values.triangle = 6  ["), "{lines:?}");

    let mut shop = Jdk::any().workload("Shop").start();
    let report = shop.trace_round(&["watch", "methods=Stock.reserve,Stock.take"]).exact();
    let lines: Vec<_> =
        report.prints().iter().map(|it| it[17..].split("  [").next().unwrap()).collect();
    let tenth = [
        "-> work.Shop$Stock.reserve(work.Shop$Order{id=9, customer=\"eve\", sku=\"coffee\", quantity=2, cents=0})",
        "  -> work.Shop$Stock.take(9, \"coffee\", 2)",
        "  <- work.Shop$Stock.take threw work.Shop$OutOfStock: coffee",
        "<- work.Shop$Stock.reserve threw work.Shop$OutOfStock: coffee",
    ];
    assert_eq!((lines.len(), &lines[36..40]), (4000, &tenth[..]));
}

#[test]
fn threads_and_class_loads_fire_and_each_thread_has_its_own_self() {
    let script = r#"
        self.at_site = 0; self.in_host = [];
        thread-start /matches(thread_name, "visitor-*")/ { @started = count(); }
        method-entry("Crowd.serve") /thread_name.starts_with("visitor")/ { self.in_host.push(tid); }
        method-entry("Crowd.serve") { self.at_site += 1; }
        thread-end /self.at_site > 0/ { @at_site[self.at_site] = count(); }
        thread-end /self.in_host.len() > 0/ { @in_host[self.in_host.filter(|id| id == tid).len()] = count(); }"#;
    let mut crowd = Jdk::any().workload("Crowd").start();
    let report = crowd.trace_round(&["-e", script, "--lossless"]).exact();
    assert_eq!(report.aggregation("started").total(), 5000);
    for name in ["at_site", "in_host"] {
        assert_eq!(report.aggregation(name).counts()["4"], 5000, "{name}");
    }

    let script = r#"class-load("work.*") { print([class, loader]); }"#;
    let report = Jdk::any().workload("Shapes").start().trace_round(&["-e", script]).exact();
    assert_eq!(report.prints(), [r#"["work.ShapesIsland", "work.Shapes$Isolated"]"#]);
}

#[test]
fn ticks_that_clear_an_aggregation_lose_nothing() {
    let script = r#"let total = 0;
        method-entry("Shop.audit") { @calls = count(); }
        tick(10ms) {
            for row in @calls.rows() { total += row.value; }
            @calls.clear();
            if total >= 3030 { exit(7); }
        }
        END { print(total); }"#;
    let mut shop = Jdk::any().workload("Shop").start();
    let trace = shop.trace_as_given(&["-e", script]);
    (0..3).for_each(|_| _ = shop.round());
    assert_eq!(trace.process.wait().code(7).stdout, "3030\n");
}

#[test]
fn a_run_time_error_is_shown_once_and_counted_wherever_it_happens() {
    let script = "method-entry(\"Shop.checkout\") {\n    @before = count();\n    \
        @after = sum(1 / (args[0].id % 10));\n}";
    let mut shop = Jdk::any().workload("Shop").start();
    for args in [&["-e", script][..], &["-e", script, "--no-pushdown"]] {
        let report = shop.trace_round(args);
        let totals = ["before", "after"].map(|name| report.aggregation(name).total());
        assert_eq!((totals, &report.summary["errors"]), ([1000, 100], &100.into()));
        assert_eq!(report.stderr.matches("division by zero").count(), 1, "{}", report.stderr);
        assert!(report.stderr.contains("-e:3:20"), "{}", report.stderr);
    }
}

#[test]
fn a_runaway_action_is_stopped_and_the_rest_of_the_script_goes_on() {
    let script = r#"
        method-entry("Shop.checkout") { loop { } }
        method-entry("Shop.checkout") { let text = "x"; loop { text += text; } }
        method-entry("Shop.checkout") { @calls = count(); }"#;
    let report = Jdk::any().workload("Shop").start().trace_round(&["-e", script]);
    assert_eq!(
        (report.aggregation("calls").total(), &report.summary["errors"]),
        (1000, &2000.into())
    );
    for text in ["is this loop endless?", "a string grew too long", "is now off"] {
        assert!(report.stderr.contains(text), "{}", report.stderr);
    }
}

#[test]
fn scripts_work_however_an_editor_saved_them() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::write(&path, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        path.to_str().unwrap().to_owned()
    };
    save("größe.rhai", "// Maße\nconst UNIT = \"µ€\";\nfn label(n) { `${n}\n${UNIT}` }\n");
    let script = save(
        "main.rhai",
        "import \"größe\" as g;\nBEGIN {\n    print(g::label(5));\n    exit();\n}\n",
    );
    let shop = Jdk::any().workload("Shop").start();
    let run = jscript(&["run", &script, "--pid", &shop.pid().to_string()]);
    assert_eq!(run.success().stdout, "5\nµ€\n");
}

#[test]
fn absurd_scripts_get_a_short_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("absurd.rhai");
    let check = |says: &str| {
        let finished = jscript(&["check", path.to_str().unwrap()]).code(2).says(says);
        assert!(finished.stderr.len() < 1000, "{}", finished.stderr);
    };
    fs::write(&path, format!("BEGIN {{ {} }}", "[".repeat(50_000))).unwrap();
    check("nested more than");
    fs::write(&path, "BEGIN { print(“hello”) }").unwrap();
    check("curly quote");
    fs::File::create(&path).unwrap().set_len(100 << 20).unwrap();
    check("1 MiB");
}

#[test]
fn head_ends_the_trace_cleanly() {
    let mut shop = Jdk::any().workload("Shop").start();
    let pipeline =
        r#"set -o pipefail; "$0" run watch methods=Shop.checkout --pid "$1" | head -n 2"#;
    let mut bash = Command::new("bash");
    let trace = Trace::start(bash.args(["-c", pipeline]).arg(binary()).arg(shop.pid().to_string()));
    shop.round();
    let finished = Process::wait(trace.process).success();
    assert_eq!(finished.stdout.lines().count(), 2);
    assert!(
        !finished.stderr.contains("error") && !finished.stderr.contains("panic"),
        "{finished:?}"
    );
    shop.round();
}
