//! What a tree of every class really costs under a budget, measured from outside.

use std::time::Duration;

use jscript_harness::Launch;

use crate::report::Report;
use crate::timing::{SPRING_BOOT_SETTLES, h2, small_slowdown, spring_boot, tomcat};

/// On 2 cores the JIT needs this long to catch up with the cuts.
const SETTLING: Duration = Duration::from_secs(35);
const REQUEST: &str = "root=CoyoteAdapter.service";

pub fn on_h2(report: &mut Report) {
    cost(
        report,
        "H2",
        (&h2(), SETTLING),
        ["classes=org.h2.*", "root=JdbcPreparedStatement.execute*"],
    );
}

pub fn on_tomcat(report: &mut Report) {
    cost(
        report,
        "Tomcat",
        (&tomcat(10), SETTLING),
        ["classes=org.apache.*, org.h2.*, real.*", REQUEST],
    );
}

pub fn on_spring_boot(report: &mut Report) {
    let classes = "classes=org.springframework.*, org.hibernate.*, boot17.*";
    cost(report, "Spring Boot", (&spring_boot(), SPRING_BOOT_SETTLES), [classes, REQUEST]);
}

fn cost(
    report: &mut Report,
    name: &str,
    (program, settling): (&Launch, Duration),
    [classes, root]: [&str; 2],
) {
    let tell = |traced: jscript_harness::Report| {
        let cut = traced.summary["disarmed"].as_array().expect("a list").len();
        let (tasks, methods) = (&traced.summary["tasks"], &traced.summary["methods"]);
        eprintln!("{name}: tasks {tasks}, {cut} of {methods} methods cut");
        assert!(traced.aggregation("calls").depth() > 10);
    };
    let script = ["calltree", classes, root, "--budget", "5%"];
    let slowdown = small_slowdown(report.runs.div_ceil(2), program, &script, settling, tell);
    let case = format!("`calltree --budget 5%` of all of {name}, settled: slowdown");
    report.bound(&case, &slowdown, Some(5.0));
}
