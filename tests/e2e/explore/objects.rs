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
    let mut survivors = page.column(".instances td.class", ".instances td.survivors");
    survivors.retain(|_, count| *count > 0);
    let expected = [("Churn$Key", 329), ("Churn$Leaked", 329), ("Churn$Session", 1000)];
    assert_eq!(survivors, expected.map(|(name, count)| (name.into(), count)).into());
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

#[test]
fn survivors_are_found_from_their_makers_callers_and_from_their_holders() {
    let results = Results::of_bank(40, &[]);
    let Some(mut page) = Page::open(results.path()) else { return };
    page.press("References");
    let receipts = |page: &mut Page| page.texts(".references .box.new");
    for method in ["Bank.file", "Bank.serve"] {
        page.click(".methods td.name", method);
        assert_eq!(receipts(&mut page), ["60 × Bank$Receipt"], "{method}");
        assert_eq!(page.texts(".references .remark"), [""; 0], "{method}");
    }
    for holder in ["static explore.Bank.FILED", "ArrayList", "Object[]"] {
        page.click(".references .box", holder);
        assert!(page.text(".references h3").starts_with("What holds 60 objects of"), "{holder}");
    }
    page.filter("thread", "teller-2");
    assert_eq!(receipts(&mut page), ["20 × Bank$Receipt"]);

    // What made no survivor does not deny the others.
    page.click(".methods td.name", "Bank.count");
    assert!(page.text(".references .remark").starts_with("None of these objects"));
    assert_eq!(receipts(&mut page), ["60 × Bank$Receipt"]);

    // The inner lists are new, but of a type that is not followed.
    assert_eq!(
        page.texts(".references .box.unfollowed").iter().filter(|it| *it == "ArrayList").count(),
        2
    );
    assert_eq!(page.text(".key:has(.unfollowed)"), "not followed, so of any age");
    assert!(!page.text("main").contains("older object"), "{}", page.text("main"));
}

#[test]
fn a_class_has_one_self_time_though_its_methods_run_on_a_subclass() {
    let results = Results::of_bank(40, &[]);
    let Some(mut page) = Page::open(results.path()) else { return };
    page.press("Histogram");
    let mut pairs = |names, times| {
        let times = page.texts(times);
        page.texts(names).into_iter().zip(times).collect::<Vec<_>>()
    };
    let histogram = pairs(".instances td.class", ".instances td.time");
    assert_eq!(histogram.len(), 4);
    assert_eq!(histogram, pairs("#details li button", "#details .amount"));
    assert_eq!(page.counts(".instances", "calls")["explore.Bank$Account"], 303);
    for (class, time) in histogram {
        page.click(&format!(".instances td.class [title='explore.{class}']"), "");
        assert!(page.fact("Self").starts_with(&time), "{class}");
    }
}
