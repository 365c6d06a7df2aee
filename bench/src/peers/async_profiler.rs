//! async-profiler's method tracing with a threshold.

use jscript_harness::{Jvm, Launch, async_profiler};

use crate::timing::{Tool, Watched};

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
