//! Random scripts and random kills against Tomcat and H2 under load. `tests/soak` runs the long form.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, thread};

use fastrand::Rng;
use jscript_harness::{Jdk, Process, Signal, Trace};

use super::witness::{Usage, Witness, with_steady_threads};

/// The run is measured after each of this many equal parts.
const PARTS: u64 = 4;
/// Fewer cycles than this run without the optimising compiler.
const LONG_RUN: u64 = 100;
/// That compiler's scratch memory would hide a leak. HotSpot gives it back every 5 seconds.
const COMPILER_REST: Duration = Duration::from_secs(12);

const METHODS: [&str; 10] = [
    ":app",
    "org.h2.jdbc.*",
    "org.h2.index.*",
    "org.apache.catalina.core.Standard*Valve.*",
    "org.apache.coyote.http11.Http11Processor",
    "+java.sql.Statement.execute*",
    "+javax.servlet.Servlet.service",
    "java.util.HashMap.*",
    "java.util.concurrent.locks.ReentrantLock*",
    "java.lang.Thread.*",
];

/// `#` stands for one of [`METHODS`], and `@a` for an aggregation of the clause's own.
const CLAUSES: [&str; 12] = [
    "method-entry(#) { @a = count(); }",
    "method-return(#) { @a[name] = hist(duration); }",
    "method-return(#) { @a[path()] = stats(self_time); }",
    "method-entry(#) /within(#)/ { @a[caller, name] = count(); }",
    "method-return(#) /duration > 50us/ { last = [args, retval, receiver, cpu_time]; }",
    "method-return(#) /duration > 1ms/ { last = calls(#); @a[stack(8)] = count(); }",
    "method-entry(#) { self.calls += 1; @a[thread_name] = max(self.calls); }",
    "throw(#), catch(#) { last = exception; @a[thrown, line] = count(); }",
    "line(#) { @a[line % 8] = count(); }",
    "method-return(#) /duration > 100us/ { @a = sum(1 / (duration % 2)); }",
    r#"class-load("*"), thread-start, thread-end { @a[probe] = count(); }"#,
    "method-entry(#) { @a[name] = count(); } tick(20ms) { last = @a.top(3); @a.clear(); }",
];

const OPTIONS: [&[&str]; 6] =
    [&[], &[], &[], &["--lossless"], &["--no-pushdown"], &["--budget", "1%"]];

pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect("a number"))
}

fn script(random: &mut Rng) -> String {
    let mut script = String::from("let last = (); self.calls = 0;");
    for number in 0..random.usize(1..=2) {
        let methods = format!("{:?}", METHODS[random.usize(..METHODS.len())]);
        let clause = CLAUSES[random.usize(..CLAUSES.len())];
        script += &clause.replace('#', &methods).replace("@a", &format!("@a{number}"));
    }
    script
}

fn attach(pid: u32, random: &mut Rng) -> Process {
    let mut command = Trace::command(&["-e", &script(random), "--format", "json"]);
    command.args(OPTIONS[random.usize(..OPTIONS.len())]);
    Process::spawn(command.args(["--pid", &pid.to_string()]))
}

/// Ends the host at a random moment, in a random way.
fn detach(mut host: Process, random: &mut Rng) {
    let mut dawdle = {
        let mut random = random.fork();
        move || thread::sleep(Duration::from_millis(random.u64(..100)))
    };
    let fate = random.u8(..8);
    if fate > 0 {
        host.await_stderr("Tracing ");
    }
    dawdle();
    let signals: &[_] = match fate {
        0 | 1 => &[Signal::KILL],
        2 => &[Signal::INT, Signal::KILL],
        3 => &[Signal::STOP, Signal::KILL],
        4 => &[Signal::STOP, Signal::CONT, Signal::INT],
        5 => &[Signal::TERM],
        _ => &[Signal::INT],
    };
    for (at, &signal) in signals.iter().enumerate() {
        if at > 0 {
            dawdle();
        }
        host.signal(signal);
    }
    let ended = host.wait();
    assert!(!ended.stderr.contains("a bug in the agent"), "{}", ended.stderr);
    if !signals.contains(&Signal::KILL) {
        ended.success();
    }
}

/// Ends the load, also when the test fails.
struct Finish<'a>(&'a AtomicBool);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

#[test]
fn tomcat_and_h2_answer_every_request_and_level_off() {
    let (cycles, seed) = (setting("JSCRIPT_SOAK_CYCLES", 24), setting("JSCRIPT_SOAK_SEED", 1));
    let Some(jdk) = Jdk::find(setting("JSCRIPT_SOAK_JDK", 17) as u32) else { return };
    let mut launch = jdk.target("real.Store").flag("-XX:+IgnoreUnrecognizedVMOptions");
    if cycles < LONG_RUN {
        launch = launch.flag("-XX:TieredStopAtLevel=1");
    }
    let launch = with_steady_threads(launch).flag("-XX:+EnableDynamicAgentLoading");
    let (mut store, witness) = Witness::start(launch);
    store.round();
    let (original, pid, start) = (witness.code(), store.pid(), Instant::now());
    let (mut random, is_over) = (Rng::with_seed(seed), AtomicBool::new(false));

    let is_resting = AtomicBool::new(false);
    let usages: Vec<Usage> = thread::scope(|scope| {
        let _finish = Finish(&is_over);
        scope.spawn(|| {
            let mut rounds = 0;
            while !is_over.load(Relaxed) {
                match is_resting.load(Relaxed) {
                    true => thread::sleep(Duration::from_millis(10)),
                    false => rounds += (store.round(), 1).1,
                }
            }
            println!("{jdk}, seed {seed}: {} requests, all answered alike", rounds * 32);
        });
        let part = |part| {
            for _ in 0..cycles / PARTS {
                let overlapping = (random.u8(..8) == 0).then(|| attach(pid, &mut random));
                detach(attach(pid, &mut random), &mut random);
                overlapping.into_iter().for_each(|host| detach(host, &mut random));
            }
            witness.assert_restored(&original);
            if cycles >= LONG_RUN {
                is_resting.store(true, Relaxed);
                thread::sleep(COMPILER_REST);
            }
            let usage = witness.usage(&jdk);
            is_resting.store(false, Relaxed);
            println!("{} cycles, {:.0?}: {usage:?}", part * cycles / PARTS, start.elapsed());
            usage
        };
        (1..=PARTS).map(part).collect()
    });
    assert_eq!(store.quit().stderr, "");

    // The load opens and closes a few threads and sockets of its own.
    let [_, halfway, _, end] = usages[..] else { unreachable!() };
    assert!(end.threads <= halfway.threads + 3, "{usages:#?}");
    assert!(end.descriptors <= halfway.descriptors + 3, "{usages:#?}");
    assert!(end.metaspace_kib < halfway.metaspace_kib * 11 / 10, "{usages:#?}");
    assert!(end.live_metaspace_kib < halfway.live_metaspace_kib * 11 / 10, "{usages:#?}");
    assert!(end.native_kib < halfway.native_kib + (16 << 10), "{usages:#?}");
}
