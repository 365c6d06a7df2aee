//! What following a task adds to each job that goes to a pool.

use crate::figure::Figure;
use crate::peers::Jscript;
use crate::peers::open_telemetry::OpenTelemetry;
use crate::report::Report;
use crate::timing::{added_costs, jdk, take_turns};

const JOBS: u64 = 100_000;
const COUNT: &str =
    r#"method-entry("bench.Jobs.leaf") /within("bench.Jobs.request")/ { @ = count(); }"#;

pub fn run(report: &mut Report) {
    let jobs = |place| jdk().target("bench.Jobs").arg(place).arg(JOBS);
    let (ours, theirs) = (Jscript::clauses(COUNT, JOBS), OpenTelemetry("bench.Jobs[request]"));
    let [ours, theirs] = added_costs(report.runs, &jobs("inside"), JOBS, [&ours, &theirs]);
    report.compare("a job of a task", &ours, "OpenTelemetry's agent", &theirs, Some(1.0));

    let turns = take_turns(report.runs, &jobs("outside"), [&Jscript::clauses(COUNT, 0)]);
    let each = |nanos: f64| nanos / JOBS as f64;
    let plain = Figure::new("ns", turns.iter().map(|(plain, _)| each(*plain)));
    let traced = Figure::new("ns", turns.iter().map(|(_, [traced])| each(*traced)));
    report.compare("a job of no task, in all", &traced, "untraced", &plain, Some(1.03));
}
