//! Tomcat serving requests, and H2 under SQL load.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::peers::Jscript;
use crate::peers::jfr::Jfr;
use crate::report::Report;
use crate::timing::{h2, slowdowns, small_slowdown, tomcat};

/// H2's own threads, and the order of hashed things, make its calls vary a little between rounds.
const SHARE_OF_CALLS_REQUIRED: f64 = 0.9;

pub fn run(report: &mut Report) {
    let h2 = h2();
    let is_traced = |report: jscript_harness::Report| assert!(report.exact().lines.len() > 1);
    for (what, program, methods) in [
        ("Tomcat's request method", &tomcat(10), "methods=CoyoteAdapter.service"),
        ("H2's statement methods", &h2, "methods=JdbcPreparedStatement.execute*"),
    ] {
        let (script, settle) = (["latency", methods], Duration::from_secs(5));
        let slowdown = small_slowdown(report.runs, program, &script, settle, is_traced);
        report.bound(&format!("`latency` on {what}: slowdown"), &slowdown, Some(1.0));
    }

    let is_cut = |report: jscript_harness::Report| {
        assert_ne!(report.summary["disarmed"], serde_json::json!([]))
    };
    let script = ["latency", "methods=*", "--budget", "2%"];
    let slowdown =
        small_slowdown(report.runs.div_ceil(2), &h2, &script, Duration::from_secs(30), is_cut);
    report.bound("`latency methods=* --budget 2%` on H2, settled: slowdown", &slowdown, Some(5.0));

    // JFR takes no wildcards, so it gets the classes that a round uses.
    let mut jvm = h2.start();
    jvm.round();
    let used = jvm
        .trace_round(&["-e", r#"method-entry("org.h2.*") { @[class] = count(); }"#])
        .aggregation("");
    drop(jvm);
    let classes: BTreeSet<_> = used.counts().into_keys().collect();
    let calls = (used.total() as f64 * SHARE_OF_CALLS_REQUIRED) as u64;
    let ours = Jscript::new(&["calltree", "classes=org.h2.*"], "calls", calls).or_more();
    let theirs = Jfr::timing(&classes.into_iter().collect::<Vec<_>>().join(";"), calls);
    let [ours, theirs] = slowdowns(report.runs, &h2, [&ours, &theirs]);
    report.compare(
        "`calltree` of every class of H2: slowdown",
        &ours,
        "JFR method timing",
        &theirs,
        Some(0.25),
    );
}
