//! async-profiler's method tracing with a threshold.

use jscript_harness::{Jvm, Launch, Process, jar};

use crate::timing::{Tool, Watched, jdk};

const JAR: &str = "tools.profiler:async-profiler:4.6";

/// Records the calls of this method that take over 1 ms, of which each round has at least one.
pub struct SlowCalls(pub &'static str);

impl Tool for SlowCalls {
    fn start(&self, workload: &Launch) -> Watched {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let library = format!(
            "linux-{}/libasyncProfiler.so",
            if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" }
        );
        Process::spawn(
            jdk().command("jar").arg("xf").arg(jar(JAR)).arg(&library).current_dir(folder.path()),
        )
        .wait()
        .success();
        let (library, profile) = (folder.path().join(library), folder.path().join("slow.txt"));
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
