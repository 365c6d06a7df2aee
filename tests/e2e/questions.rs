//! Each question about a servlet on Tomcat over H2 takes one short script.

use jscript_harness::{Counts, Jdk, Jvm, Report};

fn ask(store: &mut Jvm, args: &[&str]) -> Report {
    store.trace_round(args).exact()
}

fn counts<const N: usize>(rows: [(&str, i64); N]) -> Counts {
    rows.map(|(key, count)| (key.to_owned(), count)).into()
}

#[test]
fn a_store_gives_up_its_faults() {
    let store = &mut Jdk::any().target("real.Store").start();
    store.round();
    the_sql_behind_an_n_plus_one_query(store);
    latency_by_url(store);
    the_wait_for_a_worker(store);
    the_slow_customer(store);
    the_caller_that_passes_null(store);
    the_swallowed_exception(store);
    the_call_tree_of_slow_requests(store);
}

fn the_sql_behind_an_n_plus_one_query(store: &mut Jvm) {
    let expected = counts([
        ("SELECT name FROM product WHERE id = ?", 50),
        ("SELECT name FROM product WHERE price > ? ORDER BY id", 10),
        ("SELECT product FROM orders WHERE customer = ? ORDER BY id", 10),
        (
            "SELECT SUM(price) FROM orders o JOIN product p ON o.product = p.id WHERE customer = ?",
            10,
        ),
    ]);
    assert_eq!(ask(store, &["sql"]).aggregation("sql").counts(), expected);
}

fn latency_by_url(store: &mut Jvm) {
    let script = r#"method-return("StoreServlet.doGet") {
        @[args[0].request.mappingData.pathInfo.strValue] = hist(duration);
    }"#;
    let urls = ask(store, &["-e", script]).aggregation("");
    let expected =
        [("/checkout", 10), ("/gift", 1), ("/missing", 1), ("/orders", 10), ("/products", 10)];
    assert_eq!(urls.counts(), counts(expected));
    let checkout = urls.rows.iter().find(|row| row.label() == "/checkout").unwrap();
    assert!(checkout.value["max"].as_i64().unwrap() >= 200_000_000);
}

fn the_wait_for_a_worker(store: &mut Jvm) {
    let holds = ask(store, &["pools"]).aggregation("holds");
    let row = holds.rows.iter().find(|row| row.label().ends_with("-Poller")).unwrap();
    assert!(row.key[0].as_str().unwrap().ends_with("-exec-*"), "{row:?}");
    assert!(row.value["max"].as_i64().unwrap() >= 200_000_000, "{row:?}");
}

fn the_slow_customer(store: &mut Jvm) {
    let script = r#"method-return("Checkout.checkCredit") { @[args[0].name] = max(duration); }"#;
    let customers = ask(store, &["-e", script]).aggregation("");
    assert_eq!((customers.rows[0].label().as_str(), customers.rows.len()), ("customer-7", 10));
}

fn the_caller_that_passes_null(store: &mut Jvm) {
    let script = r#"method-entry("Checkout.label") /args[0] == null/ { print(called_from); }"#;
    let report = ask(store, &["-e", script]);
    let [caller] = report.prints()[..] else { panic!("{report:?}") };
    assert!(caller.starts_with("real.Checkout.gift:"), "{caller}");
}

fn the_swallowed_exception(store: &mut Jvm) {
    let report = ask(store, &["exceptions", "methods=real.*", "lines=false"]);
    let caught = counts([("java.lang.NumberFormatException, real.Checkout.discount", 2)]);
    assert_eq!(report.aggregation("caught").counts(), caught);
    let messages = counts([("java.lang.NumberFormatException, For input string: \"TEN\"", 2)]);
    assert_eq!(report.aggregation("messages").counts(), messages);
}

/// On a busy machine other requests may be slow too.
fn the_call_tree_of_slow_requests(store: &mut Jvm) {
    let report = ask(store, &["slow", "root=StoreServlet.doGet", "over=200ms"]);
    let trees = report.lines.iter().filter(|line| line["type"] == "aggregation");
    let trees: Vec<_> = trees.map(|tree| tree["rows"].as_array().unwrap()).collect();
    let slow_end = |row: &serde_json::Value| {
        let is_slow = row["value"]["sum"].as_i64().unwrap() >= 200_000_000;
        row["key"][0].as_array().unwrap().last().filter(|_| is_slow).cloned()
    };
    let holding = |name: &str| {
        trees.iter().filter(|rows| rows.iter().filter_map(slow_end).any(|end| end == name)).count()
    };
    assert_eq!(holding("real.StoreServlet.doGet"), trees.len());
    assert_eq!(holding("real.Checkout.checkCredit"), 1);
}
