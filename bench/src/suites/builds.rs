//! What this build adds to each call, beside another build of jscript.

use super::cases;
use crate::peers::btrace;
use crate::report::Report;
use crate::timing::jdk;

pub fn run(report: &mut Report) {
    let Some((baseline, wanted)) = report.baseline.clone() else {
        return report.note("Give `--baseline` a `jscript` binary to compare with.");
    };
    let all = [
        ("`calltree` on Click", cases::tree(&jdk())),
        ("histogram", cases::histogram(&jdk())),
        ("count", cases::count(&jdk())),
        ("`calltree`, on JDK 21", cases::tree(&btrace::jdk())),
        ("histogram, on JDK 21", cases::histogram(&btrace::jdk())),
        ("count, on JDK 21", cases::count(&btrace::jdk())),
        ("false `within`", cases::false_within()),
        ("false predicate", cases::false_predicate()),
        ("new objects", cases::new_objects()),
        ("string key", cases::string_key()),
        ("false threshold", cases::false_threshold()),
        ("streaming", cases::streaming()),
        ("two threads", cases::two_threads()),
        ("`stats` by name", cases::stats()),
    ];
    for (what, case) in all.into_iter().filter(|(what, _)| what.contains(&wanted)) {
        let [ours, theirs] = case.beside(report.runs, &case.ours.clone().built_as(&baseline));
        report.compare(what, &ours, "the baseline", &theirs, None);
    }
}
