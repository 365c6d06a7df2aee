//! Times a workload's rounds, with and without a tool.

use std::time::{Duration, Instant};

use jscript_harness::{Jdk, Jvm, Launch, Process, Signal, Trace};

use crate::figure::{Figure, median};

/// The JIT gets at least this long, and these rounds, before anything is timed.
const WARM_UP: (Duration, usize) = (Duration::from_millis(1500), 4);
const TIMED: (Duration, usize) = (Duration::from_millis(700), 5);
const TAKING_TURNS: (Duration, usize) = (Duration::from_secs(5), 5);
/// For whole programs.
const LONG_WARM_UP: (Duration, usize) = (Duration::from_secs(15), 1);
const STRETCH: Duration = Duration::from_secs(4);

/// The one JDK that all tools run on: JFR times methods only from 25.
pub fn jdk() -> Jdk {
    Jdk::find(25).expect("JDK 25; tests/setup installs it")
}

/// H2 under SQL load.
pub fn h2() -> Launch {
    jdk().target("real.Database").flag("-Xms512m").flag("-Xmx512m")
}

/// Tomcat over H2, with its client. A round is 31 requests, this many times.
pub fn tomcat(repeats: u64) -> Launch {
    jdk().target("real.Store").arg(repeats).arg("quick").flag("-Xms512m").flag("-Xmx512m")
}

/// The JIT needs this long for Spring Boot, most of whose methods run once in a request.
pub const SPRING_BOOT_SETTLES: Duration = Duration::from_secs(60);

/// Spring Boot with Hibernate over H2, and its client. A round is 20 requests of 11 queries.
pub fn spring_boot() -> Launch {
    let shop = jdk().target("boot17.Bookshop").arg(10).arg("jdbc:h2:mem:shop").arg("quick");
    shop.flag("-Xms512m").flag("-Xmx512m")
}

pub fn milliseconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64() * 1e3, result)
}

/// A tool, set up for one question.
pub trait Tool {
    /// Starts the workload with the tool at work in it.
    fn start(&self, workload: &Launch) -> Watched;
}

/// A JVM with a tool at work in it.
pub struct Watched {
    pub jvm: Jvm,
    /// Ends both, and panics unless the tool saw all that it should have in this many rounds.
    pub check: Box<dyn FnOnce(Jvm, u64)>,
}

/// No tool at all.
struct Untraced;

impl Tool for Untraced {
    fn start(&self, workload: &Launch) -> Watched {
        Watched { jvm: workload.start(), check: Box::new(|_, _| {}) }
    }
}

/// The nanoseconds of each round, for at least this long and this many rounds.
pub fn rounds(jvm: &mut Jvm, least: (Duration, usize)) -> Vec<f64> {
    rested_rounds(jvm, least, Duration::ZERO)
}

fn rested_rounds(jvm: &mut Jvm, (time, count): (Duration, usize), rest: Duration) -> Vec<f64> {
    let (start, mut nanos) = (Instant::now(), Vec::new());
    while nanos.len() < count || start.elapsed() < time {
        nanos.push(rested_round(jvm, rest));
    }
    nanos
}

fn rested_round(jvm: &mut Jvm, rest: Duration) -> f64 {
    std::thread::sleep(rest);
    jvm.round().nanos as f64
}

/// Once warm, the median round's nanoseconds; and how many rounds were run in all.
pub fn steady_round(jvm: &mut Jvm) -> (f64, u64) {
    let (warm_up, timed) = (rounds(jvm, WARM_UP), rounds(jvm, TIMED));
    let count = warm_up.len() + timed.len();
    (median(timed), count as u64)
}

/// For each run, the median untraced round and each tool's, after checking its counts. Each tool
/// has a fresh JVM, and they take turns round by round, so that a change in the machine's speed
/// falls on all alike.
pub fn take_turns<const N: usize>(
    runs: usize,
    workload: &Launch,
    tools: [&dyn Tool; N],
) -> Vec<(f64, [f64; N])> {
    take_turns_after(WARM_UP, Duration::ZERO, runs, workload, tools).medians
}

/// The untraced round and each tool's.
struct Turns<const N: usize> {
    /// For each run.
    medians: Vec<(f64, [f64; N])>,
    quickest: (f64, [f64; N]),
}

impl<const N: usize> Turns<N> {
    fn added_to(&self, calls: u64) -> [Figure; N] {
        self.figures("ns", |plain, with| (with - plain) / calls as f64)
    }

    /// `of` takes an untraced round and a traced one.
    fn figures(&self, unit: &'static str, of: impl Fn(f64, f64) -> f64) -> [Figure; N] {
        std::array::from_fn(|at| {
            let of = |(plain, with): &(f64, [f64; N])| of(*plain, with[at]);
            let mut figure = Figure::new(unit, self.medians.iter().map(of));
            figure.quickest = Some(of(&self.quickest));
            figure
        })
    }
}

