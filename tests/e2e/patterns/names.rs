//! Short names, `:app`, and the warnings about names that match nothing.

use jscript_harness::{Classes, Jdk, Launch, Trace, jscript};

use super::{calls, counts, entries};

#[test]
fn a_class_named_like_a_descriptor_is_not_hidden() {
    for jdk in Jdk::each(&[8, 25]) {
        let mut cache = Launch::new(&jdk, Classes::of("unnamed").class_path(), "L2Cache").start();
        let script = r#"method-entry(":app") { @[stack(2)] = count(); }"#;
        let report = cache.trace_round(&["-e", script]).exact();
        assert_eq!(report.aggregation("").counts()["L2Cache.round -> L2Cache.get"], 2, "{jdk}");
        assert!(report.stderr.contains("`:app` is the unnamed package"), "{}", report.stderr);
    }
}

#[test]
fn a_glob_needs_no_package_before_a_class() {
    let mut shop = Jdk::any().workload("Shop").start();
    let spelled = calls(&mut shop, "work.Shop$Pricing.*");
    assert_eq!(spelled["work.Shop$Pricing.total"], 900);
    assert_eq!(calls(&mut shop, "Pricing.*"), spelled);
    assert_eq!(calls(&mut shop, "Shop.check*"), counts("work.Shop.", &[("checkout", 1000)]));
}

#[test]
fn each_alternative_that_matches_nothing_gets_its_own_warning() {
    let mut shop = Jdk::any().workload("Shop").start();
    let pattern = "Shop.chekcout, Shop.audit, Pricing.totl, ?org.absent.Library.call";
    let listing = jscript(&["probes", "--pid", &shop.pid().to_string(), pattern]).success();
    let mut launched =
        Trace::command(&["latency", &format!("methods={pattern}"), "--format", "json", "--"]);
    let launched = Trace::start(launched.args(Jdk::any().workload("Shop").command_line())).wait();
    for stderr in [entries(&mut shop, pattern).stderr, listing.stderr, launched.stderr] {
        let warnings: Vec<_> = stderr.lines().filter(|it| it.contains(" no method")).collect();
        let [total, checkout] = warnings[..] else { panic!("{stderr}") };
        assert!(total.contains("`Pricing.totl`") && total.contains("Pricing.total"), "{total}");
        assert!(checkout.contains("`Shop.chekcout`") && checkout.contains("Shop.checkout"));
    }
    let script = r#"alloc("Shop, Shpo, ?Absent") { @ = count(); }"#;
    let stderr = shop.trace_round(&["-e", script]).stderr;
    assert!(stderr.contains("`Shpo` matches no class") && !stderr.contains("Absent"), "{stderr}");
}
