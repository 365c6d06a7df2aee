//! Word clouds: from thread dumps beside a shell pipeline, and from a live JVM.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use jscript_harness::{Jvm, Process, Report as Output, Trace};

use crate::figure::Figure;
use crate::report::Report;
use crate::timing::{jdk, milliseconds, peak_memory, small_slowdown, tomcat};

const LINES: usize = 350_000;
const DIFFERENT_DUMPS: usize = 10;
const PIPELINE: &str = "`grep`, `sort`, `uniq -c`";

pub fn run(report: &mut Report) {
    let pool = jdk().target("bench.Pool").arg(200).arg(60);
    for (what, jvm) in [("Tomcat's, most threads idle", tomcat(50)), ("all 60 deep", pool.clone())]
    {
        dumps(report, what, &dumps_of(jvm.start()));
    }

    let has_sampled = |output: Output| {
        assert!(output.exact().aggregation("words").counts()["bench.Pool.handle"] >= 200 * 29);
    };
    let script = ["wordcloud", "every=1s"];
    let slowdown = small_slowdown(report.runs, &pool, &script, Duration::ZERO, has_sampled);
    report.bound("sampling 200 threads, 60 deep, once a second: slowdown", &slowdown, Some(1.0));
}

fn dumps_of(mut jvm: Jvm) -> String {
    let dump = |_| {
        jvm.begin_round();
        let mut jstack = jdk().command("jstack");
        let text = Process::spawn(jstack.arg(jvm.pid().to_string())).wait().success().stdout;
        jvm.finish_round();
        text
    };
    (0..DIFFERENT_DUMPS).map(dump).collect()
}

fn dumps(report: &mut Report, what: &str, text: &str) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let [file, larger] = [1, 10].map(|times| {
        let file = folder.path().join(format!("{times}.txt"));
        let repeats = LINES.div_ceil(text.lines().count()) * times;
        fs::write(&file, text.repeat(repeats)).expect("a writable folder");
        file
    });
    assert_eq!(every_frame(&file), pipeline(&file));

    let measure = |_| {
        let ours = |file| milliseconds(|| Process::spawn(&mut cloud(file)).wait().success()).0;
        let memory = |file| peak_memory(Process::spawn(&mut cloud(file)));
        let theirs = milliseconds(|| pipeline(&file)).0;
        [ours(&file), theirs, ours(&larger), memory(&file), memory(&larger)]
    };
    let runs: Vec<_> = (0..report.runs).map(measure).collect();
    let figure = |unit, at: usize| Figure::new(unit, runs.iter().map(|run| run[at]));
    let (time, memory) = (figure("ms", 0), figure("MiB", 3));
    let case = format!("350,000 lines of dumps to SVG: {what}");
    report.compare(&case, &time, PIPELINE, &figure("ms", 1), Some(3.0));
    report.compare("ten times the lines: time", &figure("ms", 2), "once", &time, Some(11.0));
    report.compare("ten times the lines: memory", &figure("MiB", 4), "once", &memory, Some(1.2));
}

fn cloud(dumps: &Path) -> Command {
    let mut command = Trace::command(&["wordcloud", "--format", "svg", "--dumps"]);
    command.arg(dumps);
    command
}

fn every_frame(dumps: &Path) -> i64 {
    let mut command = Trace::command(&["wordcloud", "idle=true", "--format", "json", "--dumps"]);
    Output::from(Process::spawn(command.arg(dumps)).wait().success()).aggregation("words").total()
}

/// The frames that it counted. The C locale is its fastest.
fn pipeline(dumps: &Path) -> i64 {
    let mut shell = Command::new("sh");
    shell.env("LC_ALL", "C").args(["-c", "grep '^\tat ' \"$0\" | sort | uniq -c"]).arg(dumps);
    let counts = Process::spawn(&mut shell).wait().success().stdout;
    counts.lines().filter_map(|line| line.split_whitespace().next()?.parse::<i64>().ok()).sum()
}