fn take_turns_after<const N: usize>(
    warm_up: (Duration, usize),
    rest: Duration,
    runs: usize,
    workload: &Launch,
    tools: [&dyn Tool; N],
) -> Turns<N> {
    let start = |tool: &dyn Tool| {
        let mut watched = tool.start(&workload.clone().unverified());
        let warm_rounds = rested_rounds(&mut watched.jvm, warm_up, rest).len();
        (watched, warm_rounds, Vec::new())
    };
    let split = |all: &[f64]| (all[0], std::array::from_fn(|at| all[at + 1]));
    let mut quickest = vec![f64::INFINITY; 1 + N];
    let run = |_| {
        // Out of turn the untraced JVM is stopped: on JDK 25, C2 spends a core on Click for long.
        let mut untraced = start(&Untraced);
        untraced.0.jvm.process.signal(Signal::STOP);
        let mut all: Vec<_> = [untraced].into_iter().chain(tools.map(start)).collect();
        let (start, (time, count)) = (Instant::now(), TAKING_TURNS);
        while all[0].2.len() < count || start.elapsed() < time {
            all[0].0.jvm.process.signal(Signal::CONT);
            for (at, (it, _, nanos)) in all.iter_mut().enumerate() {
                nanos.push(rested_round(&mut it.jvm, rest));
                if at == 0 {
                    it.jvm.process.signal(Signal::STOP);
                }
            }
        }
        all[0].0.jvm.process.signal(Signal::CONT);
        for (least, (_, _, nanos)) in quickest.iter_mut().zip(&all) {
            *least = nanos.iter().copied().fold(*least, f64::min);
        }
        let finish = |(Watched { jvm, check }, warm_rounds, nanos): (_, usize, Vec<_>)| {
            check(jvm, (warm_rounds + nanos.len()) as u64);
            median(nanos)
        };
        split(&all.into_iter().map(finish).collect::<Vec<_>>())
    };
    let medians = (0..runs).map(run).collect();
    Turns { medians, quickest: split(&quickest) }
}

/// The nanoseconds that each tool adds to each of a round's `calls`.
pub fn added_costs<const N: usize>(
    runs: usize,
    workload: &Launch,
    calls: u64,
    tools: [&dyn Tool; N],
) -> [Figure; N] {
    added_costs_in_bursts(Duration::ZERO, runs, workload, calls, tools)
}

/// The same with a rest before each round.
pub fn added_costs_in_bursts<const N: usize>(
    rest: Duration,
    runs: usize,
    workload: &Launch,
    calls: u64,
    tools: [&dyn Tool; N],
) -> [Figure; N] {
    take_turns_after(WARM_UP, rest, runs, workload, tools).added_to(calls)
}

/// As [`added_costs`], where the JIT has much to compile.
pub fn settled_costs<const N: usize>(
    runs: usize,
    workload: &Launch,
    calls: u64,
    tools: [&dyn Tool; N],
) -> [Figure; N] {
    take_turns_after(LONG_WARM_UP, Duration::ZERO, runs, workload, tools).added_to(calls)
}

/// By how many percent each tool lengthens a round of a whole program.
pub fn slowdowns<const N: usize>(
    runs: usize,
    workload: &Launch,
    tools: [&dyn Tool; N],
) -> [Figure; N] {
    take_turns_after(LONG_WARM_UP, Duration::ZERO, runs, workload, tools)
        .figures("%", |plain, with| 100.0 * (with / plain - 1.0))
}

/// As [`slowdowns`], for an effect smaller than the drift of the machine or the difference between
/// two JVMs. The JVM takes turns, round by round, with a twin that is never traced, and each traced
/// stretch is set against the untraced ones before and after it. Whole stretches are summed, so
/// that rare pauses count. `settle` is how long the JIT gets at first, and after each change.
pub fn small_slowdown(
    runs: usize,
    workload: &Launch,
    script: &[&str],
    settle: Duration,
    check: impl Fn(jscript_harness::Report),
) -> Figure {
    let start = |jvm: &mut Jvm| {
        let trace = jvm.trace(script);
        rounds(jvm, (settle, 1));
        trace
    };
    small_slowdown_of(runs, workload, start, settle, check)
}

/// The same for a trace that `start` gives once it is ready to be timed.
pub fn small_slowdown_of(
    runs: usize,
    workload: &Launch,
    mut start: impl FnMut(&mut Jvm) -> Trace,
    settle: Duration,
    check: impl Fn(jscript_harness::Report),
) -> Figure {
    let [mut jvm, mut twin] = [(); 2].map(|()| {
        let mut jvm = workload.clone().unverified().start();
        rounds(&mut jvm, (settle.max(LONG_WARM_UP.0), 1));
        jvm
    });
    let mut beside_twin = |jvm: &mut Jvm, settle| {
        rounds(jvm, (settle, 1));
        let (start, mut ours, mut twins) = (Instant::now(), 0, 0);
        while start.elapsed() < STRETCH {
            ours += jvm.round().nanos;
            twins += twin.round().nanos;
        }
        ours as f64 / twins as f64
    };
    let mut before = beside_twin(&mut jvm, Duration::ZERO);
    let cycle = |_| {
        let trace = start(&mut jvm);
        let traced = beside_twin(&mut jvm, Duration::ZERO);
        check(trace.stop());
        let untraced = beside_twin(&mut jvm, settle);
        100.0 * (traced / untraced.midpoint(std::mem::replace(&mut before, untraced)) - 1.0)
    };
    Figure::new("%", (0..2 * runs - 1).map(cycle).collect::<Vec<_>>())
}

/// A line of `/proc/PID/status`, such as `VmRSS`, in MiB.
pub fn memory(pid: u32, field: &str) -> f64 {
    memory_if_running(pid, field).expect("the process is running")
}

/// The most MiB that a process holds before it ends.
pub fn peak_memory(process: Process) -> f64 {
    let readings = std::iter::from_fn(|| {
        std::thread::sleep(Duration::from_micros(500));
        memory_if_running(process.pid(), "VmHWM")
    });
    let peak = readings.last().expect("the process ran for a while");
    process.wait().success();
    peak
}

fn memory_if_running(pid: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.split_whitespace().next());
    Some(kib?.parse::<f64>().ok()? / 1024.0)
}
