//! What a tree of every class really costs under a budget, measured from outside.

use std::time::Duration;

use crate::report::Report;
use crate::timing::{h2, small_slowdown, tomcat};

pub fn run(report: &mut Report) {
    for (name, program, classes, root) in [
        ("H2", h2(), "classes=org.h2.*", "root=JdbcPreparedStatement.execute*"),
        (
            "Tomcat",
            tomcat(10),
            "classes=org.apache.*, org.h2.*, real.*",
            "root=CoyoteAdapter.service",
        ),
    ] {
        let tell = |traced: jscript_harness::Report| {
            let cut = traced.summary["disarmed"].as_array().expect("a list").len();
            eprintln!(
                "{name}: tasks {}, {cut} of {} methods cut",
                traced.summary["tasks"], traced.summary["methods"]
            );
            assert!(traced.aggregation("calls").depth() > 10);
        };
        let script = ["calltree", classes, root, "--budget", "5%"];
        let slowdown = small_slowdown(
            report.runs.div_ceil(2),
            &program,
            &script,
            Duration::from_secs(30),
            tell,
        );
        report.bound(
            &format!("`calltree --budget 5%` of all of {name}, settled: slowdown"),
            &slowdown,
            Some(5.0),
        );
    }
}
