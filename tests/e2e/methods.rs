//! JSON results tell each method's file and first line.

use std::fs;

use jscript_harness::{Jdk, Report, jscript, repository};
use serde_json::{Value, json};

fn methods(report: &Report) -> &Value {
    &report.lines.iter().find(|line| line["type"] == "methods").expect("a methods line")["methods"]
}

/// The line of `Shop.java` that holds this text.
fn line(text: &str) -> usize {
    let source = fs::read_to_string(repository().join("tests/java/work/Shop.java")).unwrap();
    source.lines().position(|line| line.contains(text)).unwrap() + 1
}

#[test]
fn woven_methods_that_the_results_name_have_their_lines_with_overloads_apart() {
    let mut shop = Jdk::any().workload("Shop").start();
    let script = r#"method-entry("work.*") /method == "price"/ { @[class, method] = count(); }
                    method-return("work.*") /method == "audit"/ { @a[name] = count(); }
                    method-return("work.*") { @all = count(); }"#;
    let (two, one, audit) = (line("price(sku) *"), line("400 : 700"), line("journal * 31"));
    let expected = json!({
        "work.Shop$Pricing.price": {
            "file": "work/Shop.java",
            "line": two,
            "signatures": {"(java.lang.String, int)": two, "(java.lang.String)": one},
        },
        "work.Shop.audit": {
            "file": "work/Shop.java",
            "line": audit,
            "signatures": {"(java.lang.String, long)": audit},
        },
    });
    assert_eq!(*methods(&shop.trace_round(&["-e", script]).exact()), expected);
}

#[test]
fn the_frames_of_a_stack_have_theirs_though_they_are_not_woven() {
    for jdk in Jdk::each(&[8, 25]) {
        let mut shop = jdk.workload("Shop").start();
        let script = r#"method-entry("Stock.take") { @[stack(3)] = count(); }"#;
        let report = shop.trace_round(&["-e", script]).exact();
        for (name, first) in [
            ("work.Shop$Stock.take", "orderId % 10"),
            ("work.Shop$Stock.reserve", "take(order.id"),
            ("work.Shop.checkout", "STOCK.reserve(order)"),
        ] {
            let method = &methods(&report)[name];
            assert_eq!(method["file"], "work/Shop.java", "{name} on {jdk}");
            assert_eq!(method["line"], line(first), "{name} on {jdk}");
        }
    }
}

#[test]
fn a_dump_tells_files_but_no_first_lines() {
    for dump in ["jstack-25.txt", "dump-to-file-25.json", "thread-info-8.txt"] {
        let path = repository().join("runtime/dumps/tests/samples").join(dump);
        let script = "sample { @[stack()] = count(); }";
        let run =
            jscript(&["run", "-e", script, "--format=json", "--dumps", path.to_str().unwrap()]);
        let report = run.success().into();
        assert_eq!(methods(&report)["Sample.right"], json!({"file": "Sample.java"}), "{dump}");
        let run = &methods(&report)["java.lang.Thread.run"];
        assert_eq!(*run, json!({"file": "java/lang/Thread.java"}), "{dump}");
    }
}
