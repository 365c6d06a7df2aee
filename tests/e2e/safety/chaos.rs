//! Every bundled script, overlapping, with hosts that end in every way, against a JVM whose freed
//! memory is poisoned. `tests/chaos` runs the long form.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use jscript_harness::{Jdk, Process, Signal, Trace, is_root, jscript};
use tempfile::TempDir;

use super::poison::Poisoned;
use super::soak::setting;
use super::witness::{await_idle, list, metaspace_kib};
use crate::bounds::resident_mib;

/// Each bundled script, with the params that make it work hardest on `chaos.Busy`.
const SCRIPTS: &[&[&str]] = &[
    &["allocs"],
    &["callers"],
    &["callgraph"],
    &["calltree"],
    &["exceptions"],
    &["explore", "root=Busy.request"],
    &["flame", "every=1ms", "root=Busy.task", "lines=true"],
    &["garbage", "every=4KiB", "stacks=true"],
    &["gc"],
    &["heap", "types=Busy$Order"],
    &["http"],
    &["latency"],
    &["leaks"],
    &["lifetimes"],
    &["locks"],
    &["offcpu"],
    &["pools"],
    &["slow", "root=Busy.request, Busy.fanOut", "over=2ms"],
    &["sql"],
    &["syscalls"],
    &["threads", "every=20ms"],
    &["usdt"],
    &["watch", "methods=Busy.total"],
    &["why", "root=Busy.task"],
    &["wordcloud", "every=2ms", "root=Busy.task"],
];
/// These are recorded as well.
const RECORDED: &[&[&str]] = &[&["record", "calltree"], &["record", "flame", "every=1ms"]];
const PROFILE: &[&str] = &["flame", "every=1ms", "lines=true"];
const MOST_AT_ONCE: usize = 3;
const CYCLES_BETWEEN_REPORTS: usize = 250;

struct Host {
    process: Process,
    script: &'static [&'static str],
    keeps_its_pipe: bool,
    _recordings: TempDir,
}

impl Host {
    fn attach(pid: u32, script: &'static [&'static str], random: &mut Rng) -> Self {
        let (mut command, recordings) = (Trace::command(script), TempDir::new().unwrap());
        if RECORDED.contains(&script) {
            command = Trace::jscript();
            command.args(script).arg("-o").arg(recordings.path().join("run.jfr"));
        }
        command.args(["--pid", &pid.to_string()]);
        command
            .args(*random.choice(&[&[][..], &[], &["--budget", "1%"], &["--lossless"]]).unwrap());
        let keeps_its_pipe = random.u8(..8) > 0;
        if !keeps_its_pipe {
            let shell = format!(r#"exec "$@" --for 200ms > >(sleep 0.{:03}) 2>&1"#, random.u8(..));
            let mut bash = Command::new("bash");
            bash.args(["-c", &shell, "bash"]).arg(command.get_program()).args(command.get_args());
            bash.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
            command = bash;
        }
        Host {
            process: Process::spawn(&mut command),
            script,
            keeps_its_pipe,
            _recordings: recordings,
        }
    }

    /// Ends it at a random moment, in a random way. True if it was seen to take CPU samples.
    fn detach(mut self, random: &mut Rng) -> bool {
        let signals: &[_] = match random.u8(..8) {
            _ if !self.keeps_its_pipe => &[],
            0 | 1 => &[Signal::KILL],
            2 => &[Signal::INT, Signal::KILL],
            3 => &[Signal::STOP, Signal::KILL],
            4 => &[Signal::STOP, Signal::CONT, Signal::INT],
            5 => &[Signal::TERM],
            _ => &[Signal::INT],
        };
        let must_succeed = self.keeps_its_pipe && !signals.contains(&Signal::KILL);
        if must_succeed || self.keeps_its_pipe && random.bool() {
            self.process.await_stderr("Tracing ");
        }
        for &signal in signals {
            thread::sleep(Duration::from_millis(random.u64(..60)));
            self.process.signal(signal);
        }
        let ended = self.process.wait();
        let has_panicked = ended.status.code() == Some(101);
        let has_bug = has_panicked || ended.stderr.contains("a bug in the agent");
        assert!(!has_bug, "{:?}: {}", self.script, ended.stderr);
        let has_profiled = self.script.contains(&"flame") && ended.stderr.contains("Tracing ");
        if must_succeed {
            ended.success();
        }
        has_profiled
    }
}

fn can_run(script: &[&str], jdk: &Jdk) -> bool {
    match script[0] {
        "garbage" => jdk.version >= 11,
        "offcpu" | "syscalls" => cfg!(feature = "ebpf") && is_root(),
        _ => true,
    }
}

