//! Byteman, with its rules compiled to bytecode.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use jscript_harness::{Jvm, Launch, Process};

use crate::timing::{Tool, Watched, jdk};

/// Where Debian's libbyteman-java puts its jars.
const JARS: &str = "/usr/share/java";

pub struct Byteman {
    rules: String,
    each_round: u64,
}

impl Byteman {
    /// One rule, at the entry of `method` of `class`, that adds to the counter that the expression
    /// `key` names. After each round of `workload`, the sum of `keys` must have grown by `each_round`.
    pub fn counter(
        workload: &str,
        class: &str,
        method: &str,
        key: &str,
        keys: &[&str],
        each_round: u64,
    ) -> Self {
        let sum =
            keys.iter().map(|key| format!("readCounter({key:?})")).collect::<Vec<_>>().join(" + ");
        let rules = format!(
            "RULE count\nCLASS {class}\nMETHOD {method}\nCOMPILE\nAT ENTRY\nIF true\nDO incrementCounter({key})\nENDRULE\n\
             RULE tell\nCLASS {workload}\nMETHOD round\nAT EXIT\nIF true\nDO traceln(\"err\", \"counted \" + ({sum}))\nENDRULE\n"
        );
        Byteman { rules, each_round }
    }

    fn write_rules(&self, folder: &Path) -> PathBuf {
        let file = folder.join("rules.btm");
        std::fs::write(&file, &self.rules).expect("the folder is writable");
        file
    }

    /// Installs the agent in a running JVM and submits the rules, as `bminstall` and `bmsubmit` do.
    pub fn install_and_submit(&self, jvm: &Jvm) {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let free =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|socket| socket.local_addr());
        let port = free.expect("a free port").port().to_string();
        let class_path =
            format!("{JARS}/byteman.jar:{JARS}/byteman-install.jar:{JARS}/byteman-submit.jar");
        std::fs::create_dir(folder.path().join("lib")).expect("the folder is writable");
        std::os::unix::fs::symlink(
            format!("{JARS}/byteman.jar"),
            folder.path().join("lib/byteman.jar"),
        )
        .expect("a link");
        let run = |main: &str, last: &str| {
            let mut java = jdk().command("java");
            java.env("BYTEMAN_HOME", folder.path()).args([
                "-cp",
                &class_path,
                main,
                "-h",
                "127.0.0.1",
                "-p",
                &port,
                last,
            ]);
            Process::spawn(&mut java).wait().success();
        };
        run("org.jboss.byteman.agent.install.Install", &jvm.pid().to_string());
        run(
            "org.jboss.byteman.agent.submit.Submit",
            &self.write_rules(folder.path()).to_string_lossy(),
        );
    }

    /// Ends the JVM, and checks the last count that the rules told.
    pub fn check(jvm: Jvm, expected: u64) {
        let stderr = jvm.quit().stderr;
        let counted = stderr
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("counted ")?.parse::<u64>().ok());
        assert_eq!(counted, Some(expected), "Byteman's count\n{stderr}");
    }
}

impl Tool for Byteman {
    fn start(&self, workload: &Launch) -> Watched {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let agent = format!(
            "-javaagent:{JARS}/byteman.jar=script:{}",
            self.write_rules(folder.path()).display()
        );
        let each_round = self.each_round;
        let check = move |jvm, rounds| Byteman::check(jvm, rounds * each_round);
        Watched { jvm: workload.clone().flag(agent).start(), check: Box::new(check) }
    }
}
