//! JFR's method timing and method tracing, with no other event enabled.

use std::path::Path;

use jscript_harness::{Jvm, Launch, Process};
use serde_json::Value;

use crate::timing::{Tool, Watched, jdk};

pub struct Jfr {
    /// Whether it records each call, rather than only a count and times for each method.
    traces: bool,
    filter: String,
    /// The least number of calls that it must see in each round.
    each_round: u64,
}

impl Jfr {
    /// `filter` is classes or `class::method`, with `;` between them.
    pub fn timing(filter: &str, each_round: u64) -> Self {
        Jfr { traces: false, filter: filter.into(), each_round }
    }

    pub fn trace_without_stacks(filter: &str, each_round: u64) -> Self {
        Jfr { traces: true, ..Jfr::timing(filter, each_round) }
    }
}

impl Tool for Jfr {
    fn start(&self, workload: &Launch) -> Watched {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let (settings, recording) =
            (folder.path().join("only.jfc"), folder.path().join("calls.jfr"));
        let (event, more) = match self.traces {
            true => (
                "MethodTrace",
                r#"<setting name="stackTrace">false</setting><setting name="threshold">0 ms</setting>"#,
            ),
            false => ("MethodTiming", r#"<setting name="period">endChunk</setting>"#),
        };
        let xml = format!(
            r#"<configuration version="2.0"><event name="jdk.{event}"><setting name="enabled">true</setting>
               <setting name="filter">{}</setting>{more}</event></configuration>"#,
            self.filter
        );
        std::fs::write(&settings, xml).expect("the folder is writable");
        let flag = format!(
            "-XX:StartFlightRecording:settings={},filename={},maxsize=0",
            settings.display(),
            recording.display()
        );
        let (traces, each_round) = (self.traces, self.each_round);
        let check = move |jvm: Jvm, rounds| {
            jvm.quit();
            let seen = if traces { traced_calls(&recording) } else { timed_calls(&recording) };
            assert!(
                seen >= rounds * each_round,
                "JFR saw {seen} calls in {rounds} rounds of {each_round}"
            );
            drop(folder);
        };
        Watched { jvm: workload.clone().flag(flag).start(), check: Box::new(check) }
    }
}

fn jfr(arguments: &[&str], recording: &Path) -> String {
    Process::spawn(jdk().command("jfr").args(arguments).arg(recording)).wait().success().stdout
}

/// Each chunk repeats a method's running total, so its last one counts.
fn timed_calls(recording: &Path) -> u64 {
    let json = jfr(&["print", "--json", "--events", "jdk.MethodTiming"], recording);
    let json: Value = serde_json::from_str(&json).expect("jfr prints JSON");
    let events =
        json["recording"]["events"].as_array().into_iter().flatten().map(|event| &event["values"]);
    let name = |method: &Value| {
        format!("{}{}{}", method["type"]["name"], method["name"], method["descriptor"])
    };
    let last: std::collections::HashMap<_, _> =
        events.map(|event| (name(&event["method"]), event["invocations"].as_u64())).collect();
    last.into_values().flatten().sum()
}

fn traced_calls(recording: &Path) -> u64 {
    let summary = jfr(&["summary"], recording);
    let count = summary
        .lines()
        .find_map(|line| line.trim().strip_prefix("jdk.MethodTrace ")?.split_whitespace().next());
    count.and_then(|count| count.parse().ok()).expect("jfr's summary counts the events")
}
