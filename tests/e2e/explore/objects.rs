//! The histogram and the references.

use jscript_harness::{Jdk, Truth};

use super::Results;
use super::page::Page;

#[test]
fn churns_objects_are_exact_and_its_leak_is_shown() {
    let mut jvm = Jdk::any().workload("Churn").start();
    let results = Results::of_round(&mut jvm, &["explore", "root=round", "times=1"], "churn.html");
    let Some(mut page) = Page::open(results.path()) else { return };

    page.press("Histogram");
    let mut objects = page.column(".instances td.class", ".instances td.objects");
    objects.retain(|_, count| *count > 0);
    let truth = Truth::of("Churn").counts("allocations").into_iter();
    let own = truth.filter_map(|(name, count)| Some((name.strip_prefix("work.")?.into(), count)));
    assert_eq!(objects, own.collect());
    let mut has_mark = |fate: &str, class: &str| {
        !page.texts(&format!(".mark.{fate}[aria-label^='Churn${class}']")).is_empty()
    };
    assert!(has_mark("collected", "Circle") && !has_mark("survived", "Circle"));
    assert!(has_mark("survived", "Leaked") && !has_mark("collected", "Leaked"));

    page.press("References");
    let mut held = page.texts(".references .box.new");
    held.sort();
    assert_eq!(held, ["1,000 × Churn$Session", "329 × Churn$Key", "329 × Churn$Leaked"]);

    // One instance leads to the method that made it, and to its own chain.
    page.press("Histogram");
    page.click(".mark[aria-label^='Churn$Leaked']", "");
    let details = page.text("#details");
    assert!(details.contains("Churn.leak"), "{details}");
    page.press("References");
    assert_eq!(page.texts(".references .box.root"), ["static work.Churn.LEAK"]);
}
