//! The workloads and scripts whose added cost is measured, beside peers and beside other builds.

use std::time::Duration;

use jscript_harness::{Classes, Jdk, Launch, Truth};

use crate::figure::Figure;
use crate::peers::Jscript;
use crate::timing::{Tool, added_costs_in_bursts, jdk};

pub const CALLS: u64 = 2_000_000;
pub const OBJECTS: u64 = 1_000_000;
pub const KEYS: [&str; 5] = ["key-0", "key-1", "key-2", "key-3", "key-4"];
pub const HISTOGRAM: &str = r#"method-return("work.Hot.step") { @ = hist(duration); }"#;

pub struct Case {
    pub workload: Launch,
    /// In each round, on each thread.
    pub calls: u64,
    pub ours: Jscript,
    /// Before each round.
    rest: Duration,
}

impl Case {
    fn new(workload: Launch, calls: u64, ours: Jscript) -> Self {
        Case { workload, calls, ours, rest: Duration::ZERO }
    }

    /// What jscript adds to each call, and what the other tool does.
    pub fn beside(&self, runs: usize, theirs: &dyn Tool) -> [Figure; 2] {
        added_costs_in_bursts(self.rest, runs, &self.workload, self.calls, [&self.ours, theirs])
    }
}

pub fn hot(calls: u64, threads: u64) -> Launch {
    jdk().workload("Hot").arg(calls).arg(threads)
}

fn on_hot(jdk: &Jdk, clauses: &str, each_round: u64) -> Case {
    Case::new(jdk.workload("Hot").arg(CALLS), CALLS, Jscript::clauses(clauses, each_round))
}

pub fn calls_of_click() -> u64 {
    Truth::of("Click")["totalCalls"].as_u64().expect("Click's calls")
}

/// As a filter of JFR's.
pub fn classes_of_click() -> String {
    let files =
        std::fs::read_dir(Classes::of("work").folder.join("work")).expect("the compiled workloads");
    let names = files.flatten().filter_map(|file| {
        Some(format!("work.{}", file.file_name().to_str()?.strip_suffix(".class")?))
    });
    Vec::from_iter(names.filter(|name| name.starts_with("work.Click"))).join(";")
}

pub fn tree(jdk: &Jdk) -> Case {
    let calls = calls_of_click();
    Case::new(jdk.workload("Click"), calls, Jscript::new(&["calltree"], "calls", calls))
}

pub fn count(jdk: &Jdk) -> Case {
    on_hot(jdk, r#"method-entry("work.Hot.step") { @ = count(); }"#, CALLS)
}

pub fn histogram(jdk: &Jdk) -> Case {
    on_hot(jdk, HISTOGRAM, CALLS)
}

pub fn stats() -> Case {
    on_hot(&jdk(), r#"method-return("work.Hot.step") { @[name] = stats(duration); }"#, CALLS)
}

/// With one thread, Hot starts no worker.
pub fn false_within() -> Case {
    let clause =
        r#"method-return("work.Hot.step") /within("work.Hot$Worker.run")/ { @ = hist(duration); }"#;
    on_hot(&jdk(), clause, 0)
}

pub fn false_predicate() -> Case {
    on_hot(&jdk(), r#"method-entry("work.Hot.step") /args[0] < 1/ { @ = count(); }"#, 1)
}

pub fn false_threshold() -> Case {
    let clause = r#"method-return("bench.Seldom.step") /duration > 1ms/ { @ = count(); }"#;
    Case::new(jdk().target("bench.Seldom").arg(CALLS), CALLS, Jscript::clauses(clause, 1).or_more())
}

pub fn string_key() -> Case {
    let clause = r#"method-entry("bench.Keys.visit") { @[args[0]] = count(); }"#;
    let workload = jdk().target("bench.Keys").arg(CALLS).arg(KEYS.len());
    Case::new(workload, CALLS, Jscript::clauses(clause, CALLS))
}

pub fn new_objects() -> Case {
    let ours = Jscript::clauses(r#"alloc("Fleeting$Point") { @[class] = count(); }"#, OBJECTS);
    Case::new(jdk().target("memory.Fleeting").arg(OBJECTS), OBJECTS, ours)
}

pub fn two_threads() -> Case {
    Case::new(hot(10 * CALLS, 2), 5 * CALLS, Jscript::clauses(HISTOGRAM, 10 * CALLS))
}

/// An entry and a return for each call fit the ring, and the rest lets the host empty it.
pub fn streaming() -> Case {
    const BURST: u64 = 100_000;
    let clauses = r#"let entries = 0; let returns = 0;
        method-entry("work.Hot.step") { entries += 1; }
        method-return("work.Hot.step") { if duration >= 0 { returns += 1; } }
        END { @ = sum(entries + returns); }"#;
    let case = Case::new(hot(BURST, 1), BURST, Jscript::clauses(clauses, 2 * BURST));
    Case { rest: Duration::from_millis(120), ..case }
}
