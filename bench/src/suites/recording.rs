//! What a recording costs the target, how large it is, and how fast it is played.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use jscript_harness::{Jvm, Launch, Process, Report as Results, Trace};

use super::cases::{calls_of_click, classes_of_click};
use crate::figure::Figure;
use crate::peers::jfr::Jfr;
use crate::report::Report;
use crate::timing::{Tool, Watched, added_costs_in_bursts, jdk, milliseconds, peak_memory};

/// Lets both tools finish writing a round before the next one is timed.
const REST: Duration = Duration::from_millis(250);

/// For each run, the percent of the calls that it missed.
#[derive(Default)]
struct Recorder(Rc<RefCell<Vec<f64>>>);

fn record(jvm: &Jvm, file: &Path, flags: &[&str]) -> Trace {
    let mut command = Trace::jscript();
    command.args(["record", "calltree", "--budget", "off", "--pid", &jvm.pid().to_string(), "-o"]);
    Trace::start(command.arg(file).args(flags))
}

fn replay(file: &Path) -> Process {
    // Click has so many paths that `calltree` would mostly time the writing of its results.
    let script = r#"method-return(":app") { @calls[name] = stats(duration); }"#;
    Process::spawn(Trace::command(&["-e", script, "--format", "json", "--from"]).arg(file))
}

impl Tool for Recorder {
    fn start(&self, workload: &Launch) -> Watched {
        let (jvm, folder) = (workload.start(), tempfile::tempdir().expect("a temporary folder"));
        let recorder = record(&jvm, &folder.path().join("run.jfr"), &[]);
        let missed = self.0.clone();
        let check = move |_, rounds: u64| {
            recorder.interrupt().success();
            let results = Results::from(replay(&folder.path().join("run.jfr")).wait().success());
            let seen = results.aggregation("calls").total() as f64;
            missed.borrow_mut().push(100.0 * (1.0 - seen / (rounds * calls_of_click()) as f64));
        };
        Watched { jvm, check: Box::new(check) }
    }
}

pub fn cost(report: &mut Report) {
    let (click, calls) = (jdk().workload("Click"), calls_of_click());
    let jfr = Jfr::trace_without_stacks(&classes_of_click(), calls);
    let recorder = Recorder::default();
    let [ours, theirs] = added_costs_in_bursts(REST, report.runs, &click, calls, [&recorder, &jfr]);
    report.compare("`record calltree` on Click", &ours, "JFR method tracing", &theirs, Some(0.5));
    report.bound("the calls that it missed", &Figure::new("%", recorder.0.take()), Some(0.0));
}

pub fn replaying(report: &mut Report) {
    const ROUNDS: [u64; 2] = [1, 3];
    let (mut jvm, folder) = (
        jdk().workload("Click").unverified().start(),
        tempfile::tempdir().expect("a temporary folder"),
    );
    let [short, long] = ROUNDS.map(|rounds| {
        let file = folder.path().join(format!("{rounds}.jfr"));
        let recorder = record(&jvm, &file, &["--lossless"]);
        (0..rounds).for_each(|_| _ = jvm.round());
        recorder.interrupt().success();
        file
    });
    jvm.quit();
    let calls = (ROUNDS[1] * calls_of_click()) as f64;
    let bytes = long.metadata().expect("the recording").len() as f64;
    let [ours, bound] = [bytes / calls, 16.0].map(|it| Figure::new("bytes", [it]));
    report.compare("the file, for each call", &ours, "its bound", &bound, Some(1.0));

    let measure = |_| {
        let (ours, finished) = milliseconds(|| replay(&long).wait().success());
        assert_eq!(Results::from(finished).exact().aggregation("calls").total() as f64, calls);
        let mut scan = jdk().target("bench.Scan11").unverified().arg(long.display()).command();
        let printed = Process::spawn(&mut scan).wait().success().stdout;
        let numbers: Vec<f64> =
            printed.split_whitespace().map(|it| it.parse().expect("a number")).collect();
        assert!(numbers[0] >= calls, "RecordingFile read {printed}");
        [ours * 1e6 / calls, numbers[1] / calls, 100.0]
    };
    let runs: Vec<_> = (0..report.runs).map(measure).collect();
    let [ours, theirs, bound] =
        [0, 1, 2].map(|at| Figure::new("ns", runs.iter().map(|run| run[at])));
    let what = "timing every method over a recording of Click, for each call";
    report.compare(what, &ours, "`RecordingFile`, only reading it", &theirs, Some(0.5));
    report.compare(what, &ours, "10 million calls a second", &bound, Some(1.0));

    let [few, many] = [short, long].map(|file| Figure::new("MiB", [peak_memory(replay(&file))]));
    report.compare("its memory over three rounds", &many, "over one", &few, Some(1.25));
}
