//! The search and the table beside each picture.

use jscript_harness::{Jdk, Truth};

use super::Results;
use super::page::Page;

#[test]
fn the_search_finds_what_each_picture_leaves_out() {
    let script = r#"
        method-return("work.Shop*") { @tree[path()] = stats(duration); @by_name[name] = count(); }
        END {
            let note = "first line";
            for line in 2..=30 { note += "\nline " + line; }
            cloud(@by_name, #{ title: "Cloud", limit: 3, note: note });
            graph(@tree, #{ title: "Graph", limit: 2 });
            tree(@tree, #{ title: "Tree", limit: 2 });
            flame(@tree, #{ title: "Flame", limit: 2 });
            table(@by_name, #{ title: "Table", limit: 2 });
            table(@tree, #{ title: "Paths", limit: 2 });
        }"#;
    let mut shop = Jdk::any().workload("Shop").start();
    let results = Results::of_round(&mut shop, &["-e", script], "all.html");
    let truth = Truth::of("Shop").counts("calls");
    for mut page in Page::in_each_browser(results.path()) {
        assert!(page.shows(".picture svg") && !page.shows("#notes pre"));
        assert_eq!(page.text("#notes pre").lines().count(), 30);
        assert!(!page.text(".picture").contains("line"));
        assert_eq!(page.texts(".part").len(), 3);
        assert_eq!(page.counts("aside .rows", "count"), truth);

        page.search("DISCOUNT");
        assert_eq!(page.texts(".badge"), ["1"; 6]);
        for tab in ["Cloud", "Graph", "Tree", "Flame", "Table", "Paths"] {
            page.click("[role=tab]", tab);
            assert_eq!(page.numbers(".rows td:first-child"), [200], "{tab}");
            assert_eq!(page.text("#found"), "1 match");
        }
        page.click("[role=tab]", "Tree");
        assert!(page.shows(".tree mark"));
        assert_eq!(page.names(".tree").len(), 4);
        page.click("aside .rows td.name", "discount");
        assert!(page.text("#details").contains("Comes fromShop$Pricing.total200"));

        page.search("new Order");
        assert_eq!(page.names("aside .rows"), ["work.Shop$Order.<init>"]);
        page.search("no such thing");
        assert_eq!(page.text("#found"), "Nothing matches “no such thing”.");

        page.search("Pricing.*t");
        page.click("aside th button", "Calls");
        assert_eq!(page.numbers("aside td.calls"), [900, 200]);
        page.click("aside th button", "Calls");
        assert_eq!(page.numbers("aside td.calls"), [200, 900]);
    }
}

#[test]
fn numbers_sort_by_their_values_and_stay_exact() {
    let script = r#"
        method-entry("Shop.round") {
            @sums[9] = sum(9007199254740993); @sums[10] = sum(-3); @sums[-1] = sum(1500);
        }"#;
    let mut shop = Jdk::any().workload("Shop").start();
    let results = Results::of_round(&mut shop, &["-e", script], "sums.html");
    let Some(mut page) = Page::open(results.path()) else { return };
    assert_eq!(page.numbers("td.sum"), [9_007_199_254_740_993, 1500, -3]);
    page.click("th.text button", "");
    assert_eq!(page.numbers("td.text"), [-1, 9, 10]);
}
