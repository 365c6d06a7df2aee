//! What counting, sampling and walking the heap cost.

use std::time::Duration;

use jscript_harness::{Jvm, Trace};

use super::cases::{self, OBJECTS};
use crate::figure::Figure;
use crate::peers::Jscript;
use crate::peers::byteman::Byteman;
use crate::report::Report;
use crate::timing::{added_costs, h2, jdk, small_slowdown};

const LIVE_OBJECTS: i64 = 10_000_000;

pub fn allocations(report: &mut Report) {
    let (main, class) = ("memory.Fleeting", "memory.Fleeting$Point");
    let case = cases::new_objects();
    let allocs = Jscript::new(&["allocs", "types=Fleeting$Point"], "sites", OBJECTS);
    let byteman = Byteman::counter(main, class, "<init>", "\"made\"", &["made"], OBJECTS);
    let [count, allocs, byteman] =
        added_costs(report.runs, &case.workload, OBJECTS, [&case.ours, &allocs, &byteman]);
    report.compare("counting by class", &count, "Byteman counter rule", &byteman, Some(0.1));
    report.compare("`allocs`", &allocs, "Byteman counter rule", &byteman, Some(0.1));
}

pub fn garbage(report: &mut Report) {
    let has_sampled = |report: jscript_harness::Report| {
        assert!(report.exact().aggregation("lines").total() > 0);
    };
    let slowdown = small_slowdown(report.runs, &h2(), &["garbage"], Duration::ZERO, has_sampled);
    report.bound("`garbage` on H2: slowdown", &slowdown, Some(3.0));
}

pub fn walks(report: &mut Report) {
    let measure = |objects| {
        let runs: Vec<_> = (0..report.runs).map(|_| pauses(objects)).collect();
        [0, 1, 2, 3].map(|at| Figure::new("s", runs.iter().map(|run| run[at])))
    };
    let ([dump, counting, general, chains], [.., fewer_chains]) =
        (measure(LIVE_OBJECTS), measure(LIVE_OBJECTS / 10));
    report.compare("counting by class", &counting, "heap dump", &dump, Some(2.0));
    report.compare("the same", &counting, "the general walk", &general, None);
    report.compare("`retainers()`", &chains, "heap dump", &dump, Some(10.0));
    report.bound("`retainers()`: times the pause for a tenth", &chains.over(&fewer_chains), None);
}

/// The seconds for which a heap dump, a count by class in either walk, and `retainers()` pause one JVM.
fn pauses(objects: i64) -> [f64; 4] {
    let workload = jdk().target("memory.Crowded").arg(objects).unverified();
    let mut jvm = workload.flag("-Xmx1g").flag("-Xlog:safepoint:stderr").start();
    jvm.round();
    let pid = jvm.pid().to_string();

    let folder = tempfile::tempdir().expect("a temporary folder");
    let file = folder.path().join("dump");
    jdk().jcmd(jvm.pid(), &["GC.heap_dump", &file.to_string_lossy()]).success();
    let dump = pause(&mut jvm, "HeapDumper");

    let [counting, general, chains] = [
        r#"object("*") { @[class] = count(); }"#,
        // Reading one object rules out the older walk.
        r#"object("*") { @[class] = count(); } object("Runtime") { @one[id(receiver)] = count(); }"#,
        r#"object("Crowded$Cell") { @[retainers()] = count(); }"#,
    ]
    .map(|clause| {
        let mut command = Trace::command(&["-e", clause, "--pid", &pid, "--format", "json"]);
        let counted = Trace::start(&mut command).stop().exact().aggregation("").rows[0].count();
        assert_eq!(counted, objects, "{clause}");
        pause(&mut jvm, "HeapWalkOperation")
    });
    [dump, counting, general, chains]
}

/// From the JVM's own log.
fn pause(jvm: &mut Jvm, operation: &str) -> f64 {
    let line = jvm.process.await_stderr(&format!("Safepoint \"{operation}\""));
    let nanos =
        line.split("Total: ").nth(1).and_then(|rest| rest.split(' ').next()?.parse::<f64>().ok());
    nanos.unwrap_or_else(|| panic!("no total in {line}")) / 1e9
}
