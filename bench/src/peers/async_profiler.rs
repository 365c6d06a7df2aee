//! async-profiler: its method tracing with a threshold, and its CPU profiles.

use jscript_harness::{Counts, Jdk, Jvm, Launch, async_profiler};

use crate::timing::{Tool, Watched, jdk};

/// Records the calls of this method that take over 1 ms, of which each round has at least one.
pub struct SlowCalls(pub &'static str);

impl Tool for SlowCalls {
    fn start(&self, workload: &Launch) -> Watched {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let (library, profile) = (async_profiler(), folder.path().join("slow.txt"));
        let agent = format!(
            "-agentpath:{}=start,trace={}:1ms,collapsed,file={}",
            library.display(),
            self.0,
            profile.display()
        );
        let check = move |jvm: Jvm, rounds| {
            jvm.quit();
            let stacks =
                std::fs::read_to_string(profile).expect("async-profiler wrote its profile");
            let seen: u64 = stacks
                .lines()
                .filter_map(|line| line.rsplit(' ').next()?.parse::<u64>().ok())
                .sum();
            assert!(seen >= rounds, "async-profiler saw {seen} slow calls in {rounds} rounds");
            drop(folder);
        };
        Watched { jvm: workload.clone().flag(agent).start(), check: Box::new(check) }
    }
}

const HIDDEN: [&str; 3] = ["$$Lambda", "LambdaForm$", "java.lang.invoke.Jscript"];

/// A CPU profile that began while the JVM ran. It uses CPU timers, as it does in a container.
pub struct Profiling;

impl Profiling {
    pub fn attach(jdk: &Jdk, jvm: &Jvm) -> Self {
        Self::every(jdk, jvm, "4ms")
    }

    fn every(jdk: &Jdk, jvm: &Jvm, interval: &str) -> Self {
        command(jdk, jvm, &format!("start,event=ctimer,interval={interval}"));
        Profiling
    }

    /// The CPU time of each innermost Java method that a stack trace would show.
    pub fn stop(self, jdk: &Jdk, jvm: &Jvm) -> Counts {
        let mut counts = Counts::new();
        for (mut frames, count) in self.stacks(jdk, jvm) {
            frames.pop().into_iter().for_each(|it| *counts.entry(it).or_default() += count);
        }
        counts
    }

    /// The CPU time of each stack of such methods, outermost first.
    pub fn stacks(self, jdk: &Jdk, jvm: &Jvm) -> Vec<(Vec<String>, i64)> {
        let file = tempfile::NamedTempFile::new().expect("a temporary file");
        command(jdk, jvm, &format!("stop,collapsed,total,dot,ann,file={}", file.path().display()));
        let read = |line: &str| {
            let (stack, count) = line.rsplit_once(' ').expect("a stack and a count");
            let marks = ["_[j]", "_[i]", "_[0]", "_[1]"];
            let java = stack
                .split(';')
                .filter_map(|it| marks.iter().find_map(|mark| it.strip_suffix(mark)));
            let shown = java.filter(|it| !HIDDEN.iter().any(|part| it.contains(part)));
            (shown.map(String::from).collect(), count.parse().expect("a count"))
        };
        std::fs::read_to_string(file).expect("its profile").lines().map(read).collect()
    }
}

fn command(jdk: &Jdk, jvm: &Jvm, options: &str) {
    let library = async_profiler().display().to_string();
    jdk.jcmd(jvm.pid(), &["JVMTI.agent_load", &library, &format!("\"{options}\"")]).success();
}

/// The same at its usual interval, to time.
pub struct CpuProfile;

impl Tool for CpuProfile {
    fn start(&self, workload: &Launch) -> Watched {
        let jvm = workload.start();
        let profiling = Profiling::every(&jdk(), &jvm, "10ms");
        let check = move |jvm: Jvm, _| assert!(!profiling.stop(&jdk(), &jvm).is_empty());
        Watched { jvm, check: Box::new(check) }
    }
}
