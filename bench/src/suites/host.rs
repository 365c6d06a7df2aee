//! How fast the host runs clauses, and whether its memory stays flat.

use jscript_harness::Trace;

use crate::figure::Figure;
use crate::report::Report;
use crate::timing::{jdk, memory};

const ROUND: i64 = 5_000_000;

/// `x` is the method's argument, or the loop's counter. Each action leaves its answer in `total`.
const GLOBALS: &str = r#"let total = 0; let every = 3; let counts = #{ k0: 0, k1: 0, k2: 0 };"#;
const ACTIONS: [(&str, &str); 3] = [
    ("a sum", "total += x;"),
    ("a test and a sum", "if x % every != 0 && x > every { total += x % 7; }"),
    ("a string key", "let key = `k${x % every}`; counts[key] += 1; total += counts[key];"),
];

pub fn run(report: &mut Report) {
    for (what, action) in ACTIONS {
        let measure = |_| {
            let ((ours, our_total), (bare, total)) = (in_the_host(action), in_a_bare_loop(action));
            assert_eq!(our_total, total, "{action}");
            [ours, bare]
        };
        let runs: Vec<_> = (0..report.runs).map(measure).collect();
        let [ours, bare] = [0, 1].map(|at| Figure::new("ns", runs.iter().map(|run| run[at])));
        let what = format!("CPU time for each event: {what}");
        report.compare(&what, &ours, "the same in a Rhai `for` loop", &bare, Some(2.0));
    }
    memory_over_many_events(report);
}

/// All that the host does for an event counts: reading the ring, decoding and running the clause.
fn in_the_host(action: &str) -> (f64, i64) {
    let action = action.replace('x', "args[0]");
    let script = format!(
        r#"{GLOBALS} method-entry("work.Hot.step") {{ {action} }} END {{ print(total); }}"#
    );
    let mut jvm = jdk().workload("Hot").arg(ROUND).unverified().start();
    let trace = jvm.trace(&["-e", &script, "--lossless"]);
    let before = cpu_nanos(trace.process.pid());
    jvm.round();
    let nanos = cpu_nanos_once_idle(&trace) - before;
    (nanos / ROUND as f64, trace.stop().exact().prints()[0].parse().expect("a number"))
}

fn in_a_bare_loop(action: &str) -> (f64, i64) {
    let engine = rhai::Engine::new();
    let script = format!("{GLOBALS} for x in 0..{ROUND} {{ {action} }} total");
    let code = engine.compile(script).expect("the loop compiles");
    let before = cpu_nanos(std::process::id());
    let total = engine.eval_ast(&code).expect("the loop runs");
    ((cpu_nanos(std::process::id()) - before) / ROUND as f64, total)
}

fn memory_over_many_events(report: &mut Report) {
    const ROUNDS: i64 = 20;
    // Threads come and go, and each event makes strings and entries that must be freed again.
    let script = r#"let events = 0; self.open = assoc();
        method-entry("work.Hot.step") {
            events += 1;
            self.open[args[0]] = method;
            self.open[args[0] - 1] = ();
            @calls[args[0] % 1000] = count();
        }
        END { print(events); }"#;
    let mut jvm = jdk().workload("Hot").arg(ROUND).arg(2).unverified().start();
    let trace = jvm.trace(&["-e", script, "--lossless"]);
    let mut resident_after = |rounds| {
        (0..rounds).for_each(|_| _ = jvm.round());
        Figure::new("MiB", [memory(trace.process.pid(), "VmRSS")])
    };
    let (early, late) = (resident_after(ROUNDS / 10), resident_after(ROUNDS - ROUNDS / 10));
    assert_eq!(trace.stop().exact().prints(), [(ROUNDS * ROUND).to_string()]);
    let what = "the host's memory after 100 million events";
    report.compare(what, &late, "after 10 million", &early, Some(1.05));
}

/// The round ends while its last events are still in the ring.
fn cpu_nanos_once_idle(trace: &Trace) -> f64 {
    let pid = trace.process.pid();
    jscript_harness::wait_until("the host sleeps", || stat(pid)[0] == "S");
    cpu_nanos(pid)
}

fn cpu_nanos(pid: u32) -> f64 {
    const NANOS_PER_TICK: f64 = 1e7;
    let ticks = stat(pid).into_iter().skip(11).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().expect("user and system time")).sum::<f64>()
        * NANOS_PER_TICK
}

/// The fields of `/proc/PID/stat` from the state on.
fn stat(pid: u32) -> Vec<String> {
    let stat =
        std::fs::read_to_string(format!("/proc/{pid}/stat")).expect("the process is running");
    let (_, fields) = stat.rsplit_once(')').expect("a name in brackets");
    fields.split_whitespace().map(String::from).collect()
}
