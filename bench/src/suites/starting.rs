//! How long it takes to start a trace, and how long that pauses the JVM.

use std::path::Path;

use jscript_harness::{Classes, Process};

use crate::figure::Figure;
use crate::peers::byteman::Byteman;
use crate::report::Report;
use crate::timing::{jdk, milliseconds};

const CLASSES: u64 = 5_000;

pub fn run(report: &mut Report) {
    one_class(report);
    many_classes(report);
}

fn one_class(report: &mut Report) {
    let shop = jdk().workload("Shop").unverified();
    let ours = |_| {
        let mut jvm = shop.start();
        let (time, trace) = milliseconds(|| {
            jvm.trace(&["-e", r#"method-entry("work.Shop.audit") { @ = count(); }"#])
        });
        jvm.round();
        assert_eq!(trace.stop().aggregation("").total(), 1010);
        time
    };
    let theirs = |_| {
        let mut jvm = shop.start();
        let rule =
            Byteman::counter("work.Shop", "work.Shop", "audit", "\"calls\"", &["calls"], 1010);
        let (time, ()) = milliseconds(|| rule.install_and_submit(&jvm));
        jvm.round();
        Byteman::check(jvm, 1010);
        time
    };
    let (ours, theirs) = (
        Figure::new("ms", (0..report.runs).map(ours)),
        Figure::new("ms", (0..report.runs).map(theirs)),
    );
    report.compare(
        "from the command to `Tracing`, one class",
        &ours,
        "Byteman's install and submit",
        &theirs,
        Some(0.5),
    );
}

fn many_classes(report: &mut Report) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let (agent, log) = (idle_agent(folder.path()), folder.path().join("pauses.log"));
    let many = jdk().target("bench.Many").unverified().arg(CLASSES).arg(CLASSES);
    let many = many.flag(format!("-Xlog:safepoint:file={}::filecount=0", log.display()));
    let ours = |_| {
        let mut jvm = many.start();
        let (time, trace) = milliseconds(|| jvm.trace(&["calltree", "classes=bench.Part*"]));
        let pause = longest_pause(&log);
        jvm.round();
        assert_eq!(trace.stop().exact().summary["classes"], CLASSES);
        [time, pause]
    };
    let theirs = |_| {
        let mut jvm = many.clone().flag(format!("-javaagent:{}", agent.display())).start();
        [jvm.round().nanos as f64 / 1e6, longest_pause(&log)]
    };
    let runs: Vec<_> = (0..report.runs).map(|run| [ours(run), theirs(run)]).collect();
    let figure = |who: usize, what: usize| Figure::new("ms", runs.iter().map(|run| run[who][what]));
    let peer = "a do-nothing retransformation, in one batch";
    report.compare(
        "from the command to `Tracing`, 5,000 classes",
        &figure(0, 0),
        peer,
        &figure(1, 0),
        Some(1.5),
    );
    report.compare("its longest pause", &figure(0, 1), peer, &figure(1, 1), None);
}

/// With this agent, a round of `Many` retransforms its classes and changes nothing.
pub(super) fn idle_agent(folder: &Path) -> std::path::PathBuf {
    let (manifest, jar) = (folder.join("manifest"), folder.join("idle.jar"));
    std::fs::write(&manifest, "Premain-Class: bench.Many\nCan-Retransform-Classes: true\n")
        .expect("a writable folder");
    let mut command = jdk().command("jar");
    command
        .arg("cfm")
        .args([&jar, &manifest])
        .arg("-C")
        .arg(Classes::of("bench").folder)
        .arg("bench/Many.class");
    Process::spawn(&mut command).wait().success();
    jar
}

fn longest_pause(log: &Path) -> f64 {
    let log = std::fs::read_to_string(log).expect("the JVM wrote its log");
    let redefinitions = log.lines().filter(|line| line.contains("\"RedefineClasses\""));
    let nanos = redefinitions
        .filter_map(|line| line.split("Total: ").nth(1)?.split(' ').next()?.parse::<u64>().ok());
    nanos.max().expect("a pause for redefinition") as f64 / 1e6
}
