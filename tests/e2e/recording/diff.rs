//! `jscript diff`.

use std::process::Command;

use jscript_harness::{Finished, Process, jscript, tool};
use serde_json::{Value, json};

use super::{Stored, orders};

#[track_caller]
fn diff(before: &Stored, after: &Stored, more: &[&str]) -> Finished {
    jscript(&[&["diff", &before.path, &after.path], more].concat())
}

/// Each row's last name, what became of it, and its count before and after.
fn changes(finished: Finished) -> Vec<Value> {
    let line: Value =
        serde_json::from_str(finished.success().stdout.lines().next().unwrap()).unwrap();
    let change = |row: &Value| {
        let name = row["key"][0].as_array().map_or(&row["key"][0], |path| path.last().unwrap());
        json!([name, row["change"], row["before"]["count"], row["after"]["count"]])
    };
    line["rows"].as_array().unwrap().iter().map(change).collect()
}

#[test]
fn a_new_query_for_each_row_shows_by_its_count_for_each_task() {
    let record = |lists, queries| {
        Stored::of_round(&mut orders(lists, queries).start(), &["calltree", "root=Orders.list"])
    };
    let (before, busier, after) = (record(10, 1), record(30, 1), record(20, 21));
    let expected = [
        json!(["recorded.Orders.query", "grew", 1, 21]),
        json!(["recorded.Orders.cached", "vanished", 1, null]),
    ];
    assert_eq!(changes(diff(&before, &after, &["--format", "json"]))[..2], expected);
    let results = [&before, &after].map(|it| {
        Stored::holding_results(&it.try_run(&["calltree", "root=list"]).success().stdout)
    });
    assert_eq!(changes(diff(&results[0], &results[1], &["--format", "json"]))[..2], expected);
    let totals = changes(diff(&before, &after, &["latency", "--format", "json"]));
    assert_eq!(totals[0], json!(["recorded.Orders.query", "grew", 10, 420]));

    diff(&before, &busier, &["--fail-over", "0%"]).success();
    diff(&before, &after, &["--fail-over", "2000%"]).success();
    let failed = diff(&before, &after, &["--fail-over", "1999%"]).code(3);
    let text = failed.says("1 -> 21  recorded.Orders.query, under Orders.list").stdout;
    assert!(text.contains("tasks of recorded.Orders.list: 10 before, 20 after"), "{text}");
    assert_eq!(
        text.lines().nth(3).unwrap().split_whitespace().take(3).collect::<Vec<_>>(),
        ["1", "21", "+20"]
    );
    diff(&after, &before, &["--fail-over", "50%"]).code(3).says("- -> 1  recorded.Orders.cached");

    let flame = diff(&before, &after, &["--format", "svg"]).success().stdout;
    let colour = |title: &str| {
        flame.split_once(title).unwrap().1.split("fill=\"").nth(1).unwrap()[..7].to_owned()
    };
    assert_eq!(
        [colour("query (calls: 1 → 21)"), colour("cached (calls: 1 → -)")],
        ["#d6281e", "#1d5fb8"]
    );
    let graph = Stored::named("changes.dot");
    diff(&before, &after, &["-o", &graph.path]).success();
    let Some(dot) = tool("dot") else { return };
    let laid_out =
        Process::spawn(Command::new(dot).args(["-Tplain", &graph.path])).wait().success().stdout;
    let edge = |label: &str| laid_out.lines().find(|line| line.contains(label)).unwrap();
    assert!(
        edge("1 → 21").ends_with("solid #d6281e") && edge("1 → -").ends_with("dashed #1d5fb8"),
        "{laid_out}"
    );
}

impl Stored {
    fn holding_results(text: &str) -> Self {
        let stored = Stored::named("results.json");
        std::fs::write(&stored.path, text).unwrap();
        stored
    }
}

fn results(action: &str) -> Stored {
    let ran = jscript(&[
        "run",
        "--format",
        "json",
        "--dumps",
        "../runtime/dumps/tests/samples/jstack-25.txt",
        "-e",
        &format!("sample {{}} BEGIN {{ {action} }}"),
    ]);
    Stored::holding_results(&ran.success().stdout)
}

#[test]
fn times_order_the_changes_on_request_and_names_stay_text() {
    let before = results(r#"@[["<a>", "b\"\x1b"]] = stats(5); @[["<a>", "c"]] = stats(100);"#);
    let after = results(
        r#"for n in 0..3 { @[["<a>", "b\"\x1b"]] = stats(5); } @[["<a>", "c"]] = stats(900);"#,
    );
    let first =
        |by| changes(diff(&before, &after, &["--format", "json", "--by", by]))[0][0].clone();
    assert_eq!([first("calls"), first("time")], ["b\"\x1b", "c"]);
    diff(&before, &after, &["--fail-over", "300%"]).success();
    diff(&before, &after, &["--fail-over", "300%", "--by", "time"]).code(3);
    for format in ["text", "dot", "svg"] {
        let shown = diff(&before, &after, &["--format", format]).success().stdout;
        assert!(
            !shown.contains('\x1b')
                && shown.contains("u{1b}")
                && (format != "svg" || !shown.contains("<a>")),
            "{shown}"
        );
    }
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let (counts, sums) = (results("@[1] = count();"), results("@[1] = sum(2);"));
    diff(&counts, &sums, &[]).code(2).says("measures something else");
    diff(&counts, &results("@other = count();"), &[]).code(2).says("no aggregation in common");
    diff(&sums, &sums, &["--fail-over", "1%"]).code(2).says("nothing for --fail-over to test");
    diff(&counts, &counts, &["--format", "svg"]).code(2).says("whose key is a path");
    let whole = String::from_utf8(counts.bytes()).unwrap();
    let cut = Stored::holding_results(whole.lines().next().unwrap());
    diff(&counts, &cut, &[]).code(1).says("does not end with jscript's summary");
    diff(&counts, &Stored::holding_results("calls  total"), &[]).code(1).says("it is not JSON");
    let dropped = Stored::holding_results(&whole.replace("\"dropped\":0", "\"dropped\":7"));
    diff(&counts, &dropped, &[]).success().says("may mislead: its summary has dropped: 7");
}
