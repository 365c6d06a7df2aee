//! Churn's true answers under each collector.

use jscript_harness::{Counts, Jdk, Truth};

fn allocation_sites() -> Counts {
    let truth = Truth::of("Churn");
    let sites = truth["allocationSites"].as_object().unwrap().clone();
    let rows = sites.into_iter().flat_map(|(site, _)| {
        let classes = truth.counts(&format!("allocationSites/{site}"));
        classes.into_iter().map(move |(class, count)| (format!("{site}, {class}"), count))
    });
    rows.collect()
}

fn check(version: u32, collector: &str) {
    Jdk::find(version).into_iter().for_each(|jdk| check_with(&jdk, collector, &[]));
}

/// Four traces watch the same round.
fn check_with(jdk: &Jdk, collector: &str, flags: &[&str]) {
    let truth = Truth::of("Churn");
    let launch = jdk.workload("Churn").flag(format!("-XX:+Use{collector}GC"));
    let mut churn = flags.iter().fold(launch, |launch, &flag| launch.flag(flag)).start();
    churn.round();
    let leaks = ["leaks", "types=work.*,Hashtable$Entry", "makers=java.util.Hashtable.addEntry"];
    let pauses = ["-e", "gc { @used[cause] = stats(heap_used); @time = min(duration); }"];
    let traces = [&["allocs", "types=*"][..], &leaks, &["gc"], &pauses].map(|it| churn.trace(it));
    churn.round();
    let [allocs, leaks, gc, pauses] = traces.map(|trace| trace.stop().exact());

    assert_eq!(allocs.aggregation("objects").counts(), truth.counts("allocations"));
    assert_eq!(allocs.aggregation("sites").counts(), allocation_sites());
    assert_eq!(allocs.aggregation("bytes").counts()["byte[]"], 500 * (16 + 1024));

    // The sessions replace as many older ones.
    let mut survivors = truth.counts("liveGrowth");
    survivors.extend(truth.counts("liveAfterRound"));
    survivors.retain(|_, count| *count > 0);
    let by_class = leaks.aggregation("survivors").sum_by(|row| Some(row.key[0].as_str()?.into()));
    assert_eq!(by_class, survivors);
    let in_table = leaks.aggregation("held").sum_by(|row| {
        let chain = row.path();
        let last = chain.last()?.split(" (linked").next()?;
        (chain[0] == "static work.Churn.LEAK: java.util.Hashtable").then(|| match last {
            entry if entry.ends_with("Hashtable$Entry (new)") => "entry".into(),
            other => other.into(),
        })
    });
    let links = ["entry", "key: work.Churn$Key (new)", "value: work.Churn$Leaked (new)"];
    assert_eq!(in_table, super::counts(links.map(|link| (link, 329))));

    assert!(!leaks.stderr.contains("addresses"), "{}", leaks.stderr);

    let explicit = gc.aggregation("pauses").counts()["System.gc()"];
    let collections = truth["explicitGcs"].as_i64().unwrap();
    match collector {
        "Z" | "Shenandoah" => assert!(explicit >= 3 * collections, "{explicit} pauses"),
        _ => assert_eq!(explicit, collections),
    }
    assert!(gc.prints().last().unwrap().starts_with("Paused for "), "{:?}", gc.prints());
    let used = &pauses.aggregation("used").rows[0].value;
    let is_plausible = |bytes: i64| (100_000..64_000_000).contains(&bytes);
    assert!(["min", "max"].iter().all(|end| is_plausible(used[end].as_i64().unwrap())), "{used}");
    assert!(pauses.aggregation("time").total() > 0);
    churn.round();
}

#[test]
fn g1() {
    check(25, "G1");
}

#[test]
fn parallel() {
    check(8, "Parallel");
}

#[test]
fn serial() {
    check(11, "Serial");
}

#[test]
fn z() {
    check(17, "Z");
}

#[test]
fn generational_z() {
    check(25, "Z");
}

#[test]
fn concurrent_mark_sweep() {
    check(8, "ConcMarkSweep");
}

#[test]
fn shenandoah() {
    check(17, "Shenandoah");
}

#[test]
fn generational_shenandoah() {
    let Some(jdk) = Jdk::find(25) else { return };
    check_with(&jdk, "Shenandoah", &["-XX:ShenandoahGCMode=generational"]);
}

#[test]
fn g1_with_compact_headers() {
    let Some(jdk) = Jdk::find(25) else { return };
    check_with(&jdk, "G1", &["-XX:+UseCompactObjectHeaders"]);
}

#[test]
fn g1_of_a_newer_jdk() {
    Jdk::newer().into_iter().for_each(|jdk| check_with(&jdk, "G1", &[]));
}

#[test]
fn without_the_jvms_counters_a_pause_has_no_cause() {
    let mut churn = Jdk::any().workload("Churn").flag("-XX:-UsePerfData").start();
    let report = churn.trace_round(&["-e", "gc { @pauses[cause, heap_used] = count(); }"]);
    assert!(report.stderr.contains("-XX:-UsePerfData"), "{}", report.stderr);
    assert!(report.aggregation("pauses").counts()["null, null"] >= 2);
}