fn unleash(jdk: &Jdk, cycles: usize, seed: u64) {
    let busy = jdk.target("chaos.Busy").arg(setting("JSCRIPT_CHAOS_REST", 30));
    let mut target = Poisoned::start(busy.flag("-Xmx128m"));
    let (pid, mut random, start) = (target.jvm.pid(), Rng::with_seed(seed), Instant::now());
    let (mut hosts, mut scripts) = (Vec::<Host>::new(), Vec::new());
    let (more_profiles, mut profiles) = (setting("JSCRIPT_CHAOS_PROFILES", 0) as usize, 0);
    let mut descriptors = Vec::new();
    target.round();
    for cycle in 1..=cycles {
        if scripts.is_empty() {
            scripts.extend(
                [SCRIPTS, RECORDED].concat().into_iter().filter(|script| can_run(script, jdk)),
            );
            scripts.extend(std::iter::repeat_n(PROFILE, more_profiles));
            random.shuffle(&mut scripts);
        }
        let script = scripts.pop().unwrap();
        // Only one trace at a time can sample allocations.
        if script[0] == "garbage" {
            hosts.drain(..).for_each(|host| profiles += u32::from(host.detach(&mut random)));
            await_idle(pid);
        }
        hosts.push(Host::attach(pid, script, &mut random));
        let takes_stock = cycle % CYCLES_BETWEEN_REPORTS == 0;
        let staying = if cycle == cycles || takes_stock { 0 } else { random.usize(..MOST_AT_ONCE) };
        if random.u8(..4) == 0 {
            target.round();
        }
        while hosts.len() > staying {
            let host = hosts.swap_remove(random.usize(..hosts.len()));
            profiles += u32::from(host.detach(&mut random));
        }
        // Some faults need threads to end in a spell with no trace.
        if hosts.is_empty() {
            await_idle(pid);
            target.round();
        }
        if takes_stock {
            let ((_, live), open) = (metaspace_kib(jdk, pid), list(pid, "fd").len());
            let resident = resident_mib(pid, "VmRSS:");
            println!(
                "{jdk}, after {cycle} cycles and {profiles} profiles: {open} descriptors, \
                 {live} KiB of live metaspace, {resident} MiB resident"
            );
            descriptors.push(open);
        }
    }
    target.quit();
    // The JVM opens a file of its own now and then.
    assert!(descriptors.iter().all(|&open| open <= descriptors[0] + 2), "{descriptors:?}");
    println!("{jdk}, seed {seed}: {cycles} cycles in {:.0?}, with no fault", start.elapsed());
}

#[test]
fn no_script_and_no_end_of_a_host_harms_the_target() {
    let cycles = setting("JSCRIPT_CHAOS_CYCLES", (SCRIPTS.len() + RECORDED.len()) as u64) as usize;
    let only = setting("JSCRIPT_CHAOS_JDK", 0) as u32;
    for jdk in if only == 0 { Jdk::all() } else { Jdk::each(&[only]) } {
        unleash(&jdk, cycles, setting("JSCRIPT_CHAOS_SEED", jdk.version.into()));
    }
}

#[test]
fn the_chaos_has_every_bundled_script() {
    let list = jscript(&["list"]).success().stdout;
    let examples = list.lines().filter_map(|line| line.trim().strip_prefix("$ jscript run "));
    let bundled: Vec<_> = examples.filter_map(|example| example.split(' ').next()).collect();
    assert_eq!(bundled, SCRIPTS.iter().map(|script| script[0]).collect::<Vec<_>>());
}

#[test]
fn a_search_changes_methods_safely_while_threads_and_classes_come_and_go() {
    for jdk in Jdk::each(&[8, 21]) {
        let mut target = Poisoned::start(jdk.target("chaos.Busy").arg(30).flag("-Xmx128m"));
        let mut trace = target.jvm.trace(&["why", "root=Busy.task", "watch=1h"]);
        while !trace.process.stderr().contains("trying") {
            target.round();
        }
        trace.process.await_stderr("Settled on");
        target.round();
        assert!(trace.stop().aggregation("calls").calls()["chaos.Busy.task"] > 0);
        target.quit();
    }
}

#[test]
fn threads_that_end_between_two_traces_are_not_written_to() {
    for jdk in Jdk::all() {
        let mut target = Poisoned::start(jdk.target("chaos.Busy").arg(100));
        for _ in 0..2 {
            target.round();
            target.jvm.trace(&["gc"]).stop();
            await_idle(target.jvm.pid());
        }
        target.quit();
    }
}

/// HotSpot moves a class's table of method ids when a walk first meets one of its replaced methods.
#[test]
fn stacks_are_walked_safely_while_another_trace_changes_their_classes() {
    for jdk in Jdk::each(&[8, 17, 21]) {
        let mut target = Poisoned::start(jdk.target("chaos.Busy").arg(1));
        let script = r#"method-entry("Busy.fib") { @[stack()] = count(); }"#;
        let walking = target.jvm.trace(&["-e", script, "--budget", "off"]);
        for _ in 0..setting("JSCRIPT_CHAOS_OVERLAPS", 15) {
            target.jvm.trace(&["latency", "--for", "10ms"]).wait();
        }
        target.round();
        let stacks = walking.stop().aggregation("");
        let is_whole = |path: Vec<&str>| path.contains(&"chaos.Busy.task");
        assert!(!stacks.rows.is_empty() && stacks.rows.iter().all(|row| is_whole(row.path())));
        target.quit();
    }
}

#[test]
fn cpu_samples_stay_whole_while_code_classes_and_threads_come_and_go() {
    for jdk in Jdk::all() {
        let mut target = Poisoned::start(jdk.target("chaos.Busy").arg(30).flag("-Xmx128m"));
        let profile = target.jvm.trace(&["-e", "cpu-sample(1ms) { @[stack(), line] = count(); }"]);
        for _ in 0..setting("JSCRIPT_CHAOS_OVERLAPS", 3) {
            // Each of these throws compiled code away twice.
            let weaving = target.jvm.trace(&["latency"]);
            target.round();
            weaving.stop();
        }
        let stacks = profile.stop().exact().aggregation("");
        let roots = stacks.sum_by(|row| row.key[0][0].as_str().map(String::from));
        let unreadable = roots.get("(unreadable)").copied().unwrap_or(0);
        assert!(unreadable * 20 <= stacks.total(), "{jdk}: {roots:#?}");
        assert!(unreadable * 4 <= roots["java.lang.Thread.run"], "{jdk}: {roots:#?}");
        target.quit();
    }
}
