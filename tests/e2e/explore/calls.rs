//! The execution view, the call tree and slices.

use jscript_harness::{Counts, Jdk, Process, Trace, Truth};
use jscript_view::{Method, Options, Output, Span, Summary, View};

use super::Results;
use super::page::Page;

fn counts<const N: usize>(pairs: [(&str, i64); N]) -> Counts {
    pairs.into_iter().map(|(name, count)| (format!("work.{name}"), count)).collect()
}

#[test]
fn shop_is_exact_and_its_views_follow_selections_and_slices() {
    let mut jvm = Jdk::any().workload("Shop").start();
    let results = Results::of_round(&mut jvm, &["explore", "root=round", "times=1"], "shop.html");
    let Some(mut page) = Page::open(results.path()) else { return };
    let truth = Truth::of("Shop").counts("calls");
    assert_eq!(page.calls(), truth);

    // From the execution view to the others.
    let round = page.point(1);
    assert!(page.tooltip(round).contains("work.Shop.round()SourceShop.java:"));
    page.drag(round, round);
    assert_eq!(page.names(".tree .selected"), ["work.Shop.round"]);

    // From the call tree to the others.
    let before = page.pixels();
    page.click(".tree td.name", "Shop.audit");
    assert_ne!(page.pixels(), before);
    assert!(page.text("#details").contains("Called byShop.checkout1,000Shop.report10"));

    page.filter("class", "Pricing");
    page.press("Make slice");
    let pricing =
        [("Shop$Pricing.total", 900), ("Shop$Pricing.price", 1800), ("Shop$Pricing.discount", 200)];
    assert!(page.text("#measured").starts_with("2,900 calls"));
    page.press("compare");
    assert_eq!(page.counts(".tree", "other-calls"), truth);
    page.press("compare");
    let mut sliced = page.calls();
    sliced.retain(|_, calls| *calls > 0);
    assert_eq!(sliced, counts(pricing));

    page.press("rename");
    page.fill(".chip input", "<b>prices</b>");
    page.keys("Enter");
    assert_eq!(page.texts(".chip .name"), ["Everything", "<b>prices</b>"]);
    page.press("exclude");
    let mut rest = truth.clone();
    rest.retain(|name, _| !name.contains("Pricing"));
    assert_eq!(page.calls(), rest);
    page.press("×");

    // A range of time, and all but that range, hold each call once.
    page.select_range(0.005, 0.6);
    page.press("Make slice");
    let mut both = page.calls();
    assert!(both["work.Shop.round"] == 1 && both != truth);
    page.press("exclude");
    page.calls().into_iter().for_each(|(name, calls)| *both.entry(name).or_default() += calls);
    assert_eq!(both, truth);
    page.press("×");

    let unfolded = page.pixels();
    page.press("Fold repeats");
    assert_ne!(page.pixels(), unfolded);
    assert_eq!(page.calls(), truth);
}

#[test]
fn click_is_merged_into_a_small_page_and_stays_exact() {
    let mut jvm = Jdk::any().workload("Click").start();
    let results = Results::of_round(&mut jvm, &["explore", "root=round", "times=1"], "click.html");
    assert!(std::fs::metadata(results.path()).unwrap().len() < 20_000_000);
    let Some(mut page) = Page::open(results.path()) else { return };
    let summary = page.text("#summary");
    assert!(summary.contains("4,600,001 calls") && summary.contains("merged"), "{summary}");
    assert_eq!(page.calls(), Truth::of("Click").counts("calls"));

    let middle = page.point(2);
    page.press("Whole run");
    let whole = page.pixels();
    page.wheel(middle, -1500);
    assert_ne!(page.pixels(), whole);
    page.press("Whole run");
    assert_eq!(page.pixels(), whole);
}

#[test]
fn a_jdbc_program_shows_its_phases() {
    let results = Results::new("report.html");
    let args = ["explore", "root=Report.main", "classes=real.*,org.h2.*", "-o"];
    let mut command = Trace::command(&args);
    command.arg(results.path()).arg("--").args(Jdk::any().target("real.Report").command_line());
    let said = Process::spawn(&mut command).wait().success().stderr;
    let warnings: Vec<_> = said.lines().filter(|line| line.contains("--memory")).collect();
    assert_eq!(warnings, [""; 0]);
    let Some(mut page) = Page::open(results.path()) else { return };

    let (middle, y) = page.point(2);
    let mut phases: Vec<String> = (1..100)
        .filter_map(|percent| {
            let point = (middle * f64::from(percent) / 50.0, y);
            page.hover(point);
            page.texts("#tooltip:not([hidden]) h3").pop()
        })
        .filter(|name| ["Report.connect", "Report.query", "Report.list"].contains(&name.as_str()))
        .collect();
    phases.dedup();
    assert_eq!(phases, ["Report.connect", "Report.query", "Report.list"]);
    page.search("real.Report");
    let calls = page.calls();
    assert_eq!((calls["real.Report.print"], calls["real.Report.fetch"]), (2000, 2001));
}

#[test]
fn five_thousand_classes_can_be_searched() {
    let results = Results::new("wide.html");
    let mut output = Output::open(Some(results.path()), None, &[View::Timeline]).unwrap();
    let timeline = output.timeline(1);
    let spans = (0..50_000u64).map(|call| {
        let name = format!("wide.Class{}.method{}", call % 5000, call / 5000);
        let method = timeline.add_method(Method { name, ..Method::default() });
        let start = call * 100;
        Span { method, start, end: start + 90, count: 1, total: 90, ..Span::default() }
    });
    let spans = spans.collect();
    timeline.set_calls(1, spans);
    output
        .show(View::Timeline, &jscript_view::Aggregation::from_calls(&[]), &Options::default())
        .unwrap();
    output.finish(&Summary::default()).unwrap();

    let Some(mut page) = Page::open(results.path()) else { return };
    assert!(page.text(".tree td.more").ends_with("49,900"));
    page.filter("class", "Class4999");
    assert_eq!(page.texts(".tree .selected").len(), 10);
    assert!(page.shows(".tree .selected") && page.shows(".methods .selected"));
    page.filter("task", "1-10000");
    page.press("Make slice");
    let expected = ["wide.Class4999.method0", "wide.Class4999.method1"];
    assert_eq!(page.names(".tree"), expected);
}
