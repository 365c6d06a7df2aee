//! BTrace, with the scripts of `tests/java/btrace`, compiled beforehand and loaded at start-up.

use std::os::unix::fs::symlink;

use jscript_harness::{Jdk, Jvm, Launch, Process, jar, repository};

use crate::timing::{Tool, Watched};

const OPENS: &str = "--add-opens=java.base/java.lang=ALL-UNNAMED";

/// The latest that it runs on. On 25 it asks for a package that the JDK no longer has.
pub fn jdk() -> Jdk {
    Jdk::find(21).expect("JDK 21; tests/setup installs it")
}

/// Each script reports after every round, under the title `calls`.
pub struct BTrace {
    script: &'static str,
    /// The calls that a line of the report counts.
    count: fn(&str) -> Option<&str>,
    each_round: u64,
}

impl BTrace {
    pub fn counter(each_round: u64) -> Self {
        BTrace { script: "Counter", count: |line| line.strip_prefix(" = "), each_round }
    }

    pub fn histogram(each_round: u64) -> Self {
        let count: fn(&str) -> Option<&str> = |line| line.split_once('|')?.1.rsplit(' ').next();
        BTrace { script: "Histogram", count, each_round }
    }

    pub fn profile(each_round: u64) -> Self {
        let count: fn(&str) -> Option<&str> =
            |line| line.split_once('#')?.1.split_whitespace().nth(1);
        BTrace { script: "Profile", count, each_round }
    }
}

impl Tool for BTrace {
    fn start(&self, workload: &Launch) -> Watched {
        let BTrace { script, count, each_round } = *self;
        let part = |name| jar(&format!("io.btrace:btrace-{name}:2.2.6"));
        let folder = tempfile::tempdir().expect("a temporary folder");
        let file = |name: &str| folder.path().join(name);
        // The agent looks for the other jar beside itself, by these names.
        std::fs::copy(part("agent"), file("btrace-agent.jar")).expect("the folder is writable");
        symlink(part("boot"), file("btrace-boot.jar")).expect("a link");

        let mut compile = jdk().command("java");
        compile.args([OPENS, "-cp"]).arg(part("client"));
        compile.args(["org.openjdk.btrace.compiler.Compiler", "-d"]).arg(folder.path());
        let source = repository().join(format!("tests/java/btrace/{script}.java"));
        Process::spawn(compile.arg(source)).wait().success();

        let home = folder.path().display();
        let options = format!("script={home}/{script}.class,scriptOutputFile={home}/out");
        let agent = format!("-javaagent:{home}/btrace-agent.jar={options},noServer=true");
        let jvm = workload.clone().flag(OPENS).flag(agent).start();
        let check = move |jvm: Jvm, rounds| {
            jvm.quit();
            let output = std::fs::read_to_string(folder.path().join("out")).expect("its output");
            let last = output.rsplit("\ncalls").next().unwrap_or_default();
            let counts = last.lines().filter_map(|line| count(line)?.parse::<u64>().ok());
            assert_eq!(counts.sum::<u64>(), rounds * each_round, "BTrace's count\n{last}");
        };
        Watched { jvm, check: Box::new(check) }
    }
}
