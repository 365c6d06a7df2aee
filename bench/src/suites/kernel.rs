//! USDT probes beside HotSpot's own, and `syscalls` beside strace.

use std::process::Command;

use jscript_harness::{Bpftrace, Launch, Process, Signal, Truth, tool};

use crate::figure::Figure;
use crate::peers::Jscript;
use crate::report::Report;
use crate::timing::{Tool, Watched, added_costs, jdk, take_turns};

const HOTSPOT: &str = "`-XX:+DTraceMethodProbes`";
const WRITES: u64 = 20_000;

pub fn run(report: &mut Report) {
    if !Bpftrace::can_run() {
        return report.note("These need root and bpftrace.");
    }
    let (click, truth) = (jdk().workload("Click"), Truth::of("Click"));
    let calls = truth["totalCalls"].as_u64().expect("Click's calls");
    let [ours, theirs] = added_costs(report.runs, &click, calls, [&Usdt(None), &HotSpot(None)]);
    let what = "`usdt` on all of Click, with no tracer: added to a call";
    report.compare(what, &ours, HOTSPOT, &theirs, Some(0.25));

    let methods = truth.counts("calls");
    let mean = calls / methods.len() as u64;
    let typical = methods.iter().min_by_key(|&(_, &count)| mean.abs_diff(count as u64));
    let (name, &each_round) = typical.expect("Click has methods");
    let (class, method) = name.rsplit_once('.').expect("a method's name has a dot");
    let counted = Some(Counted { class, method, each_round });
    let tools: [&dyn Tool; 2] = [&Usdt(counted), &HotSpot(counted)];
    let runs = take_turns(report.runs, &click, tools);
    let [ours, theirs] = [0, 1].map(|at| Figure::new("ms", runs.iter().map(|run| run.1[at] / 1e6)));
    let what = format!("bpftrace counts one method's {each_round} calls: a round of Click");
    report.compare(&what, &ours, HOTSPOT, &theirs, Some(0.05));

    let folder = tempfile::tempdir().expect("a temporary folder");
    let flood = jdk().target("kernel.Flood").arg(WRITES).arg(folder.path().join("flood").display());
    let ours = Jscript::new(&["syscalls", "root=Flood.pour"], "syscalls", WRITES).or_more();
    let [ours, theirs] = added_costs(report.runs, &flood, WRITES, [&ours, &Strace]);
    report.compare("`syscalls`: added to a write", &ours, "`strace -f -c`", &theirs, Some(0.1));
}

/// The method whose calls bpftrace counts.
#[derive(Clone, Copy)]
struct Counted<'a> {
    class: &'a str,
    method: &'a str,
    each_round: i64,
}

impl Counted<'_> {
    /// Attaches bpftrace, and returns the check of its count after so many rounds.
    fn by(self, pid: u32, probe: &str) -> impl FnOnce(u64) + use<> {
        let bpftrace = Bpftrace::program(pid, &format!("{probe} {{ @ = count(); }}"));
        let each_round = self.each_round;
        move |rounds| assert_eq!(bpftrace.stop().counts("")[""], each_round * rounds as i64)
    }
}

/// The `usdt` script: on the counted method, or else on all with no tracer.
struct Usdt<'a>(Option<Counted<'a>>);

impl Tool for Usdt<'_> {
    fn start(&self, workload: &Launch) -> Watched {
        let jvm = workload.start();
        let methods = self.0.map_or("work.Click*".into(), |it| [it.class, it.method].join("."));
        let trace = jvm.trace(&["usdt", &format!("methods={methods}")]);
        let count = self.0.map(|it| it.by(jvm.pid(), "usdt:*:jscript:method_entry"));
        let check = move |_jvm, rounds| {
            count.into_iter().for_each(|check| check(rounds));
            assert_ne!(trace.stop().exact().summary["methods"], 0);
        };
        Watched { jvm, check: Box::new(check) }
    }
}

/// HotSpot's probes fire for every method, so bpftrace has to pick.
struct HotSpot<'a>(Option<Counted<'a>>);

impl Tool for HotSpot<'_> {
    fn start(&self, workload: &Launch) -> Watched {
        let jvm = workload.clone().flag("-XX:+DTraceMethodProbes").start();
        let count = self.0.map(|it| {
            let (class, method) = (it.class.replace('.', "/"), it.method);
            let library = jdk().home.join("lib/server/libjvm.so");
            // The lengths come first, since they are cheaper to test than the text.
            let probe = format!(
                r#"usdt:{}:hotspot:method__entry /arg2 == {} && arg4 == {}
                    && str(arg1, arg2) == "{class}" && str(arg3, arg4) == "{method}"/"#,
                library.display(),
                class.len(),
                method.len()
            );
            it.by(jvm.pid(), &probe)
        });
        let check = move |_jvm, rounds| count.into_iter().for_each(|check| check(rounds));
        Watched { jvm, check: Box::new(check) }
    }
}

struct Strace;

impl Tool for Strace {
    fn start(&self, workload: &Launch) -> Watched {
        let jvm = workload.start();
        let mut command = Command::new(tool("strace").expect("strace; tests/setup installs it"));
        command.args(["-f", "-c", "-U", "calls,name", "-p", &jvm.pid().to_string()]);
        let mut strace = Process::spawn(&mut command);
        strace.await_stderr("attached");
        let check = move |_jvm, rounds| {
            strace.signal(Signal::INT);
            let summary = strace.wait().stderr;
            let writes =
                summary.lines().find_map(|line| line.strip_suffix(" write")?.trim().parse().ok());
            assert!(writes.is_some_and(|writes: u64| writes >= rounds * WRITES), "{summary}");
        };
        Watched { jvm, check: Box::new(check) }
    }
}
